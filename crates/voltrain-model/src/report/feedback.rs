//! Panels for a member with feedback: its poles, and each branch's curve over where the training data was.

use voltrain_statespace::Curve;

use super::axis::{Axis, extent, place};
use super::chart::{Chart, Size, Spacing, band_ends, panel, with_band};
use crate::{Model, Pole, Result};

/// The share of a panel's height that the tallest bar of a histogram takes.
const TALLEST: f64 = 0.35;

/// For the heaviest such member of `output`, if it has one.
pub(super) fn panels(model: &Model, output: usize) -> Result<String> {
    let Some(member) = model.heaviest_with_feedback(output) else { return Ok(String::new()) };
    let curves = member.behaviour().curves()?;
    let size = panel(1 + curves.len());
    let poles = member.structure().poles.filter(|poles| !poles.iter().all(Pole::is_integrator));
    let mut html = poles.map(|poles| pole_map(size, &poles, model.summary.sample_rate)).unwrap_or_default();
    html.extend(curves.iter().enumerate().map(|(index, curve)| branch(size, index, curve)));
    Ok(html)
}

fn pole_map(size: Size, poles: &[Pole], sample_rate: Option<f64>) -> String {
    let (integrators, others): (Vec<Pole>, Vec<Pole>) = poles.iter().partition(|pole| pole.is_integrator());
    let points: Vec<_> = others.iter().map(|pole| (place(pole.frequency, sample_rate), pole.damping)).collect();
    let (low, high) = extent(others.iter().map(|pole| pole.frequency).chain([0.5]));
    let x = Axis::frequencies(low / 3.0, 1.5 * high, sample_rate);
    let y = Axis::padded("damping ratio", extent(points.iter().map(|point| point.1).chain([0.0])));
    let mut chart = Chart::new(size, x, y);
    chart.level("zero", 0.0);
    chart.upright("guide", place(0.5, sample_rate));
    chart.dots("simulated", &points);
    let hidden =
        if integrators.is_empty() { String::new() } else { format!(" Not shown: {} at 0.", integrators.len()) };
    chart.figure("Poles", &format!("A dot is a pair, or a real pole at damping 1. The dashed line is Nyquist.{hidden}"))
}

fn branch(size: Size, index: usize, Curve { z, shares, value, sd }: &Curve) -> String {
    let (first, last) = extent(z.iter().copied());
    let spacing = Spacing { first, step: (last - first) / (z.len() - 1).max(1) as f64 };
    let value = &bend(z, shares, value);
    let band = band_ends(value, sd.as_deref().unwrap_or_default());
    let y = Axis::padded("bend (scaled)", with_band(extent(value.iter().copied()), extent(band.concat())));
    let height = TALLEST * (y.high - y.low) / extent(shares.iter().copied()).1;
    let half = spacing.step / 2.0;
    let bars: Vec<_> =
        z.iter().zip(shares).map(|(z, share)| ((z - half, z + half), (y.low, y.low + share * height))).collect();
    let mut chart = Chart::new(size, Axis::new("argument (scaled)", (first - half, last + half)), y);
    chart.boxes("histogram", bars);
    chart.band("band", spacing, &band[0], &band[1]);
    chart.line("simulated", spacing, value);
    let band = if sd.is_some() { ", with its 95% band" } else { "" };
    chart.figure(
        &format!("Branch {}", index + 1),
        &format!("Its curve less a straight line{band}. Grey shows where the training data was."),
    )
}

/// `values` less their best line at these `shares`. The linear part of a member can make up for any line, and the line
/// in a branch is often so steep that it hides the curve.
fn bend(z: &[f64], shares: &[f64], values: &[f64]) -> Vec<f64> {
    let total: f64 = shares.iter().sum();
    let mean = |of: &dyn Fn(usize) -> f64| (0..z.len()).map(|bin| shares[bin] * of(bin)).sum::<f64>() / total;
    let centre = mean(&|bin| z[bin]);
    let level = mean(&|bin| values[bin]);
    let slope = mean(&|bin| (z[bin] - centre) * values[bin]) / mean(&|bin| (z[bin] - centre).powi(2));
    let line = |z: f64| if slope.is_finite() { level + slope * (z - centre) } else { 0.0 };
    z.iter().zip(values).map(|(&z, value)| value - line(z)).collect()
}
