//! `voltrain export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use voltrain::DEFAULT_C_PREFIX;

use crate::files::{self, Destination};
use crate::{Failure, Result};

const AFTER_HELP: &str = "\
Both formats give the expected output, without error bars:
  c     one C99 file with a step function, which needs no library and allocates nothing
  json  the coefficients, for a few lines of MATLAB or Python to evaluate

Example:
  voltrain export tanks.vtm --format c --out tanks.c";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Export {
    /// A model file
    model: PathBuf,

    /// What to write
    #[arg(long)]
    format: Format,

    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// What the names in the C source start with [default: voltrain]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    C,
    Json,
}

impl Export {
    pub fn run(self) -> Result {
        if matches!(self.format, Format::Json) && self.prefix.is_some() {
            return Err(Failure::usage("--prefix has no effect with --format json; leave it out"));
        }
        let out = Destination::file_or_stdout(self.out.as_deref(), &[&self.model])?;
        let model = files::load_model(&self.model)?;
        out.write_bytes(match self.format {
            Format::C => model.to_c(self.prefix.as_deref().unwrap_or(DEFAULT_C_PREFIX))?,
            Format::Json => model.to_json()?,
        })
    }
}
