//! The data as every step of a fit sees it.

mod dataset;
mod folds;
mod signals;
mod twins;

pub(super) use dataset::Dataset;
pub(super) use folds::{FEWEST_ROWS, Fold, Folds, thinned};
pub(super) use signals::{Signal, Signals};
pub(super) use twins::Twins;
