//! Scores of a prediction on the scored rows of a split, pooled over its outputs.

use std::f64::consts::TAU;

use anyhow::Result;
use faer::MatRef;
use voltrain::Model;

use super::Split;

impl Split {
    /// The root-mean-square error of a model.
    pub fn error_of(&self, model: &Model) -> Result<f64> {
        Ok(self.rmse(model.simulate_mean(self.test[0].as_ref())?.as_ref()))
    }

    /// The root-mean-square error of a simulation of the test record.
    pub fn rmse(&self, predicted: MatRef<'_, f64>) -> f64 {
        self.average(|at| (predicted[at] - self.test[1][at]).powi(2)).sqrt()
    }

    /// The mean negative log-likelihood of a measurement.
    pub(super) fn nll(&self, predicted: MatRef<'_, f64>, sd: MatRef<'_, f64>) -> f64 {
        self.average(|at| 0.5 * (TAU.ln() + ((predicted[at] - self.test[1][at]) / sd[at]).powi(2)) + sd[at].ln())
    }

    /// The share of the measurements inside the 95% band.
    pub fn coverage(&self, predicted: MatRef<'_, f64>, sd: MatRef<'_, f64>) -> f64 {
        self.average(|at| f64::from((predicted[at] - self.test[1][at]).abs() < 1.96 * sd[at]))
    }

    pub(super) fn average(&self, term: impl Fn((usize, usize)) -> f64) -> f64 {
        let places = self.scored.clone().flat_map(|row| (0..self.test[1].ncols()).map(move |output| (row, output)));
        mean(&places.map(term).collect::<Vec<_>>())
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64).round() as usize]
}
