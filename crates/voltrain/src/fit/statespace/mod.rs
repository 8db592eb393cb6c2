//! The family of state-space models with spline branches. Its members predict a group of outputs from shared states.

mod ensemble;
mod search;

use faer::Mat;
use voltrain_lift::{Record, Span};

use self::ensemble::Ensemble;
use self::search::{Outcome, Problem, Search, Stop, Tuning};
use super::data::{Folds, Signal, Signals};
use super::search::{Allowance, Family, HeldOut, Rival, Trial};
use crate::progress::Watch;
use crate::{Error, Plan, Result, SearchLog, StopReason, TrialRecord};

const STAGE: &str = "searching for a state-space model";

/// Of each input.
pub(super) struct DeadTimes {
    /// As given, or as the signals were aligned.
    pub sure: Vec<usize>,
    /// With what a linear model of finite memory adds to that.
    pub likely: Vec<usize>,
}

/// A group's signals, scaled to variance 1, and what else the search is told.
pub(super) struct StateSpace<'a> {
    plan: &'a Plan<'a>,
    signals: &'a Signals<'a>,
    /// The inputs and the outputs of each record.
    scaled: Vec<[Mat<f64>; 2]>,
    held_out: Vec<Vec<Span>>,
    dead_times: DeadTimes,
    allowance: Allowance,
    /// Absent until the search has found a model.
    ensemble: Option<Ensemble>,
}

impl<'a> StateSpace<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        signals: &'a Signals<'a>,
        folds: &Folds,
        dead_times: DeadTimes,
        allowance: Allowance,
    ) -> Self {
        let scale = |values: faer::MatRef<'_, f64>, signals: &[Signal]| {
            let scalings: Vec<_> = signals.iter().map(Signal::scaling).collect();
            Mat::from_fn(values.nrows(), values.ncols(), |row, k| scalings[k].apply(values[(row, k)]))
        };
        let scale_record =
            |record: &Record<'_>| [scale(record.inputs(), &signals.inputs), scale(record.outputs(), &signals.outputs)];
        let held_out = folds.folds.iter().map(|fold| fold.held_out.clone()).collect();
        Self {
            plan,
            signals,
            scaled: signals.records.iter().map(scale_record).collect(),
            held_out,
            dead_times,
            allowance,
            ensemble: None,
        }
    }

    /// Whether the best linear model has several resonances, or many states.
    pub fn shows_modes(&self, watch: Watch<'_>) -> Result<bool> {
        self.pose(None, watch, |problem| Ok(Search::shows_modes(problem)?))
    }

    /// The multiply-adds of members that serve several outputs. They are paid once, whichever outputs use them.
    pub fn shared_size(&self) -> usize {
        self.ensemble.as_ref().map_or(0, Ensemble::shared_size)
    }

    fn pose<T>(
        &self,
        rival: Option<Rival>,
        watch: Watch<'_>,
        solve: impl FnOnce(&Problem<'_>) -> Result<T>,
    ) -> Result<T> {
        let records = self.scaled.iter().map(|[inputs, outputs]| Ok(Record::new(inputs.as_ref(), outputs.as_ref())?));
        let records = records.collect::<Result<Vec<_>>>()?;
        let zeros: Vec<f64> = self.signals.inputs.iter().map(|input| input.scaling().apply(0.0)).collect();
        solve(&Problem {
            records: &records,
            folds: &self.held_out,
            delays: &self.dead_times.likely,
            sure_delays: &self.dead_times.sure,
            zeros: &zeros,
            states: self.plan.given.states,
            branches: self.plan.given.branches,
            budget: self.allowance.effort * Problem::usual_budget(&records),
            most_multiply_adds: self.allowance.multiply_adds,
            rival: rival.map(|rival| rival.error),
            seed: self.plan.seed,
            cancelled: &|| watch.report(STAGE, 0.0).is_err(),
            tuning: &Tuning::default(),
        })
    }

    /// The models that the search would average are refitted at once, unless they are too far behind to be of use.
    fn solve(&self, problem: &Problem<'_>) -> Result<(SearchLog, Option<Ensemble>)> {
        let search = Search::run(problem)?;
        let stop = match search.stop {
            Stop::Stalled => StopReason::Converged,
            Stop::Budget => StopReason::Budget,
            Stop::Outclassed => StopReason::Outclassed,
            Stop::Cancelled => return Err(Error::Cancelled),
        };
        let outputs = self.signals.outputs.iter().map(|output| output.name.clone()).collect();
        let log = SearchLog {
            family: "statespace".into(),
            outputs,
            stop,
            trials: search.trials.iter().map(record).collect(),
        };
        let ensemble = if stop == StopReason::Outclassed { None } else { Ensemble::new(self, &search)? };
        Ok((log, ensemble))
    }
}

impl Family for StateSpace<'_> {
    fn search(&mut self, rival: Option<Rival>, watch: Watch<'_>) -> Result<SearchLog> {
        let (log, ensemble) = self.pose(rival, watch, |problem| self.solve(problem))?;
        watch.report(STAGE, 1.0)?;
        self.ensemble = ensemble;
        Ok(log)
    }

    fn trials(&self, output: usize, rows: &[Span], held_out: &HeldOut) -> Vec<Trial<'_>> {
        self.ensemble.iter().map(|ensemble| ensemble.trial(output, rows, held_out)).collect()
    }
}

fn record(trial: &search::Trial) -> TrialRecord {
    let outcome = match &trial.outcome {
        Outcome::Judged(judged) => crate::Outcome::Error(judged.loss.sqrt()),
        Outcome::Outrun => crate::Outcome::Failed("it fitted too poorly to be scored".into()),
        Outcome::Diverged => crate::Outcome::Failed("it diverged".into()),
    };
    let structure = format!("states {}, branches {}, knots {:?}", trial.states, trial.knots.len(), trial.knots);
    TrialRecord { stage: trial.origin.into(), structure, outcome, work: trial.flops }
}
