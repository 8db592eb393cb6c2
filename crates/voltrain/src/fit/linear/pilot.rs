//! Quick linear models of short memory, which settle questions about the data before the search begins.

use faer::Mat;

use super::survey::{Survey, longest_window};
use crate::fit::data::{Dataset, Signals};
use crate::fit::series::convolved;
use crate::fit::tuning::TUNING;
use crate::progress::Watch;
use crate::{Error, Plan, Result};

#[derive(Clone)]
pub(in crate::fit) struct Pilot<'a> {
    /// Nothing about the structure is given in it.
    plan: Plan<'a>,
    signals: &'a Signals<'a>,
    watch: Watch<'a>,
    most_lags: usize,
}

/// In the units of the data.
pub(in crate::fit) struct PilotFit {
    /// The impulse response of each input, from lag 0.
    pub taps: Vec<Vec<f64>>,
    /// The held-out mean squared error.
    pub error: f64,
    /// The same over the variance of the output.
    pub unexplained: f64,
    pub lingers: bool,
}

impl<'a> Pilot<'a> {
    pub fn new(plan: &Plan<'a>, signals: &'a Signals<'a>, watch: Watch<'a>) -> Self {
        Self { plan: plan.unconstrained(), signals, watch, most_lags: TUNING.linear.pilot_lags }
    }

    /// With a memory of at most `lags`.
    pub fn shortened(&self, lags: usize) -> Self {
        Self { most_lags: lags.clamp(1, self.most_lags), ..self.clone() }
    }

    /// How far back the search itself would look.
    pub fn lags_searched(&self, data: &Dataset) -> usize {
        let signals =
            data.records_of(&data.inputs, &data.outputs).and_then(|records| self.signals.with_records(records));
        signals.map_or(0, |signals| longest_window(&signals, 0, TUNING.linear.rows_to_survey))
    }

    /// A model of `output`, which has the rows of `data`. There is none if too few rows are left.
    pub fn fit(&self, data: &Dataset, output: &[f64], delays: &[usize]) -> Result<Option<PilotFit>> {
        self.fit_some(data, &(0..delays.len()).collect::<Vec<_>>(), output, delays)
    }

    /// With the errors weighed by a linear `filter`, which the inputs and the output both pass through.
    pub fn fit_filtered(
        &self,
        data: &Dataset,
        used: &[usize],
        output: &[f64],
        delays: &[usize],
        filter: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result<Option<PilotFit>> {
        let by_piece =
            |values: &[f64]| data.pieces.iter().flat_map(|piece| filter(&values[piece.clone()])).collect::<Vec<_>>();
        let mut filtered = data.clone();
        used.iter()
            .for_each(|&input| filtered.inputs.col_as_slice_mut(input).copy_from_slice(&by_piece(data.input(input))));
        self.fit_some(&filtered, used, &by_piece(output), delays)
    }

    /// From the `used` inputs only.
    pub fn fit_some(
        &self,
        data: &Dataset,
        used: &[usize],
        output: &[f64],
        delays: &[usize],
    ) -> Result<Option<PilotFit>> {
        let inputs = Mat::from_fn(data.rows(), used.len(), |row, k| data.inputs[(row, used[k])]);
        let output = Mat::from_fn(data.rows(), 1, |row, _| output[row]);
        let starts: Vec<_> = used.iter().map(|&input| delays[input]).collect();
        let fit = Signals::unnamed(data.records_of(&inputs, &output)?).and_then(|signals| {
            let survey = Survey::new(&self.plan, &signals, &starts, self.most_lags, self.watch)?;
            let scale = signals.outputs[0].scaling().scale;
            let mut taps = vec![Vec::new(); delays.len()];
            for (k, &input) in used.iter().enumerate() {
                let gain = scale / signals.inputs[k].scaling().scale;
                let response = (0..survey.length).map(|lag| gain * survey.response.at(k, lag, 0));
                taps[input] = std::iter::repeat_n(0.0, starts[k]).chain(response).collect();
            }
            let unexplained = survey.rough.error;
            Ok(PilotFit { taps, error: unexplained * scale * scale, unexplained, lingers: survey.lingers })
        });
        match fit {
            Err(Error::TooFewRows { .. } | Error::ConstantInputs) => Ok(None),
            fit => fit.map(Some),
        }
    }
}

impl PilotFit {
    /// Its output in the rows of `data`, apart from a constant.
    pub fn simulate(&self, data: &Dataset) -> Vec<f64> {
        let mut sums = vec![0.0; data.rows()];
        for (input, taps) in self.taps.iter().enumerate() {
            let parts = data.pieces.iter().flat_map(|piece| convolved(&data.input(input)[piece.clone()], taps));
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
        }
        sums
    }
}
