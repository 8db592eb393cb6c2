//! Everything that can go wrong, with the value, the cause and the remedy.

use std::io;
use std::path::PathBuf;

use crate::{Figure, Method};

/// The result of a fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Fitting and using a model share this type, so that `?` serves for both.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{setting} is {value}; it must be {expected}")]
    BadSetting { setting: &'static str, value: String, expected: &'static str },
    #[error("method {method} needs a value for {setting}; give one, or use method auto, which chooses it")]
    MissingSetting { method: Method, setting: &'static str },
    #[error("{setting} has no effect with method {method}; leave it out, or use {instead}")]
    UnusedSetting { method: Method, setting: &'static str, instead: &'static str },
    #[error(
        "{of_trains} is a setting of Volterra trains and {of_state_space} one of state-space models; leave one out"
    )]
    TwoFamilies { of_trains: &'static str, of_state_space: &'static str },
    #[error(
        "no state-space model of this structure could be fitted to the data; give fewer states or branches, measure for longer, or use method auto"
    )]
    NoStateSpaceModel,
    #[error(
        "no model was found within max-cost {max_cost}: the cheapest takes {least} multiply-adds per sample; raise max-cost, or fit fewer signals"
    )]
    OverBudget { max_cost: usize, least: usize },
    #[error("`{name}` occurs twice among the {signals}; name each signal once")]
    RepeatedName { signals: &'static str, name: String },
    #[error("`{signal}` reaches {size:.1e} in size; it must be between 1e-140 and 1e140, so change its units")]
    Magnitude { signal: String, size: f64 },
    #[error("only {found} rows can be used and this fit needs {needed}; {remedy}")]
    TooFewRows { found: usize, needed: usize, remedy: &'static str },
    #[error(
        "every input is constant, so the record says nothing about how the system responds; check the input columns"
    )]
    ConstantInputs,
    #[error("this fit needs about {:.1} GB of memory and {:.1} GB are available; lower the {setting}", needed / 1e9, available / 1e9)]
    TooLarge { needed: f64, available: f64, setting: &'static str },
    #[error("the warm start does not suit this fit: {0}")]
    WarmStart(&'static str),
    #[error(
        "the simulation overflows in row {row}: the input there is far outside the range seen in training; check its units"
    )]
    SimulationOverflow { row: usize },
    #[error(
        "this table of the kernel of order {order} has {entries:.0} entries and the limit is {max}; ask for a slice (some indices fixed), the diagonal or fewer lags",
        max = crate::MAX_KERNEL_ENTRIES
    )]
    KernelTooLarge { order: usize, entries: f64 },
    #[error("this model has no posterior, so it cannot be {0}; fit it with method auto, map or bamvals")]
    NoPosterior(&'static str),
    #[error(
        "the new data has no row to learn from: a row needs a measured output and the {warm_up} rows of input before it"
    )]
    NothingToLearn { warm_up: usize },
    #[error(
        "the new data has no row to learn from once the spikes in {signal} are left out; check its units, or refit"
    )]
    OnlySpikes { signal: String },
    #[error(
        "input {input} spans {} to {} in the new data and {} to {} in training, and an update cannot make the model valid there; refit on the old and the new data together",
        Figure(range.0), Figure(range.1), Figure(training_range.0), Figure(training_range.1)
    )]
    BeyondUpdate { input: String, training_range: (f64, f64), range: (f64, f64) },
    #[error(
        "the model overflows at these input levels, which are far outside the range seen in training; check their units"
    )]
    ExpansionOverflow,
    #[error(
        "no measured output is left to score once the first {skip} rows of each record are skipped; give a longer record, or skip fewer rows"
    )]
    NothingToScore { skip: usize },
    #[error(
        "no measured output is left to score at horizon {horizon}, which needs {skip} rows before it; give a longer record, or a shorter horizon"
    )]
    HorizonTooFar { horizon: usize, skip: usize },
    #[error(
        "none of the first {rows} rows has a measured output to set the state from; give more initial rows, or none"
    )]
    NoInitialOutputs { rows: usize },
    #[error("no output is measured in any row; check the output columns, or simulate, which needs only the inputs")]
    NoMeasuredOutputs,
    #[error("no step is waiting for a measurement; call step with the inputs, then measure once with the outputs")]
    NoStepToMeasure,
    #[error("this saved stream {0}; restore what save gave, into a stream of the same model")]
    SavedStream(&'static str),
    #[error(
        "the model has no steady state with its inputs at {}: it drifts there, as an integrator does; choose other levels, or give none to linearise about the middle of the training data",
        levels.iter().map(|&level| Figure(level).to_string()).collect::<Vec<_>>().join(", ")
    )]
    NoRestAt { levels: Vec<f64> },
    #[error(
        "the lags and delays of this model make {states} states and the limit is {most}; fit it with method statespace, or resample the data to a lower rate"
    )]
    TooManyStates { states: usize, most: usize },
    #[error(
        "the data is sampled at {:.6} Hz but the model was fitted at {:.6} Hz, and its lags count samples; resample the data to the model's rate",
        Figure(*found), Figure(*fitted)
    )]
    SampleRate { found: f64, fitted: f64 },
    #[error("the model holds {:.1e}, which single precision cannot; export it with 64-bit floats, or refit in other units", .0)]
    BeyondSingle(f64),
    #[error(
        "the FMU's binary needs a C compiler, and `{compiler}` {cause}; install one, name it in the environment variable CC, or export only the sources"
    )]
    Compiler { compiler: String, cause: String },
    #[error("the model is not valid: {0}")]
    InvalidModel(&'static str),
    #[error("the work was stopped")]
    Cancelled,
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Data(#[from] voltrain_lift::Error),
    #[error(transparent)]
    Fit(#[from] voltrain_mvals::Error),
    #[error(transparent)]
    Posterior(#[from] voltrain_bayes::Error),
    #[error(transparent)]
    StateSpace(#[from] voltrain_statespace::Error),
    #[error(transparent)]
    Numerics(#[from] voltrain_tt::Error),
}

impl Error {
    /// Whether the settings are wrong whatever the data.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::BadSetting { .. }
                | Self::MissingSetting { .. }
                | Self::UnusedSetting { .. }
                | Self::TwoFamilies { .. }
        )
    }

    /// [`Error::BadSetting`].
    pub fn bad_setting(setting: &'static str, value: impl ToString, expected: &'static str) -> Self {
        Self::BadSetting { setting, value: value.to_string(), expected }
    }
}

/// Why a model cannot be saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("this is not a voltrain model file; check that the model comes before the data")]
    Foreign,
    #[error(
        "the model file has format version {0} and this release reads up to version {latest}; use a newer voltrain",
        latest = crate::FORMAT_VERSION
    )]
    Version(u32),
    #[error(
        "the model file has {found} bytes where it should have {expected}; it was cut or added to, so copy or fit it again"
    )]
    Length { expected: u64, found: usize },
    #[error("the model file is corrupted: its checksum does not match; copy or fit it again")]
    Checksum,
    #[error("the model takes {0} bytes and the limit is {max}; lower the rank or the memory", max = crate::MAX_MODEL_BYTES)]
    TooLarge(u64),
    #[error("the model is not valid: {0}")]
    Invalid(String),
}
