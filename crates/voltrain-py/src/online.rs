//! Learning as the samples arrive.

use pyo3::prelude::*;

use crate::arrays::{Signals, view};
use crate::error::Result;
use crate::model::Model;
use crate::threads::Threads;

#[pyclass(module = "voltrain._native")]
pub struct Learner(voltrain::Learner);

#[pymethods]
impl Learner {
    #[new]
    fn new(model: &Model, forgetting: f64) -> Result<Self> {
        Ok(Self(model.0.clone().learner(forgetting)?))
    }

    fn process(&mut self, py: Python<'_>, u: Signals<'_>, y: Signals<'_>, threads: Threads) -> Result<()> {
        let u = view(&u)?;
        let y = view(&y)?;
        threads.run(py, || self.0.process(u, y))
    }

    fn new_record(&mut self, py: Python<'_>, threads: Threads) -> Result<()> {
        threads.run(py, || self.0.new_record())
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.0.take_spikes().iter().map(ToString::to_string).collect()
    }

    fn model(&mut self, py: Python<'_>, threads: Threads) -> Result<Model> {
        threads.run(py, || self.0.model().cloned()).map(Model)
    }
}
