//! What a fit chose and found.

mod description;
mod poles;
mod text;
mod trials;
mod warning;

use serde::Serialize;

pub use description::Description;
pub use trials::{Outcome, SearchLog, StopReason, TrialRecord};
pub use warning::Warning;

use crate::{Effort, Method, Prior};

/// The record of a fit. It only informs: nothing that a model computes depends on it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The method.
    pub method: Method,
    /// The prior, if the method has one.
    pub prior: Option<Prior>,
    /// The work that the search was allowed, if there was one.
    pub effort: Option<Effort>,
    /// The seed.
    pub seed: u64,
    /// The samples per second of the training data, if that is known.
    pub sample_rate: Option<f64>,
    /// The precision λ and the noise variance σ² of `map` and `bamvals`, whether given or chosen.
    pub hyperparameters: Option<(f64, f64)>,
    /// The sweeps that a method of fixed structure ran; a half is the way to the last core.
    pub sweeps: Option<f64>,
    /// Rows taken in by updates since the fit.
    pub updated_rows: usize,
    /// One per output.
    pub outputs: Vec<OutputSummary>,
    /// Reasons for caution.
    pub warnings: Vec<Warning>,
    /// What each search for a structure tried.
    pub searches: Vec<SearchLog>,
}

/// How well one output was fitted, in its own units.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputSummary {
    /// The rows fitted.
    pub rows: usize,
    /// The standard deviation of the measured output.
    pub deviation: f64,
    /// The root-mean-square error on the rows fitted.
    pub training_rmse: f64,
    /// The error on blocks of the training data that were left out of the fit, if any were.
    pub held_out_rmse: Option<f64>,
    /// The linear model's error on the same blocks.
    pub linear_held_out_rmse: Option<f64>,
    /// The number of structures tried.
    pub candidates: usize,
}

impl Summary {
    pub(crate) fn is_finite(&self) -> bool {
        let settings =
            self.hyperparameters.into_iter().flat_map(<[f64; 2]>::from).chain(self.sample_rate).chain(self.sweeps);
        let errors = self.outputs.iter().flat_map(|fit| {
            [Some(fit.deviation), Some(fit.training_rmse), fit.held_out_rmse, fit.linear_held_out_rmse]
        });
        settings.chain(errors.flatten()).all(f64::is_finite)
            && self.warnings.iter().all(Warning::is_finite)
            && self.searches.iter().flat_map(|search| &search.trials).all(TrialRecord::is_finite)
    }
}
