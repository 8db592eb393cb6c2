//! Writing columns of numbers, in the format that the extension of the path names.

use std::path::Path;

use voltrain::faer::MatRef;
use voltrain::{Model, Simulation};
use voltrain_io::{Cells, write_csv, write_npy, write_wav};

use crate::files::Destination;
use crate::{Failure, Result};

/// Extensions that promise another program a format of its own. Any other, or none, gets text.
const FORMATS: &[&str] = &[
    "aac", "aif", "aiff", "arrow", "bz2", "c", "csv", "db", "doc", "docx", "feather", "flac", "fmu", "gif", "gz", "h5",
    "hdf5", "html", "jpeg", "jpg", "json", "lvm", "m4a", "mat", "mp3", "mp4", "nc", "npy", "npz", "ods", "ogg", "opus",
    "parquet", "pdf", "pickle", "pkl", "png", "rds", "sqlite", "svg", "tar", "tdms", "tif", "tiff", "toml", "tsv",
    "vtm", "wav", "xls", "xlsx", "xml", "xz", "yaml", "yml", "zip", "zst",
];

/// The extension of `path` if it is one of `written`. It is an error if it names another format.
pub fn extension(path: Option<&Path>, written: &[&'static str]) -> Result<Option<&'static str>> {
    let Some((path, found)) = path.and_then(|path| Some((path, path.extension()?))) else { return Ok(None) };
    let own = written.iter().copied().find(|name| found.eq_ignore_ascii_case(name));
    if own.is_none() && FORMATS.iter().any(|name| found.eq_ignore_ascii_case(name)) {
        let choices = written.iter().map(|name| format!(".{name}")).collect::<Vec<_>>().join(" or ");
        let message = format!("this result cannot be written as .{}; end the name in {choices}", found.display());
        return Err(Failure::usage(message).in_file(path.display()));
    }
    Ok(own)
}

/// Where signals go, and as what.
pub struct Results<'a> {
    destination: Destination<'a>,
    format: Format,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Csv,
    Npy,
    Wav,
}

impl<'a> Results<'a> {
    /// CSV on standard output if there is no `path`.
    pub fn new(path: Option<&'a Path>, inputs: &[&Path]) -> Result<Self> {
        let destination = Destination::file_or_stdout(path, inputs)?;
        let format = match extension(path, &["csv", "wav", "npy"])? {
            Some("wav") => Format::Wav,
            Some("npy") => Format::Npy,
            _ => Format::Csv,
        };
        Ok(Self { destination, format })
    }

    /// Audio holds only the signals themselves: no deviations, flags or times.
    pub fn is_audio(&self) -> bool {
        self.format == Format::Wav
    }

    /// `rate` is in hertz, and only audio needs it.
    pub fn write(&self, names: &[String], columns: &[&[f64]], rate: Option<f64>) -> Result {
        match self.format {
            Format::Csv => {
                let cells: Vec<_> = columns.iter().map(|column| Cells::Numbers(column)).collect();
                self.destination.write(|out| write_csv(out, names, &cells))
            }
            Format::Npy => self.destination.write(|out| write_npy(out, columns)),
            Format::Wav => {
                let rate = whole_rate(rate)?;
                self.destination.write(|out| write_wav(out, rate, columns))
            }
        }
    }

    /// The columns of `simulate` and `predict`. The `rate` of the data, if it has one, comes before the model's.
    pub fn write_run(&self, model: &Model, run: &Simulation, rate: Option<f64>) -> Result {
        let parts = [("mean", Some(run.mean())), ("sd", run.sd()), ("model_sd", run.model_sd())];
        let parts = &parts[..if self.is_audio() { 1 } else { 3 }];
        let mut names = Vec::new();
        let mut columns = Vec::new();
        for (index, output) in model.outputs().iter().enumerate() {
            for (suffix, values) in parts {
                names.extend(values.map(|_| format!("{}_{suffix}", output.name)));
                columns.extend(values.map(|values| column(values, index)));
            }
        }
        let warm_up: Vec<_> = (0..run.mean().nrows()).map(|row| f64::from(run.is_warm_up(row))).collect();
        if !self.is_audio() {
            names.push("warm_up".into());
            columns.push(&warm_up);
        }
        self.write(&names, &columns, rate.or(model.summary().sample_rate))
    }
}

fn column(values: MatRef<'_, f64>, index: usize) -> &[f64] {
    values.col(index).try_as_col_major().expect("the library's matrices are column-major").as_slice()
}

/// A rate from time stamps may miss the whole number by a little.
fn whole_rate(rate: Option<f64>) -> Result<u32> {
    let remedy = "write .csv or .npy instead";
    let rate = rate.ok_or_else(|| {
        Failure::data(format!(
            "a WAV file needs a sample rate, and neither the data nor the model has one; fit with --sample-rate, or {remedy}"
        ))
    })?;
    let whole = rate.round() as u32;
    if (f64::from(whole) / rate - 1.0).abs() > 1e-3 {
        return Err(Failure::data(format!(
            "a WAV file needs a whole number of hertz, and the rate is {rate}; {remedy}"
        )));
    }
    Ok(whole)
}
