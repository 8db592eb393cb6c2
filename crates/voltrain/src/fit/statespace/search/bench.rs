//! What all trials share.

use faer::Mat;
use voltrain_statespace::lift::Span;
use voltrain_statespace::{Data, Result};

use super::errors::Errors;
use super::problem::Problem;
use super::tuning::{Rung, Tuning};
use super::windows::{cut, made_up_inputs, swept_inputs};

pub struct Bench<'a> {
    pub problem: Problem<'a>,
    pub tuning: &'a Tuning,
    /// Whether no fit of the search sees the folds. If they are most of the rows it must, and then each trial is
    /// refined again without each fold.
    pub folds_hidden: bool,
    /// Whether the outputs wander, so that short windows hide much.
    pub wandering: bool,
    /// Ever more rows, in ever longer windows.
    pub rungs: Vec<Data>,
    /// How the last of those was cut.
    pub longest_cut: Rung,
    /// The delayed inputs of each record.
    pub inputs: Vec<Mat<f64>>,
    /// The rows of the longest record.
    pub longest: usize,
    /// The number of measurements in all records.
    pub measurements: usize,
    /// Delayed inputs like those of the records.
    pub made_up: Mat<f64>,
    /// More of them, and louder.
    pub loud: Mat<f64>,
    /// Inputs that dwell at their extremes.
    pub swept: Mat<f64>,
    /// A model whose response to made-up inputs goes past this has run away.
    pub ceiling: f64,
    /// Once it is known.
    pub baseline: Option<Baseline>,
}

/// What the best small linear model does.
pub struct Baseline {
    pub loss: f64,
    pub colour: f64,
    /// To the made-up inputs.
    pub response: Mat<f64>,
}

impl<'a> Bench<'a> {
    /// Outputs that are not `known_to_wander` are taken to if they look it.
    pub fn new(problem: &Problem<'a>, known_to_wander: bool) -> Result<Self> {
        let tuning = problem.tuning;
        let whole = Data::whole(problem.records, problem.delays)?;
        let held_out = problem.folds.concat();
        let folds_hidden = 3 * Span::count(&held_out) < whole.rows();
        let hidden = if folds_hidden { &held_out[..] } else { &[] };
        let records = 0..problem.records.len();
        let longest = records.clone().max_by_key(|&record| whole.outputs(record).nrows()).unwrap_or(0);
        let outputs = whole.outputs(longest);
        let long = tuning.wandering * outputs.nrows().min(tuning.rungs[1].window) as f64;
        let wandering = known_to_wander || Errors::new(outputs).colour > long;
        let cuts = if wandering { &tuning.wandering_rungs[..] } else { &tuning.rungs };
        let rungs = cuts.iter().map(|&rung| cut(problem.records, problem.delays, hidden, rung));
        let mut rungs = rungs.collect::<Result<Vec<_>>>()?;
        rungs.dedup_by(|later, earlier| later.windows() == earlier.windows());
        Ok(Self {
            problem: problem.clone(),
            tuning,
            folds_hidden,
            wandering,
            longest_cut: cuts[cuts.len() - 1],
            inputs: records.map(|record| whole.inputs(record).to_owned()).collect(),
            longest: outputs.nrows(),
            measurements: whole.measurements().max(1),
            made_up: made_up_inputs(&rungs[0], 2 * rungs[0].rows().min(2048), 1.1),
            loud: made_up_inputs(&rungs[0], 8192, 1.5),
            swept: swept_inputs(&rungs[rungs.len() - 1]),
            ceiling: f64::INFINITY,
            baseline: None,
            rungs,
        })
    }

    /// The rung with the most rows.
    pub fn top(&self) -> usize {
        self.rungs.len() - 1
    }
}
