//! The default fit.
//!
//! ```text
//! records ─ prepare ─▶ rows and folds ─ search ─▶ trials ─ average ─▶ members ─ calibrate ─▶ Model
//!                           ▲                                                                  │
//!                           └──────── review: spikes, drift, feedback, dropped inputs ─────────┘
//! ```

use std::ops::Range;

use faer::Mat;

use super::data::{Dataset, Signals};
use super::diagnose;
use super::linear::Pilot;
use super::parts::Parts;
use super::prepare::prepare;
use super::review::{Belief, Reviewer};
use super::round::Round;
use super::tuning::TUNING;
use crate::progress::Watch;
use crate::{Error, Model, Plan, Result};

pub(super) fn fit(plan: &Plan<'_>, given: &Signals<'_>, watch: Watch<'_>) -> Result<Model> {
    if given.inputs.iter().all(|input| input.is_constant()) {
        return Err(Error::ConstantInputs);
    }
    let before = watch.part(0.0, 0.0);
    let prepared = prepare(plan, given, before)?;
    let data = &prepared.data;
    let signals =
        given.with_records(data.records_of(&data.inputs, &data.outputs)?)?.with_twins(prepared.twins.as_ref());
    let reviewer = Reviewer { plan, data, pilot: Pilot::new(plan, &signals, before) };
    let beliefs = (0..signals.outputs.len()).map(|output| reviewer.first_belief(&prepared, output));
    let beliefs = beliefs.collect::<Result<Vec<_>>>()?;

    let groups = Round { plan, data, signals: &signals, beliefs: &beliefs }.groups(before)?;
    let fitted = watch.each(&groups, |group, watch| settle(&reviewer, &signals, beliefs.clone(), group, watch))?;

    let mut parts = Parts::new(plan);
    parts.summary.warnings.extend(diagnose::gaps_and_constants(given));
    parts.summary.warnings.extend(diagnose::inputs(&signals, plan.keep_all_rows)?);
    parts.summary.warnings.extend(prepared.findings.iter().cloned());
    let (fitted, beliefs): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
    fitted.into_iter().for_each(|group| parts.append(group));
    let model = parts.into_model(&given.outputs, &signals)?.with_lead(prepared.lead)?;
    super::predictor::learn(model, data, &beliefs.concat())
}

/// Fits a group of outputs until the review has nothing to change. Most records need one round.
fn settle(
    reviewer: &Reviewer<'_>,
    signals: &Signals<'_>,
    mut beliefs: Vec<Belief>,
    group: &Range<usize>,
    watch: Watch<'_>,
) -> Result<(Parts, Vec<Belief>)> {
    let Reviewer { plan, data, .. } = *reviewer;
    let mut round = 0;
    loop {
        let mut parts = Round { plan, data, signals, beliefs: &beliefs }.fit(group.clone(), watch)?;
        let own = &mut beliefs[group.clone()];
        let is_last = round + 1 == TUNING.review.most_rounds;
        if is_last
            || !review(reviewer, &parts.clone().into_model(&signals.outputs[group.clone()], signals)?, own, round)?
        {
            let errors = parts.summary.outputs.iter().map(|fit| fit.held_out_rmse.unwrap_or(fit.training_rmse));
            let found = own.iter().zip(errors).flat_map(|(belief, rmse)| belief.findings(data, signals, rmse));
            parts.summary.warnings.splice(0..0, found.collect::<Vec<_>>());
            return Ok((parts, own.to_vec()));
        }
        round += 1;
    }
}

/// Whether `model` has changed any of the beliefs about its outputs.
fn review(reviewer: &Reviewer<'_>, model: &Model, beliefs: &mut [Belief], round: usize) -> Result<bool> {
    let mut simulated = simulate(model, reviewer.data)?;
    let mut changed = false;
    for (output, (belief, fit)) in beliefs.iter_mut().zip(&model.summary().outputs).enumerate() {
        let simulated = simulated.col_as_slice_mut(output);
        let learnt_by_heart = fit.held_out_rmse > Some(TUNING.review.by_heart * fit.training_rmse);
        if let Some(linear) = learnt_by_heart.then(|| model.linear()).flatten() {
            reviewer.uncover_spikes(belief, simulated, simulate(&linear, reviewer.data)?.col_as_slice(output));
        }
        if let Some(next) = reviewer.review(belief, simulated, model.warm_up(), round)? {
            *belief = next;
            changed = true;
        }
    }
    Ok(changed)
}

/// In all rows of `data`.
fn simulate(model: &Model, data: &Dataset) -> Result<Mat<f64>> {
    let mut simulated = Mat::zeros(data.rows(), model.outputs().len());
    for piece in &data.pieces {
        simulated.get_mut(piece.clone(), ..).copy_from(model.simulate_mean(data.inputs.get(piece.clone(), ..))?);
    }
    Ok(simulated)
}
