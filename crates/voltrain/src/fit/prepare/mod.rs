//! Step 1: from records to usable rows and folds.

pub(super) mod diagnose;
mod folds;
mod signals;

pub(super) use folds::{FOLDS, Fold, enough_folds, thinned};
pub(super) use signals::Signals;
