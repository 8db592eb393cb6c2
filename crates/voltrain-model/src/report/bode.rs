//! Bode plots: the gain and the phase of the response to small sines, about the operating point.

use std::f64::consts::{PI, SQRT_2, TAU};

use super::axis::{Axis, extent, place};
use super::chart::{Chart, HALF, Size, Spacing, panel};
use super::kernels::LowKernels;
use crate::validation::Z95;
use crate::{FrequencyResponse, Model, Result};

/// The frequencies of a model of one input. More inputs get fewer, down to the least.
const POINTS: usize = 240;
const LEAST_POINTS: usize = 48;
/// The plot starts where a period is so many times the longest lag, within these frequencies.
const PERIOD_PER_LAG: f64 = 8.0;
const LOWEST: (f64, f64) = (1e-5, 5e-3);
/// Gains further below the highest are cut off, in decibels.
const DEPTH: f64 = 80.0;

pub(super) struct Bode<'a> {
    model: &'a Model,
    /// In cycles per sample, in equal ratios.
    frequencies: Vec<f64>,
    /// One for each input.
    responses: Vec<FrequencyResponse>,
}

impl<'a> Bode<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let inputs = model.inputs.len();
        let points = (POINTS / inputs).max(LEAST_POINTS);
        let lowest = (PERIOD_PER_LAG * model.reach() as f64).recip().clamp(LOWEST.0, LOWEST.1);
        let frequency = |point: usize| lowest * (0.5 / lowest).powf(point as f64 / (points - 1) as f64);
        let frequencies: Vec<_> = (0..points).map(frequency).collect();
        let kernels = model.kernels().about(&model.operating_point())?;
        let responses = (0..inputs).map(|input| kernels.frequency_response(input, &frequencies));
        Ok(Self { model, responses: responses.collect::<Result<_>>()?, frequencies })
    }

    /// For each input that reaches `output`.
    pub fn panels(&self, low: &LowKernels<'_>, output: usize) -> String {
        let inputs = low.inputs_of(output);
        let size = if inputs.len() == 1 { HALF } else { panel(4) };
        let band = if self.model.has_bands() { ", with its 95% band" } else { "" };
        let mut caption = Some(format!("For a small sine{band}. 0 dB is one unit per unit."));
        let both = |input| self.gain(size, input, output, caption.take()) + &self.phase(size, input, output);
        inputs.into_iter().map(both).collect()
    }

    fn chart(&self, size: Size, y: Axis) -> (Chart, Spacing) {
        let rate = self.model.summary.sample_rate;
        let first = place(self.frequencies[0], rate);
        let spacing = Spacing { first, step: place(self.frequencies[1], rate) - first };
        (Chart::new(size, Axis::frequencies(self.frequencies[0], 0.5, rate), y), spacing)
    }

    /// The half-width of the 95% band along one axis of the complex plane.
    fn margins(&self, input: usize, output: usize) -> Vec<f64> {
        let deviations = self.responses[input].sd.iter().flat_map(|sd| sd.col_as_slice(output));
        deviations.map(|sd| Z95 * sd / SQRT_2).collect()
    }

    fn gain(&self, size: Size, input: usize, output: usize, caption: Option<String>) -> String {
        let gains = self.responses[input].gain.col_as_slice(output);
        let decibels = |gain: f64| 20.0 * gain.max(f64::MIN_POSITIVE).log10();
        let mean: Vec<_> = gains.iter().map(|&gain| decibels(gain)).collect();
        let margins = self.margins(input, output);
        let end = |sign: f64| gains.iter().zip(&margins).map(|(gain, margin)| decibels(gain + sign * margin)).collect();
        let band: [Vec<_>; 2] = [-1.0, 1.0].map(end);
        let (lowest, highest) = extent(mean.iter().chain(&band[1]).copied());
        let y = Axis::padded("gain (dB)", (lowest.clamp(highest - DEPTH, highest - 6.0), highest));
        let (mut chart, spacing) = self.chart(size, y);
        chart.band("band", spacing, &band[0], &band[1]);
        chart.line("simulated", spacing, &mean);
        chart.figure(&format!("Gain from {}", self.model.inputs[input].name), &caption.unwrap_or_default())
    }

    fn phase(&self, size: Size, input: usize, output: usize) -> String {
        let response = &self.responses[input];
        let delay = self.model.lags(self.model.members_of(output), input).start;
        let margins = self.margins(input, output);
        let mut mean = Vec::new();
        let mut band = [Vec::new(), Vec::new()];
        let mut last = 0.0;
        for (point, frequency) in self.frequencies.iter().enumerate() {
            let wrapped = response.phase[(point, output)] + TAU * frequency * delay as f64;
            let margin = margins.get(point).map_or(0.0, |margin| (margin / response.gain[(point, output)]).asin());
            // A response that may be zero has no phase.
            if !margin.is_nan() {
                last += (wrapped - last + PI).rem_euclid(TAU) - PI;
            }
            mean.push(if margin.is_nan() { f64::NAN } else { last.to_degrees() });
            band[0].push((last - margin).to_degrees());
            band[1].push((last + margin).to_degrees());
        }
        let (lowest, highest) = extent(band.concat());
        if lowest > highest {
            return String::new();
        }
        let (mut chart, spacing) =
            self.chart(size, Axis::padded("phase (degrees)", (lowest.min(highest - 20.0), highest)));
        chart.band("band", spacing, &band[0], &band[1]);
        chart.line("simulated", spacing, &mean);
        let mut caption = if delay == 0 { String::new() } else { format!("Without its delay of {delay} samples. ") };
        if mean.iter().any(|phase| phase.is_nan()) {
            caption += "Left out where the gain may be zero.";
        }
        chart.figure(&format!("Phase from {}", self.model.inputs[input].name), &caption)
    }
}
