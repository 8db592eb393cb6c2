//! A posterior as plain values, for a file format that must not change when the types here do.

use std::ops::Range;

use faer::Mat;
use voltrain_mvals::KhatriRao;
use voltrain_tt::TensorTrain;

use super::Posterior;
use crate::Result;
use crate::covariance::{Covariance, Kronecker, Parameters, Samples};
use crate::subspace::Subspace;

/// Everything that a [`Posterior`] holds.
#[derive(Debug, Clone)]
pub struct PosteriorParts {
    /// Supplies the cores before a random one.
    pub left: TensorTrain,
    /// Supplies the cores after a random one.
    pub right: TensorTrain,
    /// The cores that are random.
    pub cores: Range<usize>,
    /// Their mean, core after core.
    pub weights: Vec<f64>,
    /// Their covariance P.
    pub covariance: CovarianceParts,
    /// σ².
    pub noise_variance: f64,
    /// The isotropic precision that forgetting falls back to.
    pub prior_precision: f64,
    /// How much of that precision forgetting has left in the covariance.
    pub prior_share: f64,
    /// See [`Posterior::log_evidence`].
    pub log_evidence: Option<f64>,
}

/// The factors of a covariance in each [`Form`](crate::Form).
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each variant's equation names its fields")]
pub enum CovarianceParts {
    /// P = I/λ − Aᵀ(LLᵀ)⁻¹A/λ² with LLᵀ = AAᵀ/λ + diag(noise), for the rows lifted ⊗ environment of A.
    Samples { precision: f64, lifted: Mat<f64>, environment: Mat<f64>, noise: Vec<f64>, lower: Mat<f64> },
    /// P⁻¹ = LLᵀ.
    Parameters { lower: Mat<f64> },
    /// P⁻¹ = Q·diag(precisions)·Qᵀ, where Q is the Kronecker product of the two sets of axes.
    Kronecker { lifted_axes: Mat<f64>, environment_axes: Mat<f64>, precisions: Mat<f64> },
}

impl Posterior {
    /// A copy of everything that it holds.
    pub fn to_parts(&self) -> PosteriorParts {
        let Self { subspace, weights, covariance, noise_variance, prior_precision, prior_share, log_evidence } =
            self.clone();
        let Subspace { left, right, cores } = subspace;
        let covariance = match covariance {
            Covariance::Samples(Samples { precision, rows: KhatriRao { lifted, environment }, noise, lower }) => {
                CovarianceParts::Samples { precision, lifted, environment, noise, lower }
            }
            Covariance::Parameters(Parameters { lower }) => CovarianceParts::Parameters { lower },
            Covariance::Kronecker(Kronecker { lifted_axes, environment_axes, precisions }) => {
                CovarianceParts::Kronecker { lifted_axes, environment_axes, precisions }
            }
        };
        PosteriorParts {
            left,
            right,
            cores,
            weights,
            covariance,
            noise_variance,
            prior_precision,
            prior_share,
            log_evidence,
        }
    }

    /// The posterior of `parts`, which are checked against each other.
    pub fn from_parts(parts: PosteriorParts) -> Result<Self> {
        let PosteriorParts {
            left,
            right,
            cores,
            weights,
            covariance,
            noise_variance,
            prior_precision,
            prior_share,
            log_evidence,
        } = parts;
        let covariance = match covariance {
            CovarianceParts::Samples { precision, lifted, environment, noise, lower } => {
                Covariance::Samples(Samples { precision, rows: KhatriRao { lifted, environment }, noise, lower })
            }
            CovarianceParts::Parameters { lower } => Covariance::Parameters(Parameters { lower }),
            CovarianceParts::Kronecker { lifted_axes, environment_axes, precisions } => {
                Covariance::Kronecker(Kronecker { lifted_axes, environment_axes, precisions })
            }
        };
        let subspace = Subspace { left, right, cores };
        Self { subspace, weights, covariance, noise_variance, prior_precision, prior_share, log_evidence }.checked()
    }
}
