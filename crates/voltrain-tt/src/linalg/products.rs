//! Matrix products and triangular solves.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::guard::worthwhile;

/// Replaces `dst` by `alpha · lhs · rhs`, or adds that to it.
#[inline(never)]
pub fn matmul(dst: MatMut<'_, f64>, accum: Accum, lhs: MatRef<'_, f64>, rhs: MatRef<'_, f64>, alpha: f64, par: Par) {
    let par = worthwhile(par, lhs.nrows(), lhs.ncols(), rhs.ncols());
    faer::linalg::matmul::matmul(dst, accum, lhs, rhs, alpha, par);
}

/// [`matmul`] on the lower triangle of a square `dst`, diagonal included, in half the time. The rest is left alone.
#[inline(never)]
pub fn matmul_lower(
    dst: MatMut<'_, f64>,
    accum: Accum,
    lhs: MatRef<'_, f64>,
    rhs: MatRef<'_, f64>,
    alpha: f64,
    par: Par,
) {
    let par = worthwhile(par, lhs.nrows(), lhs.ncols(), rhs.ncols() / 2);
    let full = BlockStructure::Rectangular;
    triangular::matmul(dst, BlockStructure::TriangularLower, accum, lhs, full, rhs, full, alpha, par);
}

/// `lhs · rhs` as a new matrix.
#[inline(never)]
pub fn product(lhs: MatRef<'_, f64>, rhs: MatRef<'_, f64>, par: Par) -> Mat<f64> {
    let mut dst = Mat::zeros(lhs.nrows(), rhs.ncols());
    matmul(dst.as_mut(), Accum::Replace, lhs, rhs, 1.0, par);
    dst
}

/// Replaces `rhs` by `lower⁻¹ · rhs`. Only the lower triangle is read.
#[inline(never)]
pub fn solve_lower(lower: MatRef<'_, f64>, rhs: MatMut<'_, f64>, par: Par) {
    let par = worthwhile(par, lower.nrows(), lower.ncols() / 2, rhs.ncols());
    solve_lower_triangular_in_place(lower, rhs, par);
}

/// Replaces `rhs` by `upper⁻¹ · rhs`. Only the upper triangle is read.
#[inline(never)]
pub fn solve_upper(upper: MatRef<'_, f64>, rhs: MatMut<'_, f64>, par: Par) {
    let par = worthwhile(par, upper.nrows(), upper.ncols() / 2, rhs.ncols());
    solve_upper_triangular_in_place(upper, rhs, par);
}
