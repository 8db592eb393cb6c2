//! Fitting: a linear start, then Levenberg-Marquardt on the simulation error.

mod damped;
mod finish;
mod gauge;
mod lanes;
mod normal;
mod normalise;
mod poles;
mod prior;
mod refine;
mod subspace;

use faer::{ColRef, Mat};

pub(crate) use gauge::needed;
pub use normal::{NormalEquations, WindowEquations};
pub use poles::PoleRegion;
pub use prior::{Penalty, Prior};
pub use refine::{Free, Progress, Refined, Refinement, Stop};
pub use subspace::Subspace;

use crate::error::{check_count, check_finite};
use crate::{Data, Error, Limit, Model, Parts, Result, Spline, State};

/// A model, and the state in which it enters each window of some [`Data`].
#[derive(Debug, Clone)]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// n × windows.
    pub first_states: Mat<f64>,
}

/// Evenly spaced rows of a simulation of all windows.
#[derive(Debug, Clone)]
pub struct Trace {
    /// Rows × \[x; u; 1; w\].
    pub signals: Mat<f64>,
    /// Rows × z.
    pub arguments: Mat<f64>,
    /// Rows × outputs: measured minus simulated, NaN where not in the loss.
    pub errors: Mat<f64>,
}

impl Trace {
    /// The mean slope of each curve of the model that made this trace, from a few hundred of its rows.
    pub fn mean_slopes(&self, model: &Model) -> Vec<f64> {
        let mean = |(curve, z): (&Spline, ColRef<'_, f64>)| {
            let every = (z.nrows() / 512) | 1;
            z.iter().step_by(every).map(|&z| curve.slope(z)).sum::<f64>() / z.nrows().div_ceil(every) as f64
        };
        model.parts().curves.iter().zip(self.arguments.col_iter()).map(mean).collect()
    }
}

impl Fit {
    /// Every window starts from the model's start state.
    pub fn new(model: Model, data: &Data) -> Self {
        let first_states = Mat::from_fn(model.states(), data.windows().len(), |state, _| model.parts().start[state]);
        Self { model, first_states }
    }

    /// The sum of the squared, weighted errors, with no limit on the states. Infinite if the model diverges.
    pub fn squares(&self, data: &Data) -> Result<f64> {
        self.check(data)?;
        Ok(lanes::squares(self, data))
    }

    /// Simulates every window and keeps at most `most` rows.
    pub fn trace(&self, data: &Data, most: usize) -> Result<Trace> {
        self.check(data)?;
        let model = &self.model;
        let every = data.rows().div_ceil(most.max(1));
        let mut signals = Mat::zeros(data.rows().div_ceil(every), model.layout().signals());
        let mut errors = Mat::zeros(signals.nrows(), model.outputs());
        let mut kept = 0;
        let mut wait = 0;
        for window in 0..data.windows().len() {
            let measured = data.outputs(window);
            model.visit(&mut self.enter(window), data.inputs(window), |row, state| {
                if wait == 0 {
                    state.signals().iter().enumerate().for_each(|(k, &value)| signals[(kept, k)] = value);
                    state.outputs().iter().enumerate().for_each(|(k, y)| errors[(kept, k)] = measured[(row, k)] - y);
                    kept += 1;
                    wait = every;
                }
                wait -= 1;
            });
        }
        if signals.subcols(0, model.states()).norm_max() >= Limit::LOOSE.level || !signals.is_all_finite() {
            return Err(Error::Diverged);
        }
        let linear = signals.subcols(0, model.layout().linear());
        let arguments = voltrain_tt::linalg::product(linear, model.parts().directions.transpose(), faer::Par::Seq);
        Ok(Trace { signals, arguments, errors })
    }

    /// A simulation at the first row of a window. Panics if there is no such window.
    pub fn enter(&self, window: usize) -> State {
        self.model.state_unchecked(self.first_states.col_as_slice(window))
    }

    /// The same fit with [`Limit::LOOSE`] on every state, as it is while it changes.
    fn loosened(&self) -> Result<Self> {
        let parts = Parts { limits: vec![Limit::LOOSE; self.model.states()], ..self.model.parts().clone() };
        Ok(Self { model: Model::new(parts)?, first_states: self.first_states.clone() })
    }

    fn check(&self, data: &Data) -> Result<()> {
        data.check(&self.model)?;
        check_count("entries in a first state", self.model.states(), self.first_states.nrows())?;
        check_count("first states, one for each window", data.windows().len(), self.first_states.ncols())?;
        check_finite("a first state", self.first_states.col_iter().flat_map(|state| state.iter().copied()))
    }
}
