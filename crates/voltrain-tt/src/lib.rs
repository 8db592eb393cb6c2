//! Tensor trains.

mod core;
mod error;
pub mod linalg;
pub mod mat_serde;
mod size;
mod train;

pub use faer;

pub use crate::core::Core;
pub use crate::error::{Error, Result};
pub use crate::size::MAX_ENTRIES;
pub use crate::train::{Entries, Rounded, TensorTrain, Truncation};
