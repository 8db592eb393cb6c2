#![doc = include_str!("../README.md")]

mod core;
mod error;
pub mod linalg;
pub mod mat_serde;
mod matrix;
mod packed;
mod size;
mod train;

pub use faer;

pub use crate::core::Core;
pub use crate::error::{Error, Result};
pub use crate::matrix::TtMatrix;
pub use crate::size::MAX_ENTRIES;
pub use crate::train::{Entries, Rounded, TensorTrain, Truncation};
