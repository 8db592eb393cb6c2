//! Which candidates are tried: priors are screened with a small train, the best is grown, and what that found is
//! fitted afresh from other starts for the average.

use super::candidate::{Candidate, Knob};
use super::climb::{Landscape, climb};
use super::features::Recipe;
use super::lag_prior::{DecayKnob, LagPrior};
use super::trial::{Bench, Depth, MOST_FEATURES, Trial};
use crate::Result;
use crate::fit::Watch;

/// The work allowed for N rows is this many flops times N^0.85: about a second for a thousand rows, and half a
/// minute for a hundred thousand. Counting flops rather than seconds keeps the result independent of the machine.
const BUDGET: f64 = 1.4e8;
/// With a memory of thousands the features cost more than the fits, and the budget allows for this many sets.
const FEATURE_SETS: f64 = 12.0;
/// A step must gain this part of what chance alone could; steps are compared on the same rows, so it can be small.
const GAIN_PER_DOUBT: f64 = 0.1;
const LEAST_GAIN: f64 = 0.001;
/// Screening keeps the features that hold all but this share of the prior variance.
const UNSCREENED: f64 = 1e-3;
/// But no more than these, and fewer at a high order, to keep it cheap.
const SCREENED_FEATURES: usize = 16;
const STEEP_FEATURES: usize = 6;
/// A start at a high order is dearer to screen from, so it must be clearly better.
const STEEP_MARGIN: f64 = 0.8;
const RESTARTS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    /// From scratch each time, on part of the rows, so that a neighbour gains nothing from extra sweeps.
    Screen,
    /// Each step continues from the one before.
    Grow,
    /// From scratch, to convergence.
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
    let (settings, linear) = (bench.settings, bench.linear);
    let recipe = Recipe::new(linear.prior.clone(), 2.0);
    let features = FEATURE_SETS * bench.features_cost(&recipe, bench.most_features());
    let budget =
        (bench.effort() * BUDGET * bench.window.count().max(500.0).powf(0.85)).max(features * bench.effort().sqrt());
    let mut explorer = Explorer { bench, watch, trials: Vec::new(), stage: Stage::Grow, spent: 0.0, budget };
    let first = Candidate { recipe, features: usize::MAX, scale: 1.0, order: 1, rank: 1, ridge: linear.ridge };
    explorer.attempt(first.clone(), None)?;
    if settings.fixed_order() == Some(1) {
        return Ok(explorer.trials);
    }

    explorer.stage = Stage::Screen;
    let best = explorer.best_start(first)?;
    let gain = (GAIN_PER_DOUBT * bench.doubt(&best)).max(LEAST_GAIN);
    let [time, smoothness] = [DecayKnob::Time, DecayKnob::Smoothness].map(Knob::Decay);
    let screened = [Knob::Ridge, Knob::Order, Knob::Focus, Knob::Spread, time, smoothness, Knob::Scale];
    let best = climb(&mut explorer, best, &screened, gain)?;

    explorer.stage = Stage::Grow;
    let best = explorer.attempt(best.candidate.clone(), Some(&best))?.unwrap_or(best);
    let grown = [Knob::Response, Knob::Features, Knob::Order, Knob::Rank, Knob::Ridge, Knob::Memory];
    climb(&mut explorer, best, &grown, gain)?;

    explorer.stage = Stage::Restart;
    let best = explorer.best();
    for knob in [None, Some(Knob::Order), Some(Knob::Rank)].into_iter().cycle().take(RESTARTS) {
        let larger = knob.and_then(|knob| best.candidate.stepped(knob, true, bench));
        explorer.attempt(larger.unwrap_or(best.candidate.clone()), Some(&best))?;
    }
    Ok(explorer.trials)
}

