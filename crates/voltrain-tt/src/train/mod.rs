//! The tensor train: its shape, and what keeps it valid.

mod arithmetic;
mod dense;
mod orthogonal;
mod random;
mod round;

use serde::{Deserialize, Serialize};

pub use self::random::Entries;
pub use self::round::{Rounded, Truncation};
use crate::error::check_equal;
use crate::{Core, Error, Result};

/// A tensor held as a chain of [`Core`]s: entry `(l, i₀, i₁, …)` is row `l` of `G₀[i₀] G₁[i₁] ⋯`.
///
/// ```text
///  l ── G₀ ── G₁ ── G₂
///       │     │     │
///       i₀    i₁    i₂
/// ```
///
/// The first core's left rank, the *leading rank*, is 1 for an ordinary train. A larger one is an open index, so that
/// several tensors share their later cores. The last core's right rank is always 1. Positions count from 0.
///
/// A train knows its orthogonality centre, if it has one. `==` compares cores and centres, not the tensors they stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct TensorTrain {
    cores: Vec<Core>,
    centre: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename = "TensorTrain")]
struct Unchecked {
    cores: Vec<Core>,
    centre: Option<usize>,
}

impl TryFrom<Unchecked> for TensorTrain {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::with_centre(stored.cores, stored.centre)
    }
}

impl TensorTrain {
    /// Chains finite cores whose bonds match and whose last right rank is 1.
    pub fn new(cores: Vec<Core>) -> Result<Self> {
        let last = cores.last().ok_or(Error::NoCores)?;
        cores.iter().try_for_each(Core::check)?;
        cores.windows(2).enumerate().try_for_each(|(d, pair)| check_bond(d, &pair[0], &pair[1]))?;
        check_equal("the right rank of the last core", last.right(), 1)?;
        let centre = (cores.len() == 1).then_some(0);
        Ok(Self { cores, centre })
    }

    /// As [`TensorTrain::new`], with an orthogonality centre that is kept only if the cores bear it out.
    pub fn with_centre(cores: Vec<Core>, centre: Option<usize>) -> Result<Self> {
        let mut train = Self::new(cores)?;
        if centre.is_some_and(|centre| train.is_orthogonal_around(centre)) {
            train.centre = centre;
        }
        Ok(train)
    }

    /// The number of cores.
    pub fn order(&self) -> usize {
        self.cores.len()
    }

    /// All cores, first to last.
    pub fn cores(&self) -> &[Core] {
        &self.cores
    }

    /// The core at position `d`.
    ///
    /// # Panics
    /// Like a slice, if `d` is not below the order.
    #[track_caller]
    pub fn core(&self, d: usize) -> &Core {
        &self.cores[d]
    }

    /// Takes the train apart.
    pub fn into_cores(self) -> Vec<Core> {
        self.cores
    }

    /// The ranks of the `order - 1` inner bonds.
    pub fn ranks(&self) -> Vec<usize> {
        self.cores[1..].iter().map(Core::left).collect()
    }

    /// The mode of each core.
    pub fn modes(&self) -> Vec<usize> {
        self.cores.iter().map(Core::mode).collect()
    }

    /// The left rank of the first core.
    pub fn leading_rank(&self) -> usize {
        self.cores[0].left()
    }

    /// How many numbers the cores hold.
    pub fn parameters(&self) -> usize {
        self.cores.iter().map(Core::size).sum()
    }

    /// The core around which all others are known to be orthogonal. See [`orthogonalise`](Self::orthogonalise).
    pub fn centre(&self) -> Option<usize> {
        self.centre
    }

    /// The inner ranks nearest to `wanted` that the shape can use: no rank exceeds a neighbouring rank times the mode
    /// between them, and none is below 1. A bond that `wanted` does not reach gets the most it can use.
    pub fn feasible_ranks(leading: usize, modes: &[usize], wanted: &[usize]) -> Vec<usize> {
        let mut ranks: Vec<usize> = (1..modes.len()).map(|d| *wanted.get(d - 1).unwrap_or(&usize::MAX)).collect();
        let lower = |neighbour: usize, (rank, mode): (&mut usize, &usize)| {
            *rank = (*rank).min(neighbour.saturating_mul(*mode)).max(1);
            *rank
        };
        ranks.iter_mut().zip(modes).fold(leading, lower);
        ranks.iter_mut().rev().zip(modes.iter().rev()).fold(1, lower);
        ranks
    }

    fn check_same_shape(&self, other: &Self) -> Result<()> {
        check_equal("the leading rank of the second train", other.leading_rank(), self.leading_rank())?;
        check_equal("the order of the second train", other.order(), self.order())?;
        let mut pairs = self.cores.iter().zip(&other.cores);
        pairs.try_for_each(|(ours, theirs)| check_equal("a mode of the second train", theirs.mode(), ours.mode()))
    }
}

fn check_bond(core: usize, first: &Core, second: &Core) -> Result<()> {
    let right = first.right();
    let left = second.left();
    if right == left { Ok(()) } else { Err(Error::Bond { core, right, left }) }
}
