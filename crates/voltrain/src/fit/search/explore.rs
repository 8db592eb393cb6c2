//! Which candidates are tried: priors are screened with a small train, the best is grown, and what that found is
//! fitted afresh from other starts for the average.

use super::climb::{Landscape, climb, scaled};
use super::features::Recipe;
use super::linear::{DecayKnob, LagPrior};
use super::trial::{Bench, Candidate, Depth, Trial, env};
use crate::fit::Watch;
use crate::{Prior, Result};

const ORDERS: [usize; 8] = [2, 3, 5, 7, 9, 12, 16, 21];
const RANKS: [usize; 8] = [2, 3, 4, 6, 9, 12, 16, 24];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Knob {
    Ridge,
    Scale,
    Focus,
    Spread,
    Decay(DecayKnob),
    Memory,
    Features,
    Order,
    Rank,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Screen,
    Grow,
    Restart,
}

struct Explorer<'a> {
    bench: &'a Bench<'a>,
    watch: Watch<'a>,
    trials: Vec<Trial>,
    stage: Stage,
    spent: f64,
    budget: f64,
}

/// Every trial made. The first is the linear model.
pub(super) fn explore(bench: &Bench<'_>, watch: Watch<'_>) -> Result<Vec<Trial>> {
    let (settings, window, linear) = (bench.settings, bench.window, bench.linear);
    let effort = bench.effort();
    let budget = effort * env("BUDGET", 1.0) * 1.4e8 * window.count().max(500.0).powf(0.85);
    let focus = if settings.prior == Some(Prior::Tikhonov) { 0.0 } else { env("FOCUS", 2.0) };
    let recipe = Recipe { prior: linear.prior.clone(), focus, spread: 0.1 };
    let first = Candidate { recipe, features: usize::MAX, scale: 1.0, order: 1, rank: 1, ridge: linear.ridge };
    let mut explorer = Explorer { bench, watch, trials: Vec::new(), stage: Stage::Grow, spent: 0.0, budget };
    explorer.attempt(first.clone(), None)?;
    if settings.fixed_order() == Some(1) {
        return Ok(explorer.trials);
    }

    explorer.stage = Stage::Screen;
    let rank = settings.ranks.as_ref().map_or((env("RANK", 3.0) as usize).min(settings.max_rank.unwrap_or(usize::MAX)), |ranks| ranks[0]);
    let small = Candidate { order: settings.fixed_order().unwrap_or(3), rank, scale: env("SCALE", 0.5), ridge: env("RIDGE", 0.1) * linear.ridge, ..first };
    let time = linear.prior.decays.iter().map(|decay| decay.time).fold(0.0, f64::max);
    let mut starts = vec![small.clone(), Candidate { recipe: Recipe { spread: time / 2.0, ..small.recipe.clone() }, ..small.clone() }];
    for time in [1.0, 4.0, 16.0].into_iter().filter(|&time| time < window.length() as f64 / 2.0) {
        let recipe = Recipe { prior: LagPrior::neutral(settings, window.signals, time), focus: focus / 8.0, spread: 0.1 };
        starts.push(Candidate { recipe, ridge: small.ridge.min(0.3), ..small.clone() });
    }
    for start in &starts {
        explorer.attempt(start.clone(), None)?;
    }
    let mut best = explorer.best();
    let wiener = Candidate { recipe: Recipe { focus: 64.0 * focus, ..small.recipe.clone() }, ..small.clone() };
    for start in starts.into_iter().skip(2).take(2).chain([wiener]).filter(|_| settings.fixed_order().is_none()) {
        let steep = explorer.attempt(Candidate { order: 9, features: 5, ..start }, None)?;
        best = steep.filter(|steep| steep.merit < env("STEEP", 0.8) * best.merit).unwrap_or(best);
    }
    let screened = [Knob::Ridge, Knob::Order, Knob::Focus, Knob::Spread, Knob::Decay(DecayKnob::Time), Knob::Decay(DecayKnob::Smoothness), Knob::Scale];
    let gain = (env("GAIN", 0.15) * bench.doubt(&best)).max(env("GAIN1", 0.003));
    let best = climb(&mut explorer, best, &screened, gain)?;

    explorer.stage = Stage::Grow;
    let best = explorer.attempt(best.candidate.clone(), Some(&best))?.unwrap_or(best);
    climb(&mut explorer, best, &[Knob::Features, Knob::Order, Knob::Rank, Knob::Ridge, Knob::Memory], gain)?;

    explorer.stage = Stage::Restart;
    let best = explorer.best();
    for k in 0..env("RESTARTS", 6.0) as usize {
        let candidate = [None, Some(Knob::Order), Some(Knob::Rank)][k % 3].and_then(|knob| explorer.neighbour(&best, knob, true));
        explorer.attempt(candidate.unwrap_or(best.candidate.clone()), Some(&best))?;
    }
    Ok(explorer.trials)
}

