//! A structure that the search can try.

use super::features::Recipe;
use crate::Figure;
use crate::fit::linear::Window;

/// Everything that defines a member but its weights.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Candidate {
    pub recipe: Recipe,
    pub features: usize,
    /// The size of the features beside the constant: the smaller, the less the prior expects of high orders.
    pub scale: f64,
    pub order: usize,
    pub rank: usize,
    /// The noise variance over the prior variance of the linear part; with the precision given, the noise variance alone.
    pub ridge: f64,
}

impl Candidate {
    /// For the log.
    pub fn describe(&self, window: &Window<'_>) -> String {
        let Self { order, rank, features, .. } = self;
        let memory = self.recipe.prior.reach(window).memory;
        format!("order {order}, rank {rank}, memory {memory}, features {features}, ridge {:.2}", Figure(self.ridge))
    }

    /// The variance of the linear part of the output when every weight has variance 1.
    pub fn linear_variance(&self) -> f64 {
        self.order as f64 * self.scale.powi(2)
    }
}
