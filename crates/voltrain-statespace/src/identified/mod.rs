//! A fitted model with all that using it takes: bands, a first state from measurements, draws and updates.

mod bands;
mod belief;
mod chart;
mod descent;
mod learn;
mod posterior;
mod start;
mod training;

use faer::MatRef;

pub use bands::{Bands, Curve};
pub use belief::Belief;
pub use posterior::Posterior;
pub use training::{Histogram, Training};

use crate::error::check_count;
use crate::local::NEAR;
use crate::{Data, Fit, Local, Model, Penalty, Result};

/// A model, what it remembers of training and, if wanted, its posterior.
#[derive(Debug, Clone, PartialEq)]
pub struct Identified {
    model: Model,
    training: Training,
    posterior: Option<Posterior>,
}

impl Identified {
    /// [Finishes](Fit::finish) a fit of `data`. It has a posterior if the `penalty` of that fit is given, which costs
    /// about three steps of the fit.
    pub fn new(fit: &Fit, data: &Data, penalty: Option<&Penalty>) -> Result<Self> {
        let model = fit.finish(data)?;
        let training = Training::new(&model, fit, data)?;
        let posterior = penalty.map(|penalty| Posterior::new(fit, data, penalty, &training)).transpose()?;
        Self::from_parts(model, training, posterior)
    }

    /// Checks that the parts, such as those from a file, fit together.
    pub fn from_parts(model: Model, training: Training, posterior: Option<Posterior>) -> Result<Self> {
        training.check(&model)?;
        posterior.iter().try_for_each(|posterior| posterior.check(&model))?;
        Ok(Self { model, training, posterior })
    }

    /// The likeliest model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What it remembers of training.
    pub fn training(&self) -> &Training {
        &self.training
    }

    /// How unsure its parameters are.
    pub fn posterior(&self) -> Option<&Posterior> {
        self.posterior.as_ref()
    }

    /// [`Model::about`], with the variances that the posterior gives.
    pub fn about(&self, levels: &[f64]) -> Result<Local<'_>> {
        let mut local = self.model.about(levels)?;
        let Some(posterior) = &self.posterior else { return Ok(local) };
        for axis in posterior.axes().row_iter() {
            let steps =
                axis.iter().zip(&posterior.sizes).map(|(change, size)| change.abs() / size).fold(0.0, f64::max) / NEAR;
            let change: Vec<f64> = axis.iter().map(|change| change / steps).collect();
            local.add_neighbour(&descent::moved(&self.model, &posterior.places, &change)?, steps);
        }
        Ok(local)
    }

    fn places(&self) -> &[usize] {
        self.posterior.as_ref().map_or(&[], |posterior| &posterior.places)
    }

    fn check_belief(&self, Belief { state, root, shift }: &Belief) -> Result<()> {
        for size in [state.x.len(), root.nrows(), root.ncols(), shift.ncols()] {
            check_count("states", self.model.states(), size)?;
        }
        check_count("parameters in a belief", self.places().len(), shift.nrows())
    }

    fn check_rows(&self, inputs: MatRef<'_, f64>, outputs: MatRef<'_, f64>) -> Result<()> {
        check_count("inputs", self.model.inputs(), inputs.ncols())?;
        check_count("outputs", self.model.outputs(), outputs.ncols())?;
        voltrain_lift::Record::new(inputs, outputs)?;
        Ok(())
    }
}
