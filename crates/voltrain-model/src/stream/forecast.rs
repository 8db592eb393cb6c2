//! What a stream would do on candidate inputs, and the exact derivative of that by those inputs.
//!
//! The derivative is carried forwards beside the forecast, with one column for each input of each row. For H rows of P
//! inputs it costs about H·P/2 steps of the state-space parts a row, and three of the trains.

use faer::{Mat, MatRef};
use voltrain_statespace::{SETTLED, State};

use super::Stream;
use crate::predictor::Corrector;
use crate::program::StateSpacePart;
use crate::{Error, Result, Simulation};

/// The most entries of a Jacobian.
const MOST_ENTRIES: f64 = 1e8;

impl Stream {
    /// The outputs that the next steps would return for `inputs` (samples × inputs), with bands if the model has them.
    /// The stream does not change.
    ///
    /// Row k is what [`Model::predict`](crate::Model::predict) gives at horizon k + 1. Until an output has been measured
    /// it is simulated, and its band is as wide as the output itself.
    pub fn forecast(&self, inputs: MatRef<'_, f64>) -> Result<Simulation> {
        self.run_ahead(inputs, |_, _| {})
    }

    /// [`Stream::forecast`], and the derivative of its mean by the inputs. With P inputs and L outputs, entry
    /// (k·L + l, j·P + p) is the change in output l of row k per unit of input p in row j.
    pub fn forecast_with_jacobian(&self, inputs: MatRef<'_, f64>) -> Result<(Simulation, Mat<f64>)> {
        if (inputs.nrows() as f64).powi(2) * (self.sample.len() * self.scores.len()) as f64 > MOST_ENTRIES {
            let expected = "short enough for a Jacobian of at most 100,000,000 entries";
            return Err(Error::bad_setting("the number of rows to forecast", inputs.nrows(), expected));
        }
        let mut tangents = Tangents::new(self, inputs.nrows());
        let forecast = self.run_ahead(inputs, |row, stream| tangents.advance(row, stream))?;
        Ok((forecast, tangents.outputs.transpose().to_owned()))
    }

    /// Shows `visitor` a copy of the stream after each step.
    fn run_ahead(&self, inputs: MatRef<'_, f64>, mut visitor: impl FnMut(usize, &Self)) -> Result<Simulation> {
        self.check(inputs)?;
        let scheme = &self.fixed.scheme;
        let mut copy = self.clone();
        copy.close();
        let mut mean = Mat::zeros(inputs.nrows(), scheme.outputs());
        let mut sd = mean.clone();
        let mut model_sd = mean.clone();
        for row in 0..inputs.nrows() {
            copy.advance(inputs, row)?;
            for output in 0..scheme.outputs() {
                mean[(row, output)] = copy.tracker.course.outputs[output];
                (sd[(row, output)], model_sd[(row, output)]) = copy.tracker.deviations(scheme, output, row + 1);
            }
            visitor(row, &copy);
            copy.tracker.course.coast(scheme, &copy.tracker.filters);
        }
        Ok(Simulation::new(mean, self.fixed.has_bands.then_some((sd, model_sd)), 0))
    }
}

/// Each column is the derivative of one quantity by all the inputs of a forecast.
struct Tangents {
    inputs: usize,
    /// Whether the first row is the stream's first sample, and so stands for all earlier ones too.
    fresh: bool,
    /// Of the states of each state-space part.
    states: Vec<Mat<f64>>,
    /// What sets the limits of those states.
    loudest: Vec<Loudest>,
    /// Of each output in each row, and of the errors that its two correctors expect there.
    outputs: Mat<f64>,
    errors: [Mat<f64>; 2],
}

/// The loudest input of a state-space part so far, which its limits are in proportion to.
#[derive(Clone, Copy)]
struct Loudest {
    loudness: f64,
    /// If it is among those of the forecast: its place, and the relative change in the limits per unit of it.
    slope: Option<(usize, f64)>,
}

impl Tangents {
    fn new(stream: &Stream, rows: usize) -> Self {
        let scheme = &stream.fixed.scheme;
        let inputs = stream.sample.len();
        let outputs = Mat::zeros(rows * inputs, rows * scheme.outputs());
        let fresh = stream.history.is_empty();
        let loudest = |state: &State| Loudest { loudness: if fresh { 1.0 } else { state.loudness }, slope: None };
        Self {
            inputs,
            fresh,
            loudest: stream.tracker.course.states.iter().map(loudest).collect(),
            states: scheme.parts.iter().map(|part| Mat::zeros(rows * inputs, part.model.states())).collect(),
            errors: [outputs.clone(), outputs.clone()],
            outputs,
        }
    }

    /// Where an input `lag` samples before `row` is among those of the forecast, if it is.
    fn place(&self, row: usize, input: usize, lag: usize, held: bool) -> Option<usize> {
        row.checked_sub(lag).or((self.fresh && held).then_some(0)).map(|row| row * self.inputs + input)
    }

