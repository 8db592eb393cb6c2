//! `voltrain validate`

use std::path::PathBuf;

use clap::Args;
use voltrain::{Model, ReportOptions, Validation};

use crate::console::{self, Console};
use crate::data::{Experiment, ExperimentFlags, records};
use crate::files::{self, Destination};
use crate::{Result, parse};

const AFTER_HELP: &str = "\
The model runs on the inputs alone; the measured outputs only score it, apart from --initial-rows.
With --horizon the scores are those of predictions, which read the measured outputs.
The columns are those of the fit unless given.

Example:
  voltrain validate tanks.vtm run2.csv --report report.html";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Validate {
    /// A model file
    model: PathBuf,

    /// Do not score the first N rows of each experiment [default: the model's warm-up]
    #[arg(long, value_name = "N", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    skip: Option<usize>,

    /// Set the state from the outputs measured in the first N rows of each experiment; Volterra members have no state
    #[arg(long, value_name = "N", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    initial_rows: Option<usize>,

    /// Score predictions K rows ahead of the measured outputs, in place of a simulation
    #[arg(long, value_name = "K", conflicts_with = "initial_rows")]
    #[arg(value_parser = parse::horizon, allow_hyphen_values = true)]
    horizon: Option<usize>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Also write a page with plots, which needs no other file and no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    data: ExperimentFlags,
}

impl Validate {
    pub fn run(self, console: Console) -> Result {
        let mut sources = self.data.paths();
        sources.push(&self.model);
        let report =
            self.report.as_deref().map(|path| Destination::file(path, &sources)?.in_format("html")).transpose()?;
        let model = files::load_model(&self.model)?;
        let experiments = self.data.read(Some(&model), console)?;
        let initial_rows = self.initial_rows.unwrap_or(0);
        let validation = match &report {
            Some(report) => {
                let options =
                    ReportOptions { skip: self.skip, initial_rows, horizon: self.horizon, ..Default::default() };
                write_report(report, &model, &experiments, options)?
            }
            None => {
                let records = records(&experiments)?;
                let validation = match self.horizon {
                    Some(horizon) => model.validate_ahead(&records, horizon, self.skip),
                    None => model.validate_from(&records, initial_rows, self.skip),
                };
                validation.map_err(|error| Experiment::blame(error, &model, &experiments))?
            }
        };
        if self.json {
            console::print_json(&serde_json::json!(validation))?;
            validation.excursions.iter().for_each(|excursion| console.excursion(excursion));
            return Ok(());
        }
        console::print(&validation)?;
        if let Some(path) = &self.report {
            console.summary(format_args!("\nReport saved to {}", path.display()));
        }
        Ok(())
    }
}

/// Writes the page, and returns the validation that it shows.
pub fn write_report(
    destination: &Destination<'_>,
    model: &Model,
    experiments: &[Experiment],
    options: ReportOptions,
) -> Result<Validation> {
    let options = ReportOptions { sources: experiments.iter().map(Experiment::label).collect(), ..options };
    let report = model.report(&records(experiments)?, &options);
    let report = report.map_err(|error| Experiment::blame(error, model, experiments))?;
    destination.write_bytes(&report.html)?;
    Ok(report.validation)
}
