//! The methods of fixed structure: `mvals`, `mvmals`, `bamvals` and `map`. Each gives one member for all outputs.

mod problem;
mod tune;

use voltrain_bayes::{Inference, Posterior};
use voltrain_lift::{Lifted, Span, check_inputs, simulate};
use voltrain_mvals::{Data, Fit, Ridge, Shape, Stop, solve_core};
use voltrain_tt::TensorTrain;

use self::problem::{Problem, mean_squares};
use super::data::{Dataset, Signals};
use super::diagnose;
use super::parts::Parts;
use crate::plan::Fixed;
use crate::progress::Watch;
use crate::{
    Member, Method, Model, Noise, Output, OutputSummary, Plan, Prior, Record, Result, Share, TrainMember, Warning,
};

/// An exact posterior may always cost this many flops, a fraction of a second; beyond that, half of what the fit did.
const FREE_POSTERIOR_FLOPS: f64 = 3e10;

/// The precision and the noise variance of a method with a prior. All outputs share them, in scaled units.
struct Hyperparameters {
    precision: f64,
    noise: f64,
    /// The held-out mean squared error of each output, if any were chosen by it.
    held_out: Option<Vec<f64>>,
}

pub(super) fn fit(plan: &Plan<'_>, fixed: &Fixed<'_>, given: &Signals<'_>, watch: Watch<'_>) -> Result<Model> {
    // The paper's conventions would take the inputs before each stretch for zeros, so they allow no gaps.
    let mut records: Vec<_> = if plan.prior == Some(Prior::Decay) {
        given.records.iter().flat_map(Record::unbroken).collect()
    } else {
        given.records.iter().try_for_each(|record| check_inputs(record.inputs()))?;
        given.records.iter().map(Record::without_times).collect()
    };
    let mut shifted;
    if plan.lead > 0 && !records.is_empty() {
        shifted = Dataset::new(&records);
        shifted.delay_outputs(plan.lead);
        records = shifted.records_of(&shifted.inputs, &shifted.outputs)?;
    }
    let signals = given.with_records(records)?;
    let mut parts = fit_member(plan, fixed, &signals, watch)?;
    parts.summary.warnings.splice(0..0, diagnose::gaps_and_constants(given));
    parts.into_model(&given.outputs, &signals)?.with_lead(plan.lead)
}

