//! How close the models come, and whether their bands hold.

mod approximation;
mod default;
mod figures;
mod paper;
mod records;
mod score;

pub use approximation::approximation;
pub use default::default_fit;
pub use figures::figures;
pub use paper::{paper_errors, paper_settings, study, table1};
pub use records::Split;
pub(crate) use score::{mean, quantile};
