//! The default fit.
//!
//! ```text
//! records ─ prepare ─▶ rows and folds ─ search ─▶ trials ─ average ─▶ members ─ calibrate ─▶ Model
//! ```

use rayon::prelude::*;

use super::average::{Average, Pool};
use super::calibrate::{Calibration, calibrate};
use super::linear::LinearStage;
use super::parts::Parts;
use super::prepare::{Signals, diagnose};
use super::search::{Draft, Family, HeldOut, Request, Score, Search, Trial};
use super::trains::Trains;
use super::tuning::TUNING;
use crate::progress::Watch;
use crate::{Output, OutputSummary, Plan, Result, Share, Warning};

/// The position of the linear model among the trials.
const LINEAR: usize = 0;

pub(super) fn fit(plan: &Plan<'_>, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Parts> {
    let mut parts = Parts::new(plan);
    parts.summary.warnings = diagnose::inputs(signals)?;
    let share = (signals.outputs.len() as f64).recip();
    for output in 0..signals.outputs.len() {
        let watch = watch.part(output as f64 * share, (output + 1) as f64 * share);
        fit_output(plan, &signals.only_output(output), watch, &mut parts)?;
    }
    Ok(parts)
}

/// Adds the only output of `signals` to `parts`.
fn fit_output(plan: &Plan<'_>, signals: &Signals<'_>, watch: Watch<'_>, parts: &mut Parts) -> Result<()> {
    let stage = LinearStage::new(plan, signals, watch.part(0.0, 0.0))?;
    let held_out =
        HeldOut { measured: stage.window.measured(), cheap_size: TUNING.average.cheap_size * plan.work_factor() };

    let trains = Trains::new(plan, &stage, &held_out)?;
    let Search { trials, log } = trains.search(watch.part(0.05, 0.85))?;

    let scores: Vec<_> = trials.iter().map(|trial| trial.score.clone()).collect();
    let average = average(plan, &held_out, &scores);

    let error = held_out.error(&average.simulated);
    let request = Request { output: parts.outputs.len(), error, members: average.members.len(), with_posterior: true };
    let drafts = refit(&trials, &average, request, watch.part(0.85, 0.85))?;
    let linear = trials[LINEAR].fit.refit(Request { with_posterior: false, ..request }, watch.part(1.0, 1.0))?;

    let seen: Vec<_> = average.members.iter().zip(&drafts).map(|(&(_, weight), draft)| (weight, &draft.seen)).collect();
    let signal = &signals.outputs[0];
    let calibration = calibrate(
        &held_out,
        &average.simulated,
        &seen,
        &stage.unknown_past.beyond_held,
        signal.scaling(),
        plan.given.noise_variance,
    );

    let rmse = |error: f64| signal.scaling().scale * error.sqrt();
    let mut summary = OutputSummary::default();
    summary.rows = drafts.iter().map(|draft| draft.rows).max().unwrap_or(0);
    summary.deviation = signal.deviation;
    summary.training_rmse = rmse(calibration.training_error);
    summary.held_out_rmse = Some(rmse(error));
    summary.linear_held_out_rmse = Some(rmse(held_out.error(&scores[LINEAR].simulated)));
    summary.candidates = trials.len();
    parts.summary.outputs.push(summary);
    parts.summary.searches.push(log);
    parts.summary.warnings.extend(warnings(&stage, &held_out, &average, &calibration));

    let mut shares = Vec::new();
    for ((draft, (_, weight)), noise) in drafts.into_iter().zip(average.members).zip(calibration.member_noises) {
        shares.push(Share { member: parts.members.len(), weight });
        parts.members.push((draft.finish)(noise)?);
    }
    if let Some(train) = parts.members[shares[0].member].as_train() {
        parts.summary.warnings.extend(diagnose::lowered_ranks(plan.given.ranks, train.train().ranks()));
    }
    parts.linear.push((linear.finish)(1.0)?);
    parts.outputs.push(Output::new(signal.name.clone(), shares, Some(calibration.noise)));
    Ok(())
}

/// A given order rules the linear model out, unless no other trial could be fitted.
fn average(plan: &Plan<'_>, held_out: &HeldOut, scores: &[Score]) -> Average {
    let pool = Pool { held_out, scores };
    match plan.given.order {
        Some(2..) if scores.len() > 1 => pool.choose(LINEAR + 1..scores.len()),
        _ => pool.hedged(pool.choose(0..scores.len()), LINEAR),
    }
}

fn refit(trials: &[Trial<'_>], average: &Average, request: Request, watch: Watch<'_>) -> Result<Vec<Draft>> {
    average.members.par_iter().map(|&(trial, _)| trials[trial].fit.refit(request, watch)).collect()
}

fn warnings(stage: &LinearStage<'_>, held_out: &HeldOut, average: &Average, calibration: &Calibration) -> Vec<Warning> {
    let signals = stage.window.signals;
    let error = held_out.error(&average.simulated);
    let mut warnings = diagnose::output(signals, error, calibration.independent_errors, stage.lingers);
    let rows = stage.window.held_out().into_iter().flat_map(|span| span.rows);
    warnings.extend(diagnose::output_spike(
        &signals.outputs[0],
        rows.zip(held_out.measured.iter().zip(&average.simulated)),
    ));
    warnings
}
