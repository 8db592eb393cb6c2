//! Writing: CSV to any stream, and files that appear whole or not at all.

mod atomic;
mod csv;

pub use atomic::{ensure_not_input, ensure_writable, write_atomic};
pub(crate) use csv::FORMULA_STARTS;
pub use csv::{Cells, write_csv};
