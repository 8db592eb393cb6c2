#![doc = include_str!("../README.md")]

pub mod basis;
pub mod block;
mod bound;
mod error;
mod kernels;
mod lifted;
mod lifting;
mod moments;
mod record;
mod resample;
mod rows;
mod simulate;
mod stream;
mod timeline;

pub use bound::{Bound, Corridor};
pub use error::{Error, Result};
pub use kernels::{Expansion, OrderSplitter};
pub use lifted::Lifted;
pub use lifting::{Lifting, MAX_LAGS};
pub use moments::lag_moments;
pub use record::{Record, Span, check_inputs, measured_spans};
pub use resample::{Sampling, resample};
pub use rows::{Rows, StoredRows};
pub use simulate::{Simulator, simulate};
pub use stream::Stream;
pub use timeline::{Gap, same_rate, sample_rate};
pub use {faer, voltrain_tt as tt};
