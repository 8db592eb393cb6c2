#![doc = include_str!("../README.md")]

mod error;
#[cfg(feature = "export")]
mod export;
mod fit;
mod kernels;
mod model;
mod online;
#[cfg(feature = "report")]
mod report;
mod settings;
mod validation;

pub use error::{Error, Result};
#[cfg(feature = "export")]
pub use export::DEFAULT_C_PREFIX;
pub use faer;
pub use fit::Progress;
pub use kernels::{Estimates, FrequencyResponse, Kernel, Kernels, MAX_KERNEL_ENTRIES, Tap};
pub use model::{FORMAT_VERSION, FileError, MAX_MODEL_BYTES};
pub use model::{Input, Member, Model, Output, OutputSummary, Simulation, Summary, Warning};
pub use online::{Learner, Stream};
#[cfg(feature = "report")]
pub use report::{Report, ReportOptions};
pub use settings::{Effort, LagBasis, Method, Prior, Volterra};
pub use validation::{
    Correlation, Coverage, Excursion, Finding, FindingKind, InputCorrelation, OutputValidation, Scores, Validation,
};
pub use voltrain_lift::Record;
pub use {voltrain_bayes as bayes, voltrain_lift as lift, voltrain_mvals as mvals, voltrain_tt as tt};
