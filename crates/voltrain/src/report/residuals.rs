//! The residual tests and the calibration of one output.

use super::axis::Axis;
use super::chart::{Chart, PANEL};
use crate::{Correlation, Coverage, OutputValidation};

pub(super) fn panels(output: &OutputValidation) -> String {
    let own = output.autocorrelation.iter().map(|test| correlation("Residual autocorrelation", test));
    let inputs = output.input_correlations.iter();
    let inputs = inputs.map(|test| correlation(&format!("Residual against {}", test.input), &test.correlation));
    own.chain(inputs).chain(calibration(&output.calibration)).collect()
}

fn correlation(title: &str, test: &Correlation) -> String {
    let (first, reach) = (test.first_lag as f64, 1.15 * test.peak.abs().max(test.bound));
    let x = Axis::counting("lag (samples)", first.min(0.0), first + test.values.len() as f64 - 1.0);
    let mut chart = Chart::new(PANEL, x, Axis::padded("correlation", (-reach, reach)));
    chart.boxes("band", [((f64::NEG_INFINITY, f64::INFINITY), (-test.bound, test.bound))]);
    chart.stems("simulated", first, &test.values);
    chart.level("zero", 0.0);
    let verdict = if test.significant {
        chart.dots("flagged", &[(test.peak_lag as f64, test.peak)]);
        format!("Peak of {:.3} at lag {}, beyond the", test.peak, test.peak_lag)
    } else {
        "Every lag is within the".into()
    };
    chart.figure(title, &format!("{verdict} shaded bound of ±{:.3} that chance allows.", test.bound))
}

fn calibration(curve: &[Coverage]) -> Option<String> {
    let points: Vec<_> = curve.iter().map(|point| (100.0 * point.nominal, 100.0 * point.observed)).collect();
    points.first()?;
    let percent = |label| Axis::new(label, (0.0, 103.0));
    let mut chart = Chart::new(PANEL, percent("nominal band (%)"), percent("samples inside (%)"));
    chart.polyline("guide", &[(0.0, 0.0), (100.0, 100.0)]);
    chart.polyline("simulated", &points);
    chart.dots("simulated", &points);
    Some(chart.figure("Calibration of the bands", "Below the diagonal the bands are too narrow; above it, too wide."))
}