fn fit_member(plan: &Plan<'_>, fixed: &Fixed<'_>, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Parts> {
    let problem = Problem::new(plan, fixed, signals, watch.part(0.0, 0.0))?;
    let start = problem.start()?;
    let prior = plan.prior.map(|_| hyperparameters(&problem, &start, watch.part(0.0, 0.7))).transpose()?;
    let held_out = prior.as_ref().and_then(|prior| prior.held_out.as_deref());
    let watch = if held_out.is_some() { watch.part(0.7, 1.0) } else { watch };
    let ridge = prior.as_ref().map_or(0.0, |prior| prior.precision * prior.noise);

    let lifted = Lifted::new(&problem.lifting, &signals.records, &problem.rows)?.for_many_passes();
    let targets = lifted.targets(&signals.records, |output, y| problem.scalings[output].apply(y))?;
    let data = Data::new(&lifted, &targets)?;
    let fit = watch.sweep("fitting", &fixed.sweeps, start, &data, problem.solver(ridge).as_ref())?;
    let lifting = problem.lifting.clone();
    let member = match &prior {
        None => TrainMember::new(lifting, fit.train.clone(), problem.past)?,
        Some(prior) => {
            watch.report("finding the posterior", 1.0)?;
            TrainMember::with_posterior(lifting, posterior(&problem, &fit, &data, prior)?, problem.past)?
        }
    };
    let mut linear = Shape::new(signals.outputs.len(), problem.lifting.width(), 1, &[])?.constant_start(0)?;
    solve_core(&mut linear, 0, &data, &Ridge::new(ridge))?;
    let linear = TrainMember::new(problem.lifting.clone(), linear, problem.past)?;

    let mut parts = Parts::new(plan);
    add_outputs(&mut parts, &problem, &mean_squares(&simulate(member.train(), &lifted)?, &targets), held_out);
    parts.members.push(Member::of_train(0, problem.scalings.clone(), member));
    parts.linear.push(Member::of_train(0, problem.scalings.clone(), linear));
    parts.summary.warnings.extend(warnings(&problem, &fit));
    parts.summary.sweeps = Some(sweeps(&fit));
    let unit = problem.scalings[0].scale.powi(2);
    parts.summary.hyperparameters =
        prior.map(|prior| (prior.precision, plan.given.noise_variance.unwrap_or(prior.noise * unit)));
    Ok(parts)
}

fn hyperparameters(problem: &Problem<'_>, start: &TensorTrain, watch: Watch<'_>) -> Result<Hyperparameters> {
    let given = &problem.plan.given;
    match (given.precision, given.noise_variance.map(|noise| noise / problem.scalings[0].scale.powi(2))) {
        (Some(precision), Some(noise)) => Ok(Hyperparameters { precision, noise, held_out: None }),
        (precision, noise) => {
            let ((precision, noise), errors) = problem.tune(start, precision, noise, watch)?;
            Ok(Hyperparameters { precision, noise, held_out: Some(errors) })
        }
    }
}

fn sweeps(fit: &Fit) -> f64 {
    (fit.history.len() - 1) as f64 / if fit.train.order() == 1 { 1.0 } else { 2.0 }
}

fn posterior(problem: &Problem<'_>, fit: &Fit, data: &Data<'_>, prior: &Hyperparameters) -> Result<Posterior> {
    let ridge = prior.precision * prior.noise;
    let sweep_cost = problem.shape.sweep_cost(Span::count(&problem.rows), problem.solver(ridge).as_ref());
    let mut inference = Inference::new(prior.noise);
    inference.exact_flops = FREE_POSTERIOR_FLOPS.max(0.5 * sweeps(fit) * sweep_cost);
    if problem.plan.method == Method::Map {
        // The sweeps have already minimised this very objective.
        inference.steps = Ridge::new(ridge).steps;
    }
    let prior = voltrain_bayes::Prior::Tikhonov { precision: prior.precision };
    Ok(inference.of_core(&fit.train, problem.core()?, data, &prior)?)
}

/// Given the scaled mean squared errors of each.
fn add_outputs(parts: &mut Parts, problem: &Problem<'_>, training: &[f64], held_out: Option<&[f64]>) {
    for (index, (signal, scaling)) in problem.signals.outputs.iter().zip(&problem.scalings).enumerate() {
        let mut fit = OutputSummary::default();
        fit.rows = Span::count(&problem.rows);
        fit.deviation = signal.deviation;
        fit.training_rmse = scaling.scale * training[index].sqrt();
        fit.held_out_rmse = held_out.map(|errors| scaling.scale * errors[index].sqrt());
        fit.candidates = 1;
        // The weights see one noise variance; where that was chosen, each output's band takes its own held-out error.
        let noise = problem.plan.given.noise_variance.or(fit.held_out_rmse.map(|rmse| rmse * rmse));
        parts.outputs.push(Output::new(signal.name.clone(), Share::whole(0), noise.map(Noise::constant)));
        let unexplained = (fit.held_out_rmse.unwrap_or(fit.training_rmse) / fit.deviation).powi(2);
        parts.summary.warnings.extend(diagnose::poor_fit(signal, unexplained));
        parts.summary.outputs.push(fit);
    }
}

fn warnings(problem: &Problem<'_>, fit: &Fit) -> Vec<Warning> {
    let given = &problem.plan.given;
    let mut warnings = Vec::new();
    if let Some(asked) = given.ranks.filter(|_| !problem.shape.lowered().is_empty()) {
        warnings.push(Warning::RanksLowered { asked: asked.to_vec(), used: problem.shape.ranks().to_vec() });
    }
    if fit.stop == Stop::SweepLimit && given.sweeps.is_none() && problem.fixed.sweeps.tolerance > 0.0 {
        warnings.push(Warning::SweepLimit { sweeps: problem.fixed.sweeps.most });
    }
    warnings
}
