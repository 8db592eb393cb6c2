//! `voltrain fit`

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;

use super::settings::Settings;
use crate::console::{self, Console};
use crate::data::{ExperimentFlags, records};
use crate::files::Destination;
use crate::{Result, describe};

const AFTER_HELP: &str = "\
Methods:
  auto     chooses every setting that is not given, averages several models and calibrates the error bars
  map      a fixed structure, with the prior in every update; needs --order, --memory and --rank
  bamvals  mvals, then one Bayesian update; needs --order, --memory and --rank
  mvals    least squares, without a prior or error bars; needs --order, --memory and --rank
  mvmals   like mvals, but finds the ranks; needs --order and --memory

--input and --output may be left out for a file that holds only one signal.

Examples:
  voltrain fit run1.csv run2.csv --input pump --output level --model tanks.vtm
  voltrain fit dry.wav --output-data wet.wav --model pedal.vtm";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Fit {
    /// Where to save the model
    #[arg(long, value_name = "FILE")]
    model: PathBuf,

    /// Print the summary as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    data: ExperimentFlags,

    #[command(flatten)]
    settings: Settings,
}

impl Fit {
    pub fn run(self, console: Console) -> Result {
        let settings = self.settings.load()?;
        let mut sources = self.data.paths();
        sources.extend(self.settings.basis_path());
        let destination = Destination::file(&self.model, &sources)?;

        let experiments = self.data.read(settings.warm_start.as_ref(), console)?;
        let (records, first) = (records(&experiments)?, &experiments[0]);
        let settings = settings.input_names(first.inputs.names.clone()).output_names(first.outputs.names.clone());
        let bar = console.progress();
        let model = settings.fit_observed(&records, &|progress| {
            bar.show(progress);
            ControlFlow::Continue(())
        })?;
        drop(bar);

        destination.write_bytes(model.to_bytes()?)?;
        if self.json {
            console::print_json(&describe::as_json(&model))?;
        } else {
            console.summary(format_args!("{model}\nSaved to {}", self.model.display()))?;
        }
        describe::warn_of_fit(&model, console);
        Ok(())
    }
}
