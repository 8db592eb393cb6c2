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
pub use rows::{Rows, StoredRows};
pub use simulate::{Simulator, simulate};
pub use stream::Stream;
pub use timeline::Gap;
pub use {faer, voltrain_tt as tt};
