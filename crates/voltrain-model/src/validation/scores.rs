//! Error measures and band coverage.

use std::f64::consts::TAU;

use faer::ColRef;
use serde::Serialize;

/// The half-width of a 95% band, in standard deviations.
pub(crate) const Z95: f64 = 1.959_963_985;

/// Probabilities of central bands, with their half-widths in standard deviations.
const BANDS: [(f64, f64); 11] = [
    (0.1, 0.125_661_347),
    (0.2, 0.253_347_103),
    (0.3, 0.385_320_466),
    (0.4, 0.524_400_513),
    (0.5, 0.674_489_750),
    (0.6, 0.841_621_234),
    (0.7, 1.036_433_389),
    (0.8, 1.281_551_566),
    (0.9, 1.644_853_627),
    (0.95, Z95),
    (0.99, 2.575_829_304),
];

/// How closely a simulation follows one measured output y, where e is measured minus simulated.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The root mean square of e. NaN, like `bias`, for an output that was never measured.
    pub rmse: f64,
    /// 100·(1 − ‖e‖ / ‖y − mean y‖). Absent if y is constant.
    pub fit_percent: Option<f64>,
    /// 20·log₁₀(‖e‖ / ‖y − mean y‖). Absent if y is constant or e is zero.
    pub nmse_db: Option<f64>,
    /// The mean Gaussian negative log-likelihood of a sample, in nats. Absent without bands.
    pub nll: Option<f64>,
    /// The share of the samples inside the 95% band. Absent without bands.
    pub coverage95: Option<f64>,
    /// The mean of e.
    pub bias: f64,
}

/// One point of a calibration curve.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The share of the samples that a band should hold.
    pub nominal: f64,
    /// The share that it holds.
    pub observed: f64,
}

/// The scored rows of one output, all records end to end.
pub(super) struct Errors {
    pub errors: Vec<f64>,
    /// The predicted standard deviation of each.
    pub sds: Option<Vec<f64>>,
}

impl Errors {
    /// `deviation` is the standard deviation of the measured output.
    pub fn scores(&self, deviation: f64) -> Scores {
        let finite = |value: f64| value.is_finite().then_some(value);
        let rmse = rms(&self.errors);
        let nll = self.sds.as_ref().map(|sds| {
            let terms = self.errors.iter().zip(sds).map(|(error, sd)| sd.ln() + 0.5 * (error / sd).powi(2));
            0.5 * TAU.ln() + terms.sum::<f64>() / sds.len() as f64
        });
        Scores {
            rmse,
            fit_percent: finite(100.0 * (1.0 - rmse / deviation)),
            nmse_db: finite(20.0 * (rmse / deviation).log10()),
            nll: nll.and_then(finite),
            coverage95: self.coverage(Z95),
            bias: self.errors.iter().sum::<f64>() / self.errors.len() as f64,
        }
    }

    pub fn calibration(&self) -> Vec<Coverage> {
        BANDS.iter().filter_map(|&(nominal, z)| Some(Coverage { nominal, observed: self.coverage(z)? })).collect()
    }

    fn coverage(&self, z: f64) -> Option<f64> {
        let sds = self.sds.as_ref().filter(|sds| !sds.is_empty())?;
        let inside = self.errors.iter().zip(sds).filter(|&(error, sd)| error.abs() <= z * sd);
        Some(inside.count() as f64 / sds.len() as f64)
    }
}

/// The root mean square, without overflow.
pub(crate) fn rms(values: &[f64]) -> f64 {
    ColRef::from_slice(values).norm_l2() / (values.len() as f64).sqrt()
}

/// Subtracts the mean and turns NaN into zero. A constant becomes exactly zero.
pub(crate) fn centred(mut values: Vec<f64>) -> Vec<f64> {
    let present = || values.iter().filter(|value| !value.is_nan());
    let first = present().next().copied().unwrap_or(0.0);
    let shift = present().map(|value| value - first).sum::<f64>() / present().count() as f64;
    values.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - first - shift });
    values
}
