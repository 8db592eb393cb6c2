//! Step 2: each family of models searches for structures that predict the held-out rows.
//!
//! The later steps see a trial only as its held-out vector and its size, and as something that can be refitted.

mod budget;
mod held_out;

pub(super) use budget::{Allowance, Budget, Rival};
pub(super) use held_out::{HeldOut, Score, effective_count, mean};

use voltrain_lift::Span;

use crate::progress::Watch;
use crate::{Member, Result, SearchLog};

/// A kind of model, with its own starts, neighbours and costs.
pub(super) trait Family {
    /// The further behind its `rival` that it is, the less work it does.
    fn search(&mut self, rival: Option<Rival>, watch: Watch<'_>) -> Result<SearchLog>;

    /// What it found for one of its outputs, which has these held-out `rows`.
    fn trials(&self, output: usize, rows: &[Span], held_out: &HeldOut) -> Vec<Trial<'_>>;
}

/// One structure, or the mean of several, fitted in each fold.
pub(super) struct Trial<'a> {
    pub score: Score,
    pub fit: Box<dyn Refit + 'a>,
}

/// A trial's way to become a member.
pub(super) trait Refit: Sync {
    /// Fits each structure on all rows. They share the trial's weight equally.
    fn refit(&self, request: Request, watch: Watch<'_>) -> Result<Vec<Draft>>;
}

/// What a refit is for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Request {
    /// The position of the output in its group.
    pub output: usize,
    /// The held-out mean squared error of the average that it is part of.
    pub error: f64,
    /// The members of that average, which share the room for posteriors.
    pub members: usize,
    pub with_posterior: bool,
}

/// A member before its noise is known.
pub(super) struct Draft {
    /// The rows that it was fitted on.
    pub rows: usize,
    /// Empty without a posterior.
    pub seen: Seen,
    /// For a member that several outputs may use: its position among those.
    pub shared: Option<usize>,
    /// Makes the member, given the variance of the white noise that its posterior assumes.
    pub finish: Box<dyn FnOnce(f64) -> Result<Member> + Send>,
}

/// A refitted member in the rows that the folds held out, which it has now seen. Outputs are scaled.
#[derive(Debug, Clone, Default)]
pub(super) struct Seen {
    pub mean: Vec<f64>,
    /// For a noise variance of 1.
    pub variance: Vec<f64>,
    /// The noise variance, unless calibration is to choose it.
    pub noise: Option<f64>,
    /// How far the recent input is from its mean.
    pub input_sizes: Vec<f64>,
    /// Whether its own variance allows for the time before a record.
    pub knows_its_start: bool,
}
