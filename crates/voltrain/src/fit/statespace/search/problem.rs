//! What the search is given.

use voltrain_statespace::Model;
use voltrain_statespace::lift::{Record, Span};

use super::tuning::Tuning;

/// A search's data and limits.
#[derive(Clone)]
pub struct Problem<'a> {
    /// Signals of variance 1, with NaN for outputs that are not to be fitted.
    pub records: &'a [Record<'a>],
    /// The held-out rows of each fold. They should spare the start of each record, which sets its first state.
    pub folds: &'a [Vec<Span>],
    /// The dead time of each input, as far as it is known. A short one costs states, but a long one cannot be undone.
    pub delays: &'a [usize],
    /// As much of each as is beyond doubt.
    pub sure_delays: &'a [usize],
    /// What each input is when the original signal is 0. Empty if that is not known.
    pub zeros: &'a [f64],
    /// The number of states, if it is not to be searched for.
    pub states: Option<usize>,
    /// The number of branches, if it is not to be searched for.
    pub branches: Option<usize>,
    /// The counted flops that the search may take. See [`Problem::usual_budget`].
    pub budget: f64,
    /// For each sample of a model.
    pub most_multiply_adds: usize,
    /// The held-out mean square that another family has reached.
    pub rival: Option<f64>,
    pub seed: u64,
    /// Asked after every step; true ends the search.
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    pub tuning: &'a Tuning,
}

impl Problem<'_> {
    /// Whether a model costs little enough. The smallest always does, so that a refusal can say what it would take.
    pub fn allows(&self, model: &Model) -> bool {
        let is_smallest = model.branches() <= self.branches.unwrap_or(0) && model.states() <= self.states.unwrap_or(1);
        is_smallest || model.multiply_adds() <= self.most_multiply_adds
    }

    /// The budget for an effort of 1, which grows with the square root of the number of measurements.
    pub fn usual_budget(records: &[Record<'_>]) -> f64 {
        let measurements: usize = records.iter().map(|record| record.samples() * record.outputs().ncols()).sum();
        2.2e9 * (measurements.max(1000) as f64).sqrt()
    }
}
