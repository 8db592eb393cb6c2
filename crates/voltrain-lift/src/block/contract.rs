//! One core contracted with a block of lifted rows, and the steps that carry a state through it.
//!
//! ```text
//!   left ── core ── right        left:  outputs × left rank, column output + outputs·a
//!            │                   right: right rank
//!          lifted
//! ```

use voltrain_tt::Core;

use super::{Column, combine, resized, sum_products};

/// A core as the I × (left·right) matrix that a block multiplies: entry (a, i, b) is at i + I·(a + left·b).
#[derive(Debug, Clone, PartialEq)]
pub struct Slices {
    /// The left rank.
    pub left: usize,
    /// The right rank.
    pub right: usize,
    /// The entries.
    pub weights: Vec<f64>,
}

impl Slices {
    /// Reorders a core.
    pub fn new(core: &Core) -> Self {
        let left = core.left();
        let mode = core.mode();
        let right = core.right();
        let weights = (0..left * right).flat_map(|k| (0..mode).map(move |i| core[(k % left, i, k / left)]));
        Self { left, right, weights: weights.collect() }
    }

    /// The core again.
    pub fn to_core(&self) -> Core {
        let mode = self.weights.len() / (self.left * self.right);
        Core::from_fn(self.left, mode, self.right, |a, i, b| self.weights[i + mode * (a + self.left * b)])
    }

    /// Carries the state on the right of the core to its left: `out[a]` = Σ_b G\[a, b\] ∘ `right[b]`.
    pub fn step_left(&self, out: &mut [Column], lifted: &[Column], right: &[Column], scratch: &mut Vec<Column>) {
        let matrices = self.matrices(lifted, scratch);
        out.iter_mut().enumerate().for_each(|(a, out)| sum_products(out, &matrices[a..], self.left, right));
    }

    /// Carries each output's state on the left of the core to its right: `out[b]` = Σ_a `left[a]` ∘ G\[a, b\].
    pub fn step_right(&self, out: &mut [Column], lifted: &[Column], left: &[Column], scratch: &mut Vec<Column>) {
        let matrices = self.matrices(lifted, scratch);
        let outputs = left.len() / self.left;
        for (out, matrix) in out.chunks_mut(outputs).zip(matrices.chunks(self.left)) {
            out.iter_mut().enumerate().for_each(|(output, out)| sum_products(out, &left[output..], outputs, matrix));
        }
    }

    /// G = Σᵢ uᵢ·core\[·, i, ·\] for every sample.
    fn matrices<'a>(&self, lifted: &[Column], scratch: &'a mut Vec<Column>) -> &'a [Column] {
        let matrices = resized(scratch, self.left * self.right);
        combine(matrices, lifted, &self.weights);
        matrices
    }
}

/// The state on the left of the first core: each output picks its own row. For one output, also the state on the
/// right of the last core.
pub fn identity(outputs: usize) -> Vec<Column> {
    (0..outputs * outputs).map(|k| if k % (outputs + 1) == 0 { Column::ONE } else { Column::ZERO }).collect()
}
