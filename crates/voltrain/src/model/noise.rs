//! The part of an output's variance that no member accounts for.

use serde::{Deserialize, Serialize};
use voltrain_lift::Rows;
use voltrain_lift::block::{Column, sum_products};

/// Variances in the output's units squared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Noise {
    /// (level, variance of a measurement), by rising level. Linear between, constant outside.
    pub levels: Vec<(f64, f64)>,
    /// Whether a level is the [`input_sizes`] of the output's first member, rather than the simulated output.
    pub follows_input: bool,
    /// What structure too faint for the search to find adds to the model's variance.
    pub unresolved: f64,
    /// What not knowing the inputs before a record adds to the model's variance in its first rows.
    pub warm_up: Vec<f64>,
}

impl Noise {
    pub fn constant(variance: f64) -> Self {
        Self { levels: vec![(0.0, variance)], follows_input: false, unresolved: 0.0, warm_up: Vec::new() }
    }

    pub fn variance(&self, at: f64) -> f64 {
        let above = self.levels.partition_point(|&(level, _)| level <= at);
        let (low, high) = (self.levels[above.saturating_sub(1)], self.levels[above.min(self.levels.len() - 1)]);
        if high.0 > low.0 { low.1 + (high.1 - low.1) * ((at - low.0) / (high.0 - low.0)) } else { low.1 }
    }

    pub fn is_valid(&self) -> bool {
        let mut variances =
            self.levels.iter().map(|(_, variance)| variance).chain(&self.warm_up).chain([&self.unresolved]);
        let ordered =
            self.levels.is_sorted_by(|a, b| a.0 < b.0) && self.levels.iter().all(|(level, _)| level.is_finite());
        !self.levels.is_empty() && ordered && variances.all(|variance| *variance >= 0.0 && variance.is_finite())
    }
}

/// The length of each lifted row without its constant: how far the recent input is from its mean.
pub(crate) fn input_sizes(rows: &dyn Rows) -> Vec<f64> {
    let (mut sizes, mut squares, mut scratch) = (Vec::with_capacity(rows.count()), Column::ZERO, Vec::new());
    for index in 0..rows.blocks() {
        let features = &rows.block(index, &mut scratch)[1..];
        sum_products(&mut squares, features, 1, features);
        sizes.extend(squares[..rows.rows_in(index)].iter().map(|square| square.sqrt()));
    }
    sizes
}
