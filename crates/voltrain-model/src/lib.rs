#![doc = include_str!("../README.md")]

mod choices;
mod error;
#[cfg(feature = "export")]
mod export;
mod figure;
mod file;
mod kernels;
mod linearize;
mod member;
mod mixture;
mod model;
mod noise;
mod online;
mod predict;
mod predictor;
mod program;
#[cfg(feature = "report")]
mod report;
mod simulate;
mod stream;
mod summary;
mod validation;

pub use choices::{Effort, Method, Prior};
pub use error::{Error, FileError, Result};
#[cfg(feature = "export")]
pub use export::{DEFAULT_C_PREFIX, FmuOptions, Precision};
pub use faer;
pub use figure::Figure;
pub use file::{FORMAT_VERSION, MAX_MODEL_BYTES};
pub use kernels::{Estimates, FrequencyResponse, Kernel, Kernels, MAX_KERNEL_ENTRIES};
pub use linearize::Linearization;
pub use member::{Member, Past, Pole, Scaling, StateSpaceMember, Structure, Tap, TrainMember};
pub use mixture::{Component, mix};
pub use model::{Input, Model, Output, Share, check_names};
pub use noise::Noise;
pub use online::{Learner, Spikes};
use predictor::{Blend, Corrector, InputTaps, Predictor};
pub use program::train_multiply_adds;
#[cfg(feature = "report")]
pub use report::{Report, ReportOptions};
pub use simulate::Simulation;
pub use stream::Stream;
pub use summary::{Description, Outcome, OutputSummary, SearchLog, StopReason, Summary, TrialRecord, Warning};
pub use validation::{
    Correlation, Coverage, Excursion, Finding, FindingKind, InputCorrelation, OutputValidation, Scores, Scoring,
    Validation,
};
pub use voltrain_lift::{Bound, Corridor, Record, Sampling, resample, same_rate, sample_rate};
pub use {
    voltrain_bayes as bayes, voltrain_lift as lift, voltrain_mvals as mvals, voltrain_statespace as statespace,
    voltrain_tt as tt,
};
