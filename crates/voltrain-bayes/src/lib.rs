#![doc = include_str!("../README.md")]

mod covariance;
mod decay;
mod error;
mod posterior;
mod prior;
mod subspace;

pub use covariance::{Form, MAX_EXACT};
pub use decay::Decay;
pub use error::{Error, Result};
pub use posterior::{CovarianceParts, Inference, Posterior, PosteriorParts, Prediction, VarianceOfRows};
pub use prior::Prior;
pub use {faer, voltrain_lift as lift, voltrain_mvals as mvals, voltrain_tt as tt};
