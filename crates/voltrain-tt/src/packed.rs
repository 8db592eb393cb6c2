//! The lower triangle of a square matrix as one vector: each column from the diagonal down.

use faer::Mat;

pub(crate) fn pack(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.ncols()).map(|j| &matrix.col_as_slice(j)[j..]).collect::<Vec<_>>().concat()
}

/// Overwrites the lower triangle of `matrix`, which must have the size that was packed.
pub(crate) fn unpack(mut packed: &[f64], matrix: &mut Mat<f64>) {
    for j in 0..matrix.ncols() {
        let (column, later) = packed.split_at(matrix.nrows() - j);
        matrix.col_as_slice_mut(j)[j..].copy_from_slice(column);
        packed = later;
    }
}
