//! `voltrain simulate`

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::Args;
use voltrain::Model;
use voltrain::faer::MatRef;
use voltrain_io::{Cells, write_csv};

use crate::console::Console;
use crate::data::{InputFlags, locate, matrix};
use crate::files::{self, Destination};
use crate::{Result, parse};

const AFTER_HELP: &str = "\
The input columns are those of the fit unless given. Each row of input gives a row of:
  NAME_mean      the expected value of the output NAME
  NAME_sd        the standard deviation of a new measurement of it
  NAME_model_sd  the standard deviation of the output without measurement noise
  warm_up        1 while the unknown time before the first row still shows

Example:
  voltrain simulate tanks.vtm run2.csv --out simulated.csv";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Simulate {
    /// A model file
    model: PathBuf,

    /// A data file with the inputs; - is standard input
    data: PathBuf,

    /// The CSV file to write [default: standard output]
    #[arg(long, value_name = "FILE.csv")]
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
        let out = Destination::file_or_stdout(self.out.as_deref(), &[&self.model, &self.data])?;
        let model = files::load_model(&self.model)?;
        let rows = self.inputs.rows();
        let (inputs, outputs) = if self.initial_rows.unwrap_or(0) == 0 {
            (self.inputs.read(&self.data, &model, console)?, None)
        } else {
            let flags = self.inputs.with_outputs(self.data.clone(), self.output);
            let experiment = flags.read(Some(&model), console)?.remove(0);
            (experiment.inputs, Some(experiment.outputs))
        };
        let first_rows = self.initial_rows.unwrap_or(0).min(inputs.rows);
        let first_outputs = matrix(outputs.as_ref().unwrap_or(&inputs)).subrows(0, first_rows);
        model.excursions(matrix(&inputs)).iter().for_each(|excursion| console.excursion(excursion));
        let simulation = model
            .simulate_observed(matrix(&inputs), first_outputs, !self.mean_only, &|_| ControlFlow::Continue(()))
            .map_err(|error| locate(error, &files::name(&self.data), rows))?;
        let mut parts = vec![("mean", simulation.mean())];
        parts.extend(simulation.sd().map(|sd| ("sd", sd)));
        parts.extend(simulation.model_sd().map(|sd| ("model_sd", sd)));
        out.write(|out| write(out, &model, &parts, simulation.warm_up()))
    }
}

/// Each part is a suffix and a matrix of samples × outputs.
fn write(out: &mut dyn Write, model: &Model, parts: &[(&str, MatRef<'_, f64>)], warm_up_rows: usize) -> io::Result<()> {
    let mut names = Vec::new();
    let mut columns = Vec::new();
    for (index, output) in model.outputs().iter().enumerate() {
        for (suffix, values) in parts {
            names.push(format!("{}_{suffix}", output.name));
            let column = values.col(index).try_as_col_major().expect("the library's matrices are column-major");
            columns.push(Cells::Numbers(column.as_slice()));
        }
    }
    let mut warm_up = vec![0.0; parts[0].1.nrows()];
    warm_up.iter_mut().take(warm_up_rows).for_each(|flag| *flag = 1.0);
    names.push("warm_up".into());
    columns.push(Cells::Numbers(&warm_up));
    write_csv(out, &names, &columns)
}
