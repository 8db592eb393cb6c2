//! From settings and records to a model. [`auto`] shows the steps of the default fit in order.

mod auto;
mod average;
mod calibrate;
mod climb;
mod constant;
mod data;
mod diagnose;
mod fixed;
mod linear;
mod output;
mod parts;
mod predictor;
mod prepare;
mod review;
mod round;
mod search;
mod series;
mod statespace;
#[cfg(test)]
mod testing;
mod trains;
mod tuning;

use std::ops::ControlFlow;

use self::data::Signals;
use crate::progress::Watch;
use crate::{Model, Plan, Progress, Record, Result, Volterra};

impl Volterra {
    /// Fits a model to one or more experiments. On one machine and one number of threads, the result depends only on
    /// the data, the settings and the seed.
    ///
    /// The work runs on rayon's current thread pool.
    pub fn fit(&self, records: &[Record<'_>]) -> Result<Model> {
        self.fit_observed(records, &|_| ControlFlow::Continue(()))
    }

    /// [`Volterra::fit`] with an observer, which is called often and from any thread. If it breaks, the fit ends
    /// with [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn fit_observed(
        &self,
        records: &[Record<'_>],
        observer: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
    ) -> Result<Model> {
        self.check()?.fit(records, observer)
    }
}

impl Plan<'_> {
    /// Does what [`Volterra::fit_observed`] does once the settings are checked.
    pub fn fit(
        &self,
        records: &[Record<'_>],
        observer: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
    ) -> Result<Model> {
        let signals = Signals::new(records, self)?;
        let watch = Watch::new(observer);
        let model = match &self.fixed {
            Some(fixed) => match fixed::fit(self, fixed, &signals, watch)? {
                model if model.has_bands() => model.with_errors_from(records)?,
                model => model,
            },
            None => auto::fit(self, &signals, watch)?,
        };
        self.check_cost(&model)?;
        Ok(model)
    }
}
