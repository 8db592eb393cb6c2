//! Predicting every row of a record from the measurements a fixed number of rows before it.

use std::ops::{ControlFlow, Range};

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::{Scheme, Tracker};
use crate::predictor::Blend;
use crate::{Error, Model, Record, Result, Simulation};

/// The forecast steps between two calls of the observer.
const STRETCH_STEPS: usize = 1 << 18;
/// From this horizon the forecasts are worth sharing out, though each thread then tracks its rows a second time.
const SHARED_HORIZON: usize = 8;

impl Model {
    /// Predicts each row n of a record from its inputs, and from its measured outputs through row n − `horizon`.
    ///
    /// Outputs that are NaN are passed over. Rows that no measurement precedes by so much are simulated. After a gap
    /// in the record's times it starts anew. The work grows with the horizon times the rows.
    pub fn predict(&self, record: Record<'_>, horizon: usize) -> Result<Simulation> {
        self.predict_observed(record, horizon, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::predict`], with an observer as in [`Model::simulate_observed`].
    pub fn predict_observed(
        &self,
        record: Record<'_>,
        horizon: usize,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Simulation> {
        self.check_predictable(horizon)?;
        voltrain_lift::Error::check_count("outputs", self.outputs.len(), record.outputs().ncols())?;
        voltrain_lift::check_inputs(record.inputs())?;
        if !record.is_measured_after(0) {
            return Err(Error::NoMeasuredOutputs);
        }
        let mut stretches = record.unbroken();
        let mut whole = self.predict_checked(stretches.next().unwrap_or(record), horizon, observer)?;
        for stretch in stretches {
            let later = self.predict_checked(stretch, horizon, observer).map_err(|error| match error {
                Error::SimulationOverflow { row } => Error::SimulationOverflow { row: whole.mean().nrows() + row },
                other => other,
            })?;
            whole.append(later);
        }
        Ok(whole)
    }

    pub(crate) fn check_predictable(&self, horizon: usize) -> Result<()> {
        if horizon == 0 {
            return Err(Error::bad_setting("horizon", 0, "at least 1, since a row cannot be predicted from itself"));
        }
        if self.has_bands() { Ok(()) } else { Err(Error::NoPosterior("corrected by measurements")) }
    }

    /// The rows at the start of a record in which a prediction has too few measurements, or a train too few inputs.
    pub fn warm_up_ahead(&self, horizon: usize) -> usize {
        let correctors = self.predictor.iter().flat_map(|predictor| &predictor.blends).flat_map(Blend::correctors);
        let states = self.members.iter().filter_map(|member| member.structure().states);
        let needed = correctors.map(|corrector| corrector.weights.len()).chain(states).max().unwrap_or(0);
        self.warm_up_after(1).max(horizon.saturating_add(needed))
    }

    /// A record with no measurement is simulated.
    pub(crate) fn predict_checked(
        &self,
        record: Record<'_>,
        horizon: usize,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Simulation> {
        let samples = record.samples();
        let horizon = horizon.min(samples);
        let extended = self.extended(record.inputs())?;
        let inputs = extended.as_ref().map_or(record.inputs(), Mat::as_ref);
        let scheme = self.scheme()?;
        let feed = scheme.feed(inputs, self.without_feedback(inputs)?.as_ref());
        let (before, feed) = feed.split_at(self.lead * scheme.feed_width());
        let mut tracker = Tracker::new(&scheme)?;
        before.chunks_exact(scheme.feed_width()).for_each(|feed| _ = tracker.advance(&scheme, feed));

        let pass = Pass { scheme: &scheme, feed, measured: record.outputs(), horizon };
        let values = pass.run(tracker, observer)?;
        let outputs = self.outputs.len();
        let mut parts = [0, 1, 2].map(|part| {
            let value = |origin: usize, output: usize| values[origin * outputs + output][part];
            Mat::from_fn(samples, outputs, |row, output| row.checked_sub(horizon).map_or(0.0, |at| value(at, output)))
        });
        self.mend_start(record, horizon, &mut parts, observer)?;
        match (0..samples).find(|&row| !parts.iter().all(|part| part.row(row).is_all_finite())) {
            Some(row) => Err(Error::SimulationOverflow { row }),
            None => {
                let [mean, sd, model_sd] = parts;
                Ok(Simulation::new(mean, Some((sd, model_sd)), self.warm_up_ahead(horizon).min(samples)))
            }
        }
    }

    /// Puts the simulation in the rows that no measurement precedes, and allows for the unknown inputs before the record.
    fn mend_start(
        &self,
        record: Record<'_>,
        horizon: usize,
        parts: &mut [Mat<f64>; 3],
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<()> {
        let samples = record.samples();
        let any_measured = |row: &usize| record.outputs().row(*row).iter().any(|value| !value.is_nan());
        let blind = (0..samples).find(any_measured).map_or(samples, |first| samples.min(first + horizon));
        let inputs = record.inputs().subrows(0, samples.min(blind + self.lead));
        let (mean, bands) = self.simulate_observed(inputs, Mat::new().as_ref(), true, observer)?.into_parts();
        for (part, simulated) in
            parts.iter_mut().zip([mean].into_iter().chain(bands.into_iter().flat_map(<[_; 2]>::from)))
        {
            part.subrows_mut(0, blind).copy_from(simulated.subrows(0, blind));
        }
        for (index, noise) in self.outputs.iter().flat_map(|output| &output.noise).enumerate() {
            for (row, variance) in (0..samples).zip(noise.warm_up.iter().skip(self.lead)).skip(blind) {
                parts[1..].iter_mut().for_each(|sd| sd[(row, index)] = sd[(row, index)].hypot(variance.sqrt()));
            }
        }
        Ok(())
    }
}

/// A record in its own rows.
struct Pass<'a> {
    scheme: &'a Scheme,
    feed: &'a [f64],
    measured: MatRef<'a, f64>,
    horizon: usize,
}

impl Pass<'_> {
    /// The mean and both deviations of each output, forecast from each row in turn.
    fn run(&self, mut tracker: Tracker, observer: &dyn Fn(f64) -> ControlFlow<()>) -> Result<Vec<[f64; 3]>> {
        let origins = self.measured.nrows() - self.horizon;
        let threads = if self.horizon < SHARED_HORIZON { 1 } else { rayon::current_num_threads() };
        let length = (STRETCH_STEPS / self.horizon).clamp(1, origins.div_ceil(threads).max(1));
        let mut values = Vec::with_capacity(origins * self.scheme.outputs());
        for first in (0..origins).step_by(length * threads) {
            if observer(first as f64 / origins as f64).is_break() {
                return Err(Error::Cancelled);
            }
            let starts = (first..origins).step_by(length).take(threads);
            let mut shares: Vec<(Range<usize>, Tracker)> = Vec::new();
            for start in starts {
                if let Some((before, _)) = shares.last() {
                    before.clone().for_each(|row| self.track(&mut tracker, row));
                }
                shares.push((start..origins.min(start + length), tracker.clone()));
            }
            let forecasts = shares.par_iter_mut().map(|(rows, tracker)| self.forecast(tracker, rows.clone()));
            values.extend(forecasts.collect::<Vec<_>>().into_iter().flatten());
            tracker = shares.pop().map_or(tracker, |(_, last)| last);
        }
        Ok(values)
    }

    fn rows(&self, first: usize, count: usize) -> &[f64] {
        let width = self.scheme.feed_width();
        &self.feed[first * width..][..count * width]
    }

    fn track(&self, tracker: &mut Tracker, row: usize) {
        tracker.advance(self.scheme, self.rows(row, 1));
        tracker.measure(self.scheme, self.rows(row, 1), &|output| self.measured[(row, output)]);
    }

    fn forecast(&self, tracker: &mut Tracker, origins: Range<usize>) -> Vec<[f64; 3]> {
        let mut course = tracker.course.clone();
        let mut values = Vec::with_capacity(origins.len() * self.scheme.outputs());
        for row in origins {
            self.track(tracker, row);
            tracker.forecast(self.scheme, &mut course, self.rows(row + 1, self.horizon), |_, _| {});
            values.extend(course.outputs.iter().enumerate().map(|(output, &mean)| {
                let (sd, model_sd) = tracker.deviations(self.scheme, output, self.horizon);
                [mean, sd, model_sd]
            }));
        }
        values
    }
}
