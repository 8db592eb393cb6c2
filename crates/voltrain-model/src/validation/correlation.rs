//! Correlation tests of a residual e against itself and against the inputs.
//!
//! r\[k\] = Σ e\[n\]·x\[n − k\] / (N·σₑ·σₓ), summed within each record over the N scored rows. A row that is not scored
//! stays in place as a zero, so no lag shifts. The sums are one matrix product per record, of 2·N·lags flops.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use faer::{Accum, ColRef, Mat, MatRef};
use serde::Serialize;
use voltrain_tt::linalg;

use super::scores::centred;

/// The chance that a test, over all its lags and inputs, accuses a correct model.
const FALSE_ALARM: f64 = 0.01;

/// Correlation coefficients at consecutive lags, with the bound that chance stays within.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Correlation {
    /// The lag with the largest coefficient in magnitude.
    pub peak_lag: isize,
    /// The coefficient there.
    pub peak: f64,
    /// By chance alone, all coefficients stay within ± this 99 times in 100.
    pub bound: f64,
    /// Whether the peak is beyond the bound.
    pub significant: bool,
    /// The lag of the first value. At a negative lag the residual comes before the input.
    pub first_lag: isize,
    /// The coefficients.
    pub values: Vec<f64>,
}

/// The correlation of a residual with one input, so many samples earlier.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputCorrelation {
    /// The name of the input.
    pub input: String,
    /// The coefficients and their bound.
    #[serde(flatten)]
    pub correlation: Correlation,
}

impl Correlation {
    /// `samples` is the number of independent samples, and `tests` the number of coefficients that share the risk.
    fn new(first_lag: isize, values: Vec<f64>, samples: f64, tests: usize) -> Self {
        // Fisher: atanh r is close to normal, with variance 1 / (samples − 3).
        let bound = (normal_quantile(FALSE_ALARM / (2 * tests) as f64) / (samples - 3.0).max(0.0).sqrt()).tanh();
        let lags = (first_lag..).zip(values.iter().copied());
        let (peak_lag, peak) = lags.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or_default();
        Self { peak_lag, peak, bound, significant: peak.abs() > bound, first_lag, values }
    }
}

/// A signal with no mean in any record, and unit energy over all of them.
pub(super) struct Signal {
    records: Vec<Vec<f64>>,
    /// The rows that are not missing.
    rows: f64,
    /// At lags 0, 1, ….
    autocorrelation: Vec<f64>,
}

impl Signal {
    /// NaN marks a missing row. A signal that is constant in each record correlates with nothing, and gives `None`.
    pub fn new(records: Vec<Vec<f64>>, max_lag: usize) -> Option<Self> {
        let rows = records.iter().flatten().filter(|value| !value.is_nan()).count() as f64;
        let mut records: Vec<_> = records.into_iter().map(centred).collect();
        let norm = records.iter().map(|record| ColRef::from_slice(record).norm_l2()).fold(0.0, f64::hypot);
        if !norm.is_normal() || max_lag == 0 {
            return None;
        }
        records.iter_mut().flatten().for_each(|value| *value /= norm);
        let autocorrelation = lagged_products(&records, &records, 0..=max_lag as isize);
        Some(Self { records, rows, autocorrelation })
    }

    /// The test against white noise, from lag 1.
    pub fn whiteness(&self) -> Correlation {
        let values = self.autocorrelation[1..].to_vec();
        Correlation::new(1, values, self.rows, self.autocorrelation.len() - 1)
    }

    /// The test of this residual against one of `inputs` inputs, for a model fitted to `fitted_rows` rows.
    pub fn against(&self, input: &Signal, inputs: usize, fitted_rows: usize) -> Correlation {
        let max_lag = self.autocorrelation.len() as isize - 1;
        let first_lag = -max_lag / 4;
        let mut values = lagged_products(&self.records, &input.records, first_lag..=max_lag);
        let scale = (input.rows / self.rows).sqrt();
        values.iter_mut().for_each(|value| *value = (*value * scale).clamp(-1.0, 1.0));
        // Bartlett: between independent signals r has variance Σ ρₑ[j]·ρᵤ[j] / N. The fit took the same chance
        // correlation from its own rows into the model, so even the right structure has both variances.
        let products = self.autocorrelation.iter().zip(&input.autocorrelation).skip(1).map(|(e, u)| e * u);
        let colour = (1.0 + 2.0 * products.sum::<f64>()).max(1.0);
        let variance = colour * (1.0 / self.rows + 1.0 / fitted_rows as f64);
        let tests = inputs * values.len();
        Correlation::new(first_lag, values, 1.0 / variance, tests)
    }
}

/// Σ a\[n\]·b\[n − k\] within each pair of records, for each lag k.
///
/// With a folded into columns of `FOLD` rows, and b into longer columns that overlap, each lag is one diagonal of B·Aᵀ.
pub(super) fn lagged_products(a: &[Vec<f64>], b: &[Vec<f64>], lags: RangeInclusive<isize>) -> Vec<f64> {
    const FOLD: usize = 64;
    let count = (lags.end() - lags.start() + 1) as usize;
    let mut products = Mat::zeros(FOLD + count, FOLD);
    for (a, b) in a.iter().zip(b) {
        let columns = a.len().div_ceil(FOLD);
        let padded = |signal: &[f64], before: usize| {
            let mut padded = vec![0.0; columns * FOLD + count];
            padded[before..][..signal.len()].copy_from_slice(signal);
            padded
        };
        let a = padded(a, 0);
        let b = padded(b, *lags.end() as usize);
        let a = MatRef::from_column_major_slice(&a[..columns * FOLD], FOLD, columns);
        let b = MatRef::from_column_major_slice_with_stride(&b, FOLD + count, columns, FOLD);
        linalg::matmul(products.as_mut(), Accum::Add, b, a.transpose(), 1.0, linalg::threads());
    }
    (0..count).rev().map(|shift| (0..FOLD).map(|i| products[(shift + i, i)]).sum()).collect()
}

/// The z that a standard normal exceeds with a small probability `tail`, from tail ≈ φ(z) / (z + 1/z).
fn normal_quantile(tail: f64) -> f64 {
    (0..8).fold(3.0, |z: f64, _| (-2.0 * (tail * TAU.sqrt() * (z + 1.0 / z)).ln()).sqrt())
}
