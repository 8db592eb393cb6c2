//! The commands. Each file holds the flags of one and what it does with them.

mod completions;
mod export;
mod fit;
mod inspect;
mod kernels;
mod linearize;
mod predict;
mod resample;
mod settings;
mod simulate;
mod update;
mod validate;

use clap::Subcommand;

use crate::Result;
use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Show what is in a data file or a model
    Inspect(inspect::Inspect),
    /// Fit a model to measured inputs and outputs
    Fit(Box<fit::Fit>),
    /// Run a model on an input, and write its output with error bars
    Simulate(simulate::Simulate),
    /// Predict K steps ahead of the measured outputs, with error bars
    Predict(predict::Predict),
    /// Score a model on measured data, and test what it leaves unexplained
    Validate(validate::Validate),
    /// Teach a model from new data, without the old
    Update(update::Update),
    /// Write a Volterra kernel of a model, with error bars, as CSV
    Kernels(kernels::Kernels),
    /// Write a small linear state-space model about an operating point, as JSON
    Linearize(linearize::Linearize),
    /// Write a model as C source, JSON or an FMU, to run it elsewhere
    Export(export::Export),
    /// Change the sample rate of a data file, or put it on an even grid
    Resample(resample::Resample),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, console: Console) -> Result {
        match self {
            Self::Inspect(command) => command.run(console),
            Self::Fit(command) => command.run(console),
            Self::Simulate(command) => command.run(console),
            Self::Predict(command) => command.run(console),
            Self::Validate(command) => command.run(console),
            Self::Update(command) => command.run(console),
            Self::Kernels(command) => command.run(console),
            Self::Linearize(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Resample(command) => command.run(console),
            Self::Completions(command) => command.run(),
        }
    }
}
