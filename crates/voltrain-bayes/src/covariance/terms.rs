//! Features as short sums of products u ⊗ e.
//!
//! A kernel entry of order k has I·K features but is a sum of only k + 1 such products, and the forms of P that keep u
//! and e apart work on each at a cost that does not multiply I by K.

use std::ops::Range;

use faer::{Mat, MatRef};
use voltrain_mvals::KhatriRao;

pub(super) struct Terms {
    pub products: KhatriRao,
    /// The products that sum to each row of features.
    pub of_row: Vec<Range<usize>>,
}

impl Terms {
    /// Rows to take at a time: enough for fast matrix products.
    pub const ROWS: usize = 32;

    pub fn of(features: MatRef<'_, f64>, width: usize) -> Self {
        let mut rows = features.transpose().to_owned();
        let mut pairs = Vec::new();
        let mut of_row = Vec::new();
        for row in 0..rows.ncols() {
            let first = pairs.len();
            pairs.extend(separated(rows.col_as_slice_mut(row), width));
            of_row.push(first..pairs.len());
        }
        let lifted = Mat::from_fn(pairs.len(), width, |term, i| pairs[term].0[i]);
        let environment = Mat::from_fn(pairs.len(), features.ncols() / width, |term, k| pairs[term].1[k]);
        Self { products: KhatriRao { lifted, environment }, of_row }
    }
}

/// Pairs (u, e) whose products u·eᵀ sum to the `width` × K `matrix` up to rounding, by elimination with complete
/// pivoting. There are as many as its rank, and `matrix` is used up.
fn separated(matrix: &mut [f64], width: usize) -> Vec<(Vec<f64>, Vec<f64>)> {
    let largest = |matrix: &[f64]| MatRef::from_column_major_slice(matrix, matrix.len(), 1).norm_max();
    let mut terms = Vec::new();
    let mut size = largest(matrix);
    let negligible = 16.0 * f64::EPSILON * size;
    while terms.len() < width && (size > negligible || !size.is_finite()) {
        let pivot = matrix.iter().position(|entry| entry.abs() == size).unwrap_or(0);
        let u: Vec<_> = matrix[pivot - pivot % width..][..width].iter().map(|entry| entry / matrix[pivot]).collect();
        let e: Vec<_> = matrix[pivot % width..].iter().step_by(width).copied().collect();
        for (column, e) in matrix.chunks_exact_mut(width).zip(&e) {
            column.iter_mut().zip(&u).for_each(|(entry, u)| *entry -= u * e);
        }
        terms.push((u, e));
        size = largest(matrix);
    }
    terms
}
