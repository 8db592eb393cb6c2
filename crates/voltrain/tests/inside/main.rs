//! What can be done with a fitted model: reading its kernels, updating it, streaming it and exporting it.

mod bound;
mod cost;
#[cfg(feature = "export")]
mod export;
mod feedback;
mod harm;
mod kernels;
mod lead;
mod linearize;
mod predict;
mod stream;
mod support;
mod update;
