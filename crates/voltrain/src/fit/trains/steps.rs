//! The neighbours of a candidate.

use super::candidate::Candidate;
use super::features::Recipe;
use crate::fit::climb::scaled;
use crate::fit::linear::{DecayKnob, Window};
use crate::fit::tuning::TUNING;
use crate::plan::Given;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Knob {
    Ridge,
    Focus,
    Spread,
    Decay(DecayKnob),
    Response,
    Memory,
    Features,
    Order,
    Rank,
}

impl Knob {
    /// `from` one step up or down, unless that setting is `given` or at the end of its range.
    pub fn step(self, from: &Candidate, up: bool, given: &Given<'_>, window: &Window<'_>) -> Option<Candidate> {
        let tuning = &TUNING.trains;
        let own_basis = given.basis.is_none();
        let mut next = from.clone();
        let recipe = &mut next.recipe;
        let along = |ladder: [usize; 8], now: usize| {
            if up { ladder.into_iter().find(|&step| step > now) } else { ladder.into_iter().rfind(|&step| step < now) }
        };
        match self {
            Self::Ridge if given.precision.and(given.noise_variance).is_none() => {
                next.ridge = scaled(from.ridge, tuning.ridge_step, up, 1e-16..=1e7)?
            }
            Self::Focus if own_basis => recipe.focus = scaled(recipe.focus, tuning.focus_step, up, 0.01..=1e4)?,
            Self::Spread if own_basis => {
                recipe.spread =
                    scaled(recipe.spread, tuning.spread_step, up, Recipe::UNSPREAD..=window.length() as f64)?
            }
            Self::Decay(knob) if own_basis => {
                recipe.prior = recipe.prior.stepped(knob, 0..window.lags.inputs(), up, window)?
            }
            Self::Memory if own_basis && given.memory.is_none() => {
                let before = recipe.prior.reach(window).memory;
                recipe.prior.memory =
                    Some(scaled(before as f64, tuning.memory_step, up, 1.0..=f64::MAX)?.round() as usize);
                (recipe.prior.reach(window).memory != before).then_some(())?;
            }
            Self::Response if up && own_basis => recipe.sharpened += 1,
            Self::Features if up => next.features += from.features.div_ceil(2),
            Self::Order if given.order.is_none() => next.order = along(tuning.orders, from.order)?,
            Self::Rank if given.ranks.is_none() => {
                next.rank = along(tuning.ranks.map(|rank| rank.min(given.max_rank.unwrap_or(rank))), from.rank)?
            }
            _ => return None,
        }
        Some(next)
    }
}
