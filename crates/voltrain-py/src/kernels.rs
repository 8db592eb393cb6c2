//! Looking inside a model. Every result is values × outputs.

use pyo3::prelude::*;
use voltrain::mvals::MAX_ORDER;
use voltrain::{Kernels, Tap};

use crate::arguments::{WHOLE, extract};
use crate::arrays::{Array, Banded, Signals, array, banded, view};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::threads::Threads;

/// A model about an operating point.
#[pyclass(frozen, module = "voltrain._native")]
pub struct Expansion {
    model: Py<Model>,
    about: Option<Vec<f64>>,
    bands: bool,
    threads: Threads,
}

impl Expansion {
    fn check_lags(&self, name: &str, mut lags: impl Iterator<Item = isize>) -> Result<()> {
        let first = -(self.model.get().0.lead() as isize);
        match lags.find(|&lag| lag < first) {
            Some(lag) => Err(Error::value(format!("{name} has the lag {lag}; this model has lags from {first}"))),
            None => Ok(()),
        }
    }

    fn kernels(&self) -> Result<Kernels<'_>> {
        let kernels = self.model.get().0.kernels();
        let kernels = if self.bands { kernels } else { kernels.without_bands() };
        Ok(match &self.about {
            Some(levels) => kernels.about(levels)?,
            None => kernels,
        })
    }
}

#[pymethods]
impl Expansion {
    #[new]
    fn new(model: Py<Model>, about: Option<Vec<f64>>, bands: bool, threads: Threads) -> Self {
        Self { model, about, bands, threads }
    }

    /// Each free index runs over all `lags` of one input, then of the next. Without `fixed`, only the diagonal.
    fn kernel<'py>(
        &self,
        order: &Bound<'py, PyAny>,
        lags: &Bound<'py, PyAny>,
        fixed: Option<&Bound<'py, PyAny>>,
    ) -> Result<Banded<'py>> {
        let py = order.py();
        let order = extract::<usize>("order", order, WHOLE)?;
        if order > MAX_ORDER {
            return Err(Error::value(format!("order is {order}; it must be at most {MAX_ORDER}")));
        }
        let lags: Vec<isize> = extract("lags", lags, "a count, or a list of lags")?;
        self.check_lags("lags", lags.iter().copied())?;
        let inputs = 0..self.model.get().0.inputs().len();
        let axis: Vec<_> = inputs.flat_map(|input| lags.iter().map(move |&lag| Tap { input, lag })).collect();
        let kernels = self.kernels()?.over(&axis)?;
        let kernel = match fixed {
            Some(fixed) => {
                let fixed: Vec<(usize, isize)> = extract("fixed", fixed, "a list of (input, lag)")?;
                self.check_lags("fixed", fixed.iter().map(|&(_, lag)| lag))?;
                let fixed: Vec<_> = fixed.into_iter().map(|(input, lag)| Tap { input, lag }).collect();
                self.threads.run(py, || kernels.slice(order, &fixed))?
            }
            None => self.threads.run(py, || kernels.diagonal(order))?,
        };
        banded(py, kernel.mean(), kernel.sd())
    }

    /// The gain with its standard deviation, and the phase.
    fn frequency_response<'py>(
        &self,
        py: Python<'py>,
        input: usize,
        frequencies: Vec<f64>,
    ) -> Result<(Banded<'py>, Array<'py>)> {
        let kernels = self.kernels()?;
        let response = self.threads.run(py, || kernels.frequency_response(input, &frequencies))?;
        let gain = banded(py, response.gain.as_ref(), response.sd.as_ref().map(|sd| sd.as_ref()))?;
        Ok((gain, array(py, response.phase)?))
    }
}

#[pyfunction]
pub fn steady_state<'py>(py: Python<'py>, model: &Model, levels: Signals<'_>, threads: Threads) -> Result<Banded<'py>> {
    let levels = view(&levels)?;
    let settled = threads.run(py, || model.0.steady_state(levels))?;
    banded(py, settled.mean(), settled.sd())
}

#[pyfunction]
pub fn order_contributions<'py>(
    py: Python<'py>,
    model: &Model,
    u: Signals<'_>,
    threads: Threads,
) -> Result<Array<'py>> {
    let u = view(&u)?;
    array(py, threads.run(py, || model.0.order_contributions(u))?)
}

/// As JSON.
#[pyfunction]
pub fn linearize(
    model: &Model,
    about: Option<Vec<f64>>,
    states: &Bound<'_, PyAny>,
    threads: Threads,
) -> Result<String> {
    let count = extract("states", states, WHOLE)?;
    Ok(threads.run(states.py(), || model.0.linearize(about.as_deref(), count))?.to_json())
}
