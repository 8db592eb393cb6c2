//! Simulating records and scoring each output.

use std::ops::ControlFlow;

use faer::{ColRef, MatRef};
use rayon::prelude::*;
use serde::Serialize;

use super::alignment::{MOST_ROWS, Misalignment};
use super::correlation::Signal;
use super::findings::FAINT;
use super::scores::{Errors, centred, rms};
use super::{Correlation, Coverage, Excursion, Finding, InputCorrelation, Scores};
use crate::{Error, Model, Record, Result, Simulation};

/// An error this far below the output is rounding, whose correlations mean nothing.
const ROUNDING: f64 = 1e-10;

/// Which measured outputs a model may read while it is judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scoring {
    /// Only those that set its state, as in [`Model::simulate_from`].
    Simulation {
        /// At the start of each record.
        initial_rows: usize,
    },
    /// All up to `horizon` rows before each, as in [`Model::predict`].
    Prediction {
        /// At least 1.
        horizon: usize,
    },
}

impl Scoring {
    /// A prediction if there is a `horizon`, which leaves no use for `initial_rows`.
    pub fn new(initial_rows: usize, horizon: Option<usize>) -> Result<Self> {
        match (initial_rows, horizon) {
            (_, None) => Ok(Self::Simulation { initial_rows }),
            (0, Some(horizon)) => Ok(Self::Prediction { horizon }),
            _ => {
                Err(Error::bad_setting("initial-rows", initial_rows, "left out with a horizon, which reads every row"))
            }
        }
    }
}

/// How a model does on some records. It displays as a short table with the findings.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// One per output of the model.
    pub outputs: Vec<OutputValidation>,
    /// How many rows ahead of the measurements the outputs were predicted. Absent if they were simulated.
    pub horizon: Option<usize>,
    /// The number of records.
    pub records: usize,
    /// The rows in all records, scored or not.
    pub total_rows: usize,
    /// The first rows of each record whose measured outputs set the state. 0 for a model that has none.
    pub initial_rows: usize,
    /// The rows left out at the start of each record.
    pub skip: usize,
    /// The rows left out in that way from all records.
    pub skipped_rows: usize,
    /// The rows left out at the end of each record, which need inputs from past that end: the model's lead, or 0 if
    /// `skip` was given.
    pub end_skip: usize,
    /// Whether the records are the training data, as far as the inputs' ranges and the outputs' standard deviations tell.
    pub training_data: bool,
    /// The inputs that leave the range seen in training.
    pub excursions: Vec<Excursion>,
}

/// How a model does on one output, over all records together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputValidation {
    /// The name of the output.
    pub name: String,
    /// The scores of the model.
    #[serde(flatten)]
    pub scores: Scores,
    /// The rows scored.
    pub rows: usize,
    /// The rows after the skipped ones in which the output was not measured.
    pub missing_rows: usize,
    /// The scores of [`Model::linear`] on the same rows. Its band is constant, from its held-out error. A prediction has
    /// none.
    pub linear: Option<Scores>,
    /// What the scores and the tests mean, cautions first.
    pub findings: Vec<Finding>,
    /// The coverage of bands from 10% to 99%. Empty without bands.
    pub calibration: Vec<Coverage>,
    /// The residual against its own past. Absent if it is constant or mere rounding.
    pub autocorrelation: Option<Correlation>,
    /// The residual against each input that varies.
    pub input_correlations: Vec<InputCorrelation>,
}

