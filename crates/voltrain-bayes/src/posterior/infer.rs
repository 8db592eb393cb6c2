//! From a fitted train and its data to a posterior: equations (12), (13), (19) and (20).

use std::f64::consts::TAU;

use voltrain_lift::Error as Bad;
use voltrain_lift::block::{BLOCK, Slices};
use voltrain_mvals::{
    Data, Design, Dimensions, KhatriRao, LocalSolver, MatrixFree, NormalEquations, ParameterSpace, SampleSpace,
    environment_moments, solve_core,
};
use voltrain_tt::TensorTrain;

use super::Posterior;
use crate::covariance::{Covariance, Kronecker, Operations, Parameters, Samples, log_determinant};
use crate::subspace::{Regression, Subspace};
use crate::{Form, MAX_EXACT, Prior, Result, prior};

/// Samples that are enough to estimate the moments of a Kronecker factor.
const KRONECKER_SAMPLES: usize = 30_000;

/// The likelihood, and how much an exact covariance may cost.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Inference {
    /// σ², the variance of the white noise on every output.
    pub noise_variance: f64,
    /// Past this many flops, or past [`MAX_EXACT`], the covariance takes the [`Form::Kronecker`] approximation.
    pub exact_flops: f64,
    /// With that approximation, the most conjugate-gradient steps that find the mean of a core.
    pub steps: usize,
}

impl Inference {
    /// Exact for up to about a second's work.
    pub fn new(noise_variance: f64) -> Self {
        Self { noise_variance, exact_flops: 1e11, steps: 200 }
    }

    /// The form that the covariance of a problem of this size takes under a Tikhonov prior.
    pub fn form(&self, size: Dimensions) -> Form {
        let (form, cost) = if size.equations() < size.unknowns() {
            (Form::SampleSpace, SampleSpace { ridge: 0.0 }.cost(size))
        } else {
            (Form::ParameterSpace, ParameterSpace { ridge: 0.0 }.cost(size))
        };
        if cost <= self.exact_flops && size.equations().min(size.unknowns()) <= MAX_EXACT {
            form
        } else {
            Form::Kronecker
        }
    }

    /// The posterior of `core` (counted from 0) with the others held fixed: step 2 of the paper's Algorithm 1.
    pub fn of_core(&self, train: &TensorTrain, core: usize, data: &Data<'_>, prior: &Prior) -> Result<Posterior> {
        if core >= train.order() {
            return Err(voltrain_mvals::Error::NoSuchCore { core, order: train.order() }.into());
        }
        let mut train = train.clone();
        match prior {
            &Prior::Tikhonov { precision } => {
                train.orthogonalise(core)?;
                let subspace = Subspace::of_core(train.clone(), core);
                let mut posterior = self.isotropic(subspace, data, precision)?;
                if posterior.form() == Form::Kronecker {
                    solve_core(
                        &mut train,
                        core,
                        data,
                        &MatrixFree { ridge: precision * self.noise_variance, steps: self.steps },
                    )?;
                    posterior.weights = Slices::new(train.core(core)).weights;
                }
                posterior.checked()
            }
            Prior::Gaussian { mean, covariance } => {
                let (mean, lower) = prior::reordered(mean, covariance, train.core(core))?;
                let widest = (0..covariance.nrows()).map(|i| covariance[(i, i)]).fold(0.0, f64::max);
                let prior = Covariance::Parameters(Parameters { lower });
                self.conditioned(Subspace::of_core(train, core), data, (mean, prior), widest.recip())?.checked()
            }
        }
    }

    /// The posterior of all cores, linearised around `train`, which stays the mean (a Laplace approximation).
    /// Each core has the Tikhonov prior with this `precision`.
    pub fn linearised(&self, train: &TensorTrain, data: &Data<'_>, precision: f64) -> Result<Posterior> {
        let (subspace, weights) = Subspace::tangent(train)?;
        Posterior { weights, log_evidence: None, ..self.isotropic(subspace, data, precision)? }.checked()
    }

    /// In the Kronecker form the mean is left at zero for the caller to find.
    fn isotropic(&self, subspace: Subspace, data: &Data<'_>, precision: f64) -> Result<Posterior> {
        Bad::check_positive("the prior precision", precision)?;
        let regression = Regression::new(&subspace, data)?;
        let size = regression.dimensions();
        let covariance = match self.form(size) {
            Form::SampleSpace => Covariance::Samples(Samples::isotropic(size.width, size.span, precision)),
            Form::ParameterSpace => Covariance::Parameters(Parameters::isotropic(size.unknowns(), precision)),
            Form::Kronecker => {
                Bad::check_positive("the noise variance", self.noise_variance)?;
                let moments = environment_moments(&regression, size.samples / KRONECKER_SAMPLES) / self.noise_variance;
                Covariance::Kronecker(Kronecker::new(data.axes()?, &moments, precision)?)
            }
        };
        self.conditioned(subspace, data, (vec![0.0; size.unknowns()], covariance), precision)
    }

    /// Takes `data` into an exact prior, and finds the evidence.
    fn conditioned(
        &self,
        subspace: Subspace,
        data: &Data<'_>,
        prior: (Vec<f64>, Covariance),
        precision: f64,
    ) -> Result<Posterior> {
        let (weights, mut covariance) = prior;
        let noise = self.noise_variance;
        Bad::check_positive("the noise variance", noise)?;
        let regression = Regression::new(&subspace, data)?;
        let size = regression.dimensions();
        // The misfit is ln det(S) + rᵀS⁻¹r for the prior residual r and its covariance S = AP⁰Aᵀ + σ²I.
        let (step, misfit) = match &mut covariance {
            Covariance::Samples(samples) => {
                let (rows, targets) = KhatriRao::gather(&regression, 0..size.samples.div_ceil(BLOCK));
                let step = samples.absorb(&rows, &vec![noise; targets.len()], &targets)?;
                (step, Some(samples.misfit(targets)))
            }
            Covariance::Parameters(parameters) => {
                let before = log_determinant(&parameters.lower);
                let equations = NormalEquations::new(&regression, &weights);
                let moment = equations.moment.clone();
                let squares = equations.squares;
                let step = parameters.absorb_batch(equations, noise)?;
                let explained: f64 = step.iter().zip(moment).map(|(step, moment)| step * moment).sum();
                let volume = log_determinant(&parameters.lower) - before + size.equations() as f64 * noise.ln();
                (step, Some(volume + (squares - explained) / noise))
            }
            Covariance::Kronecker(_) => (Vec::new(), None),
        };
        let log_evidence = misfit.map(|misfit| -0.5 * (misfit + size.equations() as f64 * TAU.ln()));
        let mut posterior = Posterior {
            subspace,
            weights,
            covariance,
            noise_variance: noise,
            prior_precision: precision,
            prior_share: 1.0,
            log_evidence,
        };
        posterior.move_mean(&step);
        Ok(posterior)
    }
}
