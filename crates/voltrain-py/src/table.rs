//! Data files.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use voltrain_io::{ColumnKind, Header, ReadOptions, Rows};

use crate::arguments::{Keywords, WHOLE};
use crate::arrays::{Signals, view};
use crate::error::{Error, Result};
use crate::threads::Threads;

#[pyclass(frozen, module = "voltrain._native")]
pub struct Table {
    table: voltrain_io::Table,
    rows: Rows,
}

#[pymethods]
impl Table {
    #[new]
    fn read(py: Python<'_>, path: PathBuf, no_header: bool, options: &Bound<'_, PyDict>) -> Result<Self> {
        let keywords = Keywords(options);
        let line = |name| Result::Ok(keywords.get(name, "a line number from 1")?.map(std::num::NonZeroU64::get));
        let header = match (line("header_row")?, no_header) {
            (Some(_), true) => return Err(Error::value("header_row and no_header contradict; leave one out")),
            (Some(line), false) => Header::Row(line),
            (None, true) => Header::None,
            (None, false) => Header::Auto,
        };
        let options = ReadOptions {
            delimiter: keywords.choice("delimiter")?,
            decimal: keywords.choice("decimal")?,
            header,
            data_row: line("data_row")?,
            blank_rows: keywords.choice("blank_rows")?,
            encoding: keywords.choice("encoding")?,
            channels_in: keywords.choice("channels_in")?,
            max_values: keywords.get("max_values", WHOLE)?.unwrap_or(ReadOptions::default().max_values),
        };
        let rows = keywords.choice("rows")?.unwrap_or(Rows::ALL);
        Ok(Self { table: Threads::all(py)?.run(py, || voltrain_io::read_path(path, &options))?, rows })
    }

    /// The name and unit of each column that is a series of numbers.
    #[getter]
    fn signals(&self) -> Vec<(&str, Option<&str>)> {
        let signals = self.table.columns().iter().filter(|column| column.kind() == ColumnKind::Signal);
        signals.map(|column| (column.name(), column.unit())).collect()
    }

    #[getter]
    fn notes(&self) -> &[String] {
        self.table.notes()
    }

    #[getter]
    fn sample_rate(&self) -> Option<f64> {
        self.table.sample_rate().or_else(|| voltrain::sample_rate(&self.table.seconds(self.rows)?))
    }

    /// Every column in figures, as JSON.
    fn summaries(&self, py: Python<'_>) -> Result<String> {
        Threads::all(py)?.run(py, || serde_json::to_string(&self.table.summaries()))
    }

    /// The number of channels chosen, and their values one channel after another.
    fn take<'py>(&self, py: Python<'py>, names: Vec<String>) -> Result<(usize, Bound<'py, PyArray1<f64>>)> {
        let selection = self.table.select(&names)?.allow_missing();
        let [signals] = Threads::all(py)?.run(py, || self.table.clone().take([&selection], self.rows))?;
        Ok((signals.names.len(), signals.values.into_pyarray(py)))
    }
}

/// An existing file is replaced only once the new one is complete.
#[pyfunction]
pub fn write_text(py: Python<'_>, path: PathBuf, text: &str) -> Result<()> {
    Ok(py.detach(|| voltrain_io::write_atomic(path, |out| out.write_all(text.as_bytes())))?)
}

#[pyfunction]
pub fn write_wav(py: Python<'_>, path: PathBuf, signals: Signals<'_>, rate: u32) -> Result<()> {
    let signals = view(&signals)?.to_owned();
    let channels: Vec<_> = (0..signals.ncols()).map(|channel| signals.col_as_slice(channel)).collect();
    Ok(py.detach(|| voltrain_io::write_atomic(path, |out| voltrain_io::write_wav(out, rate, &channels)))?)
}