impl Explorer<'_> {
    /// The best nonlinear trial.
    fn best(&self) -> Trial {
        self.trials[1..].iter().min_by(|a, b| a.merit.total_cmp(&b.merit)).unwrap_or(&self.trials[0]).clone()
    }

    /// Tries the prior of the linear model, and priors that owe it nothing, since an even nonlinearity is invisible to it.
    fn best_start(&mut self, linear: Candidate) -> Result<Trial> {
        let (settings, window) = (self.bench.settings, self.bench.window);
        let rank = settings.ranks.as_ref().map_or(settings.max_rank.unwrap_or(3).min(3), |ranks| ranks[0]);
        // Much of what the linear model took for noise is about to be explained.
        let ridge = 0.1 * linear.ridge;
        let small = Candidate { order: settings.fixed_order().unwrap_or(3), rank, scale: 0.5, ridge, ..linear };
        let with = |recipe| Candidate { recipe, ..small.clone() };
        let neutral = |time| {
            let prior = LagPrior::neutral(settings, window.signals, time);
            Candidate {
                ridge: ridge.min(0.3),
                ..with(Recipe { prior, focus: small.recipe.focus / 8.0, ..small.recipe })
            }
        };
        let spread = with(Recipe { spread: small.recipe.prior.longest_time() / 2.0, ..small.recipe.clone() });
        // A given memory is a hint that something happens that far back.
        let given = settings.fixed_memory().map(|memory| neutral(memory as f64 / 3.0));
        for start in [small.clone(), spread, neutral(1.0), neutral(4.0), neutral(16.0)].into_iter().chain(given) {
            self.attempt(start, None)?;
        }
        // A quadratic is cheap enough to see dozens of lags one by one, and so finds an even effect that comes late.
        let flat = LagPrior::flat(settings, window.signals, (MOST_FEATURES / window.lags.inputs()).max(1));
        if settings.fixed_order().is_none_or(|order| order == 2) {
            let recipe = Recipe { prior: flat, ..neutral(1.0).recipe };
            self.attempt(Candidate { recipe, order: 2, ..neutral(1.0) }, None)?;
        }
        // A cubic cannot follow a hard limit, and would borrow lags to make up for it.
        let (mut best, focused) =
            (self.best(), with(Recipe { focus: 64.0 * small.recipe.focus, ..small.recipe.clone() }));
        for start in [neutral(1.0), neutral(4.0), focused].into_iter().filter(|_| settings.fixed_order().is_none()) {
            let steep = self.attempt(Candidate { order: 9, ..start }, None)?;
            best = steep.filter(|steep| steep.merit < STEEP_MARGIN * best.merit).unwrap_or(best);
        }
        Ok(best)
    }

    /// Fits and records a candidate, unless it has been screened before or the stage cannot afford it.
    fn attempt(&mut self, mut candidate: Candidate, from: Option<&Trial>) -> Result<Option<Trial>> {
        let bench = self.bench;
        // A record short enough for several folds gains from an average, so it keeps work in hand for the restarts.
        let (depth, share) = match self.stage {
            Stage::Screen => (Depth { rows: 16_000, sweeps: 3 }, 0.3),
            Stage::Grow => {
                (Depth { rows: usize::MAX, sweeps: 4 }, if bench.window.folds.len() > 1 { 0.7 } else { 1.0 })
            }
            Stage::Restart => (Depth { rows: usize::MAX, sweeps: 8 }, 1.0),
        };
        // The linear model and one other are always tried.
        let allowed = if self.trials.len() > 1 { share * self.budget } else { f64::INFINITY };
        let most = match (self.stage, candidate.order) {
            (Stage::Screen, 2) if candidate.recipe.prior.is_flat() => MOST_FEATURES,
            (Stage::Screen, _) => bench.most_features().min(SCREENED_FEATURES),
            _ => bench.most_features().max(from.map_or(0, |from| from.candidate.features)),
        };
        let features = match from {
            Some(from) if from.candidate.recipe == candidate.recipe && from.fits[0].0.most >= most => {
                from.fits.iter().map(|(features, _)| features.clone()).collect()
            }
            _ if self.spent > allowed => return Ok(None),
            _ => {
                let responses = match from {
                    Some(from) if from.candidate.recipe.sharpened < candidate.recipe.sharpened => {
                        bench.sharpened(from)?
                    }
                    Some(from) => from.fits.iter().map(|(features, _)| features.response.clone()).collect(),
                    None => bench.responses.clone(),
                };
                self.spent += bench.features_cost(&candidate.recipe, most);
                bench.features(&candidate.recipe, responses, most)?
            }
        };
        if self.stage == Stage::Screen && bench.settings.basis.is_none() {
            let most =
                if candidate.order > 5 && bench.settings.fixed_order().is_none() { STEEP_FEATURES } else { most };
            candidate.features = features[0].count_for(UNSCREENED).min(most);
        }
        candidate.features = candidate.features.min(features[0].count());
        let repeated = self.stage == Stage::Screen && self.trials.iter().any(|trial| trial.candidate == candidate);
        if repeated || self.spent + depth.sweeps as f64 * bench.sweep_cost(&candidate, depth.rows)? > allowed {
            return Ok(None);
        }
        let seed = bench.settings.seed.unwrap_or(0).wrapping_mul(1_000_003).wrapping_add(self.trials.len() as u64);
        let (parent, done) = (from.filter(|_| self.stage == Stage::Grow), self.spent / self.budget);
        let trial = match bench.run(candidate, features, parent, (depth, seed), self.watch.part(done, done)) {
            // Outliers in the input can put a high order beyond floating point.
            Err(crate::Error::Fit(voltrain_mvals::Error::Overflow)) if !self.trials.is_empty() => return Ok(None),
            trial => trial?,
        };
        self.spent += trial.cost;
        self.trials.push(trial.clone());
        Ok(Some(trial))
    }
}

impl Landscape for Explorer<'_> {
    type Point = Trial;
    type Knob = Knob;

    fn step(&mut self, from: &Trial, knob: Knob, up: bool) -> Result<Option<Trial>> {
        let useful = match (knob, self.stage) {
            (Knob::Order, Stage::Screen) => !up || from.candidate.order < 5,
            (Knob::Features, _) => up && from.candidate.features < from.fits[0].0.count(),
            // A warm start can only add cores and states.
            (Knob::Order | Knob::Rank, _) => up,
            _ => true,
        };
        let next = from.candidate.stepped(knob, up, self.bench).filter(|_| useful);
        next.map_or(Ok(None), |candidate| self.attempt(candidate, Some(from)))
    }

    fn loss(trial: &Trial) -> f64 {
        trial.merit
    }
}
