//! The variance of a simulation, and of each branch's curve.

use faer::{Mat, MatRef, Par};
use voltrain_tt::linalg::minimum_norm;

use super::Identified;
use super::belief::{Belief, Tracker};
use super::posterior::BLOCK;
use crate::dense::times;
use crate::{Estimates, Result};

/// The linearisation of an unstable run grows without end and the run does not. So a deviation stops at this many times
/// the size of the output, now and in training.
const WIDEST: f64 = 10.0;

/// A simulation with its variance, which advances a block of rows at a time. Beside the result it holds the derivatives
/// of 64 rows, and for T parameters it costs about T² multiply-adds a value.
pub struct Bands<'m> {
    tracker: Tracker<'m>,
    axes: Mat<f64>,
    deviations: &'m [f64],
}

impl Bands<'_> {
    /// The noise-free outputs for inputs that are already [delayed](crate::Model::delayed).
    ///
    /// # Panics
    /// As [`Model::step`](crate::Model::step) does.
    pub fn advance(&mut self, inputs: MatRef<'_, f64>) -> Estimates {
        let outputs = self.deviations.len();
        let mut all = Estimates::zeros(inputs.nrows(), outputs);
        for first in (0..inputs.nrows()).step_by(BLOCK) {
            let block = self.tracker.advance(inputs.subrows(first, BLOCK.min(inputs.nrows() - first)));
            let unknowns = block.nrows() - 1;
            let states = unknowns - self.axes.nrows();
            let along = times(self.axes.as_ref(), block.get(states..unknowns, ..));
            for k in 0..block.ncols() {
                let at = (first + k / outputs, k % outputs);
                let mean = block[(unknowns, k)];
                let variance: f64 =
                    block.col_as_slice(k)[..states].iter().chain(along.col_as_slice(k)).map(|d| d * d).sum();
                all.mean[at] = mean;
                all.variance[at] = variance.min(WIDEST * WIDEST * (mean * mean + self.deviations[at.1].powi(2)));
            }
        }
        all
    }
}

/// One branch's curve over the range of its z in training.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    /// The middles of equal bins.
    pub z: Vec<f64>,
    /// The share of the training rows in each.
    pub shares: Vec<f64>,
    /// The curve there.
    pub value: Vec<f64>,
    /// The standard deviation of its shape, if there is a posterior. A change of either axis's origin or scale, or an added
    /// line, is no change of shape, since the rest of the model can make up for it.
    pub sd: Option<Vec<f64>>,
}

impl Identified {
    /// A simulation from `start` with the variance that its uncertainty and the posterior's leave.
    pub fn bands(&self, start: Belief) -> Result<Bands<'_>> {
        self.check_belief(&start)?;
        Ok(Bands {
            tracker: Tracker::new(&self.model, self.places(), start),
            axes: self.posterior.as_ref().map_or(Mat::zeros(0, 0), |posterior| posterior.axes()),
            deviations: &self.training.deviations,
        })
    }

    /// The curve of each branch.
    pub fn curves(&self) -> Result<Vec<Curve>> {
        let axes = self.posterior.as_ref().map(|posterior| posterior.axes());
        let mut curves = Vec::new();
        for (branch, (spline, histogram)) in self.model.parts().curves.iter().zip(&self.training.histograms).enumerate()
        {
            let z = histogram.centres();
            let value = z.iter().map(|&z| spline.value(z)).collect();
            let mut curve = Curve { z, shares: histogram.shares.clone(), value, sd: None };
            curve.sd = axes.as_ref().map(|axes| self.shape_deviations(branch, &curve, axes.as_ref())).transpose()?;
            curves.push(curve);
        }
        Ok(curves)
    }

    fn shape_deviations(&self, branch: usize, curve: &Curve, axes: MatRef<'_, f64>) -> Result<Vec<f64>> {
        let spline = &self.model.parts().curves[branch];
        let offset = self.model.layout().curve(branch).start;
        let mut by_parameters = Mat::zeros(curve.z.len(), self.places().len());
        let mut free = Mat::zeros(curve.z.len(), 5);
        for (bin, &z) in curve.z.iter().enumerate() {
            let (first, basis) = spline.basis(z);
            for (place, value) in (offset + first..).zip(basis) {
                self.places().binary_search(&place).into_iter().for_each(|k| by_parameters[(bin, k)] = value);
            }
            let changes = [1.0, z, spline.value(z), spline.slope(z), z * spline.slope(z)];
            (0..5).for_each(|k| free[(bin, k)] = changes[k]);
        }
        let changes = times(by_parameters.as_ref(), axes.transpose());
        let weighted =
            |m: &Mat<f64>| Mat::from_fn(m.nrows(), m.ncols(), |bin, k| curve.shares[bin].sqrt() * m[(bin, k)]);
        let made_up = minimum_norm(weighted(&free), weighted(&changes).as_ref(), 1e-9, Par::Seq)?;
        Ok((changes - times(free.as_ref(), made_up.as_ref())).row_iter().map(|row| row.norm_l2()).collect())
    }
}
