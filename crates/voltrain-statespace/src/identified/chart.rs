//! Coordinates in which the posterior stays Gaussian far from its centre.
//!
//! The data fix the outputs, not the parameters, so the posterior is a curved valley, and a straight step δ along a
//! loose direction climbs its side. The chart runs the moved model on the probe and asks which step would have changed
//! the linearised outputs as much:
//!
//! ```text
//! δ′ = δ + (JᵀJ + εΛ)⁻¹ Jᵀ (Δy − J δ)
//! ```
//!
//! The model is then as likely as δ′ is under the precision Λ, less what is left of Δy − J δ′. J and Δy are weighted so
//! that the probe counts for all the rows.

use faer::{Mat, MatRef};

use super::Posterior;
use super::belief::{Belief, Tracker};
use crate::dense::{column, factor, inverse, times};
use crate::{Model, Result};

/// ε. Directions in which the probe tells less than this share of what is known stay straight.
const UNPROBED: f64 = 1e-3;

pub(super) struct Chart<'a> {
    posterior: &'a Posterior,
    /// The probe starts as if its mean had been held.
    levels: Vec<f64>,
    /// One for each output.
    weights: Vec<f64>,
    /// Jᵀ, and under it the outputs at the centre.
    centre: Mat<f64>,
    /// J (JᵀJ + εΛ)⁻¹.
    pull_back: Mat<f64>,
    /// The Cholesky factor of the precision, after forgetting.
    root: Mat<f64>,
    kept: f64,
}

impl<'a> Chart<'a> {
    /// For a posterior of which the share `kept` is remembered.
    pub fn new(model: &Model, posterior: &'a Posterior, kept: f64) -> Result<Self> {
        let rows = posterior.probe.nrows() as f64;
        let precision = posterior.precision();
        // What is forgotten falls back to the belief before any data, so that the precision cannot vanish.
        let mut remembered = &precision * kept;
        posterior.sizes.iter().enumerate().for_each(|(k, size)| remembered[(k, k)] += (1.0 - kept) / (size * size));
        let mut chart = Self {
            posterior,
            levels: posterior.probe.col_iter().map(|input| input.sum() / rows).collect(),
            weights: posterior.noise.iter().map(|noise| (posterior.rows / rows / noise).sqrt()).collect(),
            centre: Mat::new(),
            pull_back: Mat::new(),
            root: factor(remembered.as_ref())?,
            kept,
        };
        chart.centre = chart.run(model, &posterior.places);
        let slopes = chart.centre.subrows(0, posterior.places.len());
        let half = inverse(factor((times(slopes, slopes.transpose()) + precision * UNPROBED).as_ref())?.as_ref());
        chart.pull_back = times(times(half.as_ref(), slopes).transpose(), half.as_ref());
        Ok(chart)
    }

    /// The weighted outputs on the probe, under their derivatives by the parameters at `places`.
    fn run(&self, model: &Model, places: &[usize]) -> Mat<f64> {
        let states = model.states();
        let start = Belief::held(model, places, &self.levels, Mat::zeros(states, states));
        let columns = Tracker::new(model, places, start).advance(self.posterior.probe.as_ref());
        Mat::from_fn(places.len() + 1, columns.ncols(), |i, k| {
            columns[(states + i, k)] * self.weights[k % self.weights.len()]
        })
    }

    /// A [`Prior`](super::descent::Prior) whose centre is `target` standard deviations along each axis.
    pub fn errors(&self, model: &Model, change: &[f64], target: &[f64], derivatives: bool) -> Mat<f64> {
        let count = change.len();
        let slopes = self.centre.subrows(0, count);
        // Each matrix has a value in its last row, and that value's derivatives above.
        let mut step: Mat<f64> = column(change).transpose().to_owned();
        if derivatives {
            step = faer::concat![[Mat::<f64>::identity(count, count)], [step]];
        }
        let last = step.nrows() - 1;
        let mut moved = self.run(model, &self.posterior.places[..last]);
        faer::zip!(moved.row_mut(last), self.centre.row(count))
            .for_each(|faer::unzip!(moved, before)| *moved -= before);
        let left_over = |step: MatRef<'_, f64>| &moved - times(step, slopes);
        step += times(left_over(step.as_ref()).as_ref(), self.pull_back.as_ref());
        let along = times(step.as_ref(), self.root.as_ref());
        let mut errors: Mat<f64> = faer::concat![[along, left_over(step.as_ref()) * self.kept.sqrt()]];
        (0..errors.ncols()).for_each(|k| errors[(last, k)] = target.get(k).unwrap_or(&0.0) - errors[(last, k)]);
        errors
    }
}
