//! The extended Kalman filter, in the form that predicts.
//!
//! With F = [A; C] in the last step, [x⁺; y] has covariance F P Fᵀ + diag(Q, R). Conditioning that on each measured
//! output in turn leaves the next state and its covariance. An update costs about 1.5 n³ multiply-adds and allocates
//! nothing. Matrices are stored row by row.

use faer::Mat;

use crate::error::{check_count, check_finite, check_not_negative};
use crate::{LARGEST_INPUT, Model, Result, State};

/// Unmeasured, an unstable model's covariance would overflow. Its trace stops at this many times that of the start.
const WIDEST: f64 = 1e6;

/// What a filter takes to be unknown.
#[derive(Debug, Clone)]
pub struct Disturbances {
    /// The covariance of the first state, n × n.
    pub start: Mat<f64>,
    /// The share of that covariance which each step adds to the state.
    pub on_states: f64,
    /// The variance of white noise that moves the state as each input does.
    pub on_inputs: f64,
    /// The variance of a measurement of each output.
    pub on_outputs: Vec<f64>,
}

/// How unsure a [`State`] is, while measurements keep correcting it.
#[derive(Debug, Clone)]
pub struct Filter {
    disturbances: Disturbances,
    widest: f64,
    /// P.
    covariance: Vec<f64>,
    /// For each output, how far a unit error in it moved x⁺ when it was last measured.
    gains: Vec<f64>,
    /// For each output, the variance of its noise-free value in the last step, and in the next.
    variances: Vec<[f64; 2]>,
    slopes: Vec<f64>,
    joint: Vec<f64>,
    /// For each output, how far a unit error in it moves \[x⁺; y\] in this update.
    moves: Vec<f64>,
    column: Vec<f64>,
}

impl Filter {
    /// A filter for `model` that has seen no measurement.
    pub fn new(model: &Model, disturbances: Disturbances) -> Result<Self> {
        let Disturbances { start, on_states, on_inputs, on_outputs } = &disturbances;
        let states = model.states();
        let outputs = model.outputs();
        check_count("rows of a covariance", states, start.nrows())?;
        check_count("columns of a covariance", states, start.ncols())?;
        check_count("noise variances", outputs, on_outputs.len())?;
        check_finite("a covariance", start.col_iter().flat_map(|column| column.iter().copied()))?;
        check_not_negative("a noise variance", on_outputs.iter().chain([on_states, on_inputs]).copied())?;
        let results = states + outputs;
        let mut filter = Self {
            widest: WIDEST * start.diagonal().column_vector().sum(),
            disturbances,
            covariance: vec![0.0; states * states],
            gains: vec![0.0; outputs * states],
            variances: vec![[0.0; 2]; outputs],
            slopes: vec![0.0; results * (states + model.inputs())],
            joint: vec![0.0; results * results],
            moves: vec![0.0; outputs * results],
            column: vec![0.0; results],
        };
        filter.reset();
        Ok(filter)
    }

    /// Forgets all measurements.
    pub fn reset(&mut self) {
        let start = self.disturbances.start.row_iter().flat_map(|row| row.iter());
        self.covariance.iter_mut().zip(start).for_each(|(to, from)| *to = *from);
        self.gains.fill(0.0);
        self.variances.fill([0.0; 2]);
    }

    /// Corrects `state` by what was `measured` of each output in its last [step](Model::step), passing over any NaN.
    /// Call it once after every step.
    ///
    /// # Panics
    /// If the filter or the state is another model's.
    pub fn update(&mut self, model: &Model, state: &mut State, measured: impl Fn(usize) -> f64) {
        let states = model.states();
        let results = states + model.outputs();
        self.propagate(model, state);
        self.moves.fill(0.0);
        let measured_outputs = || (0..model.outputs()).filter(|&output| !measured(output).is_nan());
        measured_outputs().for_each(|output| self.condition(states + output, output));
        for output in measured_outputs() {
            let gains = &mut self.gains[output * states..][..states];
            gains.copy_from_slice(&self.moves[output * results..][..states]);
            let error = measured(output).clamp(-LARGEST_INPUT, LARGEST_INPUT) - state.outputs()[output];
            add(&mut state.x, gains, error);
        }
        let trace: f64 = (0..states).map(|i| self.joint[i * results + i]).sum();
        let shrink = if trace > self.widest { self.widest / trace } else { 1.0 };
        for i in 0..states {
            let row = self.covariance[i * states..][..states].iter_mut();
            row.zip(&self.joint[i * results..]).for_each(|(to, from)| *to = shrink * from);
        }
        for (output, variances) in self.variances.iter_mut().enumerate() {
            let slopes = &self.slopes[(states + output) * (states + model.inputs())..][..states];
            variances[1] = (0..states).map(|i| slopes[i] * dot(slopes, &self.covariance[i * states..])).sum();
        }
    }

