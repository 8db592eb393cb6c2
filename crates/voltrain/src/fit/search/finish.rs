//! From trials to members: refit on all rows, take posteriors, calibrate.

use rayon::prelude::*;
use voltrain_bayes::{Inference, Posterior};
use voltrain_lift::{Lifted, Lifting, Span, measured_spans};
use voltrain_mvals::Data;
use voltrain_tt::TensorTrain;

use super::average::Average;
use super::bands::{mean, noise_levels, warm_up_variances};
use super::features::{Features, Response};
use super::trial::{Bench, Depth, Trial, env};
use crate::fit::folds::thinned;
use crate::fit::{Fitted, Watch};
use crate::model::{Mixture, Noise, Weights};
use crate::{Member, OutputSummary, Result};

/// The most rows that members are refitted on, spread evenly over a longer record.
const REFIT_ROWS: usize = 1_000_000;
/// An exact covariance may cost this many flops per member.
const EXACT_FLOPS: f64 = 3e10;
/// The held-out error exceeds the training error by the variance of the fit twice over, and by a quarter more
/// because each fold fits on four fifths of the rows.
const GAP_PER_VARIANCE: f64 = 2.25;

/// Adds the members, noise and summary of one output to `fitted`.
pub(super) fn finish(bench: &Bench<'_>, trials: &[Trial], output: usize, watch: Watch<'_>, fitted: &mut Fitted) -> Result<()> {
    let (window, signal) = (bench.window, &bench.window.signals.outputs[0]);
    let (records, scaling, response) = (&window.signals.records, signal.scaling(), Response::new(bench.linear, window, None)?);
    let eligible = if bench.settings.fixed_order().is_some_and(|order| order > 1) { &trials[1..] } else { trials };
    let average = Average::choose(bench, eligible);
    let held_out: Vec<Span> = window.folds.iter().flat_map(|fold| fold.held_out.clone()).collect();
    let members = average.members.par_iter().map(|&(trial, weight)| {
        let (lifting, train, rows) = refit(bench, trial, &response, watch.part(0.0, 0.0))?;
        let posterior = unit_posterior(bench, trial, &lifting, &train, &rows, average.members.len())?;
        let prediction = posterior.predict(&Lifted::new(&lifting, records, &held_out)?)?;
        Ok((lifting, posterior, prediction, Span::count(&rows), weight))
    });
    let members = members.collect::<Result<Vec<_>>>()?;
    watch.report("calibrating the bands", 1.0)?;

    let count = bench.measured.len();
    let mixture = |row: usize, noise: f64| {
        let mut mixture = Mixture::default();
        members.iter().for_each(|(_, _, prediction, _, weight)| mixture.add(*weight, prediction.mean[(row, 0)], noise * prediction.model_variance[(row, 0)]));
        mixture
    };
    let training = bench.error(&(0..count).map(|row| mixture(row, 0.0).mean()).collect::<Vec<_>>());
    let error = bench.error(&average.simulated);
    // Coloured residuals tell a fit less than white ones of the same size. The gap between held-out and training
    // error shows how much less, and the posterior takes the white noise that would give the same gap.
    let leverage = mean((0..count).map(|row| mixture(row, 1.0).variance() - mixture(row, 0.0).variance())).max(1e-12);
    let noise = bench.given_noise().unwrap_or(((error - training) / (GAP_PER_VARIANCE * leverage)).max(training / (1.0 - leverage).max(0.5)));
    if env("LOG", 0.0) > 0.0 { eprintln!("members {} heldout {} training {} leverage {leverage} noise {}", members.len(), error.sqrt(), training.sqrt(), noise.sqrt()); }
    let residuals = bench.residuals(&average.simulated);
    let rows = (0..count).map(|row| (average.simulated[row], residuals[row], mixture(row, noise).variance())).collect();
    let unit = if signal.is_constant() { 0.0 } else { scaling.scale.powi(2) };
    let mut levels: Vec<_> = match bench.settings.noise_variance {
        Some(given) => vec![(0.0, given)],
        None => noise_levels(rows).into_iter().map(|(level, variance)| (scaling.undo(level), unit * variance)).collect(),
    };
    levels.dedup_by_key(|(level, _)| *level);
    let warm_up = warm_up_variances(window, &response).into_iter().map(|variance| unit * variance).collect();
    fitted.noise.push(Some(Noise { levels, warm_up }));

    fitted.summary.outputs.push(OutputSummary {
        rows: members.iter().map(|member| member.3).max().unwrap_or(0),
        deviation: signal.deviation,
        training_rmse: (unit * training).sqrt(),
        held_out_rmse: Some((unit * error).sqrt()),
        linear_held_out_rmse: Some((unit * bench.error(&trials[0].simulated)).sqrt()),
        candidates: trials.len(),
    });
    let member = |weight, lifting, weights: Weights| Member { weight, first_output: output, scalings: vec![scaling], lifting, weights };
    for (lifting, posterior, .., weight) in members {
        fitted.members.push(member(weight, lifting, posterior.with_noise_variance(noise)?.try_into()?));
    }
    let (lifting, train, _) = refit(bench, &trials[0], &response, watch.part(1.0, 1.0))?;
    fitted.linear.push(member(1.0, lifting, train.into()));
    Ok(())
}

/// The trial's candidate fitted on all rows whose history it covers, starting from its first fold.
fn refit(bench: &Bench<'_>, trial: &Trial, response: &Response, watch: Watch<'_>) -> Result<(Lifting, TensorTrain, Vec<Span>)> {
    let (window, candidate) = (bench.window, &trial.candidate);
    let features = Features::new(bench.settings, window, &candidate.recipe, response, bench.most_features())?;
    let lifting = features.lifting(window, candidate.features, candidate.scale)?;
    let rows = thinned(&measured_spans(&window.signals.records, lifting.warm_up().min(window.skip)), REFIT_ROWS);
    let start = bench.start(candidate, &features, Some((candidate, &trial.fits[0])), 0)?;
    let depth = Depth { rows: REFIT_ROWS, sweeps: env("SW3", 3.0) as usize, tolerance: 0.01 };
    let (train, _) = bench.fit(candidate, &lifting, start, &rows, depth, watch)?;
    Ok((lifting, train, rows))
}

/// The posterior of all cores for a noise variance of 1.
fn unit_posterior(bench: &Bench<'_>, trial: &Trial, lifting: &Lifting, train: &TensorTrain, rows: &[Span], members: usize) -> Result<Posterior> {
    let records = &bench.window.signals.records;
    let lifted = Lifted::new(lifting, records, rows)?;
    let targets = lifted.targets(records, |_, _| 0.0)?;
    let small = members * train.parameters().min(Span::count(rows)).pow(2) <= env("EXACT", 2e6) as usize;
    let inference = Inference { exact_flops: if small { EXACT_FLOPS } else { 0.0 }, ..Inference::new(1.0) };
    Ok(inference.linearised(train, &Data::new(&lifted, &targets)?, bench.solver(&trial.candidate).ridge)?)
}
