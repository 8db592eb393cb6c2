//! Looking inside a model: its kernels, its frequency response, its steady state, its orders and draws from it.

mod draw;
mod estimates;
mod orders;
mod response;
mod table;

pub use estimates::Estimates;
pub use response::FrequencyResponse;
pub use table::{Kernel, Kernels, MAX_KERNEL_ENTRIES};
