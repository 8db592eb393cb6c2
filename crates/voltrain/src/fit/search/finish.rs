//! From trials to the members of one output: refit on all rows, take posteriors, calibrate.

use std::sync::Arc;

use rayon::prelude::*;
use voltrain_bayes::{Inference, Posterior, Prediction};
use voltrain_lift::{Lifted, Lifting, Span, measured_spans};
use voltrain_mvals::Data;
use voltrain_tt::TensorTrain;

use super::average::Average;
use super::bands::{Errors, effective_count, mean, rows_showing_the_past, warm_up_variances};
use super::features::Features;
use super::response::Response;
use super::trial::{Bench, Depth, Trial};
use crate::fit::folds::thinned;
use crate::fit::{Fitted, Watch, diagnose};
use crate::model::{Mixture, Noise, Scaling, Weights, input_sizes};
use crate::{Member, OutputSummary, Result, Warning};

/// Members are refitted on at most a million rows, spread evenly over a longer record.
const REFIT: Depth = Depth { rows: 1_000_000, sweeps: 3 };
/// The entries of all exact covariances of one output: 8 MB on disk, and two million flops per simulated sample.
const EXACT_ENTRIES: usize = 2_000_000;
/// The held-out error exceeds the training error by the variance of the fit twice over, and by a quarter more
/// because each fold fits on four fifths of the rows.
const GAP_PER_VARIANCE: f64 = 2.25;
/// Structure that explains less of the error than this times the doubt could not have been found, so the model's
/// variance allows for it.
const UNRESOLVED_PER_DOUBT: f64 = 0.5;
/// A difference in deviance that chance rarely gives.
const CLEARLY_BETTER: f64 = 6.0;

/// A trial's candidate, fitted on all rows.
struct Refit {
    lifting: Lifting,
    train: TensorTrain,
    rows: Vec<Span>,
}

/// A member before its noise is known.
struct Draft {
    weight: f64,
    refit: Refit,
    ridge: f64,
    /// For a noise variance of 1.
    posterior: Posterior,
    /// In the held-out rows of the folds.
    prediction: Prediction,
}

/// Adds the members, noise, summary and warnings of one output to `fitted`.
pub(super) fn finish(
    bench: &Bench<'_>,
    trials: &[Trial],
    lingers: bool,
    watch: Watch<'_>,
    fitted: &mut Fitted,
) -> Result<()> {
    let (window, settings, signal) = (bench.window, bench.settings, &bench.window.signals.outputs[0]);
    let average = match settings.fixed_order() {
        Some(2..) => Average::choose(bench, &trials[1..]),
        _ => Average::choose(bench, trials).hedged(bench, &trials[0]),
    };
    let response = Arc::new(Response::new(bench.linear, window, None)?);
    let (error, residuals) = (bench.error(&average.simulated), bench.residuals(&average.simulated));
    // The better the model, the further into a record the unknown past shows.
    let unknown_past = warm_up_variances(window, &response);
    let skip = window.skip.max(rows_showing_the_past(&unknown_past, error));
    let drafts = average.members.par_iter().map(|&(trial, weight)| {
        let refit = Refit::new(bench, trial, &response, skip, watch.part(0.0, 0.0))?;
        Draft::new(bench, refit, trial, weight, average.members.len())
    });
    let drafts = drafts.collect::<Result<Vec<_>>>()?;
    let linear = Refit::new(bench, &trials[0], &response, skip, watch.part(1.0, 1.0))?;

    let mixtures = |noise: &dyn Fn(&Draft) -> f64| {
        let mut mixtures = vec![Mixture::default(); residuals.len()];
        for draft @ Draft { weight, prediction, .. } in &drafts {
            let rows =
                mixtures.iter_mut().zip(prediction.mean.col_as_slice(0)).zip(prediction.model_variance.col_as_slice(0));
            rows.for_each(|((mixture, &mean), variance)| mixture.add(*weight, mean, noise(draft) * variance));
        }
        mixtures
    };
    let training = bench.error(&mixtures(&|_| 0.0).iter().map(Mixture::mean).collect::<Vec<_>>());
    // Coloured residuals tell a fit less than white ones of the same size. The gap between held-out and training
    // error shows how much less, and the posterior takes the white noise that would give the same gap.
    let leverage = |draft: &Draft| draft.weight * mean(draft.prediction.model_variance.col_as_slice(0).iter().copied());
    let leverage = drafts.iter().map(leverage).sum::<f64>().max(1e-12);
    let equivalent = ((error - training) / (GAP_PER_VARIANCE * leverage)).max(training / (1.0 - leverage).max(0.5));
    let noise = |draft: &Draft| {
        bench.given_noise().or(settings.precision.map(|precision| draft.ridge / precision)).unwrap_or(equivalent)
    };
    let independent = effective_count(&residuals);
    let unresolved = UNRESOLVED_PER_DOUBT * error / independent.sqrt();
    let model_variances: Vec<_> = mixtures(&noise).iter().map(|mixture| mixture.variance() + unresolved).collect();

    let scaling = signal.scaling();
    let unit = scaling.scale.powi(2);
    // The noise follows the output, or else the size of the input, if that is clearly the better guide.
    let sizes = input_sizes(&Lifted::new(&drafts[0].refit.lifting, &window.signals.records, &window.held_out())?);
    let [by_output, by_size] =
        [&average.simulated, &sizes].map(|signal| Errors::new(signal, &residuals).noise_levels(&model_variances));
    let follows_input = settings.noise_variance.is_none() && by_size.1 + CLEARLY_BETTER < by_output.1;
    let (levels, axis) = if follows_input { (by_size.0, Scaling::NONE) } else { (by_output.0, scaling) };
    let mut levels: Vec<_> = levels.into_iter().map(|(level, variance)| (axis.undo(level), unit * variance)).collect();
    levels.dedup_by_key(|(level, _)| *level);
    fitted.noise.push(Some(Noise {
        levels: settings.noise_variance.map_or(levels, |given| vec![(0.0, given)]),
        follows_input,
        unresolved: unit * unresolved,
        warm_up: unknown_past.into_iter().map(|variance| unit * variance).collect(),
    }));
    let summary = OutputSummary {
        rows: drafts.iter().map(|draft| Span::count(&draft.refit.rows)).max().unwrap_or(0),
        deviation: signal.deviation,
        training_rmse: (unit * training).sqrt(),
        held_out_rmse: Some((unit * error).sqrt()),
        linear_held_out_rmse: Some((unit * bench.error(&trials[0].simulated)).sqrt()),
        candidates: trials.len(),
    };
    let warnings = &mut fitted.summary.warnings;
    warnings.extend(diagnose::output(window.signals, error, independent, lingers));
    let held_out = window.held_out().into_iter().flat_map(|span| span.rows);
    warnings.extend(diagnose::output_spike(signal, held_out.zip(bench.measured.iter().zip(&average.simulated))));
    if let (Some(asked), used) = (&settings.ranks, drafts[0].refit.train.ranks())
        && used.iter().max().is_some_and(|used| Some(used) < asked.iter().max())
    {
        warnings.push(Warning::RanksLowered { asked: asked.clone(), used });
    }
    let first_output = fitted.summary.outputs.len();
    let member =
        |weight, lifting, weights: Weights| Member { weight, first_output, scalings: vec![scaling], lifting, weights };
    for draft in drafts {
        let noise = noise(&draft);
        fitted.members.push(member(
            draft.weight,
            draft.refit.lifting,
            draft.posterior.with_noise_variance(noise)?.try_into()?,
        ));
    }
    fitted.linear.push(member(1.0, linear.lifting, linear.train.into()));
    fitted.summary.outputs.push(summary);
    Ok(())
}

