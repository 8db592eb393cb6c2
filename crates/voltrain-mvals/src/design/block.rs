//! One block of a design, and its products with a vector.
//!
//! The environment stays in its two factors, so several outputs add only L·R elementwise products to the I·R² of
//! the matrix product.

use voltrain_lift::block::{Column, combine, correlate, resized, row_kron, sum_products};

/// One block of a [`Design`](super::Design), in which e = `left` ⊗ `right`.
#[derive(Debug, Clone, Copy)]
pub struct DesignBlock<'a> {
    /// The position of the block.
    pub index: usize,
    /// u: I columns.
    pub lifted: &'a [Column],
    /// Entry a of output l is column l + L·a.
    pub left: &'a [Column],
    /// The same for all outputs.
    pub right: &'a [Column],
    /// The measured outputs: L columns.
    pub targets: &'a [Column],
}

impl DesignBlock<'_> {
    /// e: entry k of output l is column l + L·k.
    pub(crate) fn environment<'s>(&self, scratch: &'s mut Vec<Column>) -> &'s [Column] {
        let environment = resized(scratch, self.left.len() * self.right.len());
        row_kron(environment, self.left, self.right);
        environment
    }

    /// Room for one column per left state, and one per entry of e.
    fn buffers<'s>(&self, scratch: &'s mut Vec<Column>) -> (&'s mut [Column], &'s mut [Column]) {
        let rank = self.left.len() / self.targets.len();
        resized(scratch, rank * (1 + self.right.len())).split_at_mut(rank)
    }

    /// `out` = A·weights, one column per output.
    pub(crate) fn apply(&self, out: &mut [Column], weights: &[f64], scratch: &mut Vec<Column>) {
        let (states, matrices) = self.buffers(scratch);
        let outputs = self.targets.len();
        let rank = states.len();
        combine(matrices, self.lifted, weights);
        states.iter_mut().enumerate().for_each(|(a, state)| sum_products(state, &matrices[a..], rank, self.right));
        out.iter_mut().enumerate().for_each(|(output, out)| sum_products(out, &self.left[output..], outputs, states));
    }

    /// `out` = y − A·weights.
    pub(crate) fn residual(&self, out: &mut [Column], weights: &[f64], scratch: &mut Vec<Column>) {
        self.apply(out, weights, scratch);
        for (out, target) in out.iter_mut().zip(self.targets) {
            out.iter_mut().zip(target.iter()).for_each(|(out, target)| *out = target - *out);
        }
    }

    /// `sum` += Aᵀ·values.
    pub(crate) fn add_adjoint(&self, sum: &mut [f64], values: &[Column], scratch: &mut Vec<Column>) {
        let (states, weighted) = self.buffers(scratch);
        states
            .iter_mut()
            .zip(self.left.chunks(values.len()))
            .for_each(|(state, left)| sum_products(state, left, 1, values));
        row_kron(weighted, states, self.right);
        correlate(sum, self.lifted, weighted);
    }
}
