//! From data files and flags to the signals that the library takes.

mod columns;
mod experiment;
mod flags;
mod reading;

pub use columns::Columns;
pub use experiment::{Experiment, locate, records};
pub use flags::{ExperimentFlags, InputFlags, RecordFlags};
pub use reading::ReadFlags;

use voltrain::faer::MatRef;
use voltrain_io::Signals;

/// Samples × channels, without a copy.
pub fn matrix(signals: &Signals) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(&signals.values, signals.rows, signals.names.len())
}

/// Names in backticks, for a message.
pub fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
