//! From the rows that are believed to the members of some outputs: folds, the race between the families, average,
//! calibrate.

use std::ops::Range;

use faer::Mat;

use super::data::{Dataset, Folds, Signals};
use super::linear::{LinearStage, Survey};
use super::output::Finish;
use super::parts::Parts;
use super::review::Belief;
use super::search::{Allowance, Family, HeldOut, Rival};
use super::statespace::{DeadTimes, StateSpace};
use super::trains::{CrossValidation, Trains};
use super::tuning::TUNING;
use crate::progress::Watch;
use crate::{Plan, Result};

pub(super) struct Round<'a> {
    pub plan: &'a Plan<'a>,
    pub data: &'a Dataset,
    pub signals: &'a Signals<'a>,
    /// One for each output.
    pub beliefs: &'a [Belief],
}

/// Some outputs as they are to be fitted, and the inputs that any of them uses.
struct Columns {
    used: Vec<usize>,
    outputs: Vec<usize>,
    inputs: Mat<f64>,
    targets: Mat<f64>,
}

impl Round<'_> {
    /// The outputs that share folds and states. A few states of its own serve an output better, and are found sooner,
    /// than a share in many. But all sensors on a structure see the same modes, and each alone may miss some.
    pub fn groups(&self, watch: Watch<'_>) -> Result<Vec<Range<usize>>> {
        let all = 0..self.beliefs.len();
        let may_share = all.len() > 1 && self.plan.families.state_space;
        let shares = may_share
            && (self.plan.given.states.is_some() || self.shows_modes(watch)?)
            && self.are_measured_together(&self.surveys(all.clone(), watch)?);
        Ok(if shares { vec![all] } else { all.map(|output| output..output + 1).collect() })
    }

    /// Trains are scouted first. State-space models are searched unless they fall far behind those, and trains then
    /// get as much work as their standing deserves.
    pub fn fit(&self, group: Range<usize>, watch: Watch<'_>) -> Result<Parts> {
        let surveys = self.surveys(group.clone(), watch.part(0.0, 0.0))?;
        let columns = self.columns(group.clone());
        let together = self.signals_of(&columns)?;
        let folds = Folds::deal(&together, longest_skip(&surveys))?;
        let allowance = self.allowance(group.clone());
        let dead_times = self.dead_times(&columns, &surveys);
        let mut state_space = StateSpace::new(self.plan, &together, &folds, dead_times, allowance);
        let mut parts = Parts::new(self.plan);
        let mut tried_with_states = 0;
        let mut work_with_states = 0.0;
        for (place, output) in group.clone().enumerate() {
            let at = |share: f64| 0.5 + 0.5 * (place as f64 + share) / group.len() as f64;
            let start = if place == 0 { 0.0 } else { at(0.0) };
            let own_columns = self.columns(output..output + 1);
            let signals = self.signals_of(&own_columns)?;
            let own_folds = folds.measured_in(&signals);
            let stage = LinearStage::new(self.plan, &signals, &surveys[place], own_folds, watch.part(start, start))?;
            let rows = stage.window.held_out();
            if group.len() > 1 && place == 0 {
                parts.summary.searches.push(state_space.search(None, watch.part(0.05, 0.5))?);
            }
            let own_allowance = self.allowance(output..output + 1);
            let held_out = HeldOut {
                measured: stage.window.measured(),
                cheap_size: TUNING.average.cheap_size * self.plan.work_factor(),
                most_size: own_allowance.multiply_adds.saturating_sub(state_space.shared_size().div_ceil(group.len())),
                repeats: stage.window.repeats,
            };

            let cross_validation = CrossValidation::new(self.plan, &stage, &held_out)?;
            let mut trains = Trains::new(&cross_validation, own_allowance.effort);
            let scouted = trains.scout(watch.part(start, start))?;
            if group.len() == 1 && self.plan.families.state_space && !signals.outputs[0].is_constant() {
                let rival = self.plan.families.trains.then_some(scouted);
                parts.summary.searches.push(state_space.search(rival, watch.part(0.05, 0.5))?);
            }
            if let Some(log) = parts.summary.searches.first().filter(|_| place == 0) {
                tried_with_states = log.trials.len();
                work_with_states = log.trials.iter().map(|trial| trial.work).sum::<f64>() / group.len() as f64;
            }
            let with_states = state_space.trials(place, &rows, &held_out);
            let errors = with_states.iter().map(|trial| held_out.error(&trial.score.simulated));
            let rival = errors.reduce(f64::min).map(|error| Rival { error, work: work_with_states });
            let log = trains.search(rival, watch.part(at(0.0), at(0.85)))?;
            let candidates = log.trials.len() + tried_with_states;
            parts.summary.searches.push(log);

            let belief = &self.beliefs[output];
            let finish = Finish { plan: self.plan, belief, stage: &stage, held_out: &held_out, candidates };
            let trials = trains.trials(0, &rows, &held_out);
            finish.add_output(trials, with_states, watch.part(at(0.85), at(1.0)), &mut parts)?;
        }
        Ok(parts)
    }

    /// All outputs together get √outputs times the work of one. A round that is sure to be followed gets less.
    fn allowance(&self, outputs: Range<usize>) -> Allowance {
        let share = outputs.len() as f64 / self.beliefs.len() as f64;
        let is_rough = self.beliefs[outputs].iter().any(Belief::is_rough);
        Allowance {
            effort: self.plan.work_factor() * share.sqrt() * if is_rough { TUNING.review.rough_effort } else { 1.0 },
            multiply_adds: self.plan.max_cost.map_or(usize::MAX, |most| (share * most as f64) as usize),
        }
    }

    fn surveys(&self, outputs: Range<usize>, watch: Watch<'_>) -> Result<Vec<Survey>> {
        let survey = |output: usize| {
            let columns = self.columns(output..output + 1);
            let starts: Vec<_> = columns.used.iter().map(|&input| self.beliefs[output].delays[input]).collect();
            let most_lags = if self.plan.families.state_space {
                // A long, fading memory is the other family's to find, at a fraction of the cost.
                (TUNING.race.most_lags / starts.len()).max(self.beliefs[output].extent)
            } else {
                // Each lag of the linear model costs one, and scaling the signals a few more.
                (self.allowance(output..output + 1).multiply_adds / self.signals.inputs.len()).saturating_sub(4).max(1)
            };
            Survey::new(self.plan, &self.signals_of(&columns)?, &starts, most_lags, watch)
        };
        outputs.map(survey).collect()
    }

    /// As far as the first output shows.
    fn shows_modes(&self, watch: Watch<'_>) -> Result<bool> {
        let surveys = self.surveys(0..1, watch)?;
        let columns = self.columns(0..1);
        let signals = self.signals_of(&columns)?;
        let folds = Folds::deal(&signals, longest_skip(&surveys))?;
        let dead_times = self.dead_times(&columns, &surveys);
        let family = StateSpace::new(self.plan, &signals, &folds, dead_times, self.allowance(0..1));
        Ok(!signals.outputs[0].is_constant() && family.shows_modes(watch)?)
    }

    /// Whether all outputs are measured in much the same rows, so that they can share folds.
    fn are_measured_together(&self, surveys: &[Survey]) -> bool {
        let tuning = &TUNING.race;
        let targets = self.columns(0..self.beliefs.len()).targets;
        let rows = || self.data.pieces.iter().flat_map(|piece| piece.clone().skip(longest_skip(surveys)));
        let any = rows().filter(|&row| targets.row(row).iter().any(|value| !value.is_nan())).count() as f64;
        let shares_rows = |output: usize| {
            let measured = rows().filter(|&row| !targets[(row, output)].is_nan()).count() as f64;
            let signal = &self.signals.outputs[output];
            measured >= tuning.shared_rows * any
                && measured >= tuning.kept_rows * signal.count as f64
                && !signal.is_constant()
        };
        any >= tuning.least_group_rows && (0..self.beliefs.len()).all(shares_rows)
    }

    fn columns(&self, outputs: Range<usize>) -> Columns {
        let beliefs = &self.beliefs[outputs.clone()];
        let is_used = |input: &usize| beliefs.iter().any(|belief| belief.used_inputs.contains(input));
        let used: Vec<_> = (0..self.signals.inputs.len()).filter(is_used).collect();
        let targets: Vec<_> = beliefs.iter().map(|belief| belief.targets(self.data)).collect();
        Columns {
            inputs: Mat::from_fn(self.data.rows(), used.len(), |row, k| self.data.inputs[(row, used[k])]),
            targets: Mat::from_fn(self.data.rows(), targets.len(), |row, k| targets[k][row]),
            used,
            outputs: outputs.collect(),
        }
    }

    fn signals_of<'a>(&'a self, columns: &'a Columns) -> Result<Signals<'a>> {
        let records = self.data.records_of(&columns.inputs, &columns.targets)?;
        self.signals.narrowed(records, &columns.used, &columns.outputs)
    }

    /// For each input that is used, the least that the survey of any of the outputs found.
    fn dead_times(&self, columns: &Columns, surveys: &[Survey]) -> DeadTimes {
        let least = |of: fn(&Survey, usize) -> usize| {
            let dead_time = |input: &usize, (&output, survey): (&usize, &Survey)| {
                Some(of(survey, self.beliefs[output].used_inputs.iter().position(|used| used == input)?))
            };
            let least = |input| columns.outputs.iter().zip(surveys).filter_map(|own| dead_time(input, own)).min();
            columns.used.iter().map(|input| least(input).unwrap_or(0)).collect()
        };
        DeadTimes {
            sure: least(|survey, input| survey.starts[input]),
            likely: least(|survey, input| survey.starts[input] + survey.rough.prior.delays[input]),
        }
    }
}

fn longest_skip(surveys: &[Survey]) -> usize {
    surveys.iter().map(|survey| survey.skip).max().unwrap_or(0)
}
