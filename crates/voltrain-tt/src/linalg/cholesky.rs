//! A = L Lᵀ, with jitter where rounding has spoilt a positive definite matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, Par};

use super::guard::worthwhile;
use super::{solve_lower, solve_upper};
use crate::error::{check_equal, check_finite};
use crate::{Error, Result, packed};

/// A matrix that needs more than this is indefinite, not merely rounded.
const MAX_JITTER: f64 = 1e-4;

/// The factor L of `A + jitter · mean(diag A) · I = L Lᵀ`.
#[derive(Clone, Debug, PartialEq)]
pub struct Cholesky {
    /// L, with zeros above the diagonal.
    pub lower: Mat<f64>,
    /// What had to be added to the diagonal, relative to its mean. Usually 0.
    pub jitter: f64,
}

impl Cholesky {
    /// Replaces `rhs` by `(L Lᵀ)⁻¹ · rhs`.
    pub fn solve(&self, mut rhs: MatMut<'_, f64>, par: Par) {
        solve_lower(self.lower.as_ref(), rhs.rb_mut(), par);
        solve_upper(self.lower.transpose(), rhs, par);
    }
}

/// Factors the symmetric matrix whose lower triangle is in `a`, in place. n³/3 operations.
///
/// If that fails, it tries again with a relative jitter that grows tenfold from n·ε to 10⁻⁴.
pub fn cholesky(mut a: Mat<f64>, par: Par) -> Result<Cholesky> {
    let n = a.nrows();
    check_equal("the number of columns of a symmetric matrix", a.ncols(), n)?;
    // A failed attempt overwrites the matrix.
    let backup = packed::pack(&a);
    check_finite("the matrix of a Cholesky factorisation", &backup)?;
    let mean: f64 = (0..n).map(|j| a[(j, j)] / n as f64).sum();
    let par = worthwhile(par, n, n, n / 12);
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(n, par, Default::default()));
    let mut jitter = 0.0;
    while cholesky_in_place(a.as_mut(), Default::default(), par, MemStack::new(&mut scratch), Default::default())
        .is_err()
    {
        if jitter >= MAX_JITTER || mean <= 0.0 {
            return Err(Error::NotPositiveDefinite { size: n, jitter });
        }
        jitter = (10.0 * jitter).max(n as f64 * f64::EPSILON).min(MAX_JITTER);
        packed::unpack(&backup, &mut a);
        (0..n).for_each(|j| a[(j, j)] += jitter * mean);
    }
    (0..n).for_each(|j| a.col_as_slice_mut(j)[..j].fill(0.0));
    Ok(Cholesky { lower: a, jitter })
}
