//! Seeded simulated systems, and the measurements behind `docs/benchmarks.md`.

mod examples;
mod systems;

pub use examples::example_files;
pub use systems::{Signals, System};
