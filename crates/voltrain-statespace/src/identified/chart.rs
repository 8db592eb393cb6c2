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
//! that the probe counts for all the rows. A model that does not settle refits its first state, as the posterior let it.

use faer::{Mat, MatRef};

use super::Identified;
use super::belief::{Belief, Tracker};
use super::posterior::{BLOCK, PROBE_ROWS, Posterior};
use crate::dense::{column, factor, inverse, times};
use crate::{Model, Result};

/// ε. Directions in which the probe tells less than this share of what is known stay straight.
const UNPROBED: f64 = 1e-3;
/// The Gauss-Newton steps on the first state.
const REFITS: usize = 3;

pub(super) struct Chart<'a> {
    posterior: &'a Posterior,
    /// The probe starts as if its mean had been held.
    levels: Vec<f64>,
    /// One row in so many is compared.
    every: usize,
    /// One for each output.
    weights: Vec<f64>,
    /// How far the first state may move.
    spread: Mat<f64>,
    /// The outputs at the centre, as a row.
    centre: Mat<f64>,
    /// Jᵀ.
    slopes: Mat<f64>,
    /// J (JᵀJ + εΛ)⁻¹.
    pull_back: Mat<f64>,
    /// The Cholesky factor of the precision, after forgetting.
    root: Mat<f64>,
    kept: f64,
}

impl<'a> Chart<'a> {
    /// For a posterior of which the share `kept` is remembered.
    pub fn new(Identified { model, training, .. }: &Identified, posterior: &'a Posterior, kept: f64) -> Result<Self> {
        let rows = posterior.probe.nrows() as f64;
        let every = posterior.probe.nrows().div_ceil(PROBE_ROWS);
        let precision = posterior.precision();
        // What is forgotten falls back to the belief before any data, so that the precision cannot vanish.
        let mut remembered = &precision * kept;
        posterior.sizes.iter().enumerate().for_each(|(k, size)| remembered[(k, k)] += (1.0 - kept) / (size * size));
        let mut chart = Self {
            posterior,
            levels: posterior.probe.col_iter().map(|input| input.sum() / rows).collect(),
            every,
            weights: posterior
                .noise
                .iter()
                .map(|noise| (posterior.rows * every as f64 / rows / noise).sqrt())
                .collect(),
            spread: &training.spread * f64::from(model.parts().settling == 0),
            centre: Mat::new(),
            slopes: Mat::new(),
            pull_back: Mat::new(),
            root: factor(remembered.as_ref())?,
            kept,
        };
        let start = Belief::held(model, &[], &chart.levels, chart.spread.clone());
        chart.centre = chart.run(model, &[], start).subrows(model.states(), 1).to_owned();
        chart.slopes = chart.changes(model, &posterior.places)?.subrows(0, posterior.places.len()).to_owned();
        let slopes = chart.slopes.as_ref();
        let half = inverse(factor((times(slopes, slopes.transpose()) + precision * UNPROBED).as_ref())?.as_ref());
        chart.pull_back = times(times(half.as_ref(), slopes).transpose(), half.as_ref());
        Ok(chart)
    }

    /// Δy, under its derivatives by the parameters at `places`, without what the first state can make up for.
    fn changes(&self, model: &Model, places: &[usize]) -> Result<Mat<f64>> {
        let states = model.states();
        let regress = |places: &[usize], start: Belief| -> Result<[Mat<f64>; 2]> {
            let mut columns = self.run(model, places, start);
            let (by_state, mut rest) = columns.split_at_row_mut(states);
            faer::zip!(rest.as_mut().row_mut(places.len()), self.centre.row(0))
                .for_each(|faer::unzip!(y, centre)| *y -= centre);
            let gram = times(by_state.as_ref(), by_state.as_ref().transpose()) + Mat::<f64>::identity(states, states);
            let half = inverse(factor(gram.as_ref())?.as_ref());
            let along = times(half.as_ref(), by_state.as_ref());
            let explained = times(rest.as_ref(), along.transpose());
            Ok([rest - times(explained.as_ref(), along.as_ref()), times(explained.as_ref(), half.as_ref())])
        };
        let mut start = Belief::held(model, places, &self.levels, self.spread.clone());
        for _ in 0..if model.parts().settling == 0 { REFITS } else { 0 } {
            let [_, noise] = regress(&[], Belief { shift: Mat::zeros(0, states), ..start.clone() })?;
            let step = times(self.spread.as_ref(), noise.transpose());
            start.state.x.iter_mut().zip(step.col_as_slice(0)).for_each(|(x, step)| *x -= step);
        }
        regress(places, start).map(|[changes, _]| changes)
    }

    /// The weighted columns that a [`Tracker`] gives for the rows that are compared.
    fn run(&self, model: &Model, places: &[usize], start: Belief) -> Mat<f64> {
        let height = model.states() + places.len() + 1;
        let mut tracker = Tracker::new(model, places, start);
        let probe = &self.posterior.probe;
        let mut kept = Vec::new();
        for first in (0..probe.nrows()).step_by(BLOCK) {
            let block = tracker.advance(probe.subrows(first, BLOCK.min(probe.nrows() - first)));
            for k in (0..block.ncols()).filter(|k| (first + k / model.outputs()).is_multiple_of(self.every)) {
                kept.extend(block.col_as_slice(k).iter().map(|entry| entry * self.weights[k % model.outputs()]));
            }
        }
        MatRef::from_column_major_slice(&kept, height, kept.len() / height).to_owned()
    }

    /// A [`Prior`](super::descent::Prior) whose centre is `target` standard deviations along each axis.
    pub fn errors(&self, model: &Model, change: &[f64], target: &[f64], derivatives: bool) -> Result<Mat<f64>> {
        let count = change.len();
        let slopes = self.slopes.as_ref();
        // Each matrix has a value in its last row, and that value's derivatives above.
        let mut step: Mat<f64> = column(change).transpose().to_owned();
        if derivatives {
            step = faer::concat![[Mat::<f64>::identity(count, count)], [step]];
        }
        let last = step.nrows() - 1;
        let moved = self.changes(model, &self.posterior.places[..last])?;
        let left_over = |step: MatRef<'_, f64>| &moved - times(step, slopes);
        step += times(left_over(step.as_ref()).as_ref(), self.pull_back.as_ref());
        let along = times(step.as_ref(), self.root.as_ref());
        let mut errors: Mat<f64> = faer::concat![[along, left_over(step.as_ref()) * self.kept.sqrt()]];
        (0..errors.ncols()).for_each(|k| errors[(last, k)] = target.get(k).unwrap_or(&0.0) - errors[(last, k)]);
        Ok(errors)
    }
}
