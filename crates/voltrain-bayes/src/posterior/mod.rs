//! A Gaussian over the weights of a Volterra train, confined to a subspace in which the output is linear.

mod infer;
mod parts;
mod predict;
mod update;

use std::ops::Range;

use faer::Mat;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use voltrain_tt::TensorTrain;

pub use infer::Inference;
pub use parts::{CovarianceParts, PosteriorParts};
pub use predict::{Prediction, VarianceOfRows};

use crate::covariance::Covariance;
use crate::error::{consistent, positive};
use crate::subspace::Subspace;
use crate::{Error, Form, MAX_EXACT, Result};

/// The posterior of one core, or of all cores to first order. [`Inference`] makes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Posterior {
    subspace: Subspace,
    /// The mean.
    weights: Vec<f64>,
    covariance: Covariance,
    noise_variance: f64,
    /// The isotropic precision that forgetting falls back to.
    prior_precision: f64,
    /// How much of `prior_precision` forgetting has left in the covariance.
    prior_share: f64,
    log_evidence: Option<f64>,
}

impl Serialize for Posterior {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Posterior {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::deserialize(deserializer)?.checked().map_err(serde::de::Error::custom)
    }
}

impl Posterior {
    /// The mean of the full weights as a train: equation (15).
    pub fn mean(&self) -> Result<TensorTrain> {
        self.subspace.train(&self.weights)
    }

    /// The covariance between the linear functionals W ↦ ⟨f, W⟩ of the full weights: fᵀ·P_w·f′ with the P_w of
    /// equation (14), which is never formed. A train of unit vectors picks out one weight.
    pub fn weight_covariance(&self, functionals: &[TensorTrain]) -> Result<Mat<f64>> {
        check_values(functionals.len())?;
        Ok(self.covariance.between(self.features(functionals)?))
    }

    /// The diagonal of [`Posterior::weight_covariance`].
    pub fn weight_variances(&self, functionals: &[TensorTrain]) -> Result<Vec<f64>> {
        Ok(self.covariance.variances(self.features(functionals)?))
    }

    /// One train drawn from the posterior.
    pub fn draw(&self, seed: u64) -> Result<TensorTrain> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut weights = self.covariance.get().draw(&mut || StandardNormal.sample(&mut random));
        weights.iter_mut().zip(&self.weights).for_each(|(weight, mean)| *weight += mean);
        self.subspace.train(&weights)
    }

    /// ln p(y), with the other cores fixed. Known for an exact posterior of one core that has not been updated.
    pub fn log_evidence(&self) -> Option<f64> {
        self.log_evidence
    }

    /// σ².
    pub fn noise_variance(&self) -> f64 {
        self.noise_variance
    }

    /// The posterior under another noise variance, with the prior variance changed in proportion. The mean stays.
    pub fn with_noise_variance(mut self, noise_variance: f64) -> Result<Self> {
        voltrain_lift::Error::check_positive("the noise variance", noise_variance)?;
        let factor = noise_variance / self.noise_variance;
        self.covariance.get_mut().inflate(factor);
        Self { noise_variance, prior_precision: self.prior_precision / factor, log_evidence: None, ..self }.checked()
    }

    /// The cores that are random, counted from 0.
    pub fn cores(&self) -> Range<usize> {
        self.subspace.cores()
    }

    /// How the covariance is stored, and so whether it is exact.
    pub fn form(&self) -> Form {
        self.covariance.form()
    }

    fn features(&self, functionals: &[TensorTrain]) -> Result<Mat<f64>> {
        let mut features = Mat::zeros(functionals.len(), self.weights.len());
        // Eight rows fill a cache line of each column.
        features.par_row_chunks_mut(8).zip(functionals.par_chunks(8)).try_for_each(|(rows, functionals)| {
            let own = functionals.iter().map(|functional| self.subspace.features(functional));
            let own = own.collect::<Result<Vec<_>>>()?;
            for (j, column) in rows.col_iter_mut().enumerate() {
                column.iter_mut().zip(&own).for_each(|(entry, row)| *entry = row[j]);
            }
            Ok::<_, Error>(())
        })?;
        Ok(features)
    }

    fn checked(self) -> Result<Self> {
        self.subspace.check()?;
        consistent(self.weights.len() == self.subspace.unknowns(), "its mean has the wrong length")?;
        consistent(self.weights.iter().chain(&self.log_evidence).all(|value| value.is_finite()), "it is not finite")?;
        consistent(
            self.covariance.get().fits(self.subspace.width(), self.subspace.span()),
            "its covariance is malformed",
        )?;
        let scalars = [self.noise_variance, self.prior_precision, self.prior_share];
        consistent(scalars.into_iter().all(positive) && self.prior_share <= 1.0, "a variance is not positive")?;
        Ok(self)
    }

    fn move_mean(&mut self, step: &[f64]) {
        self.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
    }
}

fn check_values(count: usize) -> Result<()> {
    if count > MAX_EXACT { Err(Error::TooManyValues(count)) } else { Ok(()) }
}
