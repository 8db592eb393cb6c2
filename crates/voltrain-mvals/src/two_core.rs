//! Two cores updated as one and split by an SVD, which finds the rank between them (MVMALS).
//!
//! The joined core meets u ⊗ u, so only its symmetric part matters and the solution of least norm is symmetric.
//! Solving over the I(I+1)/2 distinct products, scaled to keep the norm, gives it with half the unknowns.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use faer::{Mat, Par};
use voltrain_lift::Rows;
use voltrain_lift::block::{BLOCK, Column, Slices, fold_blocks, multiply, resized};
use voltrain_tt::{Core, TensorTrain, linalg};

use crate::design::{added, pair_index, pairs, squares};
use crate::environments::LocalProblem;
use crate::{Design, Dimensions, LocalSolver, Result, Shape};

/// The exponent in generalised cross-validation. The usual 2 keeps noise about half the time, because the largest
/// singular value of pure noise explains twice what its degrees of freedom would on average.
const PENALTY: i32 = 3;

/// How the joined core is cut in two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Split {
    /// Singular values below this share of the largest are dropped. With `None`, so are all those that fit only
    /// noise, judged by generalised cross-validation.
    pub truncation: Option<f64>,
    /// The highest rank.
    pub max_rank: usize,
}

impl Split {
    /// Roughly the bytes that two-core sweeps need if every rank reaches that of `largest`.
    pub fn bytes(largest: &Shape, samples: usize, solver: &dyn LocalSolver) -> f64 {
        let joined = |size: Dimensions| Dimensions { width: size.width.saturating_mul(size.width + 1) / 2, ..size };
        let solves = largest.local_problems(samples).map(|size| solver.bytes(joined(size)));
        largest.bytes(samples, solver) + solves.fold(0.0, f64::max)
    }

    /// Updates cores `d` and `d + 1`, and leaves the centre on `centre`, one of the two.
    pub(crate) fn update(
        &self,
        train: &mut TensorTrain,
        (d, centre): (usize, usize),
        (problem, rows): (&LocalProblem<'_>, &dyn Rows),
        solver: &dyn LocalSolver,
    ) -> Result<()> {
        let first = train.core(d);
        let second = train.core(d + 1);
        let left = first.left();
        let width = first.mode();
        let right = second.right();
        let joined = linalg::product(first.left_unfolding(), second.right_unfolding(), Par::Seq);
        let products = pairs(width);
        let scale = |i: usize, j: usize| if i == j { 1.0 } else { FRAC_1_SQRT_2 };
        let mut weights = Vec::new();
        for (a, b) in (0..left * right).map(|k| (k % left, k / left)) {
            let entry = |i: usize, j: usize| joined[(a + left * i, j + width * b)];
            weights.extend(products.iter().map(|&(i, j)| (entry(i, j) + entry(j, i)) / (2.0 * scale(i, j))));
        }
        solver.solve(problem, &mut weights)?;

        let joined = Mat::from_fn(left * width, width * right, |row, column| {
            let a = row % left;
            let i = row / left;
            let j = column % width;
            let b = column / width;
            scale(i, j) * weights[pair_index(i, j) + products.len() * (a + left * b)]
        });
        let svd = linalg::svd(joined.as_ref(), Par::Seq)?;
        let cut = self.truncation.unwrap_or(joined.nrows().max(joined.ncols()) as f64 * f64::EPSILON) * svd.values[0];
        let halves = |rank: usize| {
            let weight = |k: usize, core: usize| if core == centre { svd.values[k] } else { 1.0 };
            let first = Core::from_fn(left, width, rank, |a, i, k| svd.u[(a + left * i, k)] * weight(k, d));
            (first, Core::from_fn(rank, width, right, |k, j, b| svd.v[(j + width * b, k)] * weight(k, d + 1)))
        };
        let mut rank = svd.values.iter().take(self.max_rank).filter(|&&value| value > cut).count().max(1);
        if self.truncation.is_none() {
            rank = rank_above_noise(halves(rank), problem, rows);
        }
        let (first, second) = halves(rank);
        Ok(train.set_pair(d, first, second, centre)?)
    }
}

/// The number of leading singular triplets with the least generalised cross-validation error.
fn rank_above_noise((first, second): (Core, Core), problem: &LocalProblem<'_>, rows: &dyn Rows) -> usize {
    let size = problem.dimensions();
    let rank = first.right();
    let first_slices = Slices::new(&first);
    let second_slices = Slices::new(&second);
    let run = |blocks| {
        let mut sums = vec![0.0; rank];
        let mut lifted = Vec::new();
        let mut scratch = Vec::new();
        let mut lefts = vec![Column::ZERO; size.outputs * rank];
        let mut rights = vec![Column::ZERO; rank];
        for index in blocks {
            let lifted = rows.block(index, &mut lifted);
            let (left, right) = problem.states(index);
            first_slices.step_right(&mut lefts, lifted, left, &mut scratch);
            second_slices.step_left(&mut rights, lifted, right, &mut scratch);
            let mut residual = problem.data().targets().columns(index).to_vec();
            for (k, sum) in sums.iter_mut().enumerate() {
                for (residual, left) in residual.iter_mut().zip(&lefts[k * size.outputs..]) {
                    (0..BLOCK).for_each(|n| residual[n] -= left[n] * rights[k][n]);
                }
                *sum += squares(&residual);
            }
        }
        sums
    };
    let sums = fold_blocks(size.blocks(), (2 * BLOCK * (first.size() + second.size())) as f64, &run, &added);
    let sides = (first.size() + second.size()) / rank;
    let equations = size.equations() as f64;
    // Symmetry leaves only this share of the joined core's entries free.
    let free = size.unknowns() as f64 / (first.size() / rank * (second.size() / rank)) as f64;
    let error = |kept: usize| {
        let freedom = free * (kept * (sides - kept)) as f64;
        sums[kept - 1] / (1.0 - freedom / equations).max(1.0 / equations).powi(PENALTY)
    };
    (1..=rank).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(1)
}

/// The distinct products uᵢuⱼ of lifted rows, times √2 where i ≠ j.
pub(crate) struct Squared<'a>(pub &'a dyn Rows);

impl Rows for Squared<'_> {
    fn count(&self) -> usize {
        self.0.count()
    }

    fn width(&self) -> usize {
        self.0.width() * (self.0.width() + 1) / 2
    }

    fn block<'a>(&'a self, index: usize, scratch: &'a mut Vec<Column>) -> &'a [Column] {
        let mut inner = Vec::new();
        let out = resized(scratch, self.width());
        let lifted = self.0.block(index, &mut inner);
        for (i, column) in lifted.iter().enumerate() {
            let (off_diagonal, rest) = out[pair_index(i, 0)..].split_at_mut(i);
            multiply(off_diagonal, &lifted[..i], &Column(column.0.map(|value| SQRT_2 * value)));
            multiply(&mut rest[..1], &lifted[i..=i], column);
        }
        out
    }
}
