//! Which candidates are tried: priors are screened with a small train, the best is grown, and what that found is
//! fitted afresh from other starts for the average.

use std::sync::Arc;

use voltrain_lift::Span;

use super::candidate::Candidate;
use super::cross_validation::{CrossValidation, Validated};
use super::features::Features;
use super::refit::Finalist;
use super::stages::{GROW, LINEAR, RESTART, SCOUT, SCREEN, Stage};
use super::starts::Starts;
use super::steps::Knob;
use crate::fit::climb::{Landscape, climb};
use crate::fit::search::{Budget, Family, HeldOut, Rival, Trial};
use crate::fit::tuning::TUNING;
use crate::progress::Watch;
use crate::{Error, Outcome, Result, SearchLog, StopReason, TrialRecord};

pub(in crate::fit) struct Explorer<'a> {
    folds: &'a CrossValidation<'a>,
    rival: Option<Rival>,
    stage: &'static Stage,
    budget: Budget,
    starts: Starts,
    /// The first is the linear model.
    trials: Vec<Validated>,
    log: Vec<TrialRecord>,
}

impl<'a> Explorer<'a> {
    pub fn new(folds: &'a CrossValidation<'a>, effort: f64) -> Self {
        let tuning = &TUNING.trains;
        let starts = Starts::new(folds.given(), folds.stage);
        let for_fits =
            tuning.budget * folds.window().count().max(tuning.least_budget_rows).powf(tuning.budget_exponent);
        let for_features = tuning.feature_sets * folds.features_cost(&starts.linear.recipe, folds.most_features());
        let budget = Budget::new((effort * for_fits).max(effort.sqrt() * for_features));
        Self { folds, rival: None, stage: &LINEAR, budget, starts, trials: Vec::new(), log: Vec::new() }
    }

    /// Tries the linear model and, as far as a small share of the budget goes, the small starts.
    pub fn scout(&mut self, watch: Watch<'_>) -> Result<Rival> {
        self.attempt(self.starts.linear.clone(), None, watch)?;
        self.stage = &SCOUT;
        while self.has_choices() && !self.starts.small.is_empty() && self.affords(0.0) {
            let start = self.starts.small.remove(0);
            self.attempt(start, None, watch)?;
        }
        Ok(Rival { error: self.least_error(), work: self.budget.spent() })
    }

    fn explore(&mut self, watch: Watch<'_>) -> Result<StopReason> {
        let tuning = &TUNING.trains;
        self.budget.forget_refusals();
        self.stage = &SCREEN;
        let best = self.best_start(watch)?;
        let chance = self.folds.held_out.relative_standard_error(&best.score.simulated);
        let gain = (tuning.gain_per_standard_error * chance).max(tuning.least_gain);
        let best = climb(&mut Watched { explorer: self, watch }, best, SCREEN.knobs, gain)?;

        self.stage = &GROW;
        let best = self.attempt(best.candidate.clone(), Some(&best), watch)?.unwrap_or(best);
        climb(&mut Watched { explorer: self, watch }, best, GROW.knobs, gain)?;

        self.stage = &RESTART;
        let best = self.best();
        for knob in [None].into_iter().chain(RESTART.knobs.iter().map(Some)).cycle().take(tuning.restarts) {
            let larger =
                knob.and_then(|knob| knob.step(&best.candidate, true, self.folds.given(), self.folds.window()));
            self.attempt(larger.unwrap_or(best.candidate.clone()), Some(&best), watch)?;
        }
        Ok(if self.standing() < TUNING.race.outclassed { StopReason::Outclassed } else { self.budget.stop_reason() })
    }

    /// Without a choice, only the linear model is fitted, for comparison.
    fn has_choices(&self) -> bool {
        self.folds.given().order != Some(1) && self.folds.plan.families.trains
    }

