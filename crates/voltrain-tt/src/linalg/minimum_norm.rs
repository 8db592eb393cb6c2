//! Minimum-norm least squares.

use faer::{Mat, MatRef, Par};

use super::{Svd, product, svd};
use crate::Result;
use crate::error::{check_equal, check_tolerance};

/// `pinv(a) · b`, with singular values up to `cutoff` times the largest taken as zero.
pub fn minimum_norm(a: Mat<f64>, b: MatRef<'_, f64>, cutoff: f64, par: Par) -> Result<Mat<f64>> {
    check_equal("the number of rows of the right-hand side", b.nrows(), a.nrows())?;
    check_tolerance(cutoff)?;
    let Svd { u, values, v } = svd(a.as_ref(), par)?;
    let rank = values.iter().take_while(|&&value| value > cutoff * values[0]).count();
    let projected = product(u.get(.., ..rank).transpose(), b, par);
    let weights = Mat::from_fn(rank, b.ncols(), |i, j| projected[(i, j)] / values[i]);
    Ok(product(v.get(.., ..rank), weights.as_ref(), par))
}
