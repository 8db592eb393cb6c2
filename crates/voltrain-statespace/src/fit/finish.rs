//! What a fitted model needs before it meets other inputs: limits on its states, and a way to start.
//!
//! Both come from the linear system in which each curve has its mean slope. A state's level covers what was seen, plus
//! the most that this system can reach under any input within range: the sum of the sizes of its impulse response.
//! What is left of that response after a record's length belongs to an integrator, and is the rate.

use faer::{Accum, Mat, MatRef, Par};
use voltrain_tt::linalg::{eigen, matmul};

use super::Fit;
use super::normalise::mean;
use crate::{Data, Limit, Model, Parts, Result};

/// The limits are this much wider than the estimate.
const MARGIN: f64 = 3.0;
const TRACE_ROWS: usize = 1 << 15;
/// The slowest mode has a steady state if this many of its time constants fit in a record.
const TIME_CONSTANTS_SEEN: f64 = 2.0;
/// A held start may run for this many time constants, within the bounds that follow.
const TIME_CONSTANTS_HELD: f64 = 50.0;
const SETTLING: [f64; 2] = [1e3, 1e6];

impl Fit {
    /// The model with limits that ordinary inputs do not reach, and with its start: the mean state and time to settle,
    /// or, if it has no steady state, the first state of the first window.
    pub fn finish(&self, data: &Data) -> Result<Model> {
        let fit = self.loosened()?;
        let trace = fit.trace(data, TRACE_ROWS)?;
        let model = &fit.model;
        let states = model.states();
        let linear = model.linearised(&trace.mean_slopes(model));
        let poles = eigen(linear.get(..states, ..states))?.values;
        let radius = poles.iter().map(|pole| pole.norm()).fold(0.0, f64::max);

        let range = |input: usize| {
            let peaks = (0..data.windows().len()).map(|window| data.inputs(window).col(input).norm_max());
            peaks.fold(data.input_sizes[input], f64::max)
        };
        let input_ranges: Vec<f64> = (0..model.inputs()).map(range).collect();
        let length = data.windows().iter().map(|window| window.rows.end).max().unwrap_or(1);
        let dynamics = Mat::from_fn(states, states, |i, j| linear[(i, j)] / radius.max(1.0));
        let impulse =
            Mat::from_fn(states, model.inputs(), |i, input| linear[(i, states + input)] * input_ranges[input]);
        let settles = (1.0 - radius) * length as f64 > TIME_CONSTANTS_SEEN;
        let mut limits = reach(dynamics.as_ref(), impulse, length);
        for (limit, seen) in limits.iter_mut().zip(trace.signals.col_iter()) {
            limit.level = MARGIN * (limit.level + seen.norm_max());
            limit.rate = if settles { 0.0 } else { MARGIN * limit.rate };
        }
        let mut parts = Parts { limits, input_ranges, ..model.parts().clone() };
        if settles {
            parts.start = trace.signals.col_iter().take(states).map(mean).collect();
            parts.settling = (TIME_CONSTANTS_HELD / (1.0 - radius)).clamp(SETTLING[0], SETTLING[1]) as usize;
        } else {
            parts.start = fit.first_states.col_as_slice(0).to_vec();
            parts.settling = 0;
        }
        Model::new(parts)
    }
}

/// For each state, the sum of the sizes of its impulse responses over `length` steps, and their size at the end.
fn reach(dynamics: MatRef<'_, f64>, mut response: Mat<f64>, length: usize) -> Vec<Limit> {
    let mut limits = vec![Limit { level: 0.0, rate: 0.0 }; dynamics.nrows()];
    let mut next = response.clone();
    for _ in 0..length {
        for (limit, row) in limits.iter_mut().zip(response.row_iter()) {
            limit.rate = row.iter().map(|entry| entry.abs()).sum();
            limit.level += limit.rate;
        }
        if limits.iter().all(|limit| limit.rate * length as f64 <= 1e-3 * limit.level) {
            break;
        }
        matmul(next.as_mut(), Accum::Replace, dynamics, response.as_ref(), 1.0, Par::Seq);
        std::mem::swap(&mut response, &mut next);
    }
    limits
}
