//! The benchmark harness.

use std::path::PathBuf;

use clap::{Args, Parser};
use voltrain::{Method, Volterra};
use voltrain_bench::{Table, accuracy, example_files, speed, suite};

/// Prints the tables of docs/benchmarks.md, speed.md and paper.md, in Markdown.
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
    /// Fit varied simulated systems, and score each against its noise-free output
    Suite(Suite),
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

#[derive(Args)]
struct Suite {
    /// Only the cases whose name contains this
    #[arg(default_value = "")]
    filter: String,
    /// The seed of the inputs, the noise and the fit
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The method of the fit
    #[arg(long, default_value_t)]
    method: Method,
    /// The order, which the methods of fixed structure need
    #[arg(long)]
    order: Option<usize>,
    /// The memory, which the methods of fixed structure need
    #[arg(long)]
    memory: Option<usize>,
    /// Write the records to this folder as CSV, and fit nothing
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
}

impl Suite {
    fn run(self) -> anyhow::Result<Vec<Table>> {
        let cases = suite::matching(&self.filter)?;
        if let Some(folder) = self.write {
            suite::write_records(&cases, self.seed, &folder)?;
            return Ok(Vec::new());
        }
        let mut settings = Volterra::new().method(self.method).seed(self.seed);
        settings.order = self.order;
        settings.memory = self.memory;
        settings.check()?;
        Ok(suite::tables(&cases, self.seed, &settings).into())
    }
}

fn main() -> anyhow::Result<()> {
    let tables = match Command::parse() {
        Command::Table1(folder) => vec![accuracy::table1(&folder.data)?],
        Command::Figures { folder, out } => vec![accuracy::figures(&folder.data, &out)?],
        Command::Study(folder) => accuracy::study(&folder.data)?.into(),
        Command::Default(folder) => vec![accuracy::default_fit(&folder.data)?],
        Command::Suite(suite) => suite.run()?,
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
