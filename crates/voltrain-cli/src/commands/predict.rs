//! `voltrain predict`

use std::path::PathBuf;

use clap::Args;
use voltrain::lift::check_inputs;

use crate::console::Console;
use crate::data::{InputFlags, locate, records};
use crate::results::Results;
use crate::{Failure, Result, files, parse};

const AFTER_HELP: &str = "\
Row n is predicted from the inputs, and from the outputs measured through row n - K. Missing outputs are passed over.
After a gap in a time column it starts anew.
The signals are those of the fit unless given, and the result has the columns of simulate.

Example:
  voltrain predict tanks.vtm run2.csv --horizon 10 --out predicted.csv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Predict {
    /// A model file
    model: PathBuf,

    /// A data file with the inputs and the measured outputs; - is standard input
    data: PathBuf,

    /// How many rows ahead of the last measurement to predict
    #[arg(long, value_name = "K", value_parser = parse::horizon, allow_hyphen_values = true)]
    horizon: usize,

    /// The file to write: .csv, .npy or .wav [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// The output columns: names or numbers from 1, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',', help_heading = "Signals")]
    output: Vec<String>,

    /// Read the outputs from this file
    #[arg(long, value_name = "FILE", help_heading = "Signals")]
    output_data: Option<PathBuf>,

    #[command(flatten)]
    inputs: InputFlags,
}

impl Predict {
    pub fn run(self, console: Console) -> Result {
        let rows = self.inputs.rows();
        let file = files::name(&self.data);
        let flags = self.inputs.with_outputs(self.data, self.output, self.output_data);
        let out = Results::new(self.out.as_deref(), &[&flags.paths()[..], &[&self.model]].concat())?;
        let model = files::load_model(&self.model)?;
        let experiments = flags.read(Some(&model), console)?;
        let record = records(&experiments)?[0];
        check_inputs(record.inputs())
            .map_err(|error| Failure::data(error.to_string()).in_file(experiments[0].label()))?;
        model.excursions(record.inputs()).iter().for_each(|excursion| console.excursion(excursion));
        let prediction = model.predict(record, self.horizon).map_err(|error| locate(error, &file, rows))?;
        out.write_run(&model, &prediction, experiments[0].sample_rate)
    }
}
