//! The spectra of an output and of its residual, by Welch's method, and for periodic data those of noise and distortion.

use std::f64::consts::PI;

use faer::c64;
use realfft::RealFftPlanner;

use super::axis::{Axis, extent, place};
use super::chart::{Chart, Size, legend};
use super::judged::Judged;
use crate::{Figure, Record, Simulation};

/// The rows in a segment: a power of two within these, and about an eighth of the longest record.
const SEGMENT: (usize, usize) = (32, 1 << 14);
/// The bands of equal ratio that a spectrum is averaged into.
const BANDS: f64 = 160.0;
/// Levels further below the highest are cut off, in decibels.
const DEPTH: f64 = 130.0;

/// A segment in which more than this share is missing would show the spectrum of its gaps.
const MOST_MISSING: f64 = 0.25;

/// The power at each multiple of 1 / `rows` cycles per sample. White noise has its variance everywhere.
pub(super) struct Spectrum {
    pub rows: usize,
    pub powers: Vec<f64>,
}

/// What periodic data shows of an output.
pub(super) struct Split {
    pub noise: Spectrum,
    pub distortion: Spectrum,
    pub periods: usize,
}

/// The discrete Fourier transform of real `values`, up to half the sample rate.
pub(super) fn transform(planner: &mut RealFftPlanner<f64>, mut values: Vec<f64>) -> Vec<c64> {
    let plan = planner.plan_fft_forward(values.len());
    let mut lines = plan.make_output_vec();
    plan.process(&mut values, &mut lines).expect("the buffers are those of the plan");
    lines
}

impl Spectrum {
    /// From Hann windows of so many `rows` that overlap by half. Missing values are bridged.
    fn of(signals: &[Vec<f64>], rows: usize) -> Self {
        let window: Vec<_> = (0..rows).map(|row| (PI * row as f64 / rows as f64).sin().powi(2)).collect();
        let mut planner = RealFftPlanner::new();
        let mut powers = vec![0.0; rows / 2 + 1];
        let mut weight = 0.0;
        for segment in signals.iter().flat_map(|signal| signal.windows(rows).step_by(rows / 2)) {
            let Some(centred) = bridged(segment).map(crate::validation::centred) else { continue };
            weight += window.iter().map(|window| window * window).sum::<f64>();
            let lines =
                transform(&mut planner, centred.iter().zip(&window).map(|(value, window)| value * window).collect());
            powers.iter_mut().zip(lines).for_each(|(power, line)| *power += line.norm_sqr());
        }
        powers.iter_mut().for_each(|power| *power /= weight);
        Self { rows, powers }
    }

    fn rms(&self) -> f64 {
        (self.powers[1..].iter().sum::<f64>() / (self.powers.len() - 1) as f64).max(0.0).sqrt()
    }

    /// The one-sided density in decibels, per hertz if there is a `rate`. A band with no power is NaN.
    fn points(&self, rate: Option<f64>) -> Vec<(f64, f64)> {
        let lines: Vec<usize> = (1..self.powers.len()).collect();
        let band = |line: usize| (BANDS * (line as f64).ln() / (self.powers.len() as f64).ln()) as usize;
        let point = |lines: &[usize]| {
            let power = lines.iter().map(|&line| self.powers[line]).sum::<f64>() / lines.len() as f64;
            let frequency = (lines[0] + lines[lines.len() - 1]) as f64 / 2.0 / self.rows as f64;
            let density = 2.0 * power / rate.unwrap_or(1.0);
            (place(frequency, rate), if density > 0.0 { 10.0 * density.log10() } else { f64::NAN })
        };
        lines.chunk_by(|&a, &b| band(a) == band(b)).map(point).collect()
    }
}

/// With straight lines across missing values, unless they are too many.
fn bridged(segment: &[f64]) -> Option<Vec<f64>> {
    let known: Vec<_> = (0..segment.len()).filter(|&row| !segment[row].is_nan()).collect();
    let value = |row: usize| {
        let next = known.partition_point(|&own| own <= row);
        let [before, after] = [next.saturating_sub(1), next.min(known.len() - 1)].map(|at| known[at]);
        let share = row.saturating_sub(before) as f64 / (after - before).max(1) as f64;
        segment[before] + share * (segment[after] - segment[before])
    };
    let enough = known.len() as f64 >= (1.0 - MOST_MISSING) * segment.len() as f64;
    enough.then(|| (0..segment.len()).map(value).collect())
}

/// Of the rows after `skip`. It is empty if too few are measured, or nothing varies.
pub(super) fn figure(size: Size, judged: &Judged<'_>, output: usize, split: Option<Split>) -> String {
    let Judged { records, runs, skip, rate, .. } = *judged;
    let longest = records.iter().map(Record::samples).max().unwrap_or(0).saturating_sub(skip);
    let rows = (longest / 8).next_power_of_two().clamp(SEGMENT.0, SEGMENT.1);
    let measured: Vec<Vec<f64>> =
        records.iter().map(|record| record.outputs().col(output).iter().skip(skip).copied().collect()).collect();
    let residual = |(measured, run): (&Vec<f64>, &Simulation)| {
        measured.iter().zip(run.mean().col(output).iter().skip(skip)).map(|(measured, mean)| measured - mean).collect()
    };
    let residuals: Vec<_> = measured.iter().zip(runs).map(residual).collect();
    let mut spectra = vec![
        ("measured", "output", Spectrum::of(&measured, rows)),
        ("simulated", "residual", Spectrum::of(&residuals, rows)),
    ];
    let mut verdict = String::new();
    if let Some(Split { noise, distortion, periods }) = split {
        verdict = format!(
            "The input repeats every {} samples. Over {periods} periods, what does not repeat is noise, of RMS {:.2}. What repeats and is not linear in the input is distortion, of RMS {:.2}. A residual above the noise is the model's error.",
            noise.rows,
            Figure(noise.rms()),
            Figure(distortion.rms()),
        );
        spectra.extend([("distortion", "nonlinear distortion", distortion), ("noise", "noise", noise)]);
    }
    let lines: Vec<_> = spectra.iter().map(|(class, _, spectrum)| (class, spectrum.points(rate))).collect();
    let (lowest, highest) = extent(lines.iter().flat_map(|(_, points)| points.iter().map(|point| point.1)));
    if lowest > highest {
        return String::new();
    }
    let y = Axis::padded(
        if rate.is_some() { "power (dB per Hz)" } else { "power (dB)" },
        (lowest.max(highest - DEPTH), highest),
    );
    let mut chart = Chart::new(size, Axis::frequencies((rows as f64).recip(), 0.5, rate), y);
    lines.iter().rev().for_each(|(class, points)| chart.polyline(class, points));
    let keys: Vec<_> = spectra.iter().map(|&(class, name, _)| (class, name)).collect();
    chart.figure("Spectra of output and residual", &format!("{}<br>{verdict}", legend(&keys)))
}
