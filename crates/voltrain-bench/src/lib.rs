//! Seeded simulated systems, and the measurements behind `docs/benchmarks.md`.

pub mod accuracy;
mod examples;
pub mod speed;
mod systems;
mod table;

pub use examples::example_files;
pub use systems::{Signals, System};
pub use table::Table;
