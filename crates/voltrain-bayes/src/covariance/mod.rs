//! The covariance P of the weights, in whichever of three forms is smallest. None stores P itself.

mod kronecker;
mod parameters;
mod samples;
mod terms;

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};
use voltrain_mvals::KhatriRao;

pub(crate) use kronecker::Kronecker;
pub(crate) use parameters::Parameters;
pub(crate) use samples::Samples;
use terms::Terms;

use crate::Result;

/// The largest triangular factor kept: 512 MiB in memory.
pub const MAX_EXACT: usize = 8192;

/// How a posterior stores its covariance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Exact, for fewer equations than weights. It holds the lifted training rows.
    SampleSpace,
    /// Exact: the Cholesky factor of the precision.
    ParameterSpace,
    /// Approximate: diagonal in the product of the eigenvectors of the inputs and of the environments.
    Kronecker,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Covariance {
    Samples(Samples),
    Parameters(Parameters),
    Kronecker(Kronecker),
}

/// F·P·Fᵀ = `prior`·FFᵀ + `sign`·ZZᵀ, with a row of `z` for each row of F.
pub(crate) struct Whitened {
    prior: f64,
    sign: f64,
    z: Mat<f64>,
}

/// What each form of P can do. Rows are features; each comes with the noise variance of its measurement.
pub(crate) trait Operations {
    fn whiten(&self, features: Mat<f64>) -> Whitened;

    /// The diagonal of F·P·Fᵀ.
    fn variances(&self, rows: &KhatriRao) -> Vec<f64>;

    /// Takes in measurements, and returns how the mean moves given their `residuals` under the old mean.
    fn absorb(&mut self, rows: &KhatriRao, noise: &[f64], residuals: &[f64]) -> Result<Vec<f64>>;

    /// P ← factor·P.
    fn inflate(&mut self, factor: f64);

    /// P⁻¹ ← P⁻¹ + precision·I.
    fn add_precision(&mut self, precision: f64) -> Result<()>;

    /// A draw from N(0, P), given standard normal numbers.
    fn draw(&self, normal: &mut dyn FnMut() -> f64) -> Vec<f64>;

    /// Whether the stored parts fit I × K weights.
    fn fits(&self, width: usize, span: usize) -> bool;
}

impl Covariance {
    pub fn form(&self) -> Form {
        match self {
            Self::Samples(_) => Form::SampleSpace,
            Self::Parameters(_) => Form::ParameterSpace,
            Self::Kronecker(_) => Form::Kronecker,
        }
    }

    pub fn get(&self) -> &dyn Operations {
        match self {
            Self::Samples(form) => form,
            Self::Parameters(form) => form,
            Self::Kronecker(form) => form,
        }
    }

    pub fn get_mut(&mut self) -> &mut dyn Operations {
        match self {
            Self::Samples(form) => form,
            Self::Parameters(form) => form,
            Self::Kronecker(form) => form,
        }
    }

    /// Leaves sample space, for good, if `more` equations would make it the larger form.
    pub fn make_room(&mut self, more: usize) -> Result<()> {
        if let Self::Samples(samples) = self
            && samples.count().saturating_add(more) > samples.unknowns().min(MAX_EXACT)
        {
            *self = samples.converted()?;
        }
        Ok(())
    }

    /// The diagonal of F·P·Fᵀ.
    pub fn variances(&self, features: Mat<f64>) -> Vec<f64> {
        let lengths = row_squares(features.as_ref());
        self.get().whiten(features).variances(&lengths)
    }

    /// F·P·Fᵀ.
    pub fn between(&self, features: Mat<f64>) -> Mat<f64> {
        use voltrain_tt::linalg::{matmul_lower, threads};
        let mut lower = Mat::zeros(features.nrows(), features.nrows());
        let add = |lower: &mut Mat<f64>, factor: &Mat<f64>, weight| {
            matmul_lower(lower.as_mut(), faer::Accum::Add, factor.as_ref(), factor.transpose(), weight, threads());
        };
        if self.form() == Form::SampleSpace {
            add(&mut lower, &features, 1.0);
        }
        let Whitened { prior, sign, z } = self.get().whiten(features);
        lower *= faer::Scale(prior);
        add(&mut lower, &z, sign);
        Mat::from_fn(z.nrows(), z.nrows(), |i, j| lower[(i.max(j), i.min(j))])
    }
}

impl Whitened {
    /// The diagonal, given the squared length of each row of F.
    fn variances(&self, lengths: &[f64]) -> Vec<f64> {
        let explained = row_squares(self.z.as_ref());
        explained.iter().zip(lengths).map(|(z, length)| (self.prior * length + self.sign * z).max(0.0)).collect()
    }
}

fn row_squares(matrix: MatRef<'_, f64>) -> Vec<f64> {
    let mut sums = vec![0.0; matrix.nrows()];
    for column in matrix.col_iter() {
        faer::zip!(faer::ColMut::from_slice_mut(&mut sums), column)
            .for_each(|faer::unzip!(sum, entry)| *sum += entry * entry);
    }
    sums
}

pub(crate) fn as_column(values: &mut [f64]) -> faer::MatMut<'_, f64> {
    faer::ColMut::from_slice_mut(values).as_mat_mut()
}

/// ln det(LLᵀ).
pub(crate) fn log_determinant(lower: &Mat<f64>) -> f64 {
    (0..lower.nrows()).map(|i| 2.0 * lower[(i, i)].ln()).sum()
}

fn is_factor(lower: &Mat<f64>, size: usize) -> bool {
    lower.shape() == (size, size) && (0..size).all(|i| lower[(i, i)] > 0.0)
}
