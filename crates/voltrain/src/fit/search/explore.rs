//! Which candidates are tried: priors are screened with a small train, and the best is grown.

use super::climb::{Landscape, climb, scaled};
use super::features::Recipe;
use super::linear::{DecayKnob, LagPrior};
use super::trial::{Bench, Candidate, Depth, Trial, env};
use crate::fit::Watch;
use crate::{Effort, Prior, Result};

const ORDERS: [usize; 7] = [2, 3, 4, 5, 7, 9, 12];
const RANKS: [usize; 9] = [1, 2, 3, 4, 6, 9, 12, 16, 24];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Knob {
    Ridge,
    Scale,
    Focus,
    Spread,
    Decay(DecayKnob),
    Features,
    Order,
    Rank,
}

struct Explorer<'a> {
    bench: &'a Bench<'a>,
    watch: Watch<'a>,
    trials: Vec<Trial>,
    growing: bool,
    spent: f64,
    allowed: f64,
    budget: f64,
}

/// Every trial made. The first is the linear model.
pub(super) fn explore(bench: &Bench<'_>, watch: Watch<'_>) -> Result<Vec<Trial>> {
    let (settings, window, linear) = (bench.settings, bench.window, bench.linear);
    let effort = match settings.effort.unwrap_or_default() {
        Effort::Quick => 0.25,
        Effort::Normal => 1.0,
        Effort::Thorough => 4.0,
    };
    let budget = effort * env("BUDGET", 1.0) * 4e7 * (window.count() + 500.0);
    let mut explorer = Explorer { bench, watch, trials: Vec::new(), growing: false, spent: 0.0, allowed: 0.5 * budget, budget };
    let focus = if settings.prior == Some(Prior::Tikhonov) { 0.0 } else { env("FOCUS", 1.0) };
    let recipe = Recipe { prior: linear.prior.clone(), focus, spread: 0.1 };
    let first = Candidate { recipe, features: bench.most_features(), scale: 1.0, order: 1, rank: 1, ridge: linear.ridge };
    let features = bench.features(&first.recipe)?;
    let trial = bench.run(first.clone(), features, None, (explorer.depth(), 0), watch)?;
    explorer.record(&trial);
    if settings.fixed_order() == Some(1) {
        return Ok(explorer.trials);
    }

    let rank = settings.ranks.as_ref().map_or(env("RANK", 3.0) as usize, |ranks| ranks[0]).min(settings.max_rank.unwrap_or(usize::MAX));
    let small = Candidate { order: settings.fixed_order().unwrap_or(env("ORDER", 3.0) as usize), rank, scale: env("SCALE", 0.5), ..first };
    let time = linear.prior.decays.iter().map(|decay| decay.time).fold(0.0, f64::max);
    let mut starts = vec![small.clone(), Candidate { recipe: Recipe { spread: time / 2.0, ..small.recipe.clone() }, ..small.clone() }];
    for time in [1.0, 4.0, 16.0].into_iter().filter(|&time| time < window.length() as f64 / 2.0) {
        let recipe = Recipe { prior: LagPrior::neutral(settings, window.signals, time), focus: focus / 4.0, spread: 0.1 };
        starts.push(Candidate { recipe, ridge: small.ridge.min(1.0), ..small.clone() });
    }
    for start in starts {
        if let Some(trial) = explorer.attempt(start, None)? {
            explorer.record(&trial);
        }
    }
    let Some(best) = explorer.trials[1..].iter().min_by(|a, b| a.error.total_cmp(&b.error)).cloned() else { return Ok(explorer.trials) };
    let screened = [Knob::Ridge, Knob::Focus, Knob::Spread, Knob::Decay(DecayKnob::Time), Knob::Decay(DecayKnob::Smoothness), Knob::Scale];
    let mut best = climb(&mut explorer, best, &screened, env("GAIN1", 0.01))?;

    (explorer.growing, explorer.allowed) = (true, budget);
    if let Some(trial) = explorer.attempt(best.candidate.clone(), Some(&best))? {
        explorer.record(&trial);
        best = trial;
    }
    climb(&mut explorer, best, &[Knob::Features, Knob::Rank, Knob::Order, Knob::Ridge, Knob::Scale], env("GAIN2", 0.03))?;
    Ok(explorer.trials)
}

