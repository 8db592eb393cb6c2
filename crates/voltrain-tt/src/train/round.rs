//! Lowering ranks by truncated SVDs, with a bound on what is lost.

use faer::MatRef;

use super::TensorTrain;
use crate::error::check_tolerance;
use crate::{Core, Error, Result, linalg};

/// How far ranks may be lowered. Where the two limits conflict, `max_rank` wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truncation {
    /// The error allowed, in the Frobenius norm, relative to the norm of the tensor.
    pub tolerance: f64,
    /// The largest inner rank.
    pub max_rank: usize,
}

impl Truncation {
    /// Ranks as low as this relative error allows.
    pub fn to_tolerance(tolerance: f64) -> Self {
        Self { tolerance, max_rank: usize::MAX }
    }

    /// Ranks of at most `max_rank`, whatever the error.
    pub fn to_rank(max_rank: usize) -> Self {
        Self { tolerance: 0.0, max_rank }
    }
}

/// An approximation, and how good it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Rounded<T = TensorTrain> {
    /// The approximation.
    pub train: T,
    /// The Frobenius norm of the error is at most this, apart from floating-point rounding. It is absolute: the root of
    /// the sum of the squares of all singular values dropped.
    pub error_bound: f64,
}

impl TensorTrain {
    /// The same tensor, within `truncation`, at lower ranks and with the last core as centre. O(I R³) per core.
    pub fn round(&self, truncation: Truncation) -> Result<Rounded> {
        let mut sweep = TruncatingSweep::new(truncation, self.order())?;
        let mut train = self.clone();
        train.orthogonalise(0)?;
        let mut centre = train.cores[0].clone();
        for next in &train.cores[1..] {
            let rest = sweep.split(centre.mode(), centre.left_unfolding())?;
            centre = next.absorb_left(rest.right_unfolding(), linalg::threads())?;
        }
        sweep.finish(centre)
    }
}

/// The left-to-right pass that rounding and TT-SVD share. The errors made at the bonds are mutually orthogonal, so
/// their squares add, and each of the D − 1 bonds may spend `tolerance / √(D − 1)`.
pub(super) struct TruncatingSweep {
    per_bond: Truncation,
    cores: Vec<Core>,
    error: f64,
}

impl TruncatingSweep {
    pub(super) fn new(truncation: Truncation, order: usize) -> Result<Self> {
        check_tolerance(truncation.tolerance)?;
        if truncation.max_rank == 0 {
            return Err(Error::ZeroMaxRank);
        }
        let tolerance = truncation.tolerance / (order.max(2) as f64 - 1.0).sqrt();
        Ok(Self { per_bond: Truncation { tolerance, ..truncation }, cores: Vec::with_capacity(order), error: 0.0 })
    }

    /// Takes the next core, U, off `unfolding` ≈ U S Vᵀ and returns the rest, S Vᵀ, as a `rank × columns × 1` core.
    pub(super) fn split(&mut self, mode: usize, unfolding: MatRef<'_, f64>) -> Result<Core> {
        let linalg::Svd { u, values, v } = linalg::svd(unfolding, linalg::threads())?;
        let allowed = values.iter().fold(0.0, |norm, value| f64::hypot(norm, value * self.per_bond.tolerance));
        let mut rank = values.len();
        let mut dropped = 0.0_f64;
        while rank > 1 && (rank > self.per_bond.max_rank || dropped.hypot(values[rank - 1]) <= allowed) {
            rank -= 1;
            dropped = dropped.hypot(values[rank]);
        }
        self.error = self.error.hypot(dropped);
        self.cores.push(Core::from_unfolding(u.nrows() / mode, mode, rank, u.get(.., ..rank))?);
        Ok(Core::from_fn(rank, v.nrows(), 1, |a, column, _| values[a] * v[(column, a)]))
    }

    pub(super) fn finish(mut self, last: Core) -> Result<Rounded> {
        let centre = Some(self.cores.len());
        self.cores.push(last);
        Ok(Rounded { train: TensorTrain { centre, ..TensorTrain::new(self.cores)? }, error_bound: self.error })
    }
}