impl Explorer<'_> {
    /// The best nonlinear trial.
    fn best(&self) -> Trial {
        self.trials[1..].iter().min_by(|a, b| a.merit.total_cmp(&b.merit)).unwrap_or(&self.trials[0]).clone()
    }

    fn attempt(&mut self, mut candidate: Candidate, from: Option<&Trial>) -> Result<Option<Trial>> {
        let (depth, share) = match self.stage {
            Stage::Screen => (Depth { rows: 16_000, sweeps: env("SW1", 3.0) as usize, tolerance: 0.01 }, env("SHARE1", 0.3)),
            Stage::Grow => (Depth { rows: usize::MAX, sweeps: env("SW2", 4.0) as usize, tolerance: env("TOL2", 0.01) }, if self.bench.window.folds.len() > 1 { env("SHARE2", 0.7) } else { 1.0 }),
            Stage::Restart => (Depth { rows: usize::MAX, sweeps: env("SW4", 10.0) as usize, tolerance: env("TOL4", 0.01) }, 1.0),
        };
        let features = match from.filter(|from| from.candidate.recipe == candidate.recipe) {
            Some(from) => from.fits.iter().map(|(features, _)| features.clone()).collect(),
            None if self.spent > share * self.budget && self.trials.len() > 1 => return Ok(None),
            None => {
                self.spent += self.bench.features_cost(&candidate.recipe);
                self.bench.features(&candidate.recipe)?
            }
        };
        if self.stage == Stage::Screen && self.bench.settings.basis.is_none() {
            candidate.features = features[0].count_for(env("REST", 1e-3)).min(if candidate.order > 5 && self.bench.settings.order.is_none() { 6 } else { 16 });
        }
        candidate.features = candidate.features.min(features[0].count());
        let repeated = self.stage == Stage::Screen && self.trials.iter().any(|trial| trial.candidate == candidate);
        let affordable = self.spent + depth.sweeps as f64 * self.bench.sweep_cost(&candidate, depth.rows)? < share * self.budget;
        if repeated || !affordable && self.trials.len() > 1 {
            return Ok(None);
        }
        let seed = self.bench.settings.seed.unwrap_or(0).wrapping_mul(1_000_003).wrapping_add(self.trials.len() as u64);
        let (parent, done) = (from.filter(|_| self.stage == Stage::Grow), self.spent / self.budget);
        let trial = self.bench.run(candidate, features, parent, (depth, seed), self.watch.part(done, done))?;
        self.spent += trial.cost;
        self.trials.push(trial.clone());
        Ok(Some(trial))
    }

    fn neighbour(&self, from: &Trial, knob: Knob, up: bool) -> Option<Candidate> {
        let (settings, window, mut next) = (self.bench.settings, self.bench.window, from.candidate.clone());
        let (own_basis, screening) = (settings.basis.is_none(), self.stage == Stage::Screen);
        match knob {
            Knob::Ridge if settings.precision.and(settings.noise_variance).is_none() => next.ridge = scaled(next.ridge, env("RSTEP", 10.0), up, 1e-16..=1e7)?,
            Knob::Scale => next.scale = scaled(next.scale, 2.0, up, 0.03..=4.0)?,
            Knob::Focus if own_basis => next.recipe.focus = scaled(next.recipe.focus, 8.0, up, 0.01..=1e4)?,
            Knob::Spread if own_basis && next.recipe.focus > 0.0 => next.recipe.spread = scaled(next.recipe.spread, 3.0, up, 0.1..=window.length() as f64)?,
            Knob::Decay(knob) if own_basis => next.recipe.prior = next.recipe.prior.stepped(knob, 0..window.lags.inputs(), up, window)?,
            Knob::Memory if settings.fixed_memory().is_none() => {
                let (prior, before) = (&mut next.recipe.prior, from.candidate.recipe.prior.reach(window).memory);
                prior.memory = Some(scaled(before as f64, 1.6, up, 1.0..=f64::MAX)?.round() as usize);
                (prior.reach(window).memory != before).then_some(())?;
            }
            Knob::Features if up && next.features < from.fits[0].0.count() => next.features += next.features.div_ceil(2),
            Knob::Order if settings.fixed_order().is_some() => return None,
            Knob::Order if up => next.order = ORDERS.into_iter().find(|&order| order > next.order && (order <= 5 || !screening))?,
            Knob::Order if screening => next.order = ORDERS.into_iter().rfind(|&order| order < next.order)?,
            Knob::Rank if up && settings.ranks.is_none() => {
                next.rank = RANKS.into_iter().map(|rank| rank.min(settings.max_rank.unwrap_or(rank))).find(|&rank| rank > next.rank)?;
            }
            _ => return None,
        }
        Some(next)
    }
}

impl Landscape for Explorer<'_> {
    type Point = Trial;
    type Knob = Knob;

    fn step(&mut self, from: &Trial, knob: Knob, up: bool) -> Result<Option<Trial>> {
        self.neighbour(from, knob, up).map_or(Ok(None), |candidate| self.attempt(candidate, Some(from)))
    }

    fn loss(trial: &Trial) -> f64 {
        trial.merit
    }
}
