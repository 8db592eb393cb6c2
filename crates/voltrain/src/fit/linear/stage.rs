//! The linear model over the lags and rows that the survey found, tuned for each input.

use std::sync::Arc;

use super::lag_prior::LagPrior;
use super::model::{Linear, LinearSearch};
use super::past::UnknownPast;
use super::response::Response;
use super::survey::Survey;
use super::window::Window;
use crate::fit::data::{Folds, Signals};
use crate::progress::Watch;
use crate::{Plan, Result};

pub(in crate::fit) struct LinearStage<'a> {
    pub linear: Linear,
    pub window: Window<'a>,
    /// As fitted on all rows.
    pub response: Arc<Response>,
    pub unknown_past: UnknownPast,
    /// See [`Survey::lingers`].
    pub lingers: bool,
}

impl<'a> LinearStage<'a> {
    pub fn new(
        plan: &Plan<'_>,
        signals: &'a Signals<'a>,
        survey: &Survey,
        folds: Folds,
        watch: Watch<'_>,
    ) -> Result<Self> {
        let window = Window::new(signals, survey.length, &survey.starts, survey.skip, folds)?;
        let linear = LinearSearch { window: &window, watch }.refined(survey.rough.clone())?;
        // Lags beyond the prior's reach would only have slowed the trials down; a given memory includes them.
        let prior = LagPrior { memory: plan.given.memory.or(linear.prior.memory), ..linear.prior };
        let linear = Linear { prior, ..linear };
        let response = Arc::new(Response::new(&linear, &window, None)?);
        Ok(Self {
            unknown_past: UnknownPast::new(&window, &response),
            linear,
            window,
            response,
            lingers: survey.lingers,
        })
    }
}