impl Explorer<'_> {
    fn depth(&self) -> Depth {
        if self.growing {
            Depth { rows: usize::MAX, sweeps: env("SW2", 4.0) as usize, tolerance: env("TOL2", 0.01) }
        } else {
            Depth { rows: 16_000, sweeps: env("SW1", 4.0) as usize, tolerance: env("TOL1", 0.01) }
        }
    }

    fn attempt(&self, mut candidate: Candidate, from: Option<&Trial>) -> Result<Option<Trial>> {
        let features = match from.filter(|from| from.candidate.recipe == candidate.recipe) {
            Some(from) => from.fits.iter().map(|(features, _)| features.clone()).collect(),
            None if self.spent > self.allowed => return Ok(None),
            None => self.bench.features(&candidate.recipe)?,
        };
        if !self.growing {
            candidate.features = features[0].count_for(env("REST", 1e-3)).min(env("F1", 16.0) as usize);
        }
        if self.bench.settings.basis.is_some() {
            candidate.features = usize::MAX;
        }
        candidate.features = candidate.features.min(features[0].count());
        let (depth, parent) = (self.depth(), from.filter(|_| self.growing));
        let tried = self.trials.iter().filter(|trial| trial.candidate == candidate).count();
        let affordable = self.spent + 2.0 * self.bench.sweep_cost(&candidate, depth.rows)? < self.allowed;
        if tried > usize::from(self.growing) || !affordable && self.trials.len() > 1 {
            return Ok(None);
        }
        let seed = self.bench.settings.seed.unwrap_or(0).wrapping_mul(1_000_003).wrapping_add(self.trials.len() as u64);
        let done = self.spent / self.budget;
        self.bench.run(candidate, features, parent, (depth, seed), self.watch.part(done, done)).map(Some)
    }

    fn neighbour(&self, from: &Trial, knob: Knob, up: bool) -> Option<Candidate> {
        let (settings, window, mut next) = (self.bench.settings, self.bench.window, from.candidate.clone());
        let own_basis = settings.basis.is_none();
        match knob {
            Knob::Ridge if settings.precision.and(settings.noise_variance).is_none() => next.ridge = scaled(next.ridge, 5.0, up, 1e-14..=1e7)?,
            Knob::Scale => next.scale = scaled(next.scale, 2.0, up, 0.03..=4.0)?,
            Knob::Focus if own_basis => next.recipe.focus = scaled(next.recipe.focus, 8.0, up, 0.01..=1e4)?,
            Knob::Spread if own_basis && next.recipe.focus > 0.0 => next.recipe.spread = scaled(next.recipe.spread, 3.0, up, 0.1..=window.length() as f64)?,
            Knob::Decay(knob) if own_basis => next.recipe.prior = next.recipe.prior.stepped(knob, 0..window.lags.inputs(), up, window)?,
            Knob::Features if up && next.features < from.fits[0].0.count() => next.features += next.features.div_ceil(2),
            Knob::Order if up && settings.fixed_order().is_none() => next.order = ORDERS.into_iter().find(|&order| order > next.order)?,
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

    fn step(&self, from: &Trial, knob: Knob, up: bool) -> Result<Option<Trial>> {
        self.neighbour(from, knob, up).map_or(Ok(None), |candidate| self.attempt(candidate, Some(from)))
    }

    fn error(trial: &Trial) -> f64 {
        trial.error
    }

    fn record(&mut self, trial: &Trial) {
        self.spent += trial.cost;
        self.trials.push(trial.clone());
    }
}