impl Model {
    /// Simulates each record from its inputs alone, and compares the result with its measured outputs.
    ///
    /// The first `skip` rows of each record are not scored, by default [`Model::warm_up`]. Nor are NaN outputs, nor
    /// by default the last [`Model::lead`] rows. After a gap, a record starts anew.
    pub fn validate(&self, records: &[Record<'_>], skip: Option<usize>) -> Result<Validation> {
        self.validate_from(records, 0, skip)
    }

    /// [`Model::validate`], with the state set by the outputs in the first `initial_rows` rows of each record, as in
    /// [`Model::simulate_from`]. `skip` is by default [`Model::warm_up_after`] those rows.
    pub fn validate_from(
        &self,
        records: &[Record<'_>],
        initial_rows: usize,
        skip: Option<usize>,
    ) -> Result<Validation> {
        self.validate_observed(records, Scoring::Simulation { initial_rows }, skip, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::validate`] for the predictions of [`Model::predict`]. Their errors are no measure of a simulation's, and
    /// are often far smaller. `skip` is by default [`Model::warm_up_ahead`].
    pub fn validate_ahead(&self, records: &[Record<'_>], horizon: usize, skip: Option<usize>) -> Result<Validation> {
        self.validate_observed(records, Scoring::Prediction { horizon }, skip, &|_| ControlFlow::Continue(()))
    }

    /// Any of these, with an observer as in [`Model::simulate_observed`] for each record.
    pub fn validate_observed(
        &self,
        records: &[Record<'_>],
        scoring: Scoring,
        skip: Option<usize>,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Validation> {
        let records: Vec<_> = records.iter().flat_map(Record::unbroken).collect();
        Ok(self.run_and_validate(&records, scoring, skip, observer)?.2)
    }

    /// It also gives the `whole` records and their runs, as far as they are scored.
    pub(crate) fn run_and_validate<'a>(
        &self,
        whole: &[Record<'a>],
        scoring: Scoring,
        skip: Option<usize>,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<(Vec<Record<'a>>, Vec<Simulation>, Validation)> {
        let (initial_rows, horizon) = match scoring {
            Scoring::Simulation { initial_rows } => (initial_rows, None),
            Scoring::Prediction { horizon } => (0, Some(horizon)),
        };
        horizon.map_or(Ok(()), |horizon| self.check_predictable(horizon))?;
        let warm_up = horizon.map_or_else(|| self.warm_up_after(initial_rows), |horizon| self.warm_up_ahead(horizon));
        let end_skip = if skip.is_none() { self.lead } else { 0 };
        let far_horizon = horizon.filter(|&horizon| skip.is_none() && horizon > 1);
        let skip = skip.unwrap_or(warm_up);
        let (uncut, cut): (Vec<&Record<'_>>, Vec<_>) = whole
            .iter()
            .filter_map(|record| Some((record, record.first(record.samples().checked_sub(end_skip)?)?)))
            .unzip();
        let records = &cut[..];
        self.check_scorable(whole, records, skip, far_horizon)?;
        let inputs: Vec<_> = records.iter().map(Record::inputs).collect();
        let simulate = |model: &Model, bands| {
            let run = |record: &&Record<'_>| {
                let first = record.outputs().get(..initial_rows.min(record.samples()), ..);
                let mut run = match horizon {
                    Some(horizon) => model.predict_checked(**record, horizon, observer),
                    None => model.simulate_observed(record.inputs(), first, bands, observer),
                }?;
                run.truncate(record.samples() - end_skip);
                Ok(run)
            };
            uncut.iter().map(run).collect::<Result<Vec<_>>>()
        };
        let simulations = simulate(self, true)?;
        let linear = self.linear().filter(|_| horizon.is_none()).map(|linear| simulate(&linear, false)).transpose()?;
        let longest = records.iter().map(Record::samples).max().unwrap_or(0);
        let max_lag = (2 * self.warm_up() + 100).min(longest / 2);
        let input =
            |index| Signal::new(inputs.iter().map(|u| u.col(index).iter().copied().collect()).collect(), max_lag);
        let comparison = Comparison {
            model: self,
            records,
            horizon,
            skip,
            max_lag,
            means: simulations.iter().map(Simulation::mean).collect(),
            sds: simulations.iter().map(Simulation::sd).collect(),
            linear: linear.as_ref().map(|simulations| simulations.iter().map(Simulation::mean).collect()),
            inputs: (0..self.inputs.len()).into_par_iter().map(input).collect(),
        };
        let outputs: Vec<_> = (0..self.outputs.len()).into_par_iter().map(|index| comparison.output(index)).collect();
        let excursions = self.excursions_of(&whole.iter().map(Record::inputs).collect::<Vec<_>>());
        let validation = Validation {
            training_data: excursions.is_empty() && [whole, records].iter().any(|own| self.has_training_outputs(own)),
            outputs,
            horizon,
            records: whole.len(),
            total_rows: whole.iter().map(Record::samples).sum(),
            initial_rows: if self.behaviours().any(|member| member.has_feedback()) { initial_rows } else { 0 },
            skip,
            skipped_rows: records.iter().map(|record| record.samples().min(skip)).sum(),
            end_skip,
            excursions,
        };
        Ok((cut, simulations, validation))
    }

    /// `far_horizon` is that which set `skip`, if a shorter one would skip less.
    fn check_scorable(
        &self,
        whole: &[Record<'_>],
        cut: &[Record<'_>],
        skip: usize,
        far_horizon: Option<usize>,
    ) -> Result<()> {
        for record in whole {
            voltrain_lift::Error::check_count("inputs", self.inputs.len(), record.inputs().ncols())?;
            voltrain_lift::Error::check_count("outputs", self.outputs.len(), record.outputs().ncols())?;
        }
        if cut.iter().any(|record| record.is_measured_after(skip)) {
            return Ok(());
        }
        if !whole.is_empty() && !whole.iter().any(|record| record.is_measured_after(0)) {
            return Err(Error::NoMeasuredOutputs);
        }
        Err(far_horizon.map_or(Error::NothingToScore { skip }, |horizon| Error::HorizonTooFar { horizon, skip }))
    }

    fn has_training_outputs(&self, records: &[Record<'_>]) -> bool {
        let same = |(index, fit): (usize, &crate::OutputSummary)| {
            let values = records.iter().flat_map(|record| record.outputs().col(index).iter().copied());
            let deviation = rms(&centred(values.filter(|value| !value.is_nan()).collect()));
            (deviation - fit.deviation).abs() <= 1e-11 * fit.deviation
        };
        let fits = &self.summary.outputs;
        fits.iter().any(|fit| fit.deviation > 0.0) && fits.iter().enumerate().all(same)
    }
}

/// Records beside their simulations. Each list of matrices has one per record, as samples × outputs.
struct Comparison<'a> {
    model: &'a Model,
    records: &'a [Record<'a>],
    horizon: Option<usize>,
    skip: usize,
    max_lag: usize,
    means: Vec<MatRef<'a, f64>>,
    sds: Option<Vec<MatRef<'a, f64>>>,
    linear: Option<Vec<MatRef<'a, f64>>>,
    inputs: Vec<Option<Signal>>,
}

impl Comparison<'_> {
    fn output(&self, output: usize) -> OutputValidation {
        let model = self.model;
        let fit = &self.model.summary.outputs[output];
        let measured = |record: usize, row| self.records[record].outputs()[(row, output)];
        let errors =
            |means: &[MatRef<'_, f64>]| self.scored(output, |k, row| measured(k, row) - means[k][(row, output)]);
        let values = self.scored(output, measured);
        let rows = values.len();
        let size = rms(&values);
        let deviation = rms(&centred(values));
        let sds = self.sds.as_ref().map(|sds| self.scored(output, |record, row| sds[record][(row, output)]));
        let own = Errors { errors: errors(&self.means), sds };
        let scores = own.scores(deviation);
        let linear = self.linear.as_ref().map(|means| {
            Errors { errors: errors(means), sds: fit.linear_held_out_rmse.map(|sd| vec![sd; rows]) }.scores(deviation)
        });
        let residual = (scores.rmse > ROUNDING * size).then(|| self.residual(output)).flatten();
        let fitted_rows = fit.rows.saturating_add(model.summary.updated_rows);
        let against = |(input, signal): (&crate::Input, &Option<Signal>)| {
            let correlation = residual.as_ref()?.against(signal.as_ref()?, self.inputs.len(), fitted_rows);
            Some(InputCorrelation { input: input.name.clone(), correlation })
        };
        let mut result = OutputValidation {
            name: model.outputs[output].name.clone(),
            scores,
            rows,
            missing_rows: self.records.iter().map(|r| r.samples().saturating_sub(self.skip)).sum::<usize>() - rows,
            linear,
            findings: Vec::new(),
            calibration: own.calibration(),
            autocorrelation: residual.as_ref().map(Signal::whiteness),
            input_correlations: model.inputs.par_iter().zip(&self.inputs).filter_map(against).collect(),
        };
        result.findings =
            super::findings::of(model, output, self.horizon, &result, || self.misalignment(output, &result));
        result
    }

    /// Looks at the start of the longest record.
    fn misalignment(&self, output: usize, result: &OutputValidation) -> Option<Misalignment> {
        let (record, mean) = self.records.iter().zip(&self.means).max_by_key(|(record, _)| record.samples())?;
        let start =
            |signal: ColRef<'_, f64>| -> Vec<f64> { signal.iter().skip(self.skip).take(MOST_ROWS).copied().collect() };
        let measured = start(record.outputs().col(output));
        Misalignment::of_simulation(&measured, &start(mean.col(output))).or_else(|| {
            // A model that was fitted to such a record has learnt nothing, and only the inputs can tell.
            result.scores.fit_percent.filter(|&fit| fit < 10.0)?;
            result.input_correlations.iter().find_map(|test| {
                let input = self.model.inputs.iter().position(|input| input.name == test.input)?;
                let least = 2.0 * test.correlation.bound.max(FAINT);
                let lags = self.model.lags(self.model.members_of(output), input);
                Misalignment::of_input(&measured, input, &start(record.inputs().col(input)), least)
                    .filter(|found| matches!(found, Misalignment::Input { lag, .. } if !lags.contains(lag)))
            })
        })
    }

    /// `value(record, row)` at each scored row of `output`.
    fn scored(&self, output: usize, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let mut values = Vec::new();
        for (index, record) in self.records.iter().enumerate() {
            let rows = record.outputs().col(output).iter().enumerate().skip(self.skip);
            values.extend(rows.filter(|(_, y)| !y.is_nan()).map(|(row, _)| value(index, row)));
        }
        values
    }

    fn residual(&self, output: usize) -> Option<Signal> {
        let records = self.records.iter().zip(&self.means).map(|(record, mean)| {
            let pairs = record.outputs().col(output).iter().zip(mean.col(output).iter()).enumerate();
            pairs.map(|(row, (y, mean))| if row < self.skip { f64::NAN } else { y - mean }).collect()
        });
        Signal::new(records.collect(), self.max_lag)
    }
}