    /// Follows `stream`, which has just stepped through `row`.
    fn advance(&mut self, row: usize, stream: &Stream) {
        let scheme = &stream.fixed.scheme;
        let count = scheme.outputs();
        let mut bases = self.of_trains(row, stream);
        let mut slopes = Vec::new();
        for (index, (part, state)) in scheme.parts.iter().zip(&stream.tracker.course.states).enumerate() {
            let states = part.model.states();
            let width = states + part.inputs.len();
            slopes.resize((states + part.outputs.len()) * width, 0.0);
            part.model.slopes_into(state, &mut slopes);
            if state.loudness > self.loudest[index].loudness {
                self.loudest[index] = self.loudest_in(row, part, state);
            }
            let step = |tangents: &Self| {
                let mut results = tangents.of_step(row, part, &slopes, &tangents.states[index]);
                for k in (0..states).filter(|&k| state.is_clamped(k)) {
                    results.col_mut(k).fill(0.0);
                    if let Some((place, slope)) = tangents.loudest[index].slope {
                        results[(place, k)] = slope * state.x[k];
                    }
                }
                results
            };
            let holds = if self.fresh && row == 0 { part.model.parts().settling } else { 0 };
            for _ in 0..holds {
                let next = step(self).subcols(0, states).to_owned();
                let before = std::mem::replace(&mut self.states[index], next);
                if (&self.states[index] - &before).norm_max() <= SETTLED * before.norm_max() {
                    break;
                }
            }
            let results = step(self);
            self.states[index].copy_from(results.subcols(0, states));
            for ((output, own), &gain) in part.outputs.clone().zip(states..).zip(&part.gains) {
                add(bases.col_as_slice_mut(output), results.col_as_slice(own), gain);
            }
        }
        for (output, blend) in scheme.predictor.blends.iter().enumerate() {
            let correction = &stream.tracker.course.corrections[output];
            let column = row * count + output;
            let share = correction.arx_share(blend);
            add(self.outputs.col_as_slice_mut(column), bases.col_as_slice(output), 1.0 - share);
            if correction.active {
                for (which, (corrector, share)) in blend.correctors().into_iter().zip([1.0 - share, share]).enumerate()
                {
                    let error =
                        self.of_corrector(row, corrector, |row| self.errors[which].col_as_slice(row * count + output));
                    add(self.outputs.col_as_slice_mut(column), &error, share);
                    self.errors[which].col_as_slice_mut(column).copy_from_slice(&error);
                }
                self.assume(stream, output, column);
            }
        }
    }

    /// For the step through `row` that has just left this `state`.
    fn loudest_in(&self, row: usize, part: &StateSpacePart, state: &State) -> Loudest {
        let parts = part.model.parts();
        let values = &state.signals()[state.x.len()..];
        let loudness = |own: &usize| values[*own].abs() / parts.input_ranges[*own];
        let own = (0..part.inputs.len()).max_by(|a, b| loudness(a).total_cmp(&loudness(b)));
        let slope = own.and_then(|own| {
            let (input, scaling) = part.inputs[own];
            Some((self.place(row, input, parts.delays[own], true)?, (values[own] * scaling.scale).recip()))
        });
        Loudest { loudness: state.loudness, slope }
    }

    /// The derivative of an expected error, from those in the `earlier` rows.
    fn of_corrector<'a>(&self, row: usize, corrector: &Corrector, earlier: impl Fn(usize) -> &'a [f64]) -> Vec<f64> {
        let mut error = vec![0.0; self.outputs.nrows()];
        for (before, &weight) in (0..row).rev().zip(&corrector.weights) {
            add(&mut error[..(before + 1) * self.inputs], earlier(before), weight);
        }
        for (input, taps) in corrector.taps.iter().enumerate() {
            for (lag, weight) in (taps.delay..).zip(&taps.weights) {
                self.place(row, input, lag, false).into_iter().for_each(|place| error[place] += weight);
            }
        }
        error
    }

    /// The derivative of each output's trains.
    fn of_trains(&self, row: usize, stream: &Stream) -> Mat<f64> {
        let mut sums = Mat::zeros(self.outputs.nrows(), stream.scores.len());
        for (outputs, train) in &stream.trains {
            let lifting = train.lifting();
            for (own, output) in outputs.clone().enumerate() {
                let slopes = train.slopes(own);
                for (input, &delay) in lifting.delays().iter().enumerate() {
                    for lag in delay..delay + lifting.memory() {
                        let Some(place) = self.place(row, input, lag, lifting.held_start()) else { break };
                        sums[(place, output)] += slopes(input, lag);
                    }
                }
            }
        }
        sums
    }

    /// The derivative of \[x⁺; y\] for a step with these `slopes`, from that of its `states`.
    fn of_step(&self, row: usize, part: &StateSpacePart, slopes: &[f64], states: &Mat<f64>) -> Mat<f64> {
        let mut results = Mat::zeros(states.nrows(), states.ncols() + part.outputs.len());
        for (result, slopes) in slopes.chunks_exact(states.ncols() + part.inputs.len()).enumerate() {
            let sums = &mut results.col_as_slice_mut(result)[..(row + 1) * self.inputs];
            let (by_states, by_inputs) = slopes.split_at(states.ncols());
            by_states.iter().enumerate().for_each(|(state, &slope)| add(sums, states.col_as_slice(state), slope));
            for ((&(input, scaling), &delay), slope) in
                part.inputs.iter().zip(&part.model.parts().delays).zip(by_inputs)
            {
                self.place(row, input, delay, true).into_iter().for_each(|place| sums[place] += slope / scaling.scale);
            }
        }
        results
    }

    /// The filters move the states by the error that is expected in `output`, whose derivative is in this `column`.
    fn assume(&mut self, stream: &Stream, output: usize, column: usize) {
        let error = self.errors[0].col_as_slice(column);
        let reliance = stream.tracker.course.corrections[output].reliance;
        let parts = stream.fixed.scheme.parts.iter().zip(&stream.tracker.filters).zip(&mut self.states);
        for ((part, filter), states) in parts.filter(|((part, _), _)| part.outputs.contains(&output)) {
            let own = output - part.outputs.start;
            for (state, gain) in filter.gains(own).iter().enumerate() {
                add(states.col_as_slice_mut(state), error, reliance * gain / part.scalings[own].scale);
            }
        }
    }
}

fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
