//! What the panels about the data draw on.

use crate::{Record, Simulation};

/// Records beside what the model made of them.
pub(super) struct Judged<'a> {
    pub records: &'a [Record<'a>],
    pub runs: &'a [Simulation],
    /// The rows at the start of each record that are not scored.
    pub skip: usize,
    /// How far ahead the runs are predicted, unless they are simulated.
    pub horizon: Option<usize>,
    /// In hertz.
    pub rate: Option<f64>,
}
