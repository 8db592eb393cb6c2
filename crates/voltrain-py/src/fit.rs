//! Fitting, with keyword arguments as the library's settings.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use voltrain::{LagBasis, Volterra};

use crate::arguments::{Keywords, WHOLE};
use crate::arrays::{Experiment, Signals, records, view};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::threads::Threads;

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    experiments: Vec<Experiment<'_>>,
    settings: &Bound<'_, PyDict>,
    show: Option<Py<PyAny>>,
    threads: Threads,
) -> Result<Model> {
    let settings = Keywords(settings).settings()?;
    let records = records(&experiments)?;
    threads
        .watch(py, show, |watcher| settings.fit_observed(&records, &|at| watcher.report(at.stage, at.fraction)))
        .map(Model)
}

impl<'py> Keywords<'_, 'py> {
    fn one_or_many<T: FromPyObjectOwned<'py>>(&self, name: &str, one: &str) -> Result<Option<Vec<T>>> {
        match self.get(name, one) {
            Ok(value) => Ok(value.map(|value| vec![value])),
            Err(_) => self.get(name, &format!("{one}, or a list of them")),
        }
    }

    fn basis(&self) -> Result<Option<LagBasis>> {
        let laguerre = self.get("laguerre", "a tuple of the pole and the number of functions")?;
        match (laguerre, self.get::<Signals<'py>>("basis", "an array of lags × functions")?) {
            (Some(_), Some(_)) => Err(Error::value("laguerre and basis both describe the lags; leave one out")),
            (Some((pole, functions)), None) => Ok(Some(LagBasis::Laguerre { pole, functions })),
            (None, Some(basis)) => Ok(Some(LagBasis::Custom(view(&basis)?.to_owned()))),
            (None, None) => Ok(None),
        }
    }

    fn settings(&self) -> Result<Volterra> {
        let mut settings = Volterra::new();
        settings.method = self.choice("method")?;
        settings.order = self.get("order", WHOLE)?;
        settings.memory = self.get("memory", WHOLE)?;
        settings.ranks = self.one_or_many("rank", WHOLE)?;
        settings.delays = self.one_or_many("delay", "a whole number")?;
        settings.keep_all_rows = self.0.get_item("keep_all_rows")?.map(|flag| flag.is_truthy()).transpose()?;
        settings.states = self.get("states", WHOLE)?;
        settings.branches = self.get("branches", WHOLE)?;
        settings.max_rank = self.get("max_rank", WHOLE)?;
        settings.max_cost = self.get("max_cost", WHOLE)?;
        settings.basis = self.basis()?;
        settings.prior = self.choice("prior")?;
        settings.precision = self.get("precision", "a number")?;
        settings.noise_variance = self.get("noise_variance", "a number")?;
        settings.core = self.get("core", WHOLE)?;
        settings.effort = self.choice("effort")?;
        settings.sweeps = self.get("sweeps", WHOLE)?;
        settings.tolerance = self.get("tolerance", "a number")?;
        settings.truncation = self.get("truncation", "a number")?;
        let warm_start = self.get::<Py<Model>>("warm_start", "True, a fitted Volterra or the path of a model file")?;
        settings.warm_start = warm_start.map(|model| model.get().0.clone());
        settings.memory_limit = self.get("memory_limit", "a whole number of bytes")?;
        settings.sample_rate = self.get("sample_rate", "a number of hertz")?;
        settings.seed = self.get("seed", WHOLE)?;
        settings.input_names = self.get("input_names", "a list of strings")?;
        settings.output_names = self.get("output_names", "a list of strings")?;
        Ok(settings)
    }
}
