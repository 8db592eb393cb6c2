//! A fitted model. It never changes, so Python threads may share it.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use voltrain::{FmuOptions, Precision, Record, ReportOptions, Scoring, Simulation, Validation};

use crate::arguments::{WHOLE, extract};
use crate::arrays::{Array, Experiment, Signals, array, records, view};
use crate::error::Result;
use crate::threads::Threads;

#[pyclass(frozen, module = "voltrain._native")]
pub struct Model(pub voltrain::Model);

/// A validation as JSON, and as a table for people.
fn describe(validation: &Validation) -> Result<(String, String)> {
    Ok((serde_json::to_string(validation)?, validation.to_string()))
}

/// A sentence about each input that goes further outside its training range than a fresh record would.
fn extrapolations(model: &voltrain::Model, inputs: voltrain::faer::MatRef<'_, f64>) -> Vec<String> {
    model.excursions(inputs).iter().filter(|excursion| !excursion.slight).map(ToString::to_string).collect()
}

/// The mean, then both standard deviations if there are any.
fn arrays_of(py: Python<'_>, run: Simulation) -> Result<Vec<Array<'_>>> {
    let (mean, bands) = run.into_parts();
    std::iter::once(mean).chain(bands.into_iter().flat_map(<[_; 2]>::from)).map(|part| array(py, part)).collect()
}

fn precision(bits: &Bound<'_, PyAny>) -> Result<Precision> {
    Ok(Precision::from_bits(extract("float", bits, "32 or 64")?)?)
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        Threads::all(py)?.run(py, || voltrain::Model::from_bytes(bytes)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &Threads::all(py)?.run(py, || self.0.to_bytes())?),)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Threads::all(py)?.run(py, || voltrain::Model::load(path)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Threads::all(py)?.run(py, || self.0.save(path))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    #[getter]
    fn input_names(&self) -> Vec<&str> {
        self.0.inputs().iter().map(|input| input.name.as_str()).collect()
    }

    #[getter]
    fn output_names(&self) -> Vec<&str> {
        self.0.outputs().iter().map(|output| output.name.as_str()).collect()
    }

    #[getter]
    fn has_bands(&self) -> bool {
        self.0.has_bands()
    }

    #[getter]
    fn warm_up(&self) -> usize {
        self.0.warm_up()
    }

    #[getter]
    fn lead(&self) -> usize {
        self.0.lead()
    }

    #[getter]
    fn sample_rate(&self) -> Option<f64> {
        self.0.summary().sample_rate
    }

    fn check_sample_rate(&self, rate: f64) -> Result<()> {
        Ok(self.0.check_sample_rate(rate)?)
    }

    #[getter]
    fn operating_point(&self) -> Vec<f64> {
        self.0.operating_point()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.summary().warnings.iter().map(ToString::to_string).collect()
    }

    /// What the fit chose and found, as JSON.
    fn summary(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0.description())?)
    }

    /// The mean, and warnings.
    fn predict<'py>(&self, py: Python<'py>, u: Signals<'_>, threads: Threads) -> Result<(Array<'py>, Vec<String>)> {
        let u = view(&u)?;
        let (mean, warnings) =
            threads.run(py, || self.0.simulate_mean(u).map(|mean| (mean, extrapolations(&self.0, u))))?;
        Ok((array(py, mean)?, warnings))
    }

    /// The mean, then both standard deviations if they are wanted and the model has them, and warnings.
    fn simulate<'py>(
        &self,
        py: Python<'py>,
        u: Signals<'_>,
        first_outputs: Option<Signals<'_>>,
        bands: bool,
        threads: Threads,
    ) -> Result<(Vec<Array<'py>>, Vec<String>)> {
        let model = &self.0;
        let u = view(&u)?;
        let first = first_outputs.as_ref().map(view).transpose()?.unwrap_or(u.subrows(0, 0));
        let simulation =
            threads.interruptible(py, u.nrows(), |observer| model.simulate_observed(u, first, bands, observer))?;
        Ok((arrays_of(py, simulation)?, extrapolations(model, u)))
    }

    /// As `simulate`.
    fn predict_ahead<'py>(
        &self,
        experiment: Experiment<'_>,
        horizon: &Bound<'py, PyAny>,
        threads: Threads,
    ) -> Result<(Vec<Array<'py>>, Vec<String>)> {
        let py = horizon.py();
        let horizon: usize = extract("horizon", horizon, WHOLE)?;
        let record = records(std::slice::from_ref(&experiment))?[0];
        let steps = record.samples().saturating_mul(horizon);
        let prediction =
            threads.interruptible(py, steps, |observer| self.0.predict_observed(record, horizon, observer))?;
        Ok((arrays_of(py, prediction)?, extrapolations(&self.0, record.inputs())))
    }

    fn validate(
        &self,
        experiments: Vec<Experiment<'_>>,
        skip: &Bound<'_, PyAny>,
        initial_rows: &Bound<'_, PyAny>,
        horizon: &Bound<'_, PyAny>,
        threads: Threads,
    ) -> Result<(String, String)> {
        let py = skip.py();
        let records = records(&experiments)?;
        let skip = extract("skip", skip, WHOLE)?;
        let scoring = Scoring::new(extract("initial_rows", initial_rows, WHOLE)?, extract("horizon", horizon, WHOLE)?)?;
        describe(&threads.interruptible(py, rows(&records), |observer| {
            self.0.validate_observed(&records, scoring, skip, observer)
        })?)
    }

    /// The page, and its validation.
    fn report(
        &self,
        experiments: Vec<Experiment<'_>>,
        skip: &Bound<'_, PyAny>,
        initial_rows: &Bound<'_, PyAny>,
        horizon: &Bound<'_, PyAny>,
        sources: Vec<String>,
        threads: Threads,
    ) -> Result<(String, (String, String))> {
        let records = records(&experiments)?;
        let initial_rows = extract("initial_rows", initial_rows, WHOLE)?;
        let horizon = extract("horizon", horizon, WHOLE)?;
        let options = ReportOptions {
            skip: extract("skip", skip, WHOLE)?,
            initial_rows,
            horizon,
            sources,
            ..ReportOptions::default()
        };
        let report = threads.interruptible(skip.py(), rows(&records), |observer| {
            self.0.report_observed(&records, &options, observer)
        })?;
        Ok((report.html, describe(&report.validation)?))
    }

    /// The model, and warnings.
    fn updated(
        &self,
        py: Python<'_>,
        experiments: Vec<Experiment<'_>>,
        forgetting: f64,
        threads: Threads,
    ) -> Result<(Self, Vec<String>)> {
        let records = records(&experiments)?;
        threads.interruptible(py, rows(&records), |observer| {
            let mut model = self.0.clone();
            model
                .update_observed(&records, forgetting, observer)
                .map(|spikes| (Self(model), spikes.iter().map(ToString::to_string).collect()))
        })
    }

    fn draw(&self, seed: &Bound<'_, PyAny>, threads: Threads) -> Result<Self> {
        let py = seed.py();
        let seed = extract("seed", seed, WHOLE)?;
        threads.run(py, || self.0.draw(seed)).map(Self)
    }

    fn linear(&self) -> Option<Self> {
        self.0.linear().map(Self)
    }

    fn to_c(&self, prefix: &str, bits: &Bound<'_, PyAny>, threads: Threads) -> Result<String> {
        let precision = precision(bits)?;
        threads.run(bits.py(), || self.0.to_c_in(prefix, precision))
    }

    fn to_fmu(
        &self,
        path: PathBuf,
        name: String,
        bits: &Bound<'_, PyAny>,
        sources_only: bool,
        threads: Threads,
    ) -> Result<()> {
        let mut options = FmuOptions::default();
        options.name = name;
        options.precision = precision(bits)?;
        options.sources_only = sources_only;
        let bytes = threads.run(bits.py(), || self.0.to_fmu(&options))?;
        threads.run(bits.py(), || voltrain_io::write_atomic(path, |out| out.write_all(&bytes)))
    }

    fn to_json(&self, py: Python<'_>, threads: Threads) -> Result<String> {
        threads.run(py, || self.0.to_json())
    }
}

fn rows(records: &[Record<'_>]) -> usize {
    records.iter().map(Record::samples).sum()
}
