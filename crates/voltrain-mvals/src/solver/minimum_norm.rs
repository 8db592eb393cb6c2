//! The published local solve: w = A⁺y, with singular values cut at max(rows, columns)·ε.

use faer::{Mat, MatRef};
use voltrain_lift::block::BLOCK;
use voltrain_tt::linalg;

use crate::{Design, Dimensions, KhatriRao, LocalSolver, MatrixFree, Result};

/// A factorisation of more flops than this (seconds per update) is left to conjugate gradients, if the record is long.
const AFFORDABLE_FLOPS: f64 = 5e10;
/// With this many equations per unknown the fit is decided by the data, not by which solution has the least norm.
const LONG: usize = 8;

/// Unregularised least squares by a true pseudo-inverse.
///
/// Where that would take seconds per core and equations far outnumber unknowns, [`MatrixFree`] steps approach the
/// same fitted values instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MinimumNorm;

impl MinimumNorm {
    fn factorisation_flops(size: Dimensions) -> f64 {
        let equations = size.equations() as f64;
        let unknowns = size.unknowns() as f64;
        4.0 * equations * unknowns * equations.min(unknowns)
    }

    fn iterative(size: Dimensions) -> Option<MatrixFree> {
        let hopeless = Self::factorisation_flops(size) > AFFORDABLE_FLOPS && size.equations() / LONG >= size.unknowns();
        hopeless.then_some(MatrixFree { ridge: 0.0, steps: 16 })
    }

    /// Blocks folded into the triangular factor at a time: several times its own height, so that little work is redone.
    fn stage(size: Dimensions) -> usize {
        size.unknowns().saturating_mul(4).max(8192).div_ceil(BLOCK * size.outputs)
    }
}

impl LocalSolver for MinimumNorm {
    fn ridge(&self) -> f64 {
        0.0
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()> {
        let size = design.dimensions();
        if let Some(solver) = Self::iterative(size) {
            return solver.solve(design, weights);
        }
        let blocks = size.blocks();
        let unknowns = size.unknowns();
        let par = linalg::threads();
        let (matrix, targets) = if blocks <= Self::stage(size) {
            let (rows, targets) = KhatriRao::gather(design, 0..blocks);
            (rows.dense(), MatRef::from_column_major_slice(&targets, targets.len(), 1).to_owned())
        } else {
            // [A y] and its triangular factor have the same singular values and the same solution.
            let mut factor = Mat::zeros(0, unknowns + 1);
            for start in (0..blocks).step_by(Self::stage(size)) {
                let (rows, targets) = KhatriRao::gather(design, start..blocks.min(start + Self::stage(size)));
                let dense = rows.dense();
                let targets = MatRef::from_column_major_slice(&targets, targets.len(), 1);
                factor = linalg::triangular_factor(faer::concat![[factor], [dense, targets]], par)?;
            }
            (factor.subcols(0, unknowns).to_owned(), factor.subcols(unknowns, 1).to_owned())
        };
        let cutoff = size.equations().max(unknowns) as f64 * f64::EPSILON;
        weights.copy_from_slice(linalg::minimum_norm(matrix, targets.as_ref(), cutoff, par)?.col_as_slice(0));
        Ok(())
    }

    fn cost(&self, size: Dimensions) -> f64 {
        Self::iterative(size).map_or(Self::factorisation_flops(size), |solver| solver.cost(size))
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        let held = size.equations().min(Self::stage(size).saturating_mul(BLOCK * size.outputs));
        Self::iterative(size).map_or(4.0 * 8.0 * held as f64 * size.unknowns() as f64, |solver| solver.bytes(size))
    }
}
