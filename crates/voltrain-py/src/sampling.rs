//! Sample rates, and changing them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use voltrain::Sampling;

use crate::arrays::{Array, Signals, array, view};
use crate::error::{Error, Result};
use crate::threads::Threads;

#[pyfunction]
pub fn sample_rate(seconds: PyReadonlyArray1<'_, f64>) -> Result<Option<f64>> {
    Ok(voltrain::sample_rate(seconds.as_slice().map_err(Error::value)?))
}

#[pyfunction]
pub fn same_rate(first: f64, second: f64) -> bool {
    voltrain::same_rate(first, second)
}

#[pyfunction]
pub fn seconds_in_column(name: &str) -> Option<f64> {
    voltrain_io::seconds_in_column(name)
}

/// A rate in hertz, or the time of each row in seconds.
#[derive(FromPyObject)]
pub enum Clock<'py> {
    Times(PyReadonlyArray1<'py, f64>),
    Rate(f64),
}

#[pyfunction]
pub fn resample<'py>(py: Python<'py>, signals: Signals<'_>, clock: Clock<'_>, rate: f64) -> Result<Array<'py>> {
    let signals = view(&signals)?;
    let sampling = match &clock {
        Clock::Times(times) => Sampling::Times(times.as_slice().map_err(Error::value)?),
        Clock::Rate(rate) => Sampling::Rate(*rate),
    };
    array(py, Threads::all(py)?.run(py, || voltrain::resample(signals, sampling, rate))?)
}
