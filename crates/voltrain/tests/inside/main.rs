//! What can be done with a fitted model: reading its kernels, updating it, streaming it and exporting it.

#[cfg(feature = "export")]
mod export;
mod kernels;
mod lead;
mod stream;
mod support;
mod update;
