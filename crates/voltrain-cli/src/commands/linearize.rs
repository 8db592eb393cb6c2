//! `voltrain linearize`

use std::path::PathBuf;

use clap::Args;

use super::kernels::check_levels;
use crate::console::Console;
use crate::files::{self, Destination};
use crate::{Result, parse};

const AFTER_HELP: &str = "\
The JSON holds the matrices A, B, C and D as lists of rows, the sample time dt, and the levels input and output:
  x[n+1] = A x[n] + B (u[n] - input)
  y[n]   = C x[n] + D (u[n] - input) + output

Example:
  voltrain linearize tanks.vtm --about 3 --out linear.json";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Linearize {
    /// A model file
    model: PathBuf,

    /// The level of each input [default: its mean in training]
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    about: Option<Vec<f64>>,

    /// Keep at most N states [default: the fewest that the model's uncertainty can tell apart]
    #[arg(long, value_name = "N", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    states: Option<usize>,

    /// The JSON file to write [default: standard output]
    #[arg(long, value_name = "FILE.json")]
    out: Option<PathBuf>,
}

impl Linearize {
    pub fn run(self, console: Console) -> Result {
        let out = Destination::file_or_stdout(self.out.as_deref(), &[&self.model])?.in_format("json")?;
        let model = files::load_model(&self.model)?;
        self.about.iter().try_for_each(|levels| check_levels(levels, &model))?;
        let linear = model.linearize(self.about.as_deref(), self.states)?;
        linear.warnings.iter().for_each(|warning| console.warn(warning));
        if !linear.at_rest {
            console.note("the model does not stand still at these levels, and the matrices leave out that drift");
        }
        if linear.latency > 0 {
            console.note(format_args!("the model reads ahead, so these outputs come {} samples late", linear.latency));
        }
        out.write_bytes(linear.to_json())
    }
}
