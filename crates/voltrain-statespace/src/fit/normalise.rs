//! The same system in coordinates that suit the damping and the prior.

use faer::{ColRef, Mat, MatRef, Par};
use voltrain_tt::linalg::{product, symmetric_eigen};

use super::{Fit, Trace};
use crate::{Model, Result, Spline};

/// Directions in which the states move less than this, relative to the others, are not blown up further.
const LEAST_VARIANCE: f64 = 1e-8;

impl Fit {
    /// The same outputs from centred, white states (pair by pair, if they are paired), with each z spanning \[−1, 1\]
    /// and each w centred and of variance 1, all as measured on a `trace` of this fit. The limits become loose.
    pub fn normalised(&self, trace: &Trace) -> Result<Self> {
        let states = self.model.states();
        let linear = self.model.layout().linear();
        let width = self.model.layout().signals();
        crate::error::check_count("signals in the trace", width, trace.signals.ncols())?;
        crate::error::check_count("branches in the trace", self.model.branches(), trace.arguments.ncols())?;
        let means: Vec<f64> = trace.signals.col_iter().map(mean).collect();
        let centred = Mat::from_fn(trace.signals.nrows(), width, |row, k| trace.signals[(row, k)] - means[k]);

        // The old signals are `old` times the new ones, and the new states are `white` times the centred old ones.
        let mut old = Mat::identity(width, width);
        let mut white = Mat::zeros(states, states);
        let mut first = 0;
        while first < states {
            let block = self.model.layout().states_read(first);
            let [forth, back] = whitening(centred.get(.., block.clone()))?;
            white.get_mut(block.clone(), block.clone()).copy_from(forth);
            old.get_mut(block.clone(), block.clone()).copy_from(back);
            first = block.end;
        }
        (0..states).chain(linear..width).for_each(|k| old[(k, linear - 1)] = means[k]);
        (linear..width).for_each(|k| old[(k, k)] = size(centred.col(k)));

        let mut parts = self.loosened()?.model.parts().clone();
        parts.matrix = product(parts.matrix.as_ref(), old.as_ref(), Par::Seq);
        (0..states).for_each(|state| parts.matrix[(state, linear - 1)] -= means[state]);
        let next = product(white.as_ref(), parts.matrix.subrows(0, states), Par::Seq);
        parts.matrix.subrows_mut(0, states).copy_from(next);
        parts.directions = product(parts.directions.as_ref(), old.get(..linear, ..linear), Par::Seq);
        for (branch, curve) in parts.curves.iter_mut().enumerate() {
            let low = trace.arguments.col(branch).min().unwrap_or(0.0);
            let high = trace.arguments.col(branch).max().unwrap_or(0.0);
            let middle = (low + high) / 2.0;
            let half = if high - low > 1e-9 * middle.abs() { (high - low) / 2.0 } else { 1.0 };
            parts.directions[(branch, linear - 1)] -= middle;
            parts.directions.row_mut(branch).iter_mut().for_each(|entry| *entry /= half);
            let signal = linear + branch;
            *curve = Spline::new(
                curve.knots().iter().map(|knot| (knot - middle) / half).collect(),
                curve.coefficients().iter().map(|value| (value - means[signal]) / old[(signal, signal)]).collect(),
            )?;
        }
        let moved = |x: MatRef<'_, f64>| {
            product(white.as_ref(), Mat::from_fn(states, x.ncols(), |i, k| x[(i, k)] - means[i]).as_ref(), Par::Seq)
        };
        parts.start = moved(ColRef::from_slice(&parts.start).as_mat()).col_as_slice(0).to_vec();
        Ok(Self { model: Model::new(parts)?, first_states: moved(self.first_states.as_ref()) })
    }
}

pub(super) fn mean(values: ColRef<'_, f64>) -> f64 {
    values.sum() / values.nrows() as f64
}

/// The root mean square, or 1 if there is next to none.
fn size(values: ColRef<'_, f64>) -> f64 {
    Some(values.norm_l2() / (values.nrows() as f64).sqrt()).filter(|&size| size > 1e-12).unwrap_or(1.0)
}

/// The map that whitens centred columns while turning them least, and its inverse.
fn whitening(columns: MatRef<'_, f64>) -> Result<[Mat<f64>; 2]> {
    let count = columns.ncols();
    let sizes: Vec<f64> = columns.col_iter().map(size).collect();
    let gram = product(columns.transpose(), columns, Par::Seq);
    let correlation = Mat::from_fn(count, count, |i, j| gram[(i, j)] / (sizes[i] * sizes[j] * columns.nrows() as f64));
    let eigen = symmetric_eigen(correlation.as_ref(), Par::Seq)?;
    let power = |exponent: f64| {
        let scaled = Mat::from_fn(count, count, |i, k| {
            eigen.vectors[(i, k)] * eigen.values[k].max(LEAST_VARIANCE).powf(exponent)
        });
        product(scaled.as_ref(), eigen.vectors.transpose(), Par::Seq)
    };
    let forth = power(-0.5);
    let back = power(0.5);
    Ok([
        Mat::from_fn(count, count, |i, j| forth[(i, j)] / sizes[j]),
        Mat::from_fn(count, count, |i, j| sizes[i] * back[(i, j)]),
    ])
}
