//! The steady state against each input, as far as the data reaches.

use faer::Mat;

use super::axis::{Axis, extent};
use super::chart::{Chart, Size, Spacing, band_ends, with_band};
use super::kernels::if_steady;
use crate::{Estimates, Model, Record, Result};

/// The points on a curve.
const LEVELS: usize = 41;
/// How often a range is halved before a model is taken not to settle near its operating point.
const HALVINGS: usize = 4;
/// The share of its measured range by which an output may leave it.
const MARGIN: f64 = 0.05;

/// One input at even levels, with the others at the operating point.
pub(super) struct Sweep {
    input: usize,
    levels: Spacing,
    steady: Estimates,
}

impl Sweep {
    /// Over the training range of `input`, or the part about the operating point in which the model settles.
    pub fn new(model: &Model, input: usize) -> Result<Option<Self>> {
        let centre = model.operating_point()[input];
        let mut range = [model.inputs[input].min, model.inputs[input].max];
        for _ in 0..HALVINGS {
            if let Some(sweep) = Self::over(model, input, range)? {
                return Ok(Some(sweep));
            }
            range = range.map(|end| end.midpoint(centre));
        }
        Ok(None)
    }

    fn over(model: &Model, input: usize, [first, last]: [f64; 2]) -> Result<Option<Self>> {
        let centre = model.operating_point();
        let levels = Spacing { first, step: (last - first) / (LEVELS - 1) as f64 };
        let level = |row: usize, column: usize| if column == input { levels.at(row as f64) } else { centre[column] };
        let steady = if_steady(model.steady_state(Mat::from_fn(LEVELS, centre.len(), level).as_ref()))?;
        Ok(steady.map(|steady| Self { input, levels, steady }))
    }

    /// The part about the operating point in which `output` stays within `seen`. A fast input swings much further than
    /// it dwells, and what the model says of a long stay out there is a guess.
    fn within(&self, model: &Model, output: usize, seen: (f64, f64)) -> Result<Option<Self>> {
        let is_outside = |&row: &usize| !(seen.0..=seen.1).contains(&self.steady.mean()[(row, output)]);
        let middle =
            (((model.operating_point()[self.input] - self.levels.first) / self.levels.step) as usize).min(LEVELS - 1);
        let first = (0..middle).rfind(is_outside).unwrap_or(0);
        let last = (middle + 1..LEVELS).find(is_outside).unwrap_or(LEVELS - 1);
        if last - first == LEVELS - 1 {
            return Ok(None);
        }
        Self::over(model, self.input, [first, last].map(|row| self.levels.at(row as f64)))
    }

    fn curve(&self, output: usize) -> (Vec<f64>, [Vec<f64>; 2]) {
        let column = |values: faer::MatRef<'_, f64>| values.col(output).iter().copied().collect::<Vec<_>>();
        let mean = column(self.steady.mean());
        let band = band_ends(&mean, &self.steady.sd().map(column).unwrap_or_default());
        (mean, band)
    }
}

/// A figure for each of the `sweeps` that moves `output`, all on one scale, so that a weak input looks weak.
pub(super) fn panels(
    size: Size,
    model: &Model,
    sweeps: &[Sweep],
    records: &[Record<'_>],
    output: usize,
) -> Result<String> {
    let (low, high) = extent(records.iter().flat_map(|record| record.outputs().col(output).iter().copied()));
    let margin = MARGIN * (high - low);
    let seen = if margin > 0.0 { (low - margin, high + margin) } else { (f64::NEG_INFINITY, f64::INFINITY) };
    let mut curves = Vec::new();
    for sweep in sweeps {
        let narrowed = sweep.within(model, output, seen)?;
        let sweep = narrowed.as_ref().unwrap_or(sweep);
        let (mean, band) = sweep.curve(output);
        if mean.iter().any(|&value| value != mean[0]) && mean.iter().any(|value| (seen.0..=seen.1).contains(value)) {
            curves.push((sweep.input, sweep.levels, mean, band));
        }
    }
    let means = extent(curves.iter().flat_map(|curve| curve.2.iter().copied()));
    let (low, high) = with_band(means, extent(curves.iter().flat_map(|curve| curve.3.concat())));
    let figures = curves.iter().map(|(input, levels, mean, band)| {
        let name = &model.inputs[*input].name;
        let x = Axis::new(name, (levels.first, levels.at((LEVELS - 1) as f64)));
        let y = Axis::padded(&model.outputs[output].name, (low.max(seen.0), high.min(seen.1)));
        let mut chart = Chart::new(size, x, y);
        chart.band("band", *levels, &band[0], &band[1]);
        chart.line("simulated", *levels, mean);
        chart.upright("guide", model.operating_point()[*input]);
        let band = if model.has_bands() { ", with its 95% band" } else { "" };
        let caption = format!("The output for a constant input, within the range of the data{band}.");
        chart.figure(&format!("Steady state against {name}"), &caption)
    });
    Ok(figures.collect())
}
