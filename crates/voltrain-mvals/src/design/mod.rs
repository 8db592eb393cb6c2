//! The linear problem behind every update: one row uₙ ⊗ eₙₗ per sample n and output l.
//!
//! u is the lifted input (width I) and e the environment (span K): for one core, the product of the states on its
//! two sides. The unknowns form an I × K matrix, stored by columns. The rows are never held whole.

mod block;
mod khatri_rao;
mod normal;

use std::ops::Range;

use faer::Mat;
use voltrain_lift::Rows;
use voltrain_lift::block::{BLOCK, Column, correlate, fold_blocks, resized, row_kron};

pub use block::DesignBlock;
pub use khatri_rao::KhatriRao;
pub(crate) use khatri_rao::lower_kernel;
pub use normal::NormalEquations;
pub(crate) use normal::{pair_index, pairs};

use crate::Data;

/// A least-squares problem with rows u ⊗ e.
pub trait Design: Sync {
    /// The lifted rows and the outputs.
    fn data(&self) -> &Data<'_>;

    /// K, the length of e.
    fn span(&self) -> usize;

    /// Calls `each` on the given blocks, in order.
    fn visit(&self, blocks: Range<usize>, each: &mut dyn FnMut(DesignBlock<'_>));

    /// The sizes that decide what a solver costs.
    fn dimensions(&self) -> Dimensions {
        let rows = self.data().rows();
        let targets = self.data().targets();
        Dimensions { samples: rows.count(), outputs: targets.width(), width: rows.width(), span: self.span() }
    }
}

/// The size of a [`Design`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dimensions {
    /// N.
    pub samples: usize,
    /// L.
    pub outputs: usize,
    /// I.
    pub width: usize,
    /// K.
    pub span: usize,
}

impl Dimensions {
    /// N·L.
    pub fn equations(&self) -> usize {
        self.samples.saturating_mul(self.outputs)
    }

    /// I·K.
    pub fn unknowns(&self) -> usize {
        self.width.saturating_mul(self.span)
    }

    /// The flops in one product of the design with a vector.
    pub fn product_flops(&self) -> f64 {
        2.0 * self.samples as f64 * self.unknowns() as f64
    }

    pub(crate) fn blocks(&self) -> usize {
        self.samples.div_ceil(BLOCK)
    }

    pub(crate) fn block_flops(&self) -> f64 {
        2.0 * BLOCK as f64 * self.unknowns() as f64
    }
}

/// ‖y − A·weights‖².
pub fn residual_squares(design: &dyn Design, weights: &[f64]) -> f64 {
    let size = design.dimensions();
    let run = |blocks| {
        let mut sum = 0.0;
        let mut residual = vec![Column::ZERO; size.outputs];
        let mut scratch = Vec::new();
        design.visit(blocks, &mut |block| {
            block.residual(&mut residual, weights, &mut scratch);
            sum += squares(&residual);
        });
        sum
    };
    fold_blocks(size.blocks(), size.block_flops(), &run, &|a, b| a + b)
}

/// The lower triangle of Σ eeᵀ over all rows, estimated from every `stride`-th block.
pub fn environment_moments(design: &dyn Design, stride: usize) -> Mat<f64> {
    const PANEL: usize = 12;
    let size @ Dimensions { outputs, span, .. } = design.dimensions();
    let stride = stride.max(1);
    let rows = design.data().rows();
    // Panel q holds columns PANEL·q.. of the triangle, from their diagonal down.
    let panel = |start: usize| (start..span, start..span.min(start + PANEL));
    let run = |picks: Range<usize>| {
        let mut sum = vec![0.0; span * span];
        let mut left = Vec::new();
        let mut environment = Vec::new();
        for pick in picks {
            design.visit(pick * stride..pick * stride + 1, &mut |block| {
                for output in 0..outputs {
                    left.clear();
                    left.extend(block.left[output..].iter().step_by(outputs));
                    // At order 1 no lifted row enters the environment, so its padding is not zero.
                    left.iter_mut().for_each(|column: &mut Column| column[rows.rows_in(block.index)..].fill(0.0));
                    let environment = resized(&mut environment, span);
                    row_kron(environment, &left, block.right);
                    for (below, columns) in (0..span).step_by(PANEL).map(panel) {
                        let sum = &mut sum[columns.start * span..][..below.len() * columns.len()];
                        correlate(sum, &environment[below], &environment[columns]);
                    }
                }
            });
        }
        sum
    };
    let picks = size.blocks().div_ceil(stride);
    let sum = fold_blocks(picks, (BLOCK * outputs * span * span) as f64, &run, &added);
    let share = (0..picks).map(|pick| rows.rows_in(pick * stride)).sum::<usize>() as f64 / size.samples as f64;
    Mat::from_fn(span, span, |i, j| {
        let start = j - j % PANEL;
        if i < j { 0.0 } else { sum[start * span + (j - start) * (span - start) + i - start] / share }
    })
}

pub(crate) fn squares(columns: &[Column]) -> f64 {
    let mut sum = [0.0];
    columns.chunks(1).for_each(|column| correlate(&mut sum, column, column));
    sum[0]
}

pub(crate) fn added(mut sum: Vec<f64>, other: Vec<f64>) -> Vec<f64> {
    sum.iter_mut().zip(other).for_each(|(sum, value)| *sum += value);
    sum
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
