//! How trials are judged on the held-out rows.

use std::sync::Arc;

use crate::Outcome;
use crate::fit::tuning::TUNING;

/// The scaled output in the held-out rows of all folds, in turn.
#[derive(Debug, Clone)]
pub(in crate::fit) struct HeldOut {
    pub measured: Vec<f64>,
    /// The multiply-adds per sample at which a model's size starts to count against it.
    pub cheap_size: f64,
    /// The most that are allowed.
    pub most_size: usize,
    /// How often each input recurs, and with it the model's error.
    pub repeats: f64,
}

/// How a trial did.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Score {
    /// Each row comes from a fit that did not see it.
    pub simulated: Arc<[f64]>,
    /// See [`HeldOut::loss`].
    pub loss: f64,
    /// The multiply-adds per simulated sample.
    pub size: usize,
    /// The loss times the [`HeldOut::size_penalty`].
    pub penalised_loss: f64,
}

impl HeldOut {
    pub fn score(&self, simulated: Arc<[f64]>, size: usize) -> Score {
        let loss = self.loss(&simulated);
        Score { simulated, loss, size, penalised_loss: loss * self.size_penalty(size) }
    }

    /// For the log.
    pub fn outcome(&self, score: &Score) -> Outcome {
        match self.error(&score.simulated).sqrt() {
            error if error.is_finite() && score.loss.is_finite() => Outcome::Error(error),
            _ => Outcome::Failed("its simulation overflowed".into()),
        }
    }

    /// What trials are compared by: the geometric mean of the absolute and the root-mean-square error. A held-out
    /// block often goes beyond the inputs of the others; squares alone would let those few rows decide everything,
    /// and absolute values alone would overlook a model that runs away in them.
    pub fn loss(&self, simulated: &[f64]) -> f64 {
        let loss = (mean(self.errors(simulated).map(f64::abs)) * self.error(simulated).sqrt()).sqrt();
        if loss.is_nan() { f64::INFINITY } else { loss.max(1e-9) }
    }

    /// The share by which the loss would differ on other data.
    pub fn relative_standard_error(&self, simulated: &[f64]) -> f64 {
        self.independent_errors(simulated).sqrt().recip()
    }

    pub fn independent_errors(&self, simulated: &[f64]) -> f64 {
        (effective_count(&self.residuals(simulated)) / self.repeats).max(1.0)
    }

    /// How much lower its loss must be for a model of this size to be preferred to a tiny one. Well past the cheap
    /// size, twice the size must gain 12%. Of models that are too large, the smallest is preferred.
    pub fn size_penalty(&self, size: usize) -> f64 {
        if size > self.most_size {
            return (size as f64).powi(4) * 1e30;
        }
        (1.0 + (size as f64 / self.cheap_size).powi(4)).powf(TUNING.average.size_exponent)
    }

    /// The mean squared error.
    pub fn error(&self, simulated: &[f64]) -> f64 {
        mean(self.errors(simulated).map(|error| error * error)).max(1e-24)
    }

    pub fn residuals(&self, simulated: &[f64]) -> Vec<f64> {
        self.errors(simulated).collect()
    }

    fn errors(&self, simulated: &[f64]) -> impl ExactSizeIterator<Item = f64> {
        self.measured.iter().zip(simulated).map(|(measured, simulated)| measured - simulated)
    }
}

pub(in crate::fit) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}

/// How many independent errors `residuals` are worth when estimating their variance: N / Σₖ ρ(k)².
pub(in crate::fit) fn effective_count(residuals: &[f64]) -> f64 {
    let product = |lag: usize| residuals.iter().zip(&residuals[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let energy = product(0);
    let correlations = (1..residuals.len().min(4000) / 4).map(|lag| product(lag) / energy);
    residuals.len() as f64 / (1.0 + 2.0 * correlations.take_while(|&rho| rho > 0.1).map(|rho| rho * rho).sum::<f64>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{lowpass, noise};

    #[test]
    fn coloured_errors_count_as_their_closed_form_says() {
        assert_eq!(effective_count(&noise(20_000, 1)), 20_000.0);
        // For ρ(k) = aᵏ the count is N·(1 − a²) / (1 + a²).
        let found = effective_count(&lowpass(&noise(20_000, 2), 0.9));
        assert!((found / (20_000.0 * 0.19 / 1.81) - 1.0).abs() < 0.15, "{found}");
    }
}
