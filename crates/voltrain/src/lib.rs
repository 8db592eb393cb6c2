#![doc = include_str!("../README.md")]

mod fit;
mod plan;
mod progress;
mod settings;

pub use plan::Plan;
pub use progress::Progress;
pub use settings::{LagBasis, Volterra};
pub use voltrain_model::*;
