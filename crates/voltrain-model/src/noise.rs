//! The part of an output's variance that no member accounts for.

/// The variance of an output that no member accounts for, in the output's units squared.
#[derive(Debug, Clone, PartialEq)]
pub struct Noise {
    /// (level, variance of a measurement), by rising level. Linear between, constant outside.
    pub levels: Vec<(f64, f64)>,
    /// Whether a level is the size of the recent input, as the output's first member sees it, rather than the simulated output.
    pub follows_input: bool,
    /// What is added to the model's variance in every row. Models of format 1 have it, for structure too faint to find.
    pub unresolved: f64,
    /// What not knowing the inputs before a record adds to the model's variance in its first rows.
    pub warm_up: Vec<f64>,
}

impl Noise {
    /// White noise of one variance.
    pub fn constant(variance: f64) -> Self {
        Self { levels: vec![(0.0, variance)], follows_input: false, unresolved: 0.0, warm_up: Vec::new() }
    }

    pub(crate) fn variance(&self, at: f64) -> f64 {
        let above = self.levels.partition_point(|&(level, _)| level <= at);
        let low = self.levels[above.saturating_sub(1)];
        let high = self.levels[above.min(self.levels.len() - 1)];
        if high.0 > low.0 { low.1 + (high.1 - low.1) * ((at - low.0) / (high.0 - low.0)) } else { low.1 }
    }

    /// The lowest and the highest standard deviation at any level. Both are above 0.
    pub(crate) fn deviations(&self) -> (f64, f64) {
        let all = || self.levels.iter().map(|(_, variance)| (variance + self.unresolved).max(f64::MIN_POSITIVE).sqrt());
        (all().fold(f64::INFINITY, f64::min), all().fold(0.0, f64::max))
    }

    pub(crate) fn is_valid(&self) -> bool {
        let mut variances =
            self.levels.iter().map(|(_, variance)| variance).chain(&self.warm_up).chain([&self.unresolved]);
        let ordered =
            self.levels.is_sorted_by(|a, b| a.0 < b.0) && self.levels.iter().all(|(level, _)| level.is_finite());
        !self.levels.is_empty() && ordered && variances.all(|variance| *variance >= 0.0 && variance.is_finite())
    }
}
