//! `voltrain update`

use std::path::PathBuf;

use clap::Args;

use crate::console::Console;
use crate::data::{ExperimentFlags, records};
use crate::files::{self, Destination};
use crate::{Result, parse};

const AFTER_HELP: &str = "\
The columns are those of the fit unless given. List the experiments from oldest to newest.

Example:
  voltrain update tanks.vtm run2.csv --model updated.vtm";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Update {
    /// The model to start from
    #[arg(value_name = "MODEL")]
    old: PathBuf,

    /// Where to save the updated model; it may be MODEL itself
    #[arg(long, value_name = "NEW")]
    model: PathBuf,

    /// The weight of each row against the next: 1 forgets nothing, 0.999 remembers about a thousand rows
    #[arg(long, value_name = "F", default_value_t = 1.0, value_parser = parse::number, allow_hyphen_values = true)]
    forgetting: f64,

    #[command(flatten)]
    data: ExperimentFlags,
}

impl Update {
    pub fn run(self, console: Console) -> Result {
        let destination = Destination::model(&self.model, &self.data.paths())?;
        let _lock = destination.lock()?;
        let mut model = files::load_model(&self.old)?;
        let experiments = self.data.read(Some(&model), console)?;
        let before = model.summary().updated_rows;
        for spikes in model.update(&records(&experiments)?, self.forgetting)? {
            console.warn(spikes);
        }
        destination.write_bytes(model.to_bytes()?)?;
        let rows = model.summary().updated_rows - before;
        console.summary(format_args!("Learnt from {rows} new rows\nSaved to {}", self.model.display()));
        Ok(())
    }
}
