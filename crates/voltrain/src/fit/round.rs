//! One pass from the rows that are believed to a model: folds, the race between the families, average, calibrate.

use std::ops::Range;

use faer::Mat;

use super::data::{Dataset, Folds, Signals};
use super::linear::{LinearStage, Survey};
use super::output::Finish;
use super::parts::Parts;
use super::review::Belief;
use super::search::{Family, HeldOut};
use super::statespace::StateSpace;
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
    pub fn fit(&self, watch: Watch<'_>) -> Result<Parts> {
        let outputs = self.beliefs.len();
        let survey = |output: usize| {
            let columns = self.columns(output..output + 1);
            let starts: Vec<_> = columns.used.iter().map(|&input| self.beliefs[output].delays[input]).collect();
            // A long, fading memory is the other family's to find, at a fraction of the cost.
            let usual = if self.plan.families.state_space { TUNING.race.most_lags / starts.len() } else { usize::MAX };
            let most_lags = usual.max(self.beliefs[output].extent);
            Survey::new(self.plan, &self.signals_of(&columns)?, &starts, most_lags, watch.part(0.0, 0.0))
        };
        let surveys = (0..outputs).map(survey).collect::<Result<Vec<_>>>()?;
        let mut parts = Parts::new(self.plan);
        for group in self.groups(&surveys) {
            let watch = watch.part(group.start as f64 / outputs as f64, group.end as f64 / outputs as f64);
            self.fit_group(group, &surveys, watch, &mut parts)?;
        }
        Ok(parts)
    }

    /// Outputs can share folds, and so states, if they are measured in much the same rows.
    fn groups(&self, surveys: &[Survey]) -> Vec<Range<usize>> {
        let tuning = &TUNING.race;
        let all = 0..self.beliefs.len();
        let targets = self.columns(all.clone()).targets;
        let skip = surveys.iter().map(|survey| survey.skip).max().unwrap_or(0);
        let rows = || self.data.pieces.iter().flat_map(|piece| piece.clone().skip(skip));
        let any = rows().filter(|&row| targets.row(row).iter().any(|value| !value.is_nan())).count() as f64;
        let shares_rows = |output: usize| {
            let measured = rows().filter(|&row| !targets[(row, output)].is_nan()).count() as f64;
            let signal = &self.signals.outputs[output];
            measured >= tuning.shared_rows * any
                && measured >= tuning.kept_rows * signal.count as f64
                && !signal.is_constant()
        };
        if self.plan.families.state_space && any >= tuning.least_group_rows && all.clone().all(shares_rows) {
            vec![all]
        } else {
            all.map(|output| output..output + 1).collect()
        }
    }

    /// Trains are scouted first. State-space models are searched unless they fall far behind those, and trains then
    /// get as much work as their standing deserves.
    fn fit_group(&self, group: Range<usize>, surveys: &[Survey], watch: Watch<'_>, parts: &mut Parts) -> Result<()> {
        let columns = self.columns(group.clone());
        let together = self.signals_of(&columns)?;
        let folds = Folds::deal(&together, surveys[group.clone()].iter().map(|survey| survey.skip).max().unwrap_or(0))?;
        let mut state_space =
            StateSpace::new(self.plan, &together, &folds, self.dead_times(&columns, surveys), group.start);
        let mut tried_with_states = 0;
        for output in group.clone() {
            let place = output - group.start;
            let at = |share: f64| 0.5 + 0.5 * (place as f64 + share) / group.len() as f64;
            let start = if place == 0 { 0.0 } else { at(0.0) };
            let own_columns = self.columns(output..output + 1);
            let signals = self.signals_of(&own_columns)?;
            let own_folds = folds.measured_in(&signals);
            let stage = LinearStage::new(self.plan, &signals, &surveys[output], own_folds, watch.part(start, start))?;
            let rows = stage.window.held_out();
            let held_out = HeldOut {
                measured: stage.window.measured(),
                cheap_size: TUNING.average.cheap_size * self.plan.work_factor(),
                repeats: stage.window.repeats,
            };

            let cross_validation = CrossValidation::new(self.plan, &stage, &held_out)?;
            let mut trains = Trains::new(&cross_validation);
            let scouted = trains.scout(watch.part(start, start))?;
            if place == 0 && self.plan.families.state_space && !signals.outputs[0].is_constant() {
                let rival = (group.len() == 1 && self.plan.families.trains).then_some(scouted);
                let log = state_space.search(rival, watch.part(0.05, 0.5))?;
                tried_with_states = log.trials.len();
                parts.summary.searches.push(log);
            }
            let with_states = state_space.trials(place, &rows, &held_out);
            let rival = with_states.iter().map(|trial| held_out.error(&trial.score.simulated)).reduce(f64::min);
            let log = trains.search(rival, watch.part(at(0.0), at(0.85)))?;
            let candidates = log.trials.len() + tried_with_states;
            parts.summary.searches.push(log);

            let finish = Finish {
                plan: self.plan,
                belief: &self.beliefs[output],
                stage: &stage,
                held_out: &held_out,
                candidates,
            };
            finish.add_output(trains.trials(0, &rows, &held_out), with_states, watch.part(at(0.85), at(1.0)), parts)?;
        }
        Ok(())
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

    /// For each input that is used, the least that the survey of any output found.
    fn dead_times(&self, columns: &Columns, surveys: &[Survey]) -> Vec<usize> {
        let dead_time = |input: &usize, output: usize| {
            let own = self.beliefs[output].used_inputs.iter().position(|used| used == input)?;
            Some(surveys[output].starts[own] + surveys[output].rough.prior.delays[own])
        };
        let least = |input| columns.outputs.iter().filter_map(|&output| dead_time(input, output)).min().unwrap_or(0);
        columns.used.iter().map(least).collect()
    }
}
