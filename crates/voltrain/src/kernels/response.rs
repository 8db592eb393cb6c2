//! The response to small sines and to constant inputs.

use std::f64::consts::TAU;

use faer::{Mat, MatRef};
use voltrain_lift::{StoredRows, check_inputs, simulate};
use voltrain_tt::linalg;

use super::estimates::Moments;
use super::member::Reader;
use super::table::slopes;
use super::{Estimates, Kernels, Tap};
use crate::{Error, Model, Result};

/// H(f) = Σ h₁\[lag\]·exp(−2πi·f·lag) for one input. Every matrix is frequencies × outputs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FrequencyResponse {
    /// |H|, in units of the output per unit of the input.
    pub gain: Mat<f64>,
    /// The argument of H in radians, from −π to π.
    pub phase: Mat<f64>,
    /// The root-mean-square distance of H from its mean in the complex plane, if the model has bands.
    pub sd: Option<Mat<f64>>,
}

impl Kernels<'_> {
    /// The transform of the first kernel of `input` at `frequencies`, in cycles per sample (0.5 is Nyquist).
    pub fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<FrequencyResponse> {
        self.check(&[Tap { input, lag: 0 }])?;
        if let Some(frequency) = frequencies.iter().find(|frequency| !frequency.is_finite()) {
            return Err(Error::bad_setting("a frequency", frequency, "finite"));
        }
        let (count, outputs) = (frequencies.len(), self.model.outputs.len());
        // The real parts, then the imaginary ones. Each is a first-order entry along a sum of slopes.
        let parts = self.model.estimate((2 * count, 1, self.bands), |member| {
            let (delay, memory) = (member.lifting.delays()[input], member.lifting.memory());
            let taps: Vec<_> = (delay..delay + memory).map(|lag| Tap { input, lag }).collect();
            let waves = Mat::from_fn(2 * count, memory, |row, m| {
                let angle = -TAU * frequencies[row % count].fract() * (delay + m) as f64;
                if row < count { angle.cos() } else { angle.sin() }
            });
            let axis = linalg::product(waves.as_ref(), slopes(&member.lifting, &taps).as_ref(), linalg::threads());
            Reader::new(member, &self.levels, self.bands).grid(axis.subrows(0, 0), axis.as_ref(), 1)
        })?;
        let joined = |parts: &Mat<f64>, join: fn(f64, f64) -> f64| {
            Mat::from_fn(count, outputs, |row, output| join(parts[(count + row, output)], parts[(row, output)]))
        };
        let sd = parts.sd.as_ref().map(|sd| joined(sd, f64::hypot));
        Ok(FrequencyResponse { gain: joined(&parts.mean, f64::hypot), phase: joined(&parts.mean, f64::atan2), sd })
    }
}

impl Model {
    /// Where the outputs settle while the inputs stay at each row of `levels` (points × inputs).
    pub fn steady_state(&self, levels: MatRef<'_, f64>) -> Result<Estimates> {
        voltrain_lift::Error::check_count("inputs", self.inputs.len(), levels.ncols())?;
        check_inputs(levels)?;
        let points: Vec<Vec<f64>> = levels.row_iter().map(|point| point.iter().copied().collect()).collect();
        self.estimate((points.len(), 0, self.has_bands()), |member| {
            let rows: Vec<_> = points.iter().map(|point| member.lifting.steady_row(point)).collect();
            let rows = StoredRows::from_fn(rows.len(), member.lifting.width(), |row, i| rows[row][i]);
            Ok(match member.posterior() {
                Some(posterior) => {
                    let prediction = posterior.predict(&rows)?;
                    Moments { mean: prediction.mean, variance: prediction.model_variance }
                }
                None => Moments {
                    mean: simulate(member.train(), &rows)?,
                    variance: Mat::zeros(points.len(), member.scalings.len()),
                },
            })
        })
    }
}