    fn least_error(&self) -> f64 {
        let held_out = self.folds.held_out;
        let allowed = self.trials.iter().filter(|trial| trial.score.size <= held_out.most_size);
        allowed.map(|trial| held_out.error(&trial.score.simulated)).fold(f64::INFINITY, f64::min)
    }

    /// The share of the budget that the family deserves beside its rival.
    fn standing(&self) -> f64 {
        let error = self.least_error();
        self.rival.filter(|rival| error > TUNING.race.lead * rival.error).map_or(1.0, |rival| {
            self.budget.share_of(rival.work).min(1.0) * (rival.error / error).powf(TUNING.race.steepness).min(1.0)
        })
    }

    /// The best nonlinear trial.
    fn best(&self) -> Validated {
        self.trials[1..]
            .iter()
            .min_by(|a, b| a.score.penalised_loss.total_cmp(&b.score.penalised_loss))
            .unwrap_or(&self.trials[0])
            .clone()
    }

    fn best_start(&mut self, watch: Watch<'_>) -> Result<Validated> {
        for start in self.starts.small.clone() {
            self.attempt(start, None, watch)?;
        }
        let mut best = self.best();
        for start in self.starts.steep.clone() {
            let bar = TUNING.trains.steep_margin * best.score.penalised_loss;
            best = self.attempt(start, None, watch)?.filter(|steep| steep.score.penalised_loss < bar).unwrap_or(best);
        }
        Ok(best)
    }

    /// Fits a candidate, unless it has been screened before or the stage cannot afford it.
    fn attempt(
        &mut self,
        candidate: Candidate,
        from: Option<&Validated>,
        watch: Watch<'_>,
    ) -> Result<Option<Validated>> {
        let most = self.most_features(&candidate, from);
        let Some(features) = self.features(&candidate, from, most)? else { return Ok(None) };
        let candidate = Candidate { features: self.features_to_use(&candidate, &features[0], most), ..candidate };
        let candidate = self.folds.within_cost(candidate)?;
        let repeated = self.is_screening() && self.trials.iter().any(|trial| trial.candidate == candidate);
        let depth = self.stage.depth;
        if repeated || !self.affords(depth.sweeps as f64 * self.folds.sweep_cost(&candidate, depth.rows)?) {
            return Ok(None);
        }
        self.run(candidate, features, from.filter(|_| self.stage.continues), watch)
    }

    fn is_screening(&self) -> bool {
        self.stage.depth == SCREEN.depth
    }

    /// The linear model and one other are always tried.
    fn affords(&mut self, work: f64) -> bool {
        let (several, one) = self.stage.budget_shares;
        let share = if self.folds.window().folds.len() > 1 { several } else { one };
        self.trials.len() < 2 || self.budget.allows(work, share * self.standing())
    }

    /// How many features to compute.
    fn most_features(&self, candidate: &Candidate, from: Option<&Validated>) -> usize {
        if !self.is_screening() {
            self.folds.most_features().max(from.map_or(0, |from| from.candidate.features))
        } else if candidate.order == 2 && candidate.recipe.prior.is_flat() {
            TUNING.trains.most_features
        } else {
            self.folds.most_features().min(TUNING.trains.screened_features)
        }
    }

    /// The features in each fold: those of `from` if they serve, or else new ones if any work is left.
    fn features(
        &mut self,
        candidate: &Candidate,
        from: Option<&Validated>,
        most: usize,
    ) -> Result<Option<Vec<Arc<Features>>>> {
        let serves =
            |from: &&Validated| from.candidate.recipe == candidate.recipe && from.fits[0].features.most >= most;
        if let Some(from) = from.filter(serves) {
            return Ok(Some(from.fits.iter().map(|fit| fit.features.clone()).collect()));
        }
        if !self.affords(0.0) {
            return Ok(None);
        }
        let responses = match from {
            Some(from) if from.candidate.recipe.sharpened < candidate.recipe.sharpened => self.folds.sharpened(from)?,
            Some(from) => from.fits.iter().map(|fit| fit.features.response.clone()).collect(),
            None => self.folds.responses.clone(),
        };
        self.budget.spend(self.folds.features_cost(&candidate.recipe, most));
        self.folds.features(&candidate.recipe, responses, most).map(Some)
    }

