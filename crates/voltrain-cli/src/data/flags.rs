//! Reading the chosen rows and columns of each experiment. A file's table is gone before the next is read.

use std::path::{Path, PathBuf};

use clap::Args;
use voltrain::Model;
use voltrain_io::{Rows, Selection, Signals, Table};

use super::experiment::{check_model_rate, check_rates};
use super::{Columns, Experiment, ReadFlags};
use crate::console::Console;
use crate::{Failure, Result, files, parse};

/// The flags of every command that reads inputs.
#[derive(Args)]
#[command(next_help_heading = "Signals")]
pub struct InputFlags {
    /// The input columns: names or numbers from 1, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',', display_order = 0)]
    input: Vec<String>,

    #[command(flatten)]
    record: RecordFlags,
}

/// The flags of every command that reads signals.
#[derive(Args)]
#[command(next_help_heading = "Signals")]
pub struct RecordFlags {
    /// Use rows A up to but not including B, counted from 0; either end may be left out
    #[arg(long, value_name = "A:B", allow_hyphen_values = true)]
    rows: Option<Rows>,

    /// The samples per second of the data [default: from its header or its time column]
    #[arg(long, value_name = "HZ", value_parser = parse::rate, allow_hyphen_values = true)]
    pub sample_rate: Option<f64>,

    #[command(flatten)]
    pub reading: ReadFlags,
}

/// The flags of every command that reads outputs too.
#[derive(Args)]
#[command(next_help_heading = "Signals")]
pub struct ExperimentFlags {
    /// Data files, one per experiment: CSV or other delimited text, .lvm, .mat, .npy, .npz or WAV; - is standard input
    #[arg(value_name = "DATA", required = true, help_heading = None)]
    data: Vec<PathBuf>,

    /// The output columns: names or numbers from 1, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    output: Vec<String>,

    /// Read the outputs from these files, one per DATA
    #[arg(long, value_name = "FILE", num_args = 1..)]
    output_data: Vec<PathBuf>,

    #[command(flatten)]
    inputs: InputFlags,
}

impl RecordFlags {
    pub fn rows(&self) -> Rows {
        self.rows.unwrap_or(Rows::ALL)
    }

    /// What the user says, or else the header, or else the time column.
    pub fn rate(&self, table: &Table, selection: &Selection) -> Option<f64> {
        let timed =
            || voltrain::sample_rate(&table.times(selection, self.rows()).filter(|times| times.in_seconds)?.values);
        self.sample_rate.or_else(|| table.sample_rate_of(selection, self.rows())).or_else(timed)
    }
}

impl InputFlags {
    pub fn rows(&self) -> Rows {
        self.record.rows()
    }

    /// The flags that read the `output` columns of `path` as well, or of `output_data`.
    pub fn with_outputs(self, path: PathBuf, output: Vec<String>, output_data: Option<PathBuf>) -> ExperimentFlags {
        ExperimentFlags { data: vec![path], output, output_data: Vec::from_iter(output_data), inputs: self }
    }

    /// The inputs, and their sample rate if the file shows one.
    pub fn read(&self, path: &Path, model: &Model, console: Console) -> Result<(Signals, Option<f64>)> {
        let table = self.record.reading.read_aloud(path, console)?;
        let selection = Columns::inputs(&self.input, Some(model)).select(&table, path)?;
        let rate = self.record.rate(&table, &selection);
        check_model_rate(model, &files::name(path), rate)?;
        let [inputs] = table.take([&selection], self.rows())?;
        Ok((inputs, rate))
    }
}

impl ExperimentFlags {
    pub fn reading(&self) -> &ReadFlags {
        &self.inputs.record.reading
    }

    /// Every file that will be read.
    pub fn paths(&self) -> Vec<&Path> {
        self.data.iter().chain(&self.output_data).map(PathBuf::as_path).collect()
    }

