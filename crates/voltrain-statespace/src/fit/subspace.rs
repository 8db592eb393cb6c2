//! Linear starts from the part of the future outputs that the past explains and the future inputs do not (PO-MOESP).
//!
//! Each stretch of 2h rows gives one sample of [1, future inputs, past inputs and outputs, future outputs]. In the
//! Cholesky factor of their Gram matrix, the block that joins the last two spans the observability matrix
//! [C; CA; CA²; …], and A follows from its shift.

use std::ops::ControlFlow;

use faer::{Accum, Mat, MatRef, Par};
use voltrain_tt::linalg::{cholesky, eigen, matmul_lower, minimum_norm, product, solve_lower, svd};

use super::{Fit, Free, Penalty, Refined, Refinement};
use crate::{Data, Error, Model, Parts, Result};

/// Stretches in one product.
const BLOCK: usize = 256;
/// A longer record is thinned to this many stretches for each entry of a sample.
const STRETCHES_PER_ENTRY: usize = 40;
const RIDGE: f64 = 1e-11;

/// The directions in which the state shows in the next `horizon` outputs, strongest first.
#[derive(Debug, Clone)]
pub struct Subspace {
    observability: Mat<f64>,
    values: Vec<f64>,
    outputs: usize,
    flops: f64,
}

impl Subspace {
    /// Uses stretches of 2·`horizon` rows within the windows. Gaps in the outputs of up to half a horizon are bridged by
    /// straight lines, and stretches with longer ones are left out.
    pub fn new(data: &Data, horizon: usize) -> Result<Self> {
        let inputs = data.delays().len();
        let outputs = data.weights().len();
        let horizon = horizon.clamp(2, data.rows().max(2));
        let past = 1 + horizon * inputs..1 + horizon * (2 * inputs + outputs);
        let size = past.end + horizon * outputs;
        voltrain_lift::Error::check_size(size, size)?;
        let bridged: Vec<_> = (0..data.windows().len()).map(|window| bridged(data, window, horizon / 2)).collect();
        let mut stretches = Vec::new();
        for (window, measured) in bridged.iter().enumerate() {
            let mut run = 0;
            for (row, values) in measured.chunks(outputs).enumerate() {
                run = if values.iter().any(|value| value.is_nan()) { 0 } else { run + 1 };
                stretches.extend((run >= 2 * horizon).then(|| (window, row + 1 - 2 * horizon)));
            }
        }
        if stretches.len() < past.end {
            return Err(Error::TooShort { rows: 2 * horizon, found: stretches.len(), needed: past.end });
        }
        let kept = stretches.len().min(STRETCHES_PER_ENTRY * size);
        let stretches: Vec<_> = (0..kept).map(|k| stretches[k * stretches.len() / kept]).collect();

        let mut gram = Mat::zeros(size, size);
        let mut samples = Vec::new();
        for block in stretches.chunks(BLOCK) {
            samples.clear();
            for &(window, first) in block {
                samples.push(1.0);
                for row in data.inputs[window].chunks(inputs).skip(first).take(2 * horizon).rev() {
                    samples.extend(row.iter().zip(&data.input_sizes).map(|(value, size)| value / size));
                }
                samples.extend(&bridged[window][first * outputs..][..2 * horizon * outputs]);
            }
            let samples = MatRef::from_column_major_slice(&samples, size, block.len());
            matmul_lower(gram.as_mut(), Accum::Add, samples, samples.transpose(), 1.0 / kept as f64, Par::Seq);
        }
        (0..size).for_each(|k| gram[(k, k)] += RIDGE * (1.0 + gram[(k, k)]));
        let known = cholesky(gram.get(..past.end, ..past.end).to_owned(), Par::Seq)?;
        let mut explained = gram.get(past.end.., ..past.end).transpose().to_owned();
        solve_lower(known.lower.as_ref(), explained.as_mut(), Par::Seq);
        let directions = svd(explained.get(past, ..), Par::Seq)?;
        let flops = (size * size) as f64 * (kept + 10 * size) as f64;
        Ok(Self { observability: directions.v, values: directions.values, outputs, flops })
    }

    /// The strength of each direction. They fall sharply after the order of a linear system.
    pub fn singular_values(&self) -> &[f64] {
        &self.values
    }

    /// The most states that this horizon shows.
    pub fn most_states(&self) -> usize {
        self.observability.nrows() - self.outputs
    }

    /// What [`Self::new`] cost.
    pub fn flops(&self) -> f64 {
        self.flops
    }

    /// A linear model with A and C from the strongest directions, and the rest by least squares on the simulation of
    /// `data`. Unstable poles are reflected into the unit circle.
    pub fn start(&self, data: &Data, states: usize, paired: bool) -> Result<Refined> {
        crate::error::check_count("outputs", self.outputs, data.weights().len())?;
        if states > self.most_states() {
            return Err(Error::TooManyStates { states, most: self.most_states() });
        }
        let basis = self.observability.subcols(0, states);
        let earlier = basis.subrows(0, self.most_states()).to_owned();
        let mut modes = eigen(minimum_norm(earlier, basis.get(self.outputs.., ..), 1e-12, Par::Seq)?.as_ref())?;
        modes.values.iter_mut().for_each(|pole| *pole /= pole.norm_sqr().max(1.0));
        let mut dynamics = modes.blocks();
        let mut observed = basis.subrows(0, self.outputs).to_owned();
        if paired {
            observed = product(observed.as_ref(), modes.vectors.as_ref(), Par::Seq);
        } else {
            // Back from the modes, which are a poor basis where poles are close.
            let moved = product(modes.vectors.as_ref(), dynamics.as_ref(), Par::Seq);
            let transposed = minimum_norm(modes.vectors.transpose().to_owned(), moved.transpose(), 1e-14, Par::Seq)?;
            dynamics = transposed.transpose().to_owned();
        }
        let mut matrix = Mat::zeros(states + self.outputs, states + data.delays().len() + 1);
        matrix.get_mut(..states, ..states).copy_from(dynamics);
        for (output, size) in data.output_sizes.iter().enumerate() {
            (0..states).for_each(|state| matrix[(states + output, state)] = observed[(output, state)] * size);
        }
        let model = Model::new(Parts { delays: data.delays().to_vec(), paired, ..Parts::linear(states, matrix) })?;
        let penalty = Penalty::none(&model);
        let linear = Refinement { steps: 1, damping: 1e-10, free: Free::InputGains, ..Refinement::default() };
        linear.run(&Fit::new(model, data), data, &penalty, &mut |_| ControlFlow::Continue(()))
    }
}

/// A window's outputs over their deviations, row by row, with gaps of up to `longest` rows filled.
fn bridged(data: &Data, window: usize, longest: usize) -> Vec<f64> {
    let channels = data.output_sizes.len();
    let sizes = data.output_sizes.iter().cycle();
    let mut values: Vec<f64> = data.outputs[window].iter().zip(sizes).map(|(value, size)| value / size).collect();
    for channel in 0..channels {
        let measured: Vec<usize> =
            (channel..values.len()).step_by(channels).filter(|&at| !values[at].is_nan()).collect();
        for ends in measured.windows(2).filter(|ends| ends[1] - ends[0] <= (longest + 1) * channels) {
            let slope = (values[ends[1]] - values[ends[0]]) / (ends[1] - ends[0]) as f64;
            (ends[0]..ends[1])
                .step_by(channels)
                .for_each(|at| values[at] = values[ends[0]] + slope * (at - ends[0]) as f64);
        }
    }
    values
}
