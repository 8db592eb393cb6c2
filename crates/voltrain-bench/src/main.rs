//! The benchmark harness.

use std::path::PathBuf;

use clap::Parser;

/// Prints the tables of docs/benchmarks.md.
#[derive(Parser)]
enum Command {
    /// Write the simulated example records
    Examples {
        /// The folder to write to
        #[arg(long, default_value = "examples")]
        out: PathBuf,
    },
}

fn main() -> anyhow::Result<()> {
    let Command::Examples { out } = Command::parse();
    std::fs::create_dir_all(&out)?;
    for (name, text) in voltrain_bench::example_files() {
        std::fs::write(out.join(name), text)?;
    }
    Ok(())
}
