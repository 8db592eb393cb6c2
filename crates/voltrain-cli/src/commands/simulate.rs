//! `voltrain simulate`

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;

use crate::console::Console;
use crate::data::{InputFlags, locate, matrix};
use crate::results::Results;
use crate::{Result, files, parse};

const AFTER_HELP: &str = "\
The input columns are those of the fit unless given. Each row of input gives a row of:
  NAME_mean      the expected value of the output NAME
  NAME_sd        the standard deviation of a new measurement of it
  NAME_model_sd  the standard deviation of the output without measurement noise
  warm_up        1 while the unknown time before the first row still shows
A .npy file has the same columns, and a .wav file only the means.

Example:
  voltrain simulate tanks.vtm run2.csv --out simulated.csv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Simulate {
    /// A model file
    model: PathBuf,

    /// A data file with the inputs; - is standard input
    data: PathBuf,

    /// The file to write: .csv, .npy or .wav [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Leave out the standard deviations, which take most of the time
    #[arg(long)]
    mean_only: bool,

    /// Set the state from the outputs measured in the first N rows; Volterra members have no state
    #[arg(long, value_name = "N", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    initial_rows: Option<usize>,

    /// The output columns for --initial-rows: names or numbers from 1, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',', requires = "initial_rows")]
    output: Vec<String>,

    #[command(flatten)]
    inputs: InputFlags,
}

impl Simulate {
    pub fn run(self, console: Console) -> Result {
        let out = Results::new(self.out.as_deref(), &[&self.model, &self.data])?;
        let model = files::load_model(&self.model)?;
        let rows = self.inputs.rows();
        let (inputs, outputs, rate) = if self.initial_rows.unwrap_or(0) == 0 {
            let (inputs, rate) = self.inputs.read(&self.data, &model, console)?;
            (inputs, None, rate)
        } else {
            let flags = self.inputs.with_outputs(self.data.clone(), self.output, None);
            let experiment = flags.read(Some(&model), console)?.remove(0);
            (experiment.inputs, Some(experiment.outputs), experiment.sample_rate)
        };
        let first_rows = self.initial_rows.unwrap_or(0).min(inputs.rows);
        let first_outputs = matrix(outputs.as_ref().unwrap_or(&inputs)).subrows(0, first_rows);
        model.excursions(matrix(&inputs)).iter().for_each(|excursion| console.excursion(excursion));
        let bands = !self.mean_only && !out.is_audio();
        let simulation = model
            .simulate_observed(matrix(&inputs), first_outputs, bands, &|_| ControlFlow::Continue(()))
            .map_err(|error| locate(error, &files::name(&self.data), rows))?;
        out.write_run(&model, &simulation, rate)
    }
}
