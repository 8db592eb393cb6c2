//! Simulating and learning as the samples arrive.

use pyo3::prelude::*;
use voltrain::faer::Mat;

use crate::arrays::{Array, Signals, array, view};
use crate::error::Result;
use crate::model::Model;
use crate::threads::Threads;

#[pyclass(module = "voltrain._native")]
pub struct Stream {
    stream: voltrain::Stream,
    outputs: usize,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, model: &Model) -> Result<Self> {
        Ok(Self { stream: Threads::all(py)?.run(py, || model.0.stream())?, outputs: model.0.outputs().len() })
    }

    #[getter]
    fn latency(&self) -> usize {
        self.stream.latency()
    }

    fn reset(&mut self) {
        self.stream.reset();
    }

    fn step(&mut self, u: Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.stream.step(&u)?.to_vec())
    }

    fn process<'py>(&mut self, py: Python<'py>, u: Signals<'_>) -> Result<Array<'py>> {
        let u = view(&u)?;
        let mut y = Mat::zeros(u.nrows(), self.outputs);
        py.detach(|| self.stream.process(u, y.as_mut()))?;
        array(py, y)
    }
}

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
