//! Keyword arguments as the library's settings. One that is `None` sets nothing.

use std::collections::HashSet;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use voltrain::{LagBasis, Volterra};

use crate::arrays::{Signals, view};
use crate::error::{Error, Result};
use crate::model::Model;

pub const WHOLE: &str = "a whole number that is not negative";

/// Converts `value`, or says which argument is wrong in the library's manner.
pub fn extract<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>, expected: &str) -> Result<T> {
    let converted = value.extract().ok().filter(|_| !value.is_instance_of::<PyBool>());
    converted.ok_or_else(|| Error::value(format!("{name} is {value:?}; it must be {expected}")))
}

pub struct Keywords<'a, 'py>(pub &'a Bound<'py, PyDict>);

impl<'py> Keywords<'_, 'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> Result<Option<T>> {
        self.0.get_item(name)?.map_or(Ok(None), |value| extract(name, &value, expected))
    }

    pub fn choice<T: FromStr<Err: ToString>>(&self, name: &str) -> Result<Option<T>> {
        self.get::<String>(name, "a string")?.map(|text| text.parse().map_err(Error::value)).transpose()
    }

    fn counts(&self, name: &str) -> Result<Option<Vec<usize>>> {
        match self.get(name, WHOLE) {
            Ok(count) => Ok(count.map(|count| vec![count])),
            Err(_) => self.get(name, "a whole number that is not negative, or a list of them"),
        }
    }

    /// Columns are found by name later, so no two may share one.
    fn names(&self, name: &str) -> Result<Option<Vec<String>>> {
        let (names, mut seen) = (self.get::<Vec<String>>(name, "a list of strings")?, HashSet::new());
        if let Some(twice) = names.iter().flatten().find(|&name| !seen.insert(name)) {
            return Err(Error::value(format!("`{twice}` occurs twice in the {name}; give each signal its own name")));
        }
        Ok(names)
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

    pub fn settings(&self) -> Result<Volterra> {
        let mut settings = Volterra::new();
        settings.method = self.choice("method")?;
        settings.order = self.get("order", WHOLE)?;
        settings.memory = self.get("memory", WHOLE)?;
        settings.ranks = self.counts("rank")?;
        settings.delays = self.counts("delay")?;
        settings.max_rank = self.get("max_rank", WHOLE)?;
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
        settings.seed = self.get("seed", WHOLE)?;
        settings.input_names = self.names("input_names")?;
        settings.output_names = self.names("output_names")?;
        Ok(settings)
    }
}
