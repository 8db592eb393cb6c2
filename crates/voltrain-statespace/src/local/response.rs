//! Poles and the frequency response, H = D + C (zI − A)⁻¹ B.
//!
//! With r = [(zI − A)⁻¹ B; 1] and l = [C (zI − A)⁻¹, 1], a small change of [A B; C D] changes H by l · change · r, so the
//! neighbours need no solve of their own.

use std::f64::consts::TAU;

use faer::{Mat, MatRef, c64};
use voltrain_tt::linalg::eigen;

use super::{Estimates, Local};
use crate::Result;
use crate::dense::solve;
use crate::error::{check_count, check_finite};

/// A real pole or a conjugate pair, as the continuous-time pole s = ln(value) that it samples.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pole {
    /// Its place, with no negative imaginary part.
    pub value: c64,
    /// |s| / 2π, in cycles per sample: the natural frequency of a pair, or the corner of a lag.
    pub frequency: f64,
    /// −Re s / |s|: 1 for a lag, 0 on the unit circle and negative outside it.
    pub damping: f64,
}

impl Pole {
    fn new(value: c64) -> Self {
        let decay = -value.norm().max(f64::EPSILON).ln();
        let speed = decay.hypot(value.arg());
        Self { value, frequency: speed / TAU, damping: if speed > 0.0 { decay / speed } else { 0.0 } }
    }
}

impl Local<'_> {
    /// The poles, slowest first.
    pub fn poles(&self) -> Result<Vec<Pole>> {
        let states = self.model.states();
        let values = eigen(self.point.linear.get(..states, ..states))?.values;
        let mut poles: Vec<Pole> = values.into_iter().filter(|value| value.im >= 0.0).map(Pole::new).collect();
        poles.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        Ok(poles)
    }

    /// The response to `input`, with its delay, at `frequencies` in cycles per sample: a row for the real part at each,
    /// then a row for each imaginary part.
    pub fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<Estimates> {
        let states = self.model.states();
        let outputs = self.model.outputs();
        check_count("inputs", self.model.inputs(), self.model.inputs().max(input.saturating_add(1)))?;
        check_finite("a frequency", frequencies.iter().copied())?;
        let linear = self.point.linear.as_ref();
        let dynamics = linear.get(..states, ..states);
        let changes: Vec<_> = self.neighbours.iter().map(|(point, steps)| (&point.linear - linear) * *steps).collect();
        let mut parts = Estimates::zeros(2 * frequencies.len(), outputs);
        for (row, frequency) in frequencies.iter().enumerate() {
            let angle = TAU * frequency.fract();
            let right = resolved(dynamics, angle, linear.get(..states, states + input..states + input + 1))?;
            let left = resolved(dynamics.transpose(), angle, linear.get(states.., ..states).transpose())?;
            let late = c64::cis(-angle * self.model.parts().delays[input] as f64);
            let applied = |matrix: MatRef<'_, f64>, row: usize| {
                late * ((0..states).map(|k| right[0][k] * matrix[(row, k)]).sum::<c64>()
                    + matrix[(row, states + input)])
            };
            let imaginary = frequencies.len() + row;
            for output in 0..outputs {
                let response = applied(linear, states + output);
                parts.mean[(row, output)] = response.re;
                parts.mean[(imaginary, output)] = response.im;
            }
            for change in &changes {
                let moved: Vec<c64> = (0..states + outputs).map(|row| applied(change.as_ref(), row)).collect();
                for (output, left) in left.iter().enumerate() {
                    let change = moved[states + output] + left.iter().zip(&moved).map(|(l, m)| l * m).sum::<c64>();
                    parts.variance[(row, output)] += change.re * change.re;
                    parts.variance[(imaginary, output)] += change.im * change.im;
                }
            }
        }
        Ok(parts)
    }
}

/// The columns of (e^(i·angle) I − dynamics)⁻¹ · right, solved as a real system of twice the size.
fn resolved(dynamics: MatRef<'_, f64>, angle: f64, right: MatRef<'_, f64>) -> Result<Vec<Vec<c64>>> {
    let n = dynamics.nrows();
    let (sin, cos) = angle.sin_cos();
    let system = Mat::from_fn(2 * n, 2 * n, |i, j| {
        let same = f64::from(i % n == j % n);
        if i / n == j / n { cos * same - dynamics[(i % n, j % n)] } else { same * if i < j { -sin } else { sin } }
    });
    let padded = Mat::from_fn(2 * n, right.ncols(), |i, j| if i < n { right[(i, j)] } else { 0.0 });
    let parts = solve(system, padded.as_ref())?;
    Ok(parts.col_iter().map(|parts| (0..n).map(|k| c64::new(parts[k], parts[n + k])).collect()).collect())
}
