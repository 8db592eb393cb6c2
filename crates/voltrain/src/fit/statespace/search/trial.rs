//! The log of a search.

use faer::Mat;
use voltrain_statespace::Model;

use super::candidate::Candidate;
use super::work::Work;

/// One structure that was tried.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The move that made it.
    pub origin: &'static str,
    pub states: usize,
    /// The knots of each branch.
    pub knots: Vec<usize>,
    /// The counted flops of its race, refinement and folds.
    pub flops: f64,
    pub outcome: Outcome,
}

impl Trial {
    pub(super) fn new(origin: &'static str, model: &Model, work: &Work, outcome: Outcome) -> Self {
        let knots = model.parts().curves.iter().map(|curve| curve.knots().len()).collect();
        Self { origin, states: model.states(), knots, flops: work.total(), outcome }
    }

    pub fn judged(&self) -> Option<&Judged> {
        if let Outcome::Judged(judged) = &self.outcome { Some(judged) } else { None }
    }
}

/// How a trial ended.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// It was simulated on the held-out rows.
    Judged(Box<Judged>),
    /// It fitted the training rows too poorly for that to be worthwhile.
    Outrun,
    /// It ran away, on the records or on inputs like theirs.
    Diverged,
}

/// A trial that can become a member.
#[derive(Debug, Clone)]
pub struct Judged {
    /// The simulation of the rows of each fold in turn, by a fit without that fold: rows × outputs.
    pub held_out: Mat<f64>,
    /// The mean square of its errors; over several outputs, the geometric mean.
    pub loss: f64,
    /// The logarithm of the loss that is to be expected, plus the price of the structure.
    pub score: f64,
    pub(super) candidate: Candidate,
}

impl Judged {
    /// The model as it was judged, which has no limits or start yet.
    pub fn model(&self) -> &Model {
        &self.candidate.fit.model
    }
}
