//! The benchmark harness.

use std::path::PathBuf;

use clap::{Args, Parser};
use voltrain_bench::{accuracy, example_files, speed};

/// Prints the tables of docs/benchmarks.md, in Markdown.
#[derive(Parser)]
enum Command {
    /// The paper's Table 1: test errors at eight ranks, over ten seeds
    Table1(Folder),
    /// Write the paper's Figures 4 and 5 as SVG
    Figures {
        #[command(flatten)]
        folder: Folder,
        /// The folder to write to
        #[arg(long, default_value = "docs/figures")]
        out: PathBuf,
    },
    /// How the Bayesian core's position and the noise variance change the error and the bands
    Study(Folder),
    /// The default fit on every known record in the folder
    Default(Folder),
    /// The Kronecker covariance against the exact one, on simulated systems
    Approximation {
        /// Rows to fit
        #[arg(long, default_value_t = 20_000)]
        samples: usize,
    },
    /// The fit loop and simulation across sizes, as a share of the matrix-product rate
    Scaling,
    /// Every feature on a small and a large input, beside its floor
    Timings {
        /// Only the rows whose name contains this
        #[arg(default_value = "")]
        filter: String,
    },
    /// Write the simulated example records
    Examples {
        /// The folder to write to
        #[arg(long, default_value = "examples")]
        out: PathBuf,
    },
}

#[derive(Args)]
struct Folder {
    /// The folder of public records, laid out as docs/benchmarks.md says
    data: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let tables = match Command::parse() {
        Command::Table1(folder) => vec![accuracy::table1(&folder.data)?],
        Command::Figures { folder, out } => vec![accuracy::figures(&folder.data, &out)?],
        Command::Study(folder) => accuracy::study(&folder.data)?.into(),
        Command::Default(folder) => vec![accuracy::default_fit(&folder.data)?],
        Command::Approximation { samples } => vec![accuracy::approximation(samples)?],
        Command::Scaling => speed::scaling()?.into(),
        Command::Timings { filter } => speed::timings(&filter)?.into(),
        Command::Examples { out } => {
            std::fs::create_dir_all(&out)?;
            return Ok(example_files()
                .into_iter()
                .try_for_each(|(name, text)| std::fs::write(out.join(name), text))?);
        }
    };
    tables.iter().for_each(|table| println!("{table}"));
    Ok(())
}
