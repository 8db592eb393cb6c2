//! `voltrain fit`

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use voltrain::ReportOptions;

use super::settings::Settings;
use super::validate::write_report;
use crate::console::{self, Console};
use crate::data::{ExperimentFlags, records};
use crate::files::Destination;
use crate::{Failure, Result, describe};

const AFTER_HELP: &str = "\
Methods:
  auto        searches both families below, averages several models and calibrates the error bars
  statespace  the same with state-space models only: linear dynamics with static curves wired around them
  volterra    the same with Volterra trains only
  map         a fixed train, with the prior in every update; needs --order, --memory and --rank
  bamvals     mvals, then one Bayesian update; needs --order, --memory and --rank
  mvals       least squares, without a prior or error bars; needs --order, --memory and --rank
  mvmals      like mvals, but finds the ranks; needs --order and --memory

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

    /// Also write a page with plots of the model on its training data
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    data: ExperimentFlags,

    #[command(flatten)]
    settings: Settings,
}

impl Fit {
    pub fn run(self, console: Console) -> Result {
        let settings = self.settings.load(self.data.reading())?;
        let mut sources = self.data.paths();
        sources.extend(self.settings.basis_path());
        let destination = Destination::model(&self.model, &sources)?;
        sources.extend(self.settings.warm_start_path());
        let report = self.report.as_deref().map(|path| Destination::file(path, &sources)).transpose()?;
        if report.as_ref().is_some_and(|report| report.collides_with(&destination)) {
            return Err(Failure::data("the report would overwrite the model; give --report another path"));
        }
        let report = report.map(|report| report.in_format("html")).transpose()?;

        let experiments = self.data.read(settings.warm_start.as_ref(), console)?;
        let records = records(&experiments)?;
        let first = &experiments[0];
        let mut settings = settings.input_names(first.inputs.names.clone()).output_names(first.outputs.names.clone());
        settings.sample_rate = experiments.iter().find_map(|experiment| experiment.sample_rate);
        let bar = console.progress();
        let model = settings.fit_observed(&records, &|progress| {
            bar.show(progress);
            ControlFlow::Continue(())
        })?;
        drop(bar);

        // The model is replaced last, so that any failure leaves the old one.
        let bytes = model.to_bytes()?;
        if let Some(report) = &report {
            write_report(report, &model, &experiments, ReportOptions { training_data: true, ..Default::default() })?;
        }
        destination.write_bytes(bytes)?;
        if self.json {
            console::after_saving(console::print_json(&describe::as_json(&model)));
        } else {
            console.summary(format_args!("{model}\nSaved to {}", self.model.display()));
            if let Some(path) = &self.report {
                console.summary(format_args!("Report saved to {}", path.display()));
            }
        }
        describe::warn_of_fit(&model, console);
        Ok(())
    }
}