    fn propagate(&mut self, model: &Model, state: &State) {
        let Self { disturbances, covariance, variances, slopes, joint, column, .. } = self;
        let states = model.states();
        let results = column.len();
        let width = states + model.inputs();
        model.slopes_into(state, slopes);
        for (i, own) in slopes.chunks_exact(width).enumerate() {
            let spread = &mut column[..states];
            spread.iter_mut().enumerate().for_each(|(k, sum)| *sum = dot(&own[..states], &covariance[k * states..]));
            for (j, other) in slopes.chunks_exact(width).enumerate().take(i + 1) {
                let mut sum = dot(spread, other);
                if i < states {
                    sum += disturbances.on_states * disturbances.start[(i, j)];
                    sum += disturbances.on_inputs * dot(&own[states..], &other[states..]);
                }
                joint[i * results + j] = sum;
                joint[j * results + i] = sum;
            }
        }
        for ((at, variances), noise) in (states..).zip(variances).zip(&disturbances.on_outputs) {
            variances[0] = joint[at * results + at];
            joint[at * results + at] += noise;
        }
    }

    /// On `output`, which is entry `at` of \[x⁺; y\].
    fn condition(&mut self, at: usize, output: usize) {
        let results = self.column.len();
        self.column.copy_from_slice(&self.joint[at * results..][..results]);
        if self.column[at] <= 0.0 {
            return;
        }
        let precision = self.column[at].recip();
        for (other, moves) in self.moves.chunks_exact_mut(results).enumerate() {
            let unexplained = f64::from(other == output) - moves[at];
            add(moves, &self.column, precision * unexplained);
        }
        for (row, cross) in self.joint.chunks_exact_mut(results).zip(&self.column) {
            row.iter_mut().zip(&self.column).for_each(|(entry, other)| *entry -= cross * other * precision);
        }
    }

    /// How far a unit error in `output` moved the state when that was last measured.
    pub fn gains(&self, output: usize) -> &[f64] {
        let states = self.disturbances.start.nrows();
        &self.gains[output * states..][..states]
    }

    /// The variance of the noise-free `output` over that of its noise: in the last step before it was measured, and in
    /// the next.
    pub fn doubts(&self, output: usize) -> [f64; 2] {
        self.variances[output].map(|variance| variance.max(0.0) / self.disturbances.on_outputs[output])
    }

    /// Every number that an update changes, to save or restore them.
    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.covariance.iter_mut().chain(&mut self.gains).chain(self.variances.as_flattened_mut())
    }
}

impl Model {
    /// Writes the derivative `[A B; C D]` of the last step of `state`, row by row, as if no state were clamped.
    ///
    /// # Panics
    /// If the state is another model's.
    pub fn slopes_into(&self, state: &State, slopes: &mut [f64]) {
        let width = self.states() + self.inputs();
        for (row, slopes) in slopes.chunks_exact_mut(width).enumerate() {
            let weights = self.row(row);
            slopes.copy_from_slice(&weights[..width]);
            for (branch, (gain, slope)) in weights[width + 1..].iter().zip(state.slopes()).enumerate() {
                add(slopes, self.direction(branch), gain * slope);
            }
        }
    }
}

impl State {
    /// Every number that a step leaves for the next or for a [`Filter`], to save or restore them.
    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        let slopes = self.last.places.iter_mut().flat_map(|place| &mut place.slope);
        let own = self.x.iter_mut().chain([&mut self.loudness, &mut self.age]);
        own.chain(self.last.results.as_flattened_mut()).chain(slopes)
    }
}

#[inline(always)]
fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

#[inline(always)]
fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
