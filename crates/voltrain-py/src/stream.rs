//! Running a model as the samples arrive.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use voltrain::faer::Mat;

use crate::arrays::{Array, Banded, Signals, array, banded, view};
use crate::error::Result;
use crate::model::Model;
use crate::threads::Threads;

#[pyclass(module = "voltrain._native")]
pub struct Stream {
    stream: voltrain::Stream,
    model: Py<Model>,
}

type Arguments<'py> = (Py<Model>, Bound<'py, PyBytes>);

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python<'_>, model: Py<Model>, saved: Option<&[u8]>) -> Result<Self> {
        let mut stream = Threads::all(py)?.run(py, || model.get().0.stream())?;
        saved.map_or(Ok(()), |saved| stream.restore(saved))?;
        Ok(Self { stream, model })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, Arguments<'py>) {
        (py.get_type::<Self>(), (self.model.clone_ref(py), self.save(py)))
    }

    fn copy(&self, py: Python<'_>) -> Self {
        Self { stream: self.stream.clone(), model: self.model.clone_ref(py) }
    }

    fn save<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.stream.save())
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        Ok(self.stream.restore(saved)?)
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

    fn measure(&mut self, y: Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.stream.measure(&y)?.to_vec())
    }

    fn process<'py>(&mut self, py: Python<'py>, u: Signals<'_>) -> Result<Array<'py>> {
        let u = view(&u)?;
        let mut y = Mat::zeros(u.nrows(), self.model.get().0.outputs().len());
        py.detach(|| self.stream.process(u, y.as_mut()))?;
        array(py, y)
    }

    /// The mean with its standard deviation, and the Jacobian if it is wanted.
    fn forecast<'py>(
        &self,
        py: Python<'py>,
        u: Signals<'_>,
        jacobian: bool,
    ) -> Result<(Banded<'py>, Option<Array<'py>>)> {
        let u = view(&u)?;
        let (forecast, jacobian) = py.detach(|| match jacobian {
            true => self.stream.forecast_with_jacobian(u).map(|(forecast, jacobian)| (forecast, Some(jacobian))),
            false => self.stream.forecast(u).map(|forecast| (forecast, None)),
        })?;
        Ok((banded(py, forecast.mean(), forecast.sd())?, jacobian.map(|jacobian| array(py, jacobian)).transpose()?))
    }
}
