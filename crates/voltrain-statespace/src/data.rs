//! What a fit is measured against: windows of records, and the weight of each measurement.

use std::sync::Arc;

use faer::MatRef;
use voltrain_lift::{Record, Span};

use crate::error::{check_count, check_not_negative};
use crate::model::delay;
use crate::{Error, Model, Result};

/// Stretches of records, each simulated from a first state of its own.
///
/// One window to a record gives the plain simulation error. Many short ones are multiple shooting, which keeps an
/// integrating or unstable model near the data, and is faster. The simulation runs through rows that are missing or
/// left out; they only leave the loss.
#[derive(Debug, Clone)]
pub struct Data {
    spans: Vec<Span>,
    delays: Vec<usize>,
    weights: Vec<f64>,
    /// Each window's delayed inputs, row by row.
    pub(crate) inputs: Vec<Arc<[f64]>>,
    /// Each window's outputs, row by row.
    pub(crate) outputs: Vec<Arc<[f64]>>,
    /// The root mean square of each input.
    pub(crate) input_sizes: Vec<f64>,
    /// The standard deviation of each output.
    pub(crate) output_sizes: Vec<f64>,
}

impl Data {
    /// Each record as one window.
    pub fn whole(records: &[Record<'_>], delays: &[usize]) -> Result<Self> {
        Self::cut(records, delays, usize::MAX)
    }

    /// Each record in equal windows of at most `length` rows.
    pub fn cut(records: &[Record<'_>], delays: &[usize], length: usize) -> Result<Self> {
        let windows = |(record, signals): (usize, &Record<'_>)| {
            let rows = signals.samples();
            let count = rows.div_ceil(length.max(1));
            (0..count).map(move |k| Span { record, rows: k * rows / count..(k + 1) * rows / count })
        };
        Self::new(records, delays, records.iter().enumerate().flat_map(windows).collect())
    }

    /// The given windows, with each input late by its delay. Each output is weighted by one over its deviation.
    pub fn new(records: &[Record<'_>], delays: &[usize], windows: Vec<Span>) -> Result<Self> {
        let first = records.first().filter(|_| !windows.is_empty()).ok_or(voltrain_lift::Error::Empty("rows"))?;
        let channels = first.outputs().ncols();
        for record in records {
            check_count("inputs, one for each delay", delays.len(), record.inputs().ncols())?;
            check_count("outputs in each record", channels, record.outputs().ncols())?;
        }
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for Span { record, rows } in &windows {
            let signals = records.get(*record).filter(|signals| !rows.is_empty() && rows.end <= signals.samples());
            let missing = voltrain_lift::Error::BadSpan { record: *record, start: rows.start, end: rows.end };
            let signals = signals.ok_or(missing)?;
            inputs.push(by_row(delay(signals.inputs(), delays, rows.clone()).as_ref()));
            outputs.push(by_row(signals.outputs().subrows(rows.start, rows.len())));
        }
        let output_sizes = sizes(&outputs, channels, true);
        Ok(Self {
            spans: windows,
            delays: delays.to_vec(),
            weights: output_sizes.iter().map(|size| size.recip()).collect(),
            input_sizes: sizes(&inputs, delays.len(), false),
            output_sizes,
            inputs,
            outputs,
        })
    }

    /// The same windows with the rows of `spans` left out of the loss.
    pub fn without(mut self, spans: &[Span]) -> Self {
        let channels = self.weights.len();
        for (window, outputs) in self.spans.iter().zip(&mut self.outputs) {
            let at = |row: usize| (row.clamp(window.rows.start, window.rows.end) - window.rows.start) * channels;
            for span in spans.iter().filter(|span| span.record == window.record) {
                if at(span.rows.start) < at(span.rows.end) {
                    Arc::make_mut(outputs)[at(span.rows.start)..at(span.rows.end)].fill(f64::NAN);
                }
            }
        }
        self
    }

    /// Multiplies the errors of each output by its weight, which is best one over the deviation of its noise.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        check_count("weights, one for each output", self.weights.len(), weights.len())?;
        check_not_negative("the weight of an output", weights.iter().copied())?;
        Ok(Self { weights: weights.to_vec(), ..self })
    }

    /// The windows.
    pub fn windows(&self) -> &[Span] {
        &self.spans
    }

    /// By how many samples each input is late.
    pub fn delays(&self) -> &[usize] {
        &self.delays
    }

    /// What the errors of each output are multiplied by.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The number of rows in all windows.
    pub fn rows(&self) -> usize {
        Span::count(&self.spans)
    }

    /// The number of measurements in the loss.
    pub fn measurements(&self) -> usize {
        self.outputs.iter().map(|outputs| outputs.iter().filter(|value| !value.is_nan()).count()).sum()
    }

    /// The delayed inputs of a window: rows × inputs. Panics if there is no such window.
    pub fn inputs(&self, window: usize) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.inputs[window], self.spans[window].rows.len(), self.delays.len())
    }

    /// The outputs of a window, NaN where they are not in the loss: rows × outputs. Panics if there is no such window.
    pub fn outputs(&self, window: usize) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.outputs[window], self.spans[window].rows.len(), self.weights.len())
    }

    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        check_count("outputs", model.outputs(), self.weights.len())?;
        if model.parts().delays != self.delays {
            return Err(Error::Delays { model: model.parts().delays.clone(), data: self.delays.clone() });
        }
        Ok(())
    }

    /// The usual size of each parameter in the units of the data, if states and branches are of size 1.
    pub(crate) fn parameter_sizes(&self, model: &Model) -> Vec<f64> {
        let size =
            |sizes: &[f64], at: usize| at.checked_sub(model.states()).and_then(|k| sizes.get(k)).map_or(1.0, |s| *s);
        let layout = model.layout();
        let mut sizes = vec![1.0; layout.len()];
        for (row, column, at) in layout.entries() {
            sizes[at] = size(&self.output_sizes, row) / size(&self.input_sizes, column);
        }
        for (column, at) in (0..model.branches()).flat_map(|branch| layout.direction(branch).enumerate()) {
            sizes[at] = size(&self.input_sizes, column).recip();
        }
        sizes
    }
}

fn by_row(signals: MatRef<'_, f64>) -> Arc<[f64]> {
    signals.row_iter().flat_map(|row| row.iter().copied()).collect()
}

/// The root mean square of each channel, or 1 where it has none.
fn sizes(windows: &[Arc<[f64]>], channels: usize, centred: bool) -> Vec<f64> {
    let size = |channel: usize| {
        let values = || windows.iter().flat_map(|all| all[channel..].iter().step_by(channels)).filter(|v| !v.is_nan());
        let count = values().count() as f64;
        let mean = if centred { values().sum::<f64>() / count } else { 0.0 };
        let size = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        if size.is_normal() { size } else { 1.0 }
    };
    (0..channels).map(size).collect()
}
