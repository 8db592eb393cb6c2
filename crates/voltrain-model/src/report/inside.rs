//! Panels that show the model itself: kernels, steady state and orders.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::axis::{Axis, extent};
use super::chart::{Chart, Size, Spacing, band_ends, panel, with_band};
use super::heat_map;
use super::kernels::{LowKernels, if_steady};
use super::steady::{self, Sweep};
use crate::validation::{centred, rms};
use crate::{Figure, Model, Record, Result};

/// Orders whose parts are so many times the output's deviation only cancel each other, and tell nothing.
const CANCELLING: f64 = 3.0;

/// What the panels of all outputs draw on. Kernels are about the operating point.
pub(super) struct Inside<'a> {
    model: &'a Model,
    records: &'a [Record<'a>],
    pub low: LowKernels<'a>,
    sweeps: Vec<Sweep>,
    /// Orders × outputs.
    orders: Option<Mat<f64>>,
}

impl<'a> Inside<'a> {
    pub fn new(model: &'a Model, records: &'a [Record<'a>]) -> Result<Self> {
        let sweeps = (0..model.inputs.len()).filter_map(|input| Sweep::new(model, input).transpose());
        Ok(Self {
            model,
            records,
            low: LowKernels::new(model)?,
            sweeps: sweeps.collect::<Result<_>>()?,
            orders: if_steady(pooled_orders(model, records))?,
        })
    }

    /// A linear model's steady state is a line and it has one order, so it gets only its first kernels.
    pub fn panels(&self, output: usize) -> Result<String> {
        let inputs = self.low.inputs_of(output);
        let nonlinear = self.model.members_of(output).any(|member| member.behaviour().order() > 1);
        let largest = CANCELLING * self.deviation(output);
        let orders =
            self.orders.as_ref().filter(|orders| orders.col(output).iter().skip(1).all(|&part| part <= largest));
        let others = self.low.diagonal.iter().len() + self.sweeps.len() + orders.iter().len();
        let size = panel(inputs.len() + if nonlinear { others } else { 0 });
        let mut html: String = inputs.into_iter().map(|input| self.first_kernel(size, output, input)).collect();
        if nonlinear {
            if self.low.diagonal.is_some() {
                html += &heat_map::figure(size, &self.low, output)?;
            }
            html += &steady::panels(size, self.model, &self.sweeps, self.records, output)?;
            html.extend(orders.map(|orders| self.orders(size, orders, output)));
        }
        Ok(html)
    }

    /// Of an output in these records or in training, whichever is larger.
    fn deviation(&self, output: usize) -> f64 {
        let values = self.records.iter().flat_map(|record| record.outputs().col(output).iter().copied());
        rms(&centred(values.filter(|value| !value.is_nan()).collect()))
            .max(self.model.summary.outputs[output].deviation)
    }

    fn first_kernel(&self, size: Size, output: usize, input: usize) -> String {
        let name = &self.model.inputs[input].name;
        let lags = self.model.lags(self.model.members_of(output), input);
        let curve = Curve::new(self.low.first.mean(), self.low.first.sd(), self.low.entries(output, input), output);
        let x = Axis::samples("lag", lags.start as f64, lags.end as f64 - 1.0, self.model.summary.sample_rate);
        // The scale reaches a fifth of the strongest input's effect, so that a weak input does not look strong.
        let swing = |input: usize| self.model.inputs[input].max - self.model.inputs[input].min;
        let effect = |input| {
            let peak =
                extent(self.low.entries(output, input).map(|entry| self.low.first.mean()[(entry, output)].abs())).1;
            peak * swing(input)
        };
        let least = 0.2 * extent((0..self.model.inputs.len()).map(effect)).1 / swing(input);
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
