//! A = L Lᵀ, with jitter where rounding has spoilt a positive definite matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, Par};

use super::guard::worthwhile;
use super::{solve_lower, solve_upper};
use crate::error::{check_equal, check_finite};
use crate::{Error, Result};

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
    let diagonal: Vec<f64> = (0..n).map(|j| a[(j, j)]).collect();
    for j in 0..n {
        check_finite("the matrix of a Cholesky factorisation", &a.col_as_slice(j)[j..])?;
        let (column, backup) = column_and_backup(&mut a, j);
        { backup }.copy_from(column);
    }
    let mean: f64 = diagonal.iter().map(|x| x / n as f64).sum();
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
        for j in 0..n {
            a[(j, j)] = diagonal[j] + jitter * mean;
            let (column, backup) = column_and_backup(&mut a, j);
            { column }.copy_from(backup);
        }
    }
    (0..n).for_each(|j| a.col_as_slice_mut(j)[..j].fill(0.0));
    Ok(Cholesky { lower: a, jitter })
}

/// Column `j` below the diagonal, and the equally long part of column `n − 1 − j` above it. The factorisation leaves
/// the upper triangle alone, so a copy kept there costs no memory.
fn column_and_backup(a: &mut Mat<f64>, j: usize) -> (faer::ColMut<'_, f64>, faer::ColMut<'_, f64>) {
    let mirror = a.nrows() - 1 - j;
    if j == mirror {
        let (above, rest) = a.col_mut(j).split_at_row_mut(j);
        return (rest.get_mut(1..), above);
    }
    let (column, backup) = a.two_cols_mut(j, mirror);
    (column.get_mut(j + 1..), backup.get_mut(..mirror))
}
