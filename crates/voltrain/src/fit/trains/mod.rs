//! The family of Volterra trains, for one output.

mod anchors;
mod candidate;
mod cross_validation;
mod explore;
mod features;
mod refit;
mod stages;
mod starts;
mod steps;

use voltrain_lift::Lifting;

pub(super) use self::cross_validation::CrossValidation;
pub(super) use self::explore::Explorer as Trains;
use self::features::{Features, Recipe};
use super::linear::LinearStage;
use crate::Result;
use crate::plan::Given;

/// The features of the decaying prior that suits the linear model, for a method of fixed structure.
pub(super) fn decaying_lifting(given: &Given<'_>, stage: &LinearStage<'_>) -> Result<Lifting> {
    let window = &stage.window;
    // Whatever the linear model says, the prior reaches over all the memory that was asked for.
    let mut prior = stage.linear.prior.clone();
    for decay in &mut prior.decays {
        decay.time = decay.time.max(window.length() as f64 / 8.0);
        decay.gain = decay.gain.max(0.3);
    }
    let features = Features::new(given, window, &Recipe::new(prior, 0.0), stage.response.clone(), usize::MAX)?;
    features.lifting(window, features.count_for(1e-6), 0.5)
}
