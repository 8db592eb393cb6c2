//! Validation and the report, against closed forms and plain sums.

mod correlations;
#[cfg(feature = "report")]
mod report;
mod scores;
mod systems;
