//! The error of a prediction against its horizon.

use std::ops::{ControlFlow, Range};

use super::axis::{Axis, extent};
use super::chart::{Chart, Size, legend};
use super::judged::Judged;
use crate::{Model, Record, Result, Simulation};

/// The horizons are the powers of two up to this, or up to an eighth of the rows.
const FURTHEST: usize = 128;
/// The rows that are scored, at the start of the longest record.
const MOST_ROWS: usize = 4096;

pub(super) struct Horizons<'a> {
    record: Record<'a>,
    rows: Range<usize>,
    predictions: Vec<(usize, Simulation)>,
    /// The simulation of the same record, if that is what was judged.
    simulation: Option<&'a Simulation>,
    rate: Option<f64>,
}

impl<'a> Horizons<'a> {
    /// `None` for a model without bands.
    pub fn new(model: &Model, judged: &Judged<'a>, observer: &dyn Fn(f64) -> ControlFlow<()>) -> Result<Option<Self>> {
        let longest = judged.records.iter().zip(judged.runs).max_by_key(|(record, _)| record.samples());
        let Some((record, run)) = longest.filter(|_| model.has_bands()) else { return Ok(None) };
        let furthest = 1 << FURTHEST.min(record.samples() / 8).max(1).ilog2();
        let end = record.samples().saturating_sub(model.lead);
        let first = model.warm_up_ahead(furthest).max(judged.skip).min(end);
        let rows = first..end.min(first + MOST_ROWS);
        let record = record.first(rows.end + model.lead).unwrap_or(*record);
        let horizons = (0..=furthest.ilog2()).map(|power| 1 << power);
        let predictions = horizons.map(|horizon| Ok((horizon, model.predict_checked(record, horizon, observer)?)));
        let simulation = judged.horizon.is_none().then_some(run);
        Ok(Some(Self { record, rows, predictions: predictions.collect::<Result<_>>()?, simulation, rate: judged.rate }))
    }

    /// The root mean square of `value` over the rows in which `output` was measured.
    fn rms(&self, output: usize, value: impl Fn(usize) -> f64) -> f64 {
        let rows = || self.rows.clone().filter(|&row| !self.record.outputs()[(row, output)].is_nan());
        (rows().map(|row| value(row).powi(2)).sum::<f64>() / rows().count() as f64).sqrt()
    }

    /// It is empty if there is too little to score.
    pub fn figure(&self, size: Size, output: usize) -> String {
        let error =
            |run: &Simulation| self.rms(output, |row| self.record.outputs()[(row, output)] - run.mean()[(row, output)]);
        let claimed = |run: &Simulation| self.rms(output, |row| run.sd().map_or(0.0, |sd| sd[(row, output)]));
        let place = |horizon: usize| (horizon as f64 / self.rate.unwrap_or(1.0)).log10();
        let curve = |of: &dyn Fn(&Simulation) -> f64| {
            self.predictions.iter().map(|(horizon, run)| (place(*horizon), of(run))).collect::<Vec<_>>()
        };
        let errors = curve(&error);
        let claims = curve(&claimed);
        if errors.len() < 2 || !errors.iter().all(|point| point.1.is_normal()) {
            return String::new();
        }
        let highest = extent(errors.iter().chain(&claims).map(|point| point.1)).1;
        let simulated = self.simulation.map(error).filter(|&simulated| simulated < 3.0 * highest);
        let label = if self.rate.is_some() { "horizon (s)" } else { "horizon (samples)" };
        let x = Axis::logarithmic(label, (errors[0].0 - 0.05, errors[errors.len() - 1].0 + 0.05));
        let mut chart = Chart::new(size, x, Axis::new("RMSE", (0.0, 1.1 * highest.max(simulated.unwrap_or(0.0)))));
        let mut keys = vec![("simulated", "prediction"), ("noise", "what its band claims")];
        if let Some(simulated) = simulated {
            chart.level("measured", simulated);
            keys.push(("measured", "simulation"));
        }
        chart.polyline("noise", &claims);
        chart.polyline("simulated", &errors);
        chart.dots("simulated", &errors);
        let caption = format!("{}<br>Predicted from measured outputs, over {} rows.", legend(&keys), self.rows.len());
        chart.figure("Error against prediction horizon", &caption)
    }
}
