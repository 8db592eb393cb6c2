//! The flags of `voltrain fit` that become the library's settings. A flag that is not given sets nothing.

use std::path::{Path, PathBuf};

use clap::Args;
use voltrain::{Effort, LagBasis, Method, Prior, Volterra};
use voltrain_io::{ErrorKind, ReadOptions, Rows};

use crate::data::{ReadFlags, matrix};
use crate::{Result, files, parse};

const STRUCTURE: &str = "Structure (method auto chooses what is not given; a setting of one family selects it)";
const PRIOR: &str = "Prior and noise (chosen from the data unless given)";
const SOLVER: &str = "Method";

#[derive(Args)]
pub struct Settings {
    /// The highest degree of the polynomial; 1 is a linear model
    #[arg(long, value_name = "D", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    order: Option<usize>,

    /// How many samples of each input the output depends on, counting the current one
    #[arg(long, value_name = "M", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    memory: Option<usize>,

    /// The number of states of a state-space model
    #[arg(long, value_name = "N", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    states: Option<usize>,

    /// Its number of nonlinear branches; 0 is a linear model
    #[arg(long, value_name = "K", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    branches: Option<usize>,

    /// The dead time in samples: one for all inputs, or one for each; negative if the output comes first
    #[arg(long, value_name = "K[,K...]", value_delimiter = ',', help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<isize>, allow_hyphen_values = true)]
    delay: Option<Vec<isize>>,

    /// The rank of the tensor train, which sets its flexibility: one for all D-1 bonds, or one for each
    #[arg(long, value_name = "R[,R...]", value_delimiter = ',', help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    rank: Option<Vec<usize>>,

    /// The highest rank that auto or mvmals may choose
    #[arg(long, value_name = "R", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    max_rank: Option<usize>,

    /// Search for the best model whose mean takes at most N multiply-adds per sample
    #[arg(long, value_name = "N", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    max_cost: Option<usize>,

    /// Describe the lags by COUNT Laguerre functions; the nearer POLE is to 1, the slower they decay
    #[arg(long, value_name = "POLE,COUNT", help_heading = STRUCTURE)]
    #[arg(value_parser = parse::laguerre, allow_hyphen_values = true)]
    laguerre: Option<LagBasis>,

    /// Describe the lags by the functions in a data file: one column per function, one row per lag
    #[arg(long, value_name = "FILE", conflicts_with = "laguerre", help_heading = STRUCTURE)]
    basis: Option<PathBuf>,

    /// decay: kernels fade smoothly with the lag; tikhonov: all entries alike [default: decay; tikhonov for bamvals]
    #[arg(long, value_parser = parse::choice::<Prior>(Prior::NAMES), hide_possible_values = true, help_heading = PRIOR)]
    prior: Option<Prior>,

    /// The precision of the prior N(0, I/LAMBDA); the higher, the smaller the kernels
    #[arg(long, value_name = "LAMBDA", help_heading = PRIOR)]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    precision: Option<f64>,

    /// The variance of the measurement noise, in the output's units squared
    #[arg(long, value_name = "SIGMA2", help_heading = PRIOR)]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    noise_variance: Option<f64>,

    /// For map and bamvals: the core that gets the posterior, counted from 1 [default: the largest]
    #[arg(long, value_name = "D", help_heading = PRIOR)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    core: Option<usize>,

    /// One of the methods listed below [default: auto]
    #[arg(long, help_heading = SOLVER)]
    #[arg(value_parser = parse::choice::<Method>(Method::NAMES), hide_possible_values = true)]
    method: Option<Method>,

    /// How much work the search may do: quick, normal or thorough [default: normal]
    #[arg(long, help_heading = SOLVER)]
    #[arg(value_parser = parse::choice::<Effort>(Effort::NAMES), hide_possible_values = true)]
    effort: Option<Effort>,

    /// For auto: fit spikes, frozen stretches and idle rows too
    #[arg(long, help_heading = SOLVER)]
    keep_all_rows: bool,

    /// The most sweeps, each to the last core and back
    #[arg(long, value_name = "K", help_heading = SOLVER)]
    #[arg(value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    sweeps: Option<usize>,

    /// Stop when a sweep gains less than this share; 0 runs all the sweeps
    #[arg(long, value_name = "T", help_heading = SOLVER)]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    tolerance: Option<f64>,

    /// For mvmals: drop singular values below this share of the largest [default: follows the noise]
    #[arg(long, value_name = "T", help_heading = SOLVER)]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    truncation: Option<f64>,

    /// Continue from a model that was not fitted by auto; its order, memory and ranks may be raised
    #[arg(long, value_name = "MODEL", help_heading = SOLVER)]
    warm_start: Option<PathBuf>,

    /// The seed of the random starts [default: 0]
    #[arg(long, value_name = "S", help_heading = SOLVER)]
    #[arg(value_parser = parse::whole::<u64>, allow_hyphen_values = true)]
    seed: Option<u64>,
}

impl Settings {
    pub fn basis_path(&self) -> Option<&Path> {
        self.basis.as_deref()
    }

    pub fn warm_start_path(&self) -> Option<&Path> {
        self.warm_start.as_deref()
    }

    /// The settings, with their files read and their values checked.
    pub fn load(&self, reading: &ReadFlags) -> Result<Volterra> {
        let mut settings = Volterra::new();
        settings.order = self.order;
        settings.memory = self.memory;
        settings.states = self.states;
        settings.branches = self.branches;
        settings.delays = self.delay.clone();
        settings.ranks = self.rank.clone();
        settings.max_rank = self.max_rank;
        settings.max_cost = self.max_cost;
        settings.basis = match self.basis_path() {
            Some(path) => Some(read_basis(path, reading)?),
            None => self.laguerre.clone(),
        };
        settings.prior = self.prior;
        settings.precision = self.precision;
        settings.noise_variance = self.noise_variance;
        settings.core = self.core;
        settings.method = self.method;
        settings.effort = self.effort;
        settings.keep_all_rows = Some(self.keep_all_rows);
        settings.sweeps = self.sweeps;
        settings.tolerance = self.tolerance;
        settings.truncation = self.truncation;
        settings.warm_start = self.warm_start_path().map(files::load_model).transpose()?;
        settings.seed = self.seed;
        settings.check()?;
        Ok(settings)
    }
}

/// The reading flags describe DATA, so they apply here only if the file is ambiguous without them.
fn read_basis(path: &Path, reading: &ReadFlags) -> Result<LagBasis> {
    let table = match voltrain_io::read_path(path, &ReadOptions::default()) {
        Err(error) if matches!(error.kind(), ErrorKind::Ambiguous { .. }) => reading.read(path)?,
        table => table?,
    };
    let all = table.select(&table.columns().iter().map(|column| column.name()).collect::<Vec<_>>())?;
    let [functions] = table.take([&all], Rows::ALL)?;
    Ok(LagBasis::Custom(matrix(&functions).to_owned()))
}
