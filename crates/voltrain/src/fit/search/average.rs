//! Which trials become members.

use super::trial::{Bench, Trial, env};

/// Trials that are averaged with equal weights, and their average's simulation of the held-out rows.
pub(super) struct Average<'a> {
    pub trials: Vec<&'a Trial>,
    pub simulated: Vec<f64>,
}

impl<'a> Average<'a> {
    pub fn choose(bench: &Bench<'_>, trials: &'a [Trial]) -> Self {
        let mut ranked: Vec<_> = trials.iter().collect();
        ranked.sort_by(|a, b| a.error.total_cmp(&b.error));
        let mut best = Self::of(&ranked[..1]);
        let mut least = ranked[0].error;
        let slack = env("SLACK", 1.0) * (2.0 / super::bands::effective_count(&bench.residuals(&best.simulated))).sqrt();
        for count in 2..=ranked.len().min(env("MEMBERS", 8.0) as usize) {
            let next = Self::of(&ranked[..count]);
            let error = bench.error(&next.simulated);
            if error < least * (1.0 + slack - env("PRICE", 0.02) * (count - best.trials.len()) as f64) {
                (best, least) = (next, least.min(error));
            }
        }
        best
    }

    fn of(trials: &[&'a Trial]) -> Self {
        let mean = |row: usize| trials.iter().map(|trial| trial.simulated[row]).sum::<f64>() / trials.len() as f64;
        Self { trials: trials.to_vec(), simulated: (0..trials[0].simulated.len()).map(mean).collect() }
    }
}

impl Bench<'_> {
    pub fn residuals(&self, simulated: &[f64]) -> Vec<f64> {
        self.measured.iter().zip(simulated).map(|(measured, simulated)| measured - simulated).collect()
    }
}
