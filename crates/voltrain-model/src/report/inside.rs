//! Panels that show the model itself: kernels, steady state and orders.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::axis::{Axis, extent};
use super::chart::{Chart, Size, Spacing, band_ends, panel, with_band};
use super::heat_map;
use super::kernels::{LowKernels, if_steady};
use crate::Figure;
use crate::{Estimates, Model, Record, Result};

/// The points on a steady-state curve.
const LEVELS: usize = 41;

/// What the panels of all outputs draw on. Kernels are about the operating point.
pub(super) struct Inside<'a> {
    model: &'a Model,
    low: LowKernels<'a>,
    /// `LEVELS` rows for each input in turn.
    steady: Option<Estimates>,
    /// Orders × outputs.
    orders: Option<Mat<f64>>,
}

impl<'a> Inside<'a> {
    pub fn new(model: &'a Model, records: &[Record<'_>]) -> Result<Self> {
        let centre = model.operating_point();
        let levels = Mat::from_fn(LEVELS * centre.len(), centre.len(), |row, input| {
            if row / LEVELS == input { sweep(model, input).at((row % LEVELS) as f64) } else { centre[input] }
        });
        let steady = if_steady(model.steady_state(levels.as_ref()))?;
        Ok(Self { model, low: LowKernels::new(model)?, steady, orders: if_steady(pooled_orders(model, records))? })
    }

    pub fn panels(&self, output: usize) -> Result<String> {
        let inputs = || 0..self.model.inputs.len();
        let nonlinear = self.model.members_of(output).any(|member| member.behaviour().order() > 1);
        let nonlinear = nonlinear && self.low.diagonal.is_some();
        let size =
            panel(inputs().len() * (1 + self.steady.iter().len()) + self.orders.iter().len() + usize::from(nonlinear));
        let mut html: String = inputs().map(|input| self.first_kernel(size, output, input)).collect();
        if nonlinear {
            html += &heat_map::figure(size, &self.low, output)?;
        }
        if let Some(steady) = &self.steady {
            html.extend(inputs().map(|input| self.steady_state(size, steady, output, input)));
        }
        html.extend(self.orders.iter().map(|orders| self.orders(size, orders, output)));
        Ok(html)
    }

    fn first_kernel(&self, size: Size, output: usize, input: usize) -> String {
        let name = &self.model.inputs[input].name;
        let lags = self.model.lags(self.model.members_of(output), input);
        let curve = Curve::new(self.low.first.mean(), self.low.first.sd(), self.low.entries(output, input), output);
        let x = Axis::counting("lag (samples)", lags.start as f64, lags.end as f64 - 1.0);
        // The scale reaches a fifth of the strongest input's effect, so that a weak input does not look strong.
        let effect = |input| {
            let peak =
                extent(self.low.entries(output, input).map(|entry| self.low.first.mean()[(entry, output)].abs())).1;
            peak * sweep(self.model, input).step
        };
        let least = 0.2 * extent((0..self.model.inputs.len()).map(effect)).1 / sweep(self.model, input).step;
        let (low, high) = curve.range();
        let (low, high) = if least.is_finite() && high.max(-low) < least { (-least, least) } else { (low, high) };
        let y = Axis::padded(format!("{} per {name}", self.model.outputs[output].name), (low.min(0.0), high.max(0.0)));
        let mut chart = Chart::new(size, x, y);
        let spacing = Spacing::counting(lags.start as f64);
        chart.level("zero", 0.0);
        if lags.len() <= 24 {
            // So few lags are separate values, not a curve.
            let lags = || lags.clone().map(|lag| lag as f64);
            let ends = curve.band[0].iter().copied().zip(curve.band[1].iter().copied());
            chart.boxes("band", lags().map(|lag| (lag - 0.35, lag + 0.35)).zip(ends));
            chart.stems("simulated", spacing.first, &curve.mean);
            chart.dots("simulated", &lags().zip(curve.mean.iter().copied()).collect::<Vec<_>>());
        } else {
            curve.draw(&mut chart, spacing);
        }
        chart.figure(&format!("First kernel of {name}"), &self.caption("The response to a small pulse"))
    }

    fn steady_state(&self, size: Size, steady: &Estimates, output: usize, input: usize) -> String {
        let signal = &self.model.inputs[input];
        let rows = input * LEVELS..(input + 1) * LEVELS;
        let curve = Curve::new(steady.mean(), steady.sd(), rows, output);
        // One scale for all inputs, so that a weak one looks weak.
        let all = Curve::new(steady.mean(), steady.sd(), 0..steady.mean().nrows(), output);
        let y = Axis::padded(&self.model.outputs[output].name, all.range());
        let mut chart = Chart::new(size, Axis::new(&signal.name, (signal.min, signal.max)), y);
        curve.draw(&mut chart, sweep(self.model, input));
        chart.upright("guide", self.model.operating_point()[input]);
        chart.figure(&format!("Steady state against {}", signal.name), &self.caption("The output for a constant input"))
    }

    fn orders(&self, size: Size, orders: &Mat<f64>, output: usize) -> String {
        let highest = self.model.members_of(output).map(|member| member.behaviour().order()).max().unwrap_or(1);
        let endless = highest > 1 && self.model.heaviest_with_feedback(output).is_some();
        let highest = if endless { self.model.order() } else { highest };
        let parts = &orders.col_as_slice(output)[1..=highest];
        let top = extent(parts.iter().copied()).1;
        let y = Axis::new(
            format!("RMS in {}", self.model.outputs[output].name),
            (0.0, if top > 0.0 { 1.15 * top } else { 1.0 }),
        );
        let mut x = Axis::counting("order", 1.0, highest as f64);
        let bars = || parts.iter().zip(1..).map(|(&part, order)| (f64::from(order), part));
        if highest <= 12 {
            x = x.with_ticks(bars().map(|(order, _)| (order, order.to_string())).collect());
        }
        let mut chart = Chart::new(size, x, y);
        chart.boxes("bar", bars().map(|(order, part)| ((order - 0.35, order + 0.35), (0.0, part))));
        if highest <= 3 {
            bars().for_each(|(order, part)| chart.label(order, part, &Figure(part).to_string()));
        }
        let rest = if endless { ", the last with all higher ones" } else { "" };
        chart.figure(
            "Contribution of each order",
            &format!("Each order's part of this simulation{rest}. Parts can cancel."),
        )
    }

    fn caption(&self, text: &str) -> String {
        format!("{text}{}.", if self.model.has_bands() { ", with its 95% band" } else { "" })
    }
}

