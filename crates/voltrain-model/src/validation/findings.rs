//! What the scores and the residual tests of one output mean, in words.

use std::fmt;

use serde::Serialize;

use super::alignment::Misalignment;
use super::{InputCorrelation, OutputValidation};
use crate::Figure;
use crate::Model;

/// A correlation below this explains under 1% of the residual, however certain a long record makes it.
pub(super) const FAINT: f64 = 0.1;

/// One conclusion about an output. It displays as its message.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// Whether it speaks against the model. Otherwise it only informs.
    pub caution: bool,
    /// A sentence for the user.
    pub message: String,
}

/// What a [`Finding`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// Rows of the output were not measured.
    MissingRows,
    /// The model explains under half of the variance.
    PoorFit,
    /// The output is early or late, against the simulation or an input.
    Misaligned,
    /// The error is over twice that on held-out training data.
    WorseThanHeldOut,
    /// The error is over 10% above the linear model's.
    WorseThanLinear,
    /// A constant offset is over a quarter of the squared error.
    Offset,
    /// The residual correlates with an input.
    InputCorrelation,
    /// The residual was tested and correlates with no input.
    NoInputCorrelation,
    /// The residual correlates with its own past.
    ColouredResidual,
    /// The 95% band holds too few samples.
    NarrowBands,
    /// The 50% band holds too many samples.
    WideBands,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

fn caution(kind: FindingKind, message: String) -> Finding {
    Finding { kind, caution: true, message }
}

fn note(kind: FindingKind, message: String) -> Finding {
    Finding { kind, caution: false, message }
}

/// `misalignment` is asked only where the error of a simulation is large.
pub(super) fn of(
    model: &Model,
    output: usize,
    horizon: Option<usize>,
    result: &OutputValidation,
    misalignment: impl FnOnce() -> Option<Misalignment>,
) -> Vec<Finding> {
    if result.rows == 0 {
        return vec![caution(FindingKind::MissingRows, "it is missing in every row, so it has no scores".into())];
    }
    let mut findings =
        errors(result, horizon, model.summary.outputs[output].held_out_rmse.filter(|_| horizon.is_none()));
    let large =
        findings.iter().any(|finding| matches!(finding.kind, FindingKind::PoorFit | FindingKind::WorseThanHeldOut));
    if let Some(found) = (large && horizon.is_none()).then(misalignment).flatten() {
        // Every other test would see only its effects, and suggest another cause.
        findings.retain(|finding| finding.kind == FindingKind::PoorFit);
        findings.insert(0, misaligned(model, found));
        return findings;
    }
    let correlated: Vec<_> = result.input_correlations.iter().filter(|test| test.correlation.significant).collect();
    findings.extend(correlated.iter().map(|test| input_correlation(model, output, test)));
    if correlated.is_empty() && !result.input_correlations.is_empty() {
        let message = if result.input_correlations.iter().all(|test| test.correlation.bound > 0.8) {
            "the data is too short or too slow to tell whether the residual still depends on an input"
        } else {
            "the residual correlates with no input beyond chance"
        };
        findings.push(note(FindingKind::NoInputCorrelation, message.into()));
    }
    // The errors of forecasts that overlap are never white.
    let whiteness = result.autocorrelation.as_ref().filter(|_| horizon.is_none_or(|horizon| horizon == 1));
    if let Some(test) = whiteness.filter(|test| test.significant && test.peak.abs() >= FAINT) {
        let message = format!(
            "the residual is not white (autocorrelation {:.2} at lag {}): it holds coloured noise or model error",
            test.peak, test.peak_lag
        );
        findings.push(note(FindingKind::ColouredResidual, message));
    }
    findings.extend(bands(result));
    if result.missing_rows > 0 {
        let message = format!("it is missing in {} of the rows, which are not scored", result.missing_rows);
        findings.push(note(FindingKind::MissingRows, message));
    }
    findings.sort_by_key(|finding| !finding.caution);
    findings
}

