//! Taking measured errors into a corrector.
//!
//! The last p errors are the state of a Kalman filter, so those that were not measured are estimated, at p² multiply-adds
//! a row. Once p rows in a row are measured its covariance is zero, and it costs nothing. All variances here are over
//! that of an innovation.

use super::course::Errors;
use crate::predictor::{Corrector, MOST_WEIGHTS};

/// The variance of an error that goes unmeasured stops here.
const WIDEST: f64 = 1e14;

#[derive(Debug, Clone)]
pub(super) struct ErrorFilter {
    /// Of the last p errors.
    covariance: Vec<f64>,
    /// The rows until that is zero.
    unsure_rows: f64,
    /// The variance of the next error about its expected value.
    pub variance: f64,
    /// The covariance of the next error with the last p.
    cross: [f64; MOST_WEIGHTS],
}

impl ErrorFilter {
    pub fn new(corrector: &Corrector) -> Self {
        let mut filter = Self {
            covariance: vec![0.0; corrector.weights.len().pow(2)],
            unsure_rows: 0.0,
            variance: 1.0,
            cross: [0.0; MOST_WEIGHTS],
        };
        filter.reset(corrector);
        filter
    }

    pub fn reset(&mut self, corrector: &Corrector) {
        let order = corrector.weights.len();
        for (at, entry) in self.covariance.iter_mut().enumerate() {
            *entry = corrector.start[(at / order).abs_diff(at % order)];
        }
        self.unsure_rows = order as f64;
        self.look_ahead(corrector);
    }

    /// Ends a row whose measurement was `surprise` above the prediction, or NaN. `doubt` is the variance of any part of
    /// that which comes from the members' states and says nothing of the errors to come.
    pub fn update(&mut self, corrector: &Corrector, errors: &mut Errors, surprise: f64, doubt: f64) {
        let order = corrector.weights.len();
        let measured = !surprise.is_nan();
        errors.shift();
        if !measured || doubt > 0.0 {
            self.unsure_rows = order as f64 + 1.0;
        } else if self.unsure_rows <= 0.0 {
            errors.past[0] += surprise;
            return;
        }
        self.unsure_rows -= 1.0;

        let mut cross = [self.variance; MOST_WEIGHTS];
        cross[1..].copy_from_slice(&self.cross[..MOST_WEIGHTS - 1]);
        let precision = if measured { (self.variance + doubt).recip() } else { 0.0 };
        let shrink = (WIDEST / self.variance).min(1.0);
        for i in (0..order).rev() {
            for j in (0..order).rev() {
                let before = if i.min(j) == 0 { cross[i.max(j)] } else { self.covariance[(i - 1) * order + j - 1] };
                self.covariance[i * order + j] = shrink * (before - cross[i] * cross[j] * precision);
            }
            if measured {
                errors.past[i] += cross[i] * precision * surprise;
            }
        }
        if self.unsure_rows <= 0.0 {
            self.covariance.fill(0.0);
        }
        self.look_ahead(corrector);
    }

    fn look_ahead(&mut self, Corrector { weights, .. }: &Corrector) {
        let weighted = |values: &[f64]| weights.iter().zip(values).map(|(weight, value)| weight * value).sum::<f64>();
        (0..weights.len()).for_each(|i| self.cross[i] = weighted(&self.covariance[i * weights.len()..]));
        self.variance = 1.0 + weighted(&self.cross).max(0.0);
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        let Self { covariance, unsure_rows, variance, cross } = self;
        covariance.iter_mut().chain([unsure_rows, variance]).chain(cross)
    }
}
