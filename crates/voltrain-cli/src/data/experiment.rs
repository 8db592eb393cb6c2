//! The signals of an experiment, and where they came from.

use voltrain::{Error, Model, Record, same_rate};
use voltrain_io::{Rows, Signals};

use super::{matrix, quoted};
use crate::console::Console;
use crate::describe::figure;
use crate::{Failure, Result};

/// The signals of one DATA file.
pub struct Experiment {
    pub(super) file: String,
    pub(super) rows: Rows,
    pub inputs: Signals,
    pub outputs: Signals,
    pub(super) times: Option<Vec<f64>>,
    pub sample_rate: Option<f64>,
}

pub fn records(experiments: &[Experiment]) -> Result<Vec<Record<'_>>> {
    let records = experiments.iter().map(|experiment| {
        let record = Record::with_gaps(matrix(&experiment.inputs), matrix(&experiment.outputs));
        let record =
            record.and_then(|record| experiment.times.as_ref().map_or(Ok(record), |times| record.with_times(times)));
        record.map_err(|error| Failure::data(error.to_string()).in_file(&experiment.file))
    });
    records.collect()
}

/// Restates an error about a row of the record as one about a row of the file, from which `rows` were taken.
pub fn locate(error: Error, file: &str, rows: Rows) -> Failure {
    match error {
        Error::SimulationOverflow { row } => {
            Failure::from(Error::SimulationOverflow { row: rows.start + row }).in_file(file)
        }
        _ => error.into(),
    }
}

impl Experiment {
    /// The file, and the rows if they were chosen.
    pub fn label(&self) -> String {
        if self.rows == Rows::ALL { self.file.clone() } else { format!("{} (rows {})", self.file, self.rows) }
    }

    /// Ties an error from simulating several experiments to the one that caused it, which the library does not tell.
    pub fn blame(error: Error, model: &Model, experiments: &[Self]) -> Failure {
        let retry = |experiment: &Self| {
            let error = model.simulate(matrix(&experiment.inputs)).err()?;
            Some(locate(error, &experiment.file, experiment.rows))
        };
        match error {
            Error::SimulationOverflow { .. } => experiments.iter().find_map(retry).unwrap_or_else(|| error.into()),
            _ => error.into(),
        }
    }

    /// Whether this can be a repeat of the `first` experiment.
    pub(super) fn check_against(&self, first: &Self, console: Console) -> Result {
        for (ours, theirs) in [(&self.inputs, &first.inputs), (&self.outputs, &first.outputs)] {
            let list = |signals: &Signals| quoted(signals.names.iter().map(String::as_str));
            let contrast = || format!("{} gives {} where {} gives {}", self.file, list(ours), first.file, list(theirs));
            if ours.names.len() != theirs.names.len() {
                return Err(Failure::data(format!("{}; every experiment needs the same signals", contrast())));
            }
            if list(ours).to_lowercase() != list(theirs).to_lowercase() {
                console.warn(format_args!("{}; they are taken to be the same signals", contrast()));
            }
        }
        Ok(())
    }
}

const MISREAD_RATE: &str = "if that is not the file's true rate, give it with --sample-rate";

pub(super) fn check_model_rate(model: &Model, file: &str, rate: Option<f64>) -> Result {
    let checked = rate.map_or(Ok(()), |rate| model.check_sample_rate(rate));
    checked
        .map_err(|error| Failure::from(error).in_file(file).hint(format_args!("use voltrain resample; {MISREAD_RATE}")))
}

pub(super) fn check_rates(first: (&str, Option<f64>), second: (&str, Option<f64>)) -> Result {
    match (first, second) {
        ((file, Some(rate)), (other, Some(other_rate))) if !same_rate(rate, other_rate) => {
            let [rate, other_rate] = [rate, other_rate].map(figure);
            let message =
                format!("{file} is sampled at {rate} Hz but {other} at {other_rate} Hz; resample one of them");
            Err(Failure::data(message).hint(MISREAD_RATE))
        }
        _ => Ok(()),
    }
}
