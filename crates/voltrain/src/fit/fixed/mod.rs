//! The methods of fixed structure: `mvals`, `mvmals`, `bamvals` and `map`. Each gives one member for all outputs.

mod plan;
mod tune;

use voltrain_bayes::Inference;
use voltrain_lift::{Lifted, Span, simulate};
use voltrain_mvals::{Data, Ridge, Shape, Stop, solve_core};

use self::plan::Plan;
use super::folds::mean_squares;
use super::{Fitted, Signals, Watch, diagnose};
use crate::model::{Noise, Weights};
use crate::{Member, Method, OutputSummary, Prior, Result, Summary, Volterra, Warning};

/// An exact posterior may always cost this many flops, a fraction of a second; beyond that, half of what the fit did.
const FREE_POSTERIOR_FLOPS: f64 = 3e10;

pub(super) fn fit(settings: &Volterra, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Fitted> {
    let method = settings.method.unwrap_or_default();
    let prior = match method {
        Method::Map => Some(settings.prior.unwrap_or(Prior::Decay)),
        Method::Bamvals => Some(settings.prior.unwrap_or(Prior::Tikhonov)),
        _ => None,
    };
    let plan = Plan::new(settings, signals, prior == Some(Prior::Decay), watch.part(0.0, 0.0))?;
    let start = plan.start()?;
    // Under a prior all outputs share one noise variance, in scaled units.
    let unit = plan.scalings[0].scale.powi(2);
    let (hyperparameters, held_out, watch) =
        match (prior, settings.precision, settings.noise_variance.map(|noise| noise / unit)) {
            (None, ..) => (None, None, watch),
            (_, Some(precision), Some(noise)) => (Some((precision, noise)), None, watch),
            (_, precision, noise) => {
                let (chosen, errors) = plan.tune(&start, precision, noise, watch.part(0.0, 0.7))?;
                (Some(chosen), Some(errors), watch.part(0.7, 1.0))
            }
        };
    let ridge = hyperparameters.map_or(0.0, |(precision, noise)| precision * noise);

    let lifted = Lifted::new(&plan.lifting, &signals.records, &plan.rows)?.for_many_passes();
    let targets = lifted.targets(&signals.records, |output, y| plan.scalings[output].apply(y))?;
    let (data, solver, rows) = (Data::new(&lifted, &targets)?, plan.solver(ridge), Span::count(&plan.rows));
    let fit = watch.sweep("fitting", &plan.sweeps, start, &data, solver.as_ref())?;
    let sweeps = (fit.history.len() - 1) as f64 / if plan.shape.order() == 1 { 1.0 } else { 2.0 };
    let weights = match hyperparameters {
        None => Weights::from(fit.train),
        Some((precision, noise)) => {
            watch.report("finding the posterior", 1.0)?;
            let mut inference = Inference::new(noise);
            inference.exact_flops =
                FREE_POSTERIOR_FLOPS.max(0.5 * sweeps * plan.shape.sweep_cost(rows, solver.as_ref()));
            if method == Method::Map {
                // The sweeps have already minimised this very objective.
                inference.steps = Ridge::new(ridge).steps;
            }
            let prior = voltrain_bayes::Prior::Tikhonov { precision };
            inference.of_core(&fit.train, plan.core()?, &data, &prior)?.try_into()?
        }
    };
    let member = |weights| Member {
        weight: 1.0,
        first_output: 0,
        scalings: plan.scalings.clone(),
        lifting: plan.lifting.clone(),
        weights,
    };
    let mut linear = Shape::new(signals.outputs.len(), plan.lifting.width(), 1, &[])?.constant_start(0)?;
    solve_core(&mut linear, 0, &data, &Ridge::new(ridge))?;
    let (member, linear) = (member(weights), member(linear.into()));

    let training = mean_squares(&simulate(member.train(), &lifted)?, &targets);
    let outputs = signals.outputs.iter().zip(&plan.scalings).enumerate().map(|(k, (output, scaling))| OutputSummary {
        rows,
        deviation: output.deviation,
        training_rmse: scaling.scale * training[k].sqrt(),
        held_out_rmse: held_out.as_ref().map(|errors: &Vec<f64>| scaling.scale * errors[k].sqrt()),
        linear_held_out_rmse: None,
        candidates: 1,
    });
    let outputs: Vec<_> = outputs.collect();
    let poor = |(signal, fit): (_, &OutputSummary)| {
        diagnose::poor_fit(signal, (fit.held_out_rmse.unwrap_or(fit.training_rmse) / fit.deviation).powi(2))
    };
    let mut warnings: Vec<_> = signals.outputs.iter().zip(&outputs).filter_map(poor).collect();
    if let Some(asked) = settings.ranks.clone().filter(|_| !plan.shape.lowered().is_empty()) {
        warnings.push(Warning::RanksLowered { asked, used: plan.shape.ranks().to_vec() });
    }
    if fit.stop == Stop::SweepLimit && settings.sweeps.is_none() && plan.sweeps.tolerance > 0.0 {
        warnings.push(Warning::SweepLimit { sweeps: plan.sweeps.most });
    }
    // The weights see one noise variance; where that was chosen, each output's band takes its own held-out error.
    let noise = |fit: &OutputSummary| {
        settings.noise_variance.or(fit.held_out_rmse.map(|rmse| rmse * rmse)).map(Noise::constant)
    };
    let noise = outputs.iter().map(noise).collect();
    let summary = Summary {
        method,
        prior,
        seed: settings.seed.unwrap_or(0),
        sample_rate: settings.sample_rate,
        hyperparameters: hyperparameters
            .map(|(precision, noise)| (precision, settings.noise_variance.unwrap_or(noise * unit))),
        sweeps: Some(sweeps),
        updated_rows: 0,
        outputs,
        warnings,
    };
    Ok(Fitted { members: vec![member], linear: vec![linear], noise, summary })
}
