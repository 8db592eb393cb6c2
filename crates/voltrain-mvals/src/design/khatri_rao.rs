//! Rows u ⊗ e held as their two factors, for work in sample space.

use std::ops::Range;

use faer::{Accum, Mat, MatRef, Par};
use voltrain_lift::block::Column;
use voltrain_tt::linalg;

use super::Design;

/// The matrix A whose row n is `lifted[n]` ⊗ `environment[n]`. Outputs of one sample are consecutive rows.
#[derive(Debug, Clone, PartialEq)]
pub struct KhatriRao {
    /// Rows × I.
    pub lifted: Mat<f64>,
    /// Rows × K.
    pub environment: Mat<f64>,
}

impl KhatriRao {
    /// The first `samples` samples of one block, with entry k of output l in column l + L·k of `environment`.
    pub fn of_block(lifted: &[Column], environment: &[Column], outputs: usize, samples: usize) -> Self {
        let mut rows = Self::zeros(samples * outputs, lifted.len(), environment.len() / outputs);
        rows.write(0, lifted, environment, outputs, samples);
        rows
    }

    /// The given blocks of a design, and the outputs measured in them.
    pub fn gather(design: &dyn Design, blocks: Range<usize>) -> (Self, Vec<f64>) {
        let size = design.dimensions();
        let source = design.data().rows();
        let samples: usize = blocks.clone().map(|index| source.rows_in(index)).sum();
        let mut rows = Self::zeros(samples * size.outputs, size.width, size.span);
        let mut targets = Vec::new();
        let mut scratch = Vec::new();
        design.visit(blocks, &mut |block| {
            let samples = source.rows_in(block.index);
            rows.write(targets.len(), block.lifted, block.environment(&mut scratch), size.outputs, samples);
            targets.extend((0..samples).flat_map(|n| block.targets.iter().map(move |output| output[n])));
        });
        (rows, targets)
    }

    /// Rows of zeros.
    pub fn zeros(rows: usize, width: usize, span: usize) -> Self {
        Self { lifted: Mat::zeros(rows, width), environment: Mat::zeros(rows, span) }
    }

    fn write(&mut self, at: usize, lifted: &[Column], environment: &[Column], outputs: usize, samples: usize) {
        let interleave = |to: &mut [f64], from: &Column| {
            to.iter_mut().step_by(outputs).zip(&from[..samples]).for_each(|(to, &from)| *to = from);
        };
        for output in 0..outputs {
            for (i, column) in lifted.iter().enumerate() {
                interleave(&mut self.lifted.col_as_slice_mut(i)[at + output..], column);
            }
            for (k, column) in environment.iter().skip(output).step_by(outputs).enumerate() {
                interleave(&mut self.environment.col_as_slice_mut(k)[at + output..], column);
            }
        }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.lifted.nrows()
    }

    /// A copy of some of the rows.
    pub fn subrows(&self, rows: Range<usize>) -> Self {
        let part = |factor: &Mat<f64>| factor.subrows(rows.start, rows.len()).to_owned();
        Self { lifted: part(&self.lifted), environment: part(&self.environment) }
    }

    /// A itself.
    pub fn dense(&self) -> Mat<f64> {
        let width = self.lifted.ncols();
        let mut dense = Mat::zeros(self.count(), width * self.environment.ncols());
        for column in 0..dense.ncols() {
            let factors =
                self.lifted.col_as_slice(column % width).iter().zip(self.environment.col_as_slice(column / width));
            dense.col_as_slice_mut(column).iter_mut().zip(factors).for_each(|(entry, (u, e))| *entry = u * e);
        }
        dense
    }

    /// A·Bᵀ = (UU′ᵀ) ∘ (EE′ᵀ), at a cost in I + K rather than I·K.
    pub fn inner_products(&self, other: &Self, par: Par) -> Mat<f64> {
        let mut products = linalg::product(self.environment.as_ref(), other.environment.transpose(), par);
        multiply_entries(&mut products, &linalg::product(self.lifted.as_ref(), other.lifted.transpose(), par), false);
        products
    }

    /// The lower triangle of A·Aᵀ.
    pub fn kernel(&self) -> Mat<f64> {
        self.kernel_from(&lower_kernel(&self.lifted))
    }

    /// The same, given that of UUᵀ.
    pub(crate) fn kernel_from(&self, lifted_kernel: &Mat<f64>) -> Mat<f64> {
        let mut kernel = lower_kernel(&self.environment);
        multiply_entries(&mut kernel, lifted_kernel, true);
        kernel
    }

    /// A·weights.
    pub fn apply(&self, weights: &[f64]) -> Vec<f64> {
        let weights = MatRef::from_column_major_slice(weights, self.lifted.ncols(), self.environment.ncols());
        let partial = linalg::product(self.lifted.as_ref(), weights, Par::Seq);
        let mut values = vec![0.0; self.count()];
        for k in 0..partial.ncols() {
            let terms = partial.col_as_slice(k).iter().zip(self.environment.col_as_slice(k));
            values.iter_mut().zip(terms).for_each(|(value, (partial, e))| *value += partial * e);
        }
        values
    }

    /// Aᵀ·values.
    pub fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        let mut weighted = self.environment.clone();
        for k in 0..weighted.ncols() {
            weighted.col_as_slice_mut(k).iter_mut().zip(values).for_each(|(entry, value)| *entry *= value);
        }
        let sum = linalg::product(self.lifted.transpose(), weighted.as_ref(), Par::Seq);
        (0..sum.ncols()).flat_map(|k| sum.col_as_slice(k)).copied().collect()
    }
}

/// The lower triangle of FFᵀ.
pub(crate) fn lower_kernel(factor: &Mat<f64>) -> Mat<f64> {
    let mut kernel = Mat::zeros(factor.nrows(), factor.nrows());
    linalg::matmul_lower(kernel.as_mut(), Accum::Replace, factor.as_ref(), factor.transpose(), 1.0, linalg::threads());
    kernel
}

fn multiply_entries(matrix: &mut Mat<f64>, by: &Mat<f64>, lower_only: bool) {
    for column in 0..matrix.ncols() {
        let from = if lower_only { column } else { 0 };
        let entries = matrix.col_as_slice_mut(column)[from..].iter_mut();
        entries.zip(&by.col_as_slice(column)[from..]).for_each(|(entry, by)| *entry *= by);
    }
}
