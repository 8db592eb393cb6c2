//! A suite of varied simulated experiments, on which a fit is scored against the noise-free truth.

mod case;
mod cases;
mod files;
mod scores;
mod tables;

pub use case::{Case, Noise, Records};
pub use cases::matching;
pub use files::write_records;
pub use scores::Scores;
pub use tables::tables;
