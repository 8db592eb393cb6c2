//! `voltrain resample`

use std::path::PathBuf;

use clap::Args;
use voltrain::Sampling;

use crate::console::Console;
use crate::data::{RecordFlags, matrix};
use crate::results::Results;
use crate::{Failure, Result, files, parse};

const AFTER_HELP: &str = "\
What the new rate cannot hold is filtered out first. Short gaps are bridged, and long ones stay missing.
A .csv or .npy result starts with a column of time in seconds.

Example:
  voltrain resample run1.csv --rate 0.125 --out slower.csv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Resample {
    /// A data file; - is standard input
    data: PathBuf,

    /// The new samples per second
    #[arg(long, value_name = "HZ", value_parser = parse::rate, allow_hyphen_values = true)]
    rate: f64,

    /// The file to write: .csv, .npy or .wav [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// The columns: names or numbers from 1, separated by commas [default: every signal]
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Signals")]
    columns: Vec<String>,

    #[command(flatten)]
    record: RecordFlags,
}

impl Resample {
    pub fn run(self, console: Console) -> Result {
        let out = Results::new(self.out.as_deref(), &[&self.data])?;
        let file = files::name(&self.data);
        let rows = self.record.rows();
        let table = self.record.reading.read_aloud(&self.data, console)?;
        let selection =
            if self.columns.is_empty() { table.signals() } else { table.select(&self.columns) }?.allow_missing();
        let times = table.times(&selection, rows).filter(|times| times.in_seconds && self.record.sample_rate.is_none());
        let rate = self.record.rate(&table, &selection);
        let sampling = times.as_ref().map(|times| Sampling::Times(&times.values)).or(rate.map(Sampling::Rate));
        let unknown = match table.seconds(rows) {
            Some(_) if !self.columns.is_empty() => "its time column is among the signals; leave that out of --columns",
            _ => "it has no time column and states no sample rate; give the rate with --sample-rate",
        };
        let sampling = sampling.ok_or_else(|| Failure::data(unknown).in_file(&file))?;
        let [signals] = table.take([&selection], rows)?;
        let resampled = voltrain::resample(matrix(&signals), sampling, self.rate);
        let resampled = resampled.map_err(|error| Failure::data(error.to_string()).in_file(&file))?;

        let start = times.iter().flat_map(|times| &times.values).find(|time| !time.is_nan()).unwrap_or(&0.0);
        let clock: Vec<_> = (0..resampled.nrows()).map(|row| start + row as f64 / self.rate).collect();
        let mut names = signals.names;
        let mut columns: Vec<_> = (0..resampled.ncols()).map(|channel| resampled.col_as_slice(channel)).collect();
        let missing = (0..resampled.nrows()).filter(|&row| !resampled.row(row).is_all_finite()).count();
        if missing > 0 {
            console.note(format_args!("{missing} of the new rows lie in long gaps, and have missing values"));
        }
        if !out.is_audio() {
            names.insert(0, "time".into());
            columns.insert(0, &clock);
        }
        out.write(&names, &columns, Some(self.rate))
    }
}
