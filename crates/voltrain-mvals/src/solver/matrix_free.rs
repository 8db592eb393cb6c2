//! Preconditioned conjugate gradients, for many samples and many unknowns.
//!
//! A step is one pass over the blocks: both products, A·p and Aᵀ(A·p), happen while a block is in cache, at
//! 4·N·I·K flops. The preconditioner treats u and e as independent: AᵀA ≈ (EᵀE) ⊗ (UᵀU / N).

use faer::{Mat, MatRef, Par};
use voltrain_lift::block::{BLOCK, Column, fold_blocks};
use voltrain_tt::linalg::{self, Eigen};

use crate::design::{DesignBlock, added, dot, squares};
use crate::{Design, Dimensions, LocalSolver, Result, environment_moments};

/// Samples per environment entry that are enough to estimate EᵀE for a preconditioner.
const SAMPLES_PER_ENTRY: usize = 80;
/// A step that gains less than this share of all the gain so far ends the solve.
const NEGLIGIBLE_GAIN: f64 = 1e-12;
/// The preconditioner takes no curvature to be below this share of the largest. It would otherwise blow up the
/// rounding error that the gradient has in directions without any.
const WEAKEST_CURVATURE: f64 = 1e-14;

/// A few steps from the current core, without forming either Gram matrix.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MatrixFree {
    /// The weight of ‖w‖².
    pub ridge: f64,
    /// The most steps per solve.
    pub steps: usize,
}

impl LocalSolver for MatrixFree {
    fn ridge(&self) -> f64 {
        self.ridge
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()> {
        let preconditioner = Preconditioner::new(design, self.ridge)?;
        let (mut descent, _) = sum_pass(design, true, |block, out, scratch| block.residual(out, weights, scratch));
        descent.iter_mut().zip(weights.iter()).for_each(|(descent, weight)| *descent -= self.ridge * weight);
        let mut direction = vec![0.0; weights.len()];
        let mut previous = f64::INFINITY;
        let mut gained = 0.0;
        for step in 1..=self.steps {
            let scaled = preconditioner.apply(&descent);
            let current = dot(&descent, &scaled);
            direction.iter_mut().zip(scaled).for_each(|(p, scaled)| *p = scaled + current / previous * *p);
            previous = current;
            let image = |block: &DesignBlock<'_>, out: &mut [Column], scratch: &mut Vec<Column>| {
                block.apply(out, &direction, scratch)
            };
            let (curved, squares) = sum_pass(design, step < self.steps, image);
            let size = dot(&direction, &direction);
            let curvature = squares + self.ridge * size;
            // Along a direction this flat, slope and curvature are both rounding error, and their ratio is any number.
            if curvature <= f64::EPSILON * preconditioner.largest * size {
                break;
            }
            let length = current / curvature;
            let gain = length * current;
            if !gain.is_finite() || gain <= NEGLIGIBLE_GAIN * gained {
                break;
            }
            gained += gain;
            for (i, p) in direction.iter().enumerate() {
                weights[i] += length * p;
                descent[i] -= length * (curved[i] + self.ridge * p);
            }
        }
        Ok(())
    }

    fn cost(&self, size: Dimensions) -> f64 {
        let width = size.width as f64;
        let span = size.span as f64;
        let pass = size.samples as f64 * (span * (4.0 * width + 16.0) + 16.0 * span.sqrt() * size.outputs as f64);
        let moments = (size.equations() / stride(size)) as f64 * span * span;
        (self.steps + 1) as f64 * (pass + 4.0 * width * span * (width + span))
            + moments
            + span * span * (30.0 * span + 4000.0)
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        let width = size.width as f64;
        let span = size.span as f64;
        8.0 * (6.0 * (width + span).powi(2) + (rayon::current_num_threads() * BLOCK * (size.outputs + 1)) as f64 * span)
    }
}

fn stride(size: Dimensions) -> usize {
    (size.samples / SAMPLES_PER_ENTRY.saturating_mul(size.span.max(120))).max(1)
}

/// Aᵀv (zeros unless `with_adjoint`) and ‖v‖², for the v that `values` computes block by block.
fn sum_pass(
    design: &dyn Design,
    with_adjoint: bool,
    values: impl Fn(&DesignBlock<'_>, &mut [Column], &mut Vec<Column>) + Sync,
) -> (Vec<f64>, f64) {
    let size = design.dimensions();
    let run = |blocks| {
        let mut sum = vec![0.0; size.unknowns()];
        let mut total = 0.0;
        let mut out = vec![Column::ZERO; size.outputs];
        let mut scratch = Vec::new();
        design.visit(blocks, &mut |block| {
            values(&block, &mut out, &mut scratch);
            total += squares(&out);
            if with_adjoint {
                block.add_adjoint(&mut sum, &out, &mut scratch);
            }
        });
        (sum, total)
    };
    fold_blocks(size.blocks(), 2.0 * size.block_flops(), &run, &|a, b| (added(a.0, b.0), a.1 + b.1))
}

struct Preconditioner<'a> {
    lifted: &'a Eigen,
    environment: Eigen,
    /// The inverse eigenvalues, I × K.
    gains: Mat<f64>,
    /// The largest eigenvalue, without the ridge.
    largest: f64,
}

impl<'a> Preconditioner<'a> {
    fn new(design: &'a dyn Design, ridge: f64) -> Result<Self> {
        let size = design.dimensions();
        let lifted = design.data().axes()?;
        let environment = linalg::symmetric_eigen(environment_moments(design, stride(size)).as_ref(), Par::Seq)?;
        let largest = lifted.values[0] * environment.values[0];
        let curvature =
            |i: usize, k: usize| (lifted.values[i] * environment.values[k]).max(WEAKEST_CURVATURE * largest);
        let gains = Mat::from_fn(size.width, size.span, |i, k| (curvature(i, k) + ridge).recip());
        Ok(Self { lifted, environment, gains, largest })
    }

    fn apply(&self, vector: &[f64]) -> Vec<f64> {
        let rows = self.lifted.vectors.as_ref();
        let columns = self.environment.vectors.as_ref();
        let sandwich = |a, b, c| linalg::product(linalg::product(a, b, Par::Seq).as_ref(), c, Par::Seq);
        let mut rotated =
            sandwich(rows.transpose(), MatRef::from_column_major_slice(vector, rows.nrows(), columns.nrows()), columns);
        faer::zip!(&mut rotated, &self.gains).for_each(|faer::unzip!(entry, gain)| *entry *= gain);
        let scaled = sandwich(rows, rotated.as_ref(), columns.transpose());
        (0..scaled.ncols()).flat_map(|k| scaled.col_as_slice(k)).copied().collect()
    }
}
