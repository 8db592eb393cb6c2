//! The size and the colour of a fit's errors.

use faer::{ColRef, MatRef};

/// The errors of a fit on its own windows.
#[derive(Debug, Clone)]
pub struct Errors {
    /// The mean square of each output's.
    pub variances: Vec<f64>,
    /// The number of rows that are worth one independent error.
    pub colour: f64,
    /// The number of measurements.
    pub count: usize,
}

/// Errors below this mean square are rounding.
const EXACT: f64 = 1e-16;

impl Errors {
    /// From rows × outputs, NaN where nothing was measured.
    pub fn new(errors: MatRef<'_, f64>) -> Self {
        let mut variances = Vec::new();
        let mut colour = 0.0;
        let mut count = 0;
        for errors in errors.col_iter() {
            let measured = errors.iter().filter(|error| !error.is_nan()).count();
            let filled: Vec<f64> = errors.iter().map(|&error| if error.is_nan() { 0.0 } else { error }).collect();
            let filled = ColRef::from_slice(&filled);
            variances.push(filled.squared_norm_l2() / measured.max(1) as f64 + EXACT);
            colour += correlation_length(filled);
            count += measured;
        }
        Self { colour: colour / variances.len() as f64, variances, count: count.max(1) }
    }

    /// The mean logarithm of the variances, which is what outputs with unknown noise levels are fitted by.
    pub fn log_loss(&self) -> f64 {
        self.variances.iter().map(|variance| variance.ln()).sum::<f64>() / self.variances.len() as f64
    }

    /// The weight of each output, with a geometric mean of 1.
    pub fn weights(&self) -> Vec<f64> {
        self.variances.iter().map(|variance| ((self.log_loss() - variance.ln()) / 2.0).exp()).collect()
    }
}

/// Σ ρ² over all lags, from ever sparser ones, until the correlation ρ has died.
fn correlation_length(errors: ColRef<'_, f64>) -> f64 {
    let rows = errors.nrows();
    let energy = errors.squared_norm_l2() + f64::MIN_POSITIVE;
    let mut length = 1.0;
    let mut faint = 0;
    let mut lag = 1;
    while faint < 3 && lag < rows / 8 {
        let correlation: f64 = errors.get(lag..).transpose() * errors.get(..rows - lag) / energy;
        let stride = lag.div_ceil(3);
        length += 2.0 * stride as f64 * correlation.powi(2);
        faint = if correlation.abs() < 0.15 { faint + 1 } else { 0 };
        lag += stride;
    }
    length
}
