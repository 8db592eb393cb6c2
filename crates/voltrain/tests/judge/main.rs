//! Validation and the report, against closed forms and plain sums.

mod correlations;
mod scores;
mod systems;
