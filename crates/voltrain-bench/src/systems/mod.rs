//! Seeded simulated experiments, whose noise-free output is known. Nothing here depends on how a model is fitted.

mod blocks;
mod excitation;
mod filters;
mod kernels;
mod mechanical;
mod processes;
mod signals;
mod system;

pub use excitation::Excitation;
pub use signals::Signals;
pub use system::System;