fn errors(result: &OutputValidation, horizon: Option<usize>, held_out: Option<f64>) -> Vec<Finding> {
    let scores = &result.scores;
    let mut findings = Vec::new();
    if let Some(explained) = scores.nmse_db.map(|db| 1.0 - 10f64.powf(db / 10.0)).filter(|&share| share < 0.5) {
        let message = match explained {
            ..0.005 => "poor fit: the model does no better than a constant".into(),
            _ => format!("poor fit: the model explains only {:.0}% of the variance", 100.0 * explained),
        };
        findings.push(caution(FindingKind::PoorFit, message));
    }
    // Ratios between errors that are both negligible say nothing.
    if scores.nmse_db.is_some_and(|db| db < -100.0) || scores.rmse == 0.0 {
        return findings;
    }
    if let Some(held_out) = held_out.filter(|&held_out| scores.rmse > 2.0 * held_out) {
        let message = format!(
            "the RMSE is well above the {} on held-out training data: the system, the noise or the kind of input differs from training",
            Figure(held_out)
        );
        findings.push(caution(FindingKind::WorseThanHeldOut, message));
    }
    if result.linear.as_ref().is_some_and(|linear| scores.rmse > 1.1 * linear.rmse) {
        findings.push(caution(FindingKind::WorseThanLinear, "the linear model does better on this data".into()));
    }
    if scores.bias.abs() > scores.rmse * (3.0 / independent_rows(result).sqrt()).clamp(0.5, 0.95) {
        let run = if horizon.is_some() { "prediction" } else { "simulation" };
        let side = if scores.bias > 0.0 { "above" } else { "below" };
        let message = format!(
            "the measurements lie {} {side} the {run} on average; look for drift or a sensor offset",
            Figure(scores.bias.abs())
        );
        findings.push(caution(FindingKind::Offset, message));
    }
    findings
}

fn misaligned(model: &Model, found: Misalignment) -> Finding {
    let (what, lag, evidence) = match found {
        Misalignment::Simulation { lag, rmse } => ("the simulation".into(), lag, format!("RMSE {}", Figure(rmse))),
        Misalignment::Input { input, lag, correlation } => {
            (format!("input {}", model.inputs[input].name), lag, format!("correlation {correlation:.2}"))
        }
    };
    let relation = match lag {
        ..0 => format!("leads {what} by {} rows", -lag),
        _ => format!("follows {what} with a delay of {lag} rows"),
    };
    let remedy = "check the alignment of the columns, or refit with a delay that allows for it";
    caution(FindingKind::Misaligned, format!("the output {relation} ({evidence} at that shift); {remedy}"))
}

fn input_correlation(model: &Model, output: usize, test: &InputCorrelation) -> Finding {
    let name = &test.input;
    let lag = test.correlation.peak_lag;
    let peak = test.correlation.peak;
    let input = model.inputs.iter().position(|input| input.name == *name).unwrap_or(0);
    let lags = model.lags(model.members_of(output), input);
    let first = lags.start;
    let last = lags.end - 1;
    let meaning = match lag {
        _ if peak.abs() < FAINT => ", too faintly to matter".into(),
        ..0 if lag < first => {
            ", so the output leads the input; check the alignment of the columns, or look for feedback".into()
        }
        _ if lag > last && model.heaviest_with_feedback(output).is_none() => {
            format!(", past the model's last lag of {last}; fit with a longer memory")
        }
        _ if lag < first => format!(", before the model's delay of {first}; fit with a shorter delay"),
        _ => ", within the model's memory; the system has changed, or the model is too simple for this input".into(),
    };
    let message = format!(
        "the residual still correlates with input {name} at lag {lag} ({peak:.2}, bound {:.2}){meaning}",
        test.correlation.bound
    );
    Finding { kind: FindingKind::InputCorrelation, caution: peak.abs() >= FAINT, message }
}

fn bands(result: &OutputValidation) -> Option<Finding> {
    let chance = |share: f64| 3.0 * (share * (1.0 - share) / independent_rows(result)).sqrt();
    let coverage95 = result.scores.coverage95?;
    if coverage95 < 0.95 - chance(0.95).clamp(0.05, 0.25) {
        let message = format!("the bands are too narrow: the 95% band holds {:.0}% of the samples", 100.0 * coverage95);
        return Some(caution(FindingKind::NarrowBands, message));
    }
    let half = result.calibration.iter().find(|point| point.nominal == 0.5)?.observed;
    (half > 0.5 + chance(0.5).max(0.25)).then(|| {
        let message =
            format!("the bands are wider than needed: the 50% band holds {:.0}% of the samples", 100.0 * half);
        note(FindingKind::WideBands, message)
    })
}

/// How many independent samples the residual is worth, from its autocorrelation up to the first zero crossing.
fn independent_rows(result: &OutputValidation) -> f64 {
    let values = result.autocorrelation.iter().flat_map(|test| &test.values);
    result.rows as f64 / (1.0 + 2.0 * values.take_while(|&&value| value > 0.0).sum::<f64>())
}
