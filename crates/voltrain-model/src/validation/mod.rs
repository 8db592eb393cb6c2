//! Judging a model on measured data: scores, residual tests, and what they mean in words.

mod alignment;
mod correlation;
mod findings;
mod range;
mod scores;
mod table;
mod validate;

pub use correlation::{Correlation, InputCorrelation};
pub use findings::{Finding, FindingKind};
pub use range::Excursion;
pub(crate) use range::FAR;
pub use scores::{Coverage, Scores};
pub use validate::{OutputValidation, Scoring, Validation};
#[cfg(feature = "report")]
pub(crate) use {
    scores::{Z95, centred, rms},
    table::score_cells,
};
