//! The response to small sines and to constant inputs.

use std::f64::consts::TAU;

use faer::{Mat, MatRef};

use super::estimates::same;
use super::{Estimates, Kernels};
use crate::{Error, Model, Result, Tap};

/// H(f) = Σ h₁\[lag\]·exp(−2πi·f·lag) for one input. Every matrix is frequencies × outputs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FrequencyResponse {
    /// |H|, in units of the output per unit of the input.
    pub gain: Mat<f64>,
    /// The argument of H in radians, from −π to π.
    pub phase: Mat<f64>,
    /// The root-mean-square distance of H from its mean in the complex plane, if the model has bands.
    pub sd: Option<Mat<f64>>,
}

impl PartialEq for FrequencyResponse {
    fn eq(&self, other: &Self) -> bool {
        let own = [&self.gain, &self.phase].into_iter().chain(&self.sd);
        same(own, [&other.gain, &other.phase].into_iter().chain(&other.sd))
    }
}

impl Kernels<'_> {
    /// The transform of the first kernel of `input` at `frequencies`, in cycles per sample (0.5 is Nyquist).
    pub fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<FrequencyResponse> {
        self.check(&[Tap { input, lag: 0 }])?;
        if let Some(frequency) = frequencies.iter().find(|frequency| !frequency.is_finite()) {
            return Err(Error::bad_setting("a frequency", frequency, "finite"));
        }
        let count = frequencies.len();
        let outputs = self.model.outputs.len();
        let parts = self.model.estimate(2 * count, false, self.bands, |member| {
            member.expand(&self.levels, self.bands)?.frequency_response(input, frequencies)
        })?;
        let joined = |parts: &Mat<f64>, join: fn(f64, f64) -> f64| {
            Mat::from_fn(count, outputs, |row, output| join(parts[(count + row, output)], parts[(row, output)]))
        };
        let sd = parts.sd.as_ref().map(|sd| joined(sd, f64::hypot));
        let phase = Mat::from_fn(count, outputs, |row, output| {
            let (sin, cos) = (TAU * frequencies[row].fract() * self.model.lead as f64).sin_cos();
            let real = parts.mean[(row, output)];
            let imaginary = parts.mean[(count + row, output)];
            (imaginary * cos + real * sin).atan2(real * cos - imaginary * sin)
        });
        Ok(FrequencyResponse { gain: joined(&parts.mean, f64::hypot), phase, sd })
    }
}

impl Model {
    /// Where the outputs settle while the inputs stay at each row of `levels` (points × inputs). It is an error if
    /// at some row they do not, as with an integrator.
    pub fn steady_state(&self, levels: MatRef<'_, f64>) -> Result<Estimates> {
        self.check_inputs(levels)?;
        let points: Vec<Vec<f64>> = levels.row_iter().map(|point| point.iter().copied().collect()).collect();
        self.estimate(points.len(), true, self.has_bands(), |member| member.steady_state(&points))
    }
}
