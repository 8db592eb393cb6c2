//! Python arguments as Rust values. One that is `None` sets nothing.

use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use crate::error::{Error, Result};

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
}
