//! `voltrain export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use voltrain::{DEFAULT_C_PREFIX, Error, FmuOptions, Precision};

use crate::console::Console;
use crate::files::{self, Destination};
use crate::{Failure, Result, parse};

const AFTER_HELP: &str = "\
All formats give the expected output, without error bars:
  c     one C99 file with a step function, which needs no library and allocates nothing
  json  the coefficients, for a few lines of MATLAB or Python to evaluate
  fmu   an FMI 2.0 co-simulation unit for Simulink, Modelica tools and FMPy; it needs a C compiler

Examples:
  voltrain export tanks.vtm --format c --float 32 --out tanks.c
  voltrain export tanks.vtm --format fmu --out tanks.fmu";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Export {
    /// A model file
    model: PathBuf,

    /// What to write
    #[arg(long)]
    format: Format,

    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE", required_if_eq("format", "fmu"))]
    out: Option<PathBuf>,

    /// What the names in the C source start with, and the name of an FMU's model [default: voltrain]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,

    /// The bits of the floating-point type in C or an FMU: 32 or 64 [default: 64]
    #[arg(long, value_name = "BITS", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    float: Option<usize>,

    /// Leave the binary out of an FMU, so that no compiler is needed here
    #[arg(long)]
    sources_only: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    C,
    Json,
    Fmu,
}

impl Export {
    pub fn run(self, console: Console) -> Result {
        let name = match self.format {
            Format::C => "c",
            Format::Json => "json",
            Format::Fmu => "fmu",
        };
        let unused = [
            ("--prefix", self.prefix.is_some() && self.format == Format::Json),
            ("--float", self.float.is_some() && self.format == Format::Json),
            ("--sources-only", self.sources_only && self.format != Format::Fmu),
        ];
        if let Some((flag, _)) = unused.into_iter().find(|&(_, unused)| unused) {
            return Err(Failure::usage(format!("{flag} has no effect with --format {name}; leave it out")));
        }
        let mut options = FmuOptions::default();
        options.name = self.prefix.unwrap_or(DEFAULT_C_PREFIX.into());
        options.precision = self.float.map(Precision::from_bits).transpose()?.unwrap_or_default();
        options.sources_only = self.sources_only;
        let out = Destination::file_or_stdout(self.out.as_deref(), &[&self.model])?.in_format(name)?;
        let model = files::load_model(&self.model)?;
        let bytes = match self.format {
            Format::C => model.to_c_in(&options.name, options.precision)?.into(),
            Format::Json => model.to_json()?.into(),
            Format::Fmu => model.to_fmu(&options).map_err(|error| match error {
                Error::Compiler { .. } => Failure::from(error).hint("--sources-only leaves the binary out"),
                _ => error.into(),
            })?,
        };
        if self.format == Format::Fmu && model.summary().sample_rate.is_none() {
            console.note("the model has no sample rate, so the FMU takes one sample a second; fit with --sample-rate");
        }
        out.write_bytes(bytes)
    }
}
