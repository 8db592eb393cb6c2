//! Workloads, and their time beside a floor. The harness and the criterion benchmarks run the same ones.

mod features;
mod files;
mod floors;
mod scaling;
mod trains;
mod workload;

pub use features::{feature_workloads, timings};
pub use scaling::{scaling, scaling_workloads};
pub use trains::train_workloads;
pub use workload::{Job, Machine, Workload};
