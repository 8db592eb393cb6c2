//! A structure that the search can try, and its neighbours.

use super::climb::scaled;
use super::features::Recipe;
use super::lag_prior::DecayKnob;
use super::trial::Bench;

/// Steps grow with the value, so that each adds enough to show. Odd orders suit the commonest nonlinearity, saturation.
const ORDERS: [usize; 8] = [2, 3, 5, 7, 9, 12, 16, 21];
const RANKS: [usize; 8] = [2, 3, 4, 6, 9, 12, 16, 24];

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

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Knob {
    Ridge,
    Scale,
    Focus,
    Spread,
    Decay(DecayKnob),
    Response,
    Memory,
    Features,
    Order,
    Rank,
}

impl Candidate {
    /// One step up or down, unless the user has fixed that setting or it is at the end of its range.
    pub fn stepped(&self, knob: Knob, up: bool, bench: &Bench<'_>) -> Option<Self> {
        let (settings, window, mut next) = (bench.settings, bench.window, self.clone());
        let (own_basis, recipe) = (settings.basis.is_none(), &mut next.recipe);
        let along = |ladder: [usize; 8], now: usize| {
            if up { ladder.into_iter().find(|&step| step > now) } else { ladder.into_iter().rfind(|&step| step < now) }
        };
        match knob {
            Knob::Ridge if settings.precision.and(settings.noise_variance).is_none() => {
                next.ridge = scaled(self.ridge, 10.0, up, 1e-16..=1e7)?
            }
            Knob::Scale => next.scale = scaled(self.scale, 2.0, up, 0.03..=4.0)?,
            Knob::Focus if own_basis => recipe.focus = scaled(recipe.focus, 8.0, up, 0.01..=1e4)?,
            Knob::Spread if own_basis => {
                recipe.spread = scaled(recipe.spread, 3.0, up, Recipe::UNSPREAD..=window.length() as f64)?
            }
            Knob::Decay(knob) if own_basis => {
                recipe.prior = recipe.prior.stepped(knob, 0..window.lags.inputs(), up, window)?
            }
            Knob::Memory if own_basis && settings.fixed_memory().is_none() => {
                let before = recipe.prior.reach(window).memory;
                recipe.prior.memory = Some(scaled(before as f64, 1.6, up, 1.0..=f64::MAX)?.round() as usize);
                (recipe.prior.reach(window).memory != before).then_some(())?;
            }
            Knob::Response if up && own_basis => recipe.sharpened += 1,
            Knob::Features if up => next.features += self.features.div_ceil(2),
            Knob::Order if settings.fixed_order().is_none() => next.order = along(ORDERS, self.order)?,
            Knob::Rank if settings.ranks.is_none() => {
                next.rank = along(RANKS.map(|rank| rank.min(settings.max_rank.unwrap_or(rank))), self.rank)?
            }
            _ => return None,
        }
        Some(next)
    }
}
