//! Seeded simulated systems, and the measurements behind the benchmarks in `docs/`.

pub mod accuracy;
mod examples;
pub mod speed;
pub mod suite;
mod systems;
mod table;

pub use examples::example_files;
pub use systems::{Excitation, Signals, System};
pub use table::Table;
