//! Where the search for a train starts.

use super::candidate::Candidate;
use super::features::Recipe;
use crate::fit::linear::{LagPrior, LinearStage};
use crate::fit::tuning::TUNING;
use crate::plan::Given;

pub(super) struct Starts {
    pub linear: Candidate,
    /// With the prior of the linear model, and with priors that owe it nothing, since an even nonlinearity is
    /// invisible to it.
    pub small: Vec<Candidate>,
    /// Of a high order: a cubic cannot follow a hard limit, and would borrow lags to make up for it.
    pub steep: Vec<Candidate>,
}

impl Starts {
    pub fn new(given: &Given<'_>, stage: &LinearStage<'_>) -> Self {
        let tuning = &TUNING.trains;
        let inputs = stage.window.lags.inputs();
        let recipe = Recipe::new(stage.linear.prior.clone(), tuning.start_focus);
        let linear =
            Candidate { recipe, features: usize::MAX, scale: 1.0, order: 1, rank: 1, ridge: stage.linear.ridge };
        let highest_rank = given.max_rank.unwrap_or(tuning.start_rank).min(tuning.start_rank);
        let first = Candidate {
            order: given.order.unwrap_or(tuning.start_order),
            rank: given.ranks.map_or(highest_rank, |ranks| ranks[0]),
            scale: tuning.start_scale,
            ridge: tuning.start_ridge_share * linear.ridge,
            ..linear.clone()
        };
        let with = |recipe| Candidate { recipe, ..first.clone() };
        let unbiased = |prior| Candidate {
            ridge: first.ridge.min(tuning.neutral_ridge),
            ..with(Recipe::new(prior, tuning.start_focus / tuning.focus_step))
        };
        let neutral = |time| unbiased(LagPrior::neutral(given, inputs, time));

        let spread = with(Recipe { spread: first.recipe.prior.longest_time() / 2.0, ..first.recipe.clone() });
        let mut small = vec![first.clone(), spread];
        small.extend(tuning.neutral_times.map(neutral));
        // A given memory is a hint that something happens that far back.
        small.extend(given.memory.map(|memory| neutral(memory as f64 / 3.0)));
        // A quadratic is cheap enough to see dozens of lags one by one, and so finds an even effect that comes late.
        if given.order.is_none_or(|order| order == 2) {
            let flat = LagPrior::flat(given, inputs, (tuning.most_features / inputs).max(1));
            small.push(Candidate { order: 2, ..unbiased(flat) });
        }

        let focused = with(Recipe { focus: tuning.focus_step.powi(2) * tuning.start_focus, ..first.recipe.clone() });
        let steep = [neutral(tuning.neutral_times[0]), neutral(tuning.neutral_times[1]), focused];
        let steep = steep.into_iter().filter(|_| given.order.is_none());
        Self { linear, small, steep: steep.map(|start| Candidate { order: tuning.steep_order, ..start }).collect() }
    }
}
