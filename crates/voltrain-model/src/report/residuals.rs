//! The residual tests and the calibration of one output.

use super::axis::Axis;
use super::chart::{Chart, Size, panel};
use crate::{Correlation, Coverage, OutputValidation};

pub(super) fn panels(output: &OutputValidation) -> String {
    let size = panel(2 + output.input_correlations.len());
    let own = output.autocorrelation.iter().map(|test| correlation(size, "Residual autocorrelation", test));
    let inputs = output.input_correlations.iter();
    let inputs = inputs.map(|test| correlation(size, &format!("Residual against {}", test.input), &test.correlation));
    own.chain(inputs).chain(calibration(size, &output.calibration)).collect()
}

fn correlation(size: Size, title: &str, test: &Correlation) -> String {
    let first = test.first_lag as f64;
    let reach = 1.15 * test.peak.abs().max(test.bound);
    let x = Axis::counting("lag (samples)", first.min(0.0), first + test.values.len() as f64 - 1.0);
    let mut chart = Chart::new(size, x, Axis::padded("correlation", (-reach, reach)));
    chart.boxes("band", [((f64::NEG_INFINITY, f64::INFINITY), (-test.bound, test.bound))]);
    chart.stems("simulated", first, &test.values);
    chart.level("zero", 0.0);
    let verdict = if test.significant {
        chart.dots("flagged", &[(test.peak_lag as f64, test.peak)]);
        format!("Peak of {:.3} at lag {}, beyond the", test.peak, test.peak_lag)
    } else {
        "Every lag is within the".into()
    };
    chart.figure(title, &format!("{verdict} shaded bound of chance, ±{:.3}.", test.bound))
}

fn calibration(size: Size, curve: &[Coverage]) -> Option<String> {
    let points: Vec<_> = curve.iter().map(|point| (100.0 * point.nominal, 100.0 * point.observed)).collect();
    points.first()?;
    let percent = |label| Axis::new(label, (0.0, 103.0));
    let mut chart = Chart::new(size, percent("nominal band (%)"), percent("samples inside (%)"));
    chart.polyline("guide", &[(0.0, 0.0), (100.0, 100.0)]);
    chart.polyline("simulated", &points);
    chart.dots("simulated", &points);
    Some(chart.figure("Calibration of the bands", "Too narrow below the diagonal, too wide above it."))
}
