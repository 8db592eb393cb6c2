//! The `voltrain` command. It parses flags, reads and writes files, and leaves all maths to the library.

mod commands;
mod console;
mod data;
mod describe;
mod failure;
mod files;
mod parse;
mod results;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use console::Console;
use failure::{Failure, Result};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Example:
  voltrain inspect run1.csv
  voltrain fit run1.csv --input pump --output level --model tanks.vtm
  voltrain validate tanks.vtm run2.csv --report report.html
  voltrain simulate tanks.vtm run2.csv --out simulated.csv

The exit status is 0 on success, 1 for bad data, files or numerics, and 2 for bad usage.";

/// Fit a nonlinear model with error bars to the measured inputs and outputs of a system
#[derive(Parser)]
#[command(name = "voltrain", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The number of threads [default: one per core]
    #[arg(long, value_name = "T", global = true, help_heading = "General")]
    #[arg(value_parser = parse::within::<1, 1024>, allow_hyphen_values = true)]
    threads: Option<usize>,

    /// Print no progress, notes, warnings or summary of a fit or update
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

fn run(cli: Cli) -> Result {
    if let Some(threads) = cli.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        pool.map_err(|error| Failure::data(format!("cannot start {threads} threads: {error}")))?;
    }
    cli.command.run(Console { quiet: cli.quiet })
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::error(&failure);
            failure.status()
        }
    }
}