    /// Columns that the flags leave open are those of `model`.
    pub fn read(&self, model: Option<&Model>, console: Console) -> Result<Vec<Experiment>> {
        self.check_paths()?;
        let mut experiments: Vec<Experiment> = Vec::new();
        for (index, path) in self.data.iter().enumerate() {
            let experiment = self.read_one(path, self.output_data.get(index), model, console)?;
            model.map_or(Ok(()), |model| check_model_rate(model, &experiment.file, experiment.sample_rate))?;
            if let Some(timed) = experiments.iter().find(|earlier| earlier.sample_rate.is_some()) {
                check_rates((&timed.file, timed.sample_rate), (&experiment.file, experiment.sample_rate))?;
            }
            if let Some(first) = experiments.first() {
                experiment.check_against(first, console)?;
            }
            experiments.push(experiment);
        }
        Ok(experiments)
    }

    fn check_paths(&self) -> Result {
        let inputs = self.data.len();
        let outputs = self.output_data.len();
        if outputs != 0 && outputs != inputs {
            let message = format!("--output-data needs one file per DATA file, but it has {outputs} for {inputs}");
            return Err(Failure::usage(message));
        }
        if self.paths().into_iter().filter(|path| files::is_standard(path)).count() > 1 {
            return Err(Failure::usage("standard input (-) can be read only once"));
        }
        Ok(())
    }

    fn read_one(
        &self,
        path: &Path,
        output_path: Option<&PathBuf>,
        model: Option<&Model>,
        console: Console,
    ) -> Result<Experiment> {
        let reading = self.reading();
        let rows = self.inputs.rows();
        let file = files::name(path);
        let table = reading.read_aloud(path, console)?;
        let inputs = Columns::inputs(&self.inputs.input, model).select(&table, path)?.allow_missing();
        let times = table.times(&inputs, rows).map(|times| times.values);
        let outputs = Columns::outputs(&self.output, model);
        let sample_rate = self.inputs.record.rate(&table, &inputs);
        let Some(output_path) = output_path else {
            let outputs = outputs.select(&table, path)?.allow_missing();
            self.check_overlap(&inputs, &outputs, console).map_err(|failure| failure.in_file(&file))?;
            let [inputs, outputs] = table.take([&inputs, &outputs], rows)?;
            return Ok(Experiment { file, rows, inputs, outputs, times, sample_rate });
        };
        let [inputs] = table.take([&inputs], rows)?;
        let table = reading.read_aloud(output_path, console)?;
        let output_file = files::name(output_path);
        let outputs = outputs.select(&table, output_path)?.allow_missing();
        let output_rate = self.inputs.record.rate(&table, &outputs);
        check_rates((&file, sample_rate), (&output_file, output_rate))?;
        let sample_rate = sample_rate.or(output_rate);
        let [outputs] = table.take([&outputs], rows)?;
        if inputs.rows != outputs.rows {
            let ours = rows.start + inputs.rows;
            let theirs = rows.start + outputs.rows;
            return Err(Failure::data(format!(
                "{file} has {ours} rows but {output_file} has {theirs}; if they start together, pass --rows {}",
                Rows { end: Some(ours.min(theirs)), ..rows }
            )));
        }
        Ok(Experiment { file, rows, inputs, outputs, times, sample_rate })
    }

    /// A column that predicts itself gives a perfect and useless result. It may be meant only beside other inputs.
    fn check_overlap(&self, inputs: &Selection, outputs: &Selection, console: Console) -> Result {
        let shared: Vec<_> = inputs.names().iter().filter(|name| outputs.names().contains(name)).collect();
        let Some(name) = shared.first() else { return Ok(()) };
        if self.output.is_empty() || shared.len() == inputs.names().len() {
            return Err(Failure::data(format!(
                "`{name}` would be both an input and an output; choose other columns, or give the file of outputs with --output-data"
            )));
        }
        console.warn(format_args!("`{name}` is both an input and an output, so without a delay it predicts itself"));
        Ok(())
    }
}
