//! Local solvers: each minimises ‖y − A·w‖² + ridge·‖w‖² over one core.

mod direct;
mod matrix_free;
mod minimum_norm;

pub use direct::{ParameterSpace, SampleSpace};
pub use matrix_free::MatrixFree;
pub use minimum_norm::MinimumNorm;

use crate::{Design, Dimensions, Result};

/// How a sweep updates a core.
pub trait LocalSolver: Sync {
    /// The weight of ‖w‖² in the objective.
    fn ridge(&self) -> f64;

    /// Replaces `weights`, which hold the current core, by ones with an objective no higher.
    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()>;

    /// Roughly how long one solve takes, in flops at the speed of a matrix product.
    fn cost(&self, size: Dimensions) -> f64;

    /// Roughly how many bytes one solve needs.
    fn bytes(&self, size: Dimensions) -> f64;
}

/// Ridge regression by whichever of [`ParameterSpace`], [`SampleSpace`] and [`MatrixFree`] is cheapest for each core.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ridge {
    /// The weight of ‖w‖²: the noise variance times the prior precision.
    pub ridge: f64,
    /// Conjugate-gradient steps per update, where those are chosen.
    pub steps: usize,
}

impl Ridge {
    /// An exact solve gains more per update than a few steps do, so it may cost this many times as much.
    const WORTH_OF_EXACT: f64 = 2.0;

    /// Eight steps per update: the other cores are about to move anyway, so solving further is wasted.
    pub fn new(ridge: f64) -> Self {
        Self { ridge, steps: 8 }
    }

    fn cheapest(&self, size: Dimensions) -> Box<dyn LocalSolver> {
        let Self { ridge, steps } = *self;
        let parameters = ParameterSpace { ridge };
        let samples = SampleSpace { ridge };
        let free = MatrixFree { ridge, steps };
        if parameters.cost(size).min(samples.cost(size)) > Self::WORTH_OF_EXACT * free.cost(size) {
            Box::new(free)
        } else if parameters.cost(size) <= samples.cost(size) {
            Box::new(parameters)
        } else {
            Box::new(samples)
        }
    }
}

impl LocalSolver for Ridge {
    fn ridge(&self) -> f64 {
        self.ridge
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()> {
        self.cheapest(design.dimensions()).solve(design, weights)
    }

    fn cost(&self, size: Dimensions) -> f64 {
        self.cheapest(size).cost(size)
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        self.cheapest(size).bytes(size)
    }
}
