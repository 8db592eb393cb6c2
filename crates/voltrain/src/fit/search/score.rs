//! How trials are judged on the held-out rows.

use super::bands::{effective_count, mean};
use super::trial::{Bench, Trial};
use crate::Effort;

/// The multiply-adds per sample, about two microseconds in exported C, at which a model's size starts to count
/// against it.
const CHEAP_SIZE: f64 = 1e4;

impl Bench<'_> {
    /// What trials are compared by: the geometric mean of the absolute and the root-mean-square error. A held-out
    /// block often goes beyond the inputs of the others; squares alone would let those few rows decide everything,
    /// and absolute values alone would overlook a model that runs away in them.
    pub fn loss(&self, simulated: &[f64]) -> f64 {
        let loss = (mean(self.residuals(simulated).into_iter().map(f64::abs)) * self.error(simulated).sqrt()).sqrt();
        if loss.is_nan() { f64::INFINITY } else { loss.max(1e-9) }
    }

    /// The share by which the loss of a trial would differ on other data.
    pub fn doubt(&self, trial: &Trial) -> f64 {
        effective_count(&self.residuals(&trial.simulated)).sqrt().recip()
    }

    /// How much lower its loss must be for a model of this size to be preferred to a tiny one. Well past
    /// [`CHEAP_SIZE`], twice the size must gain 12%.
    pub fn dearness(&self, size: usize) -> f64 {
        (1.0 + (size as f64 / (CHEAP_SIZE * self.effort())).powi(4)).powf(0.04)
    }

    /// The work allowed, relative to the default.
    pub fn effort(&self) -> f64 {
        match self.settings.effort.unwrap_or_default() {
            Effort::Quick => 0.25,
            Effort::Normal => 1.0,
            Effort::Thorough => 4.0,
        }
    }

    /// The mean squared error of a simulation of the held-out rows.
    pub fn error(&self, simulated: &[f64]) -> f64 {
        mean(self.residuals(simulated).into_iter().map(|residual| residual * residual)).max(1e-24)
    }

    pub fn residuals(&self, simulated: &[f64]) -> Vec<f64> {
        self.measured.iter().zip(simulated).map(|(measured, simulated)| measured - simulated).collect()
    }
}
