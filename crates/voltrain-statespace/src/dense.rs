//! Small dense solves, for unknowns of very different sizes and for models with no state.

use faer::{Mat, MatRef, Par};
use voltrain_tt::linalg::{cholesky, minimum_norm, product, solve_lower};

use crate::Result;

/// The lower Cholesky factor. Any jitter is relative to each diagonal entry, not to their mean.
pub(crate) fn factor(lower: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let size = lower.nrows();
    let scales: Vec<f64> = (0..size).map(|k| lower[(k, k)].max(f64::MIN_POSITIVE).sqrt()).collect();
    let scaled = Mat::from_fn(size, size, |i, j| if i == j { 1.0 } else { lower[(i, j)] / scales[i] / scales[j] });
    let factor = cholesky(scaled, Par::Seq)?.lower;
    Ok(Mat::from_fn(size, size, |i, j| if i < j { 0.0 } else { scales[i] * factor[(i, j)] }))
}

/// `lower⁻¹ · right`.
pub(crate) fn divided(lower: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = right.to_owned();
    solve_lower(lower, result.as_mut(), Par::Seq);
    result
}

/// `lower⁻¹`.
pub(crate) fn inverse(lower: MatRef<'_, f64>) -> Mat<f64> {
    divided(lower, Mat::identity(lower.nrows(), lower.nrows()).as_ref())
}

/// `square⁻¹ · right`, without the directions in which `square` is singular.
pub(crate) fn solve(square: Mat<f64>, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
    Ok(if square.nrows() == 0 { right.to_owned() } else { minimum_norm(square, right, 1e-14, Par::Seq)? })
}

/// faer's `==` panics on matrices that differ only in their number of columns.
pub(crate) fn same(left: &Mat<f64>, right: &Mat<f64>) -> bool {
    left.shape() == right.shape() && left == right
}

pub(crate) fn times(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    product(left, right, Par::Seq)
}

pub(crate) fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub(crate) fn row_of(matrix: MatRef<'_, f64>, row: usize) -> Vec<f64> {
    matrix.row(row).iter().copied().collect()
}
