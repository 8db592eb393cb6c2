//! The default fit.
//!
//! ```text
//! records ─ prepare ─▶ rows and folds ─ search ─▶ trials ─ average ─▶ members ─ calibrate ─▶ Model
//!                           ▲                                                                  │
//!                           └──────── review: spikes, drift, feedback, dropped inputs ─────────┘
//! ```

use faer::Mat;

use super::data::{Dataset, Signals};
use super::diagnose;
use super::linear::Pilot;
use super::prepare::prepare;
use super::review::Reviewer;
use super::round::Round;
use super::tuning::TUNING;
use crate::progress::Watch;
use crate::{Error, Model, Plan, Result};

pub(super) fn fit(plan: &Plan<'_>, given: &Signals<'_>, watch: Watch<'_>) -> Result<Model> {
    if given.inputs.iter().all(|input| input.is_constant()) {
        return Err(Error::ConstantInputs);
    }
    let prepared = prepare(plan, given, watch.part(0.0, 0.0))?;
    let data = &prepared.data;
    let signals =
        given.with_records(data.records_of(&data.inputs, &data.outputs)?)?.with_twins(prepared.twins.as_ref());
    let reviewer = Reviewer { plan, data, pilot: Pilot::new(plan, &signals, watch.part(0.0, 0.0)) };
    let beliefs = (0..signals.outputs.len()).map(|output| reviewer.first_belief(&prepared, output));
    let mut beliefs = beliefs.collect::<Result<Vec<_>>>()?;

    // Most records need one round.
    let mut round = 0;
    loop {
        let mut parts = Round { plan, data, signals: &signals, beliefs: &beliefs }.fit(watch)?;
        let errors = parts.summary.outputs.iter().map(|fit| fit.held_out_rmse.unwrap_or(fit.training_rmse));
        let found: Vec<_> =
            beliefs.iter().zip(errors).flat_map(|(belief, rmse)| belief.findings(data, &signals, rmse)).collect();
        let warnings = [
            diagnose::gaps_and_constants(given),
            diagnose::inputs(&signals, plan.keep_all_rows)?,
            prepared.findings.clone(),
        ];
        parts.summary.warnings.splice(0..0, warnings.into_iter().flatten().chain(found));
        let model = parts.into_model(given, &signals)?;

        let mut simulated = simulate(&model, data)?;
        for (output, fit) in model.summary().outputs.iter().enumerate() {
            let learnt_by_heart = fit.held_out_rmse > Some(TUNING.review.by_heart * fit.training_rmse);
            if let Some(linear) = model.linear().filter(|_| learnt_by_heart) {
                let linear = simulate(&linear, data)?;
                reviewer.uncover_spikes(
                    &beliefs[output],
                    simulated.col_as_slice_mut(output),
                    linear.col_as_slice(output),
                );
            }
        }
        let mut settled = true;
        for (output, belief) in beliefs.iter_mut().enumerate().filter(|_| round + 1 < TUNING.review.most_rounds) {
            if let Some(next) = reviewer.review(belief, simulated.col_as_slice(output), model.warm_up(), round)? {
                *belief = next;
                settled = false;
            }
        }
        if settled {
            return model.with_lead(prepared.lead);
        }
        round += 1;
    }
}

/// In all rows of `data`.
fn simulate(model: &Model, data: &Dataset) -> Result<Mat<f64>> {
    let mut simulated = Mat::zeros(data.rows(), data.outputs.ncols());
    for piece in &data.pieces {
        simulated.get_mut(piece.clone(), ..).copy_from(model.simulate_mean(data.inputs.get(piece.clone(), ..))?);
    }
    Ok(simulated)
}
