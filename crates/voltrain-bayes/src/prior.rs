//! What is believed about a core before the data.

use faer::Mat;
use voltrain_lift::block::Slices;
use voltrain_tt::{Core, linalg};

use crate::{Error, Result};

/// A Gaussian prior on the entries of one core.
#[derive(Debug, Clone, PartialEq)]
pub enum Prior {
    /// N(0, I / precision), equation (18). The other cores are made orthogonal first, so that this is a prior on the
    /// Volterra kernels themselves. Over a [`Decay`](crate::Decay) basis it is the decaying prior.
    Tikhonov {
        /// λ.
        precision: f64,
    },
    /// N(mean, covariance), with the other cores exactly as they are in the train.
    Gaussian {
        /// m⁰, shaped like the core.
        mean: Core,
        /// P⁰, with rows and columns in the order of [`Core::data`].
        covariance: Mat<f64>,
    },
}

/// The mean and the factor of the precision of a general prior on `core`, in the order of [`Slices`].
pub(crate) fn reordered(mean: &Core, covariance: &Mat<f64>, core: &Core) -> Result<(Vec<f64>, Mat<f64>)> {
    let check = voltrain_lift::Error::check_count;
    check("rows in the prior mean's left unfolding", core.left() * core.mode(), mean.left() * mean.mode())?;
    check("as the prior mean's left rank", core.left(), mean.left())?;
    check("as the prior mean's right rank", core.right(), mean.right())?;
    check("rows in the prior covariance", core.size(), covariance.nrows())?;
    check("columns in the prior covariance", core.size(), covariance.ncols())?;
    if let Some(&value) = mean.data().iter().find(|value| !value.is_finite()) {
        let what = "an entry of the prior mean";
        let expected = "finite";
        return Err(voltrain_lift::Error::BadValue { what, value, expected }.into());
    }
    // Reordering moves entries between the triangles, so reading only one would give a different prior.
    if (covariance - covariance.transpose()).norm_max() > 1e-8 * covariance.norm_max() {
        return Err(Error::PriorNotSymmetric);
    }
    let left = core.left();
    let mode = core.mode();
    let size = core.size();
    let par = linalg::threads();
    let place = |j: usize| (j / mode) % left + left * (j % mode + mode * (j / mode / left));
    let factor = linalg::cholesky(Mat::from_fn(size, size, |i, j| covariance[(place(i), place(j))]), par);
    let factor = factor.ok().filter(|factor| factor.jitter == 0.0).ok_or(Error::PriorNotPositive)?;
    let mut precision = Mat::identity(size, size);
    factor.solve(precision.as_mut(), par);
    Ok((Slices::new(mean).weights, linalg::cholesky(precision, par)?.lower))
}
