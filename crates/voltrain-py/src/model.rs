//! A fitted model. It never changes, so Python threads may share it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use serde_json::json;
use voltrain::faer::Mat;
use voltrain::lift::block::BLOCK;
use voltrain::{Member, ReportOptions, Validation};

use crate::arrays::{Array, Experiment, Signals, array, records, view};
use crate::error::Result;
use crate::settings::{Keywords, WHOLE, extract};
use crate::threads::Threads;

/// The rows whose bands are computed before the first look for Ctrl-C.
const FIRST_STRETCH: usize = 32 * BLOCK;
/// A stretch that takes less than this is followed by a longer one.
const BRIEF: Duration = Duration::from_millis(60);

#[pyclass(frozen, module = "voltrain._native")]
pub struct Model(pub voltrain::Model);

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    experiments: Vec<Experiment<'_>>,
    settings: &Bound<'_, PyDict>,
    show: Option<Py<PyAny>>,
    threads: Threads,
) -> Result<Model> {
    let (settings, records) = (Keywords(settings).settings()?, records(&experiments)?);
    threads.watch(py, show, |observer| settings.fit_observed(&records, observer)).map(Model)
}

/// A validation as JSON, and as a table for people.
fn describe(validation: &Validation) -> Result<(String, String)> {
    Ok((serde_json::to_string(validation)?, validation.to_string()))
}

/// A sentence about each input that goes further outside its training range than a fresh record would.
fn extrapolations(model: &voltrain::Model, inputs: voltrain::faer::MatRef<'_, f64>) -> Vec<String> {
    model.excursions(inputs).iter().filter(|excursion| !excursion.slight).map(ToString::to_string).collect()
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
    fn operating_point(&self) -> Vec<f64> {
        self.0.operating_point()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.summary().warnings.iter().map(ToString::to_string).collect()
    }

    /// What the fit chose and found, as JSON.
    fn summary(&self) -> String {
        let member = |member: &Member| {
            json!({
                "outputs": self.output_names()[member.outputs()],
                "weight": member.weight(),
                "order": member.train().order(),
                "ranks": member.train().ranks(),
                "memory": member.lifting().memory(),
                "delays": member.lifting().delays(),
                "features": member.lifting().width() - 1,
            })
        };
        let mut summary = json!(self.0.summary());
        summary["inputs"] = json!(self.0.inputs());
        summary["members"] = self.0.members().iter().map(member).collect();
        summary["warnings"] = json!(self.warnings());
        summary.to_string()
    }

    /// The mean, and warnings.
    fn predict<'py>(&self, py: Python<'py>, u: Signals<'_>, threads: Threads) -> Result<(Array<'py>, Vec<String>)> {
        let u = view(&u)?;
        let (mean, warnings) =
            threads.run(py, || self.0.simulate_mean(u).map(|mean| (mean, extrapolations(&self.0, u))))?;
        Ok((array(py, mean)?, warnings))
    }

    /// The mean, then both standard deviations if the model has them, and warnings.
    ///
    /// Bands are slow, so a long record goes in stretches. Each starts early enough to fill the memory, and on
    /// the boundary of a block, so where they are cut changes no bit of the result.
    fn simulate<'py>(
        &self,
        py: Python<'py>,
        u: Signals<'_>,
        threads: Threads,
    ) -> Result<(Vec<Array<'py>>, Vec<String>)> {
        let (model, u) = (&self.0, view(&u)?);
        voltrain::lift::Error::check_count("inputs", model.inputs().len(), u.ncols())?;
        voltrain::lift::check_inputs(u)?;
        let lead = model.warm_up().next_multiple_of(BLOCK);
        let (mut start, mut stretch) = (0, FIRST_STRETCH.max(16 * lead));
        let mut results = vec![Mat::zeros(u.nrows(), model.outputs().len()); if model.has_bands() { 3 } else { 1 }];
        while start < u.nrows() {
            py.check_signals()?;
            let (lead, rows, begun) = (lead.min(start), stretch.min(u.nrows() - start), Instant::now());
            threads.run(py, || {
                let part = model.simulate(u.subrows(start - lead, lead + rows)).map_err(|error| match error {
                    voltrain::Error::SimulationOverflow { row } => {
                        voltrain::Error::SimulationOverflow { row: row + start - lead }
                    }
                    error => error,
                })?;
                let parts = [Some(part.mean()), part.sd(), part.model_sd()].into_iter().flatten();
                for (result, part) in results.iter_mut().zip(parts) {
                    result.subrows_mut(start, rows).copy_from(part.subrows(lead, rows));
                }
                voltrain::Result::Ok(())
            })?;
            start += rows;
            stretch *= if begun.elapsed() < BRIEF { 2 } else { 1 };
        }
        Ok((results.into_iter().map(|result| array(py, result)).collect::<Result<_>>()?, extrapolations(model, u)))
    }

    fn validate(
        &self,
        experiments: Vec<Experiment<'_>>,
        skip: &Bound<'_, PyAny>,
        threads: Threads,
    ) -> Result<(String, String)> {
        let (py, records, skip) = (skip.py(), records(&experiments)?, extract("skip", skip, WHOLE)?);
        describe(&threads.run(py, || self.0.validate(&records, skip))?)
    }

    /// The page, and its validation.
    fn report(
        &self,
        experiments: Vec<Experiment<'_>>,
        skip: &Bound<'_, PyAny>,
        sources: Vec<String>,
        threads: Threads,
    ) -> Result<(String, (String, String))> {
        let records = records(&experiments)?;
        let options = ReportOptions { skip: extract("skip", skip, WHOLE)?, sources, ..ReportOptions::default() };
        let report = threads.run(skip.py(), || self.0.report(&records, &options))?;
        Ok((report.html, describe(&report.validation)?))
    }

    fn updated(
        &self,
        py: Python<'_>,
        experiments: Vec<Experiment<'_>>,
        forgetting: f64,
        threads: Threads,
    ) -> Result<Self> {
        let records = records(&experiments)?;
        threads.run(py, || {
            let mut model = self.0.clone();
            model.update(&records, forgetting).map(|()| Self(model))
        })
    }

    fn draw(&self, seed: &Bound<'_, PyAny>, threads: Threads) -> Result<Self> {
        let (py, seed) = (seed.py(), extract("seed", seed, WHOLE)?);
        threads.run(py, || self.0.draw(seed)).map(Self)
    }

    fn linear(&self) -> Option<Self> {
        self.0.linear().map(Self)
    }

    fn to_c(&self, py: Python<'_>, prefix: &str, threads: Threads) -> Result<String> {
        threads.run(py, || self.0.to_c(prefix))
    }

    fn to_json(&self, py: Python<'_>, threads: Threads) -> Result<String> {
        threads.run(py, || self.0.to_json())
    }
}
