//! Writing: CSV, WAV and NumPy to any stream, and files that appear whole or not at all.

mod atomic;
mod binary;
mod csv;

pub use atomic::{ensure_not_input, ensure_writable, write_atomic};
pub use binary::{write_npy, write_wav};
pub(crate) use csv::FORMULA_STARTS;
pub use csv::{Cells, write_csv};