/// The levels of a steady-state curve, which span the training range.
fn sweep(model: &Model, input: usize) -> Spacing {
    let input = &model.inputs[input];
    Spacing { first: input.min, step: (input.max - input.min) / (LEVELS - 1) as f64 }
}

/// The contributions over all records, each weighted by its rows after the warm-up.
fn pooled_orders(model: &Model, records: &[Record<'_>]) -> Result<Mat<f64>> {
    let weight = |record: &Record<'_>| record.samples().saturating_sub(model.warm_up()).max(1) as f64;
    let total: f64 = records.iter().map(weight).sum();
    records.iter().try_fold(Mat::<f64>::zeros(model.order() + 1, model.outputs.len()), |sum, record| {
        let own = model.order_contributions(record.inputs())?;
        let share = (weight(record) / total).sqrt();
        Ok(Mat::from_fn(sum.nrows(), sum.ncols(), |k, l| sum[(k, l)].hypot(share * own[(k, l)])))
    })
}

/// Estimates with the ends of their band, which are empty for a model without bands.
struct Curve {
    mean: Vec<f64>,
    band: [Vec<f64>; 2],
}

impl Curve {
    fn new(mean: MatRef<'_, f64>, sd: Option<MatRef<'_, f64>>, rows: Range<usize>, output: usize) -> Self {
        let column = |values: MatRef<'_, f64>| rows.clone().map(|row| values[(row, output)]).collect::<Vec<_>>();
        let mean = column(mean);
        Self { band: band_ends(&mean, &sd.map(column).unwrap_or_default()), mean }
    }

    fn range(&self) -> (f64, f64) {
        with_band(extent(self.mean.iter().copied()), extent(self.band.concat()))
    }

    fn draw(&self, chart: &mut Chart, spacing: Spacing) {
        chart.band("band", spacing, &self.band[0], &self.band[1]);
        chart.line("simulated", spacing, &self.mean);
    }
}