impl Refit {
    /// Starts from the trial's first fold. Leaves out `skip` rows of each record, if the memory reaches that far.
    fn new(bench: &Bench<'_>, trial: &Trial, response: &Arc<Response>, skip: usize, watch: Watch<'_>) -> Result<Self> {
        let (window, candidate) = (bench.window, &trial.candidate);
        let response = match candidate.recipe.sharpened {
            0 => response.clone(),
            _ => Response::mean(&trial.fits.iter().map(|(features, _)| &*features.response).collect::<Vec<_>>()).into(),
        };
        let features = Features::new(bench.settings, window, &candidate.recipe, response, trial.fits[0].0.most)?;
        let lifting = features.lifting(window, candidate.features, candidate.scale)?;
        let rows = measured_spans(&window.signals.records, lifting.warm_up().min(skip));
        let rows = if 2 * Span::count(&rows) < Span::count(&window.rows) {
            window.rows.clone()
        } else {
            thinned(&rows, REFIT.rows)
        };
        let start = bench.start(candidate, &features, Some((candidate, &trial.fits[0])), 0)?;
        let (train, _) = bench.fit(candidate, &lifting, start, &rows, REFIT, watch)?;
        Ok(Self { lifting, train, rows })
    }
}

impl Draft {
    fn new(bench: &Bench<'_>, refit: Refit, trial: &Trial, weight: f64, members: usize) -> Result<Self> {
        let (records, ridge) = (&bench.window.signals.records, bench.solver(&trial.candidate).ridge);
        let lifted = Lifted::new(&refit.lifting, records, &refit.rows)?;
        // The mean stays where the fit put it, so the outputs play no part.
        let targets = lifted.targets(records, |_, _| 0.0)?;
        let mut inference = Inference::new(1.0);
        if members * refit.train.parameters().min(Span::count(&refit.rows)).pow(2) > EXACT_ENTRIES {
            inference.exact_flops = 0.0;
        }
        let posterior = inference.linearised(&refit.train, &Data::new(&lifted, &targets)?, ridge)?;
        let prediction = posterior.predict(&Lifted::new(&refit.lifting, records, &bench.window.held_out())?)?;
        Ok(Self { weight, refit, ridge, posterior, prediction })
    }
}