    /// Screening takes only the strong features.
    fn features_to_use(&self, candidate: &Candidate, features: &Features, most: usize) -> usize {
        let tuning = &TUNING.trains;
        let given = self.folds.given();
        if !self.is_screening() || given.basis.is_some() {
            return candidate.features.min(features.count());
        }
        let steep = candidate.order > tuning.screened_order && given.order.is_none();
        features.count_for(tuning.unscreened).min(if steep { tuning.steep_features } else { most })
    }

    /// Fits the candidate and records the outcome.
    fn run(
        &mut self,
        candidate: Candidate,
        features: Vec<Arc<Features>>,
        parent: Option<&Validated>,
        watch: Watch<'_>,
    ) -> Result<Option<Validated>> {
        let seed = self.folds.plan.seed.wrapping_mul(1_000_003).wrapping_add(self.log.len() as u64);
        let done = self.budget.share_of(self.budget.spent());
        let structure = candidate.describe(self.folds.window());
        let result = self.folds.run(candidate, features, parent, self.stage.depth, seed, watch.part(done, done));
        let trial = match result {
            // Outliers in the input can put a high order beyond floating point.
            Err(Error::Fit(error @ voltrain_mvals::Error::Overflow)) if !self.trials.is_empty() => {
                Err(error.to_string())
            }
            result => Ok(result?),
        };
        let work = trial.as_ref().map_or(0.0, |trial| trial.cost);
        let outcome = match &trial {
            Ok(trial) => self.folds.held_out.outcome(&trial.score),
            Err(cause) => Outcome::Failed(cause.clone()),
        };
        self.log.push(TrialRecord { stage: self.stage.name.into(), structure, outcome, work });
        self.budget.spend(work);
        self.trials.extend(trial.iter().cloned());
        Ok(trial.ok())
    }
}

impl Family for Explorer<'_> {
    /// Goes on from [`Explorer::scout`].
    fn search(&mut self, rival: Option<Rival>, watch: Watch<'_>) -> Result<SearchLog> {
        self.rival = rival;
        let stop = if self.has_choices() { self.explore(watch)? } else { StopReason::Fixed };
        let outputs = vec![self.folds.window().signals.outputs[0].name.clone()];
        Ok(SearchLog { family: "volterra".into(), outputs, stop, trials: self.log.clone() })
    }

    /// The first is the linear model.
    fn trials(&self, _: usize, _: &[Span], _: &HeldOut) -> Vec<Trial<'_>> {
        self.trials
            .iter()
            .map(|trial| Trial { score: trial.score.clone(), fit: Box::new(Finalist { folds: self.folds, trial }) })
            .collect()
    }
}

/// An explorer while it climbs.
struct Watched<'a, 'b> {
    explorer: &'a mut Explorer<'b>,
    watch: Watch<'a>,
}

impl Landscape for Watched<'_, '_> {
    type Point = Validated;
    type Knob = Knob;

    fn step(&mut self, from: &Validated, knob: Knob, up: bool) -> Result<Option<Validated>> {
        let useful = match knob {
            Knob::Order if self.explorer.is_screening() => !up || from.candidate.order < TUNING.trains.screened_order,
            Knob::Features => up && from.candidate.features < from.fits[0].features.count(),
            // A warm start can only add cores and states.
            Knob::Order | Knob::Rank => up,
            _ => true,
        };
        let next = knob
            .step(&from.candidate, up, self.explorer.folds.given(), self.explorer.folds.window())
            .filter(|_| useful);
        next.map_or(Ok(None), |candidate| self.explorer.attempt(candidate, Some(from), self.watch))
    }

    fn loss(trial: &Validated) -> f64 {
        trial.score.penalised_loss
    }
}
