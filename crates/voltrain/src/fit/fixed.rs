//! The methods of fixed structure: `mvals`, `mvmals`, `bamvals` and `map`. Each gives one member for all outputs.

use rayon::prelude::*;
use voltrain_bayes::Inference;
use voltrain_lift::{Lifted, Lifting, Span, measured_spans, simulate};
use voltrain_mvals::{
    Data, LocalSolver, MinimumNorm, Ridge, Shape, Split, Stop, Sweeps, raise_order, raise_ranks, solve_core,
};
use voltrain_tt::TensorTrain;

use super::folds::{FOLDS, enough_folds, mean_squares, thinned};
use super::{Fitted, Signals, Watch, search};
use crate::model::{Noise, Scaling, Weights};
use crate::{Error, Member, Method, OutputSummary, Prior, Result, Summary, Volterra, Warning};

/// The highest rank that `mvmals` finds unless told otherwise.
const DEFAULT_MAX_RANK: usize = 16;
/// An exact posterior may always cost this many flops, a fraction of a second; beyond that, half of what the fit did.
const FREE_POSTERIOR_FLOPS: f64 = 3e10;
/// Rows that are enough to choose a ridge weight on.
const TUNING_ROWS: usize = 20_000;

/// A method with everything about it settled but the ridge weight.
struct Plan<'a> {
    settings: &'a Volterra,
    signals: &'a Signals<'a>,
    method: Method,
    lifting: Lifting,
    scalings: Vec<Scaling>,
    rows: Vec<Span>,
    shape: Shape,
    sweeps: Sweeps,
}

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
    let mut warnings = Vec::new();
    if let Some(asked) = settings.ranks.clone().filter(|_| !plan.shape.lowered().is_empty()) {
        warnings.push(Warning::RanksLowered { asked, used: plan.shape.ranks().to_vec() });
    }
    if fit.stop == Stop::SweepLimit && settings.sweeps.is_none() && plan.sweeps.tolerance > 0.0 {
        warnings.push(Warning::SweepLimit { sweeps: plan.sweeps.most });
    }
    let noise = |scaling: &Scaling| hyperparameters.map(|(_, noise)| Noise::constant(noise * scaling.scale.powi(2)));
    let summary = Summary {
        method,
        prior,
        seed: settings.seed.unwrap_or(0),
        hyperparameters: hyperparameters
            .map(|(precision, noise)| (precision, settings.noise_variance.unwrap_or(noise * unit))),
        sweeps: Some(sweeps),
        updated_rows: 0,
        outputs: outputs.collect(),
        warnings,
    };
    Ok(Fitted {
        members: vec![member],
        linear: vec![linear],
        noise: plan.scalings.iter().map(noise).collect(),
        summary,
    })
}

impl<'a> Plan<'a> {
    fn new(settings: &'a Volterra, signals: &'a Signals<'a>, scaled: bool, watch: Watch<'_>) -> Result<Self> {
        let (method, warm) = (settings.method.unwrap_or_default(), warm_member(settings, signals)?);
        let (lifting, scalings) = lift(settings, signals, scaled, watch)?;
        let rows = measured_spans(&signals.records, if scaled { lifting.warm_up() } else { 0 });
        let longest = signals.records.iter().map(|record| record.samples()).max().unwrap_or(0);
        if longest <= lifting.warm_up() {
            return Err(Error::TooFewRows {
                found: longest,
                needed: lifting.warm_up() + 1,
                remedy: "lower the memory or the delay",
            });
        }
        let order = settings.fixed_order().or(warm.map(|member| member.train().order())).unwrap_or(1);
        let inherited = warm.map(|member| {
            member.train().ranks().into_iter().chain(std::iter::repeat(1)).take(order.saturating_sub(1)).collect()
        });
        let shape = |ranks: &[usize]| Shape::new(signals.outputs.len(), lifting.width(), order, ranks);
        let split = (method == Method::Mvmals).then(|| Split {
            truncation: settings.truncation,
            max_rank: settings.max_rank.unwrap_or(DEFAULT_MAX_RANK),
        });
        let defaults = match method {
            Method::Map => Sweeps { tolerance: 1e-3, relaxation: search::RELAXATION, ..Sweeps::default() },
            Method::Mvmals => Sweeps { residual_goal: 1e-4, split, ..Sweeps::default() },
            _ => Sweeps::default(),
        };
        let tolerance = settings.tolerance.unwrap_or(defaults.tolerance);
        let residual_goal = defaults.residual_goal.min(tolerance);
        let sweeps = Sweeps { most: settings.sweeps.unwrap_or(defaults.most), tolerance, residual_goal, ..defaults };
        let largest = split.map(|split| shape(&[split.max_rank])).transpose()?;
        let shape = shape(&settings.ranks.clone().or(inherited).unwrap_or(vec![1]))?;
        let plan = Self { settings, signals, method, lifting, scalings, rows, shape, sweeps };
        let (count, solver) = (Span::count(&plan.rows), plan.solver(1.0));
        match largest {
            Some(largest) => {
                settings.check_memory(Split::bytes(&largest, count, solver.as_ref()), "max-rank or the memory")?
            }
            None => settings.check_memory(plan.shape.bytes(count, solver.as_ref()), "rank, the memory or the order")?,
        }
        Ok(plan)
    }

    fn solver(&self, ridge: f64) -> Box<dyn LocalSolver> {
        if self.method == Method::Map { Box::new(Ridge::new(ridge)) } else { Box::new(MinimumNorm) }
    }

    fn start(&self) -> Result<TensorTrain> {
        let seed = self.settings.seed.unwrap_or(0);
        Ok(match warm_member(self.settings, self.signals)? {
            Some(member) => {
                let train = if member.lifting == self.lifting {
                    member.train().clone()
                } else {
                    member.lifting.embed(member.train(), &self.lifting)?
                };
                raise_ranks(&raise_order(&train, self.shape.order())?, self.shape.ranks(), seed)?
            }
            None if self.method == Method::Map => self.shape.constant_start(seed)?,
            None => self.shape.uniform_start(seed)?,
        })
    }

    /// The Bayesian core, counted from 0.
    fn core(&self) -> Result<usize> {
        let sizes = self.shape.local_problems(0).map(|size| size.unknowns()).enumerate();
        match self.settings.core {
            Some(core) if core > self.shape.order() => Err(Error::bad_setting("core", core, "at most the order")),
            Some(core) => Ok(core - 1),
            None => Ok(sizes.max_by_key(|&(_, size)| size).map_or(0, |(core, _)| core)),
        }
    }

    /// Chooses whichever of the precision and the noise variance is missing, on held-out blocks. Also gives the
    /// held-out mean squared error of each output.
    fn tune(
        &self,
        start: &TensorTrain,
        precision: Option<f64>,
        noise: Option<f64>,
        watch: Watch<'_>,
    ) -> Result<((f64, f64), Vec<f64>)> {
        let (records, rows) = (&self.signals.records, thinned(&self.rows, TUNING_ROWS));
        if Span::count(&rows) < 2 * FOLDS {
            return Err(Error::TooFewRows {
                found: Span::count(&rows),
                needed: 2 * FOLDS,
                remedy: "give the precision and the noise variance",
            });
        }
        let lift = |rows: &[Span]| -> Result<_> {
            let lifted = Lifted::new(&self.lifting, records, rows)?.for_many_passes();
            let targets = lifted.targets(records, |output, y| self.scalings[output].apply(y))?;
            Ok((lifted, targets))
        };
        let folds = enough_folds(&rows)
            .iter()
            .map(|fold| Ok((lift(&fold.fitted)?, lift(&fold.held_out)?)))
            .collect::<Result<Vec<_>>>()?;
        let data =
            folds.iter().map(|((lifted, targets), _)| Ok(Data::new(lifted, targets)?)).collect::<Result<Vec<_>>>()?;
        let (stage, core, rough) = (
            "choosing the prior",
            self.core()?,
            Sweeps { tolerance: 0.01, most: self.sweeps.most.min(10), ..self.sweeps },
        );
        let mut trains = match self.method {
            Method::Map => vec![start.clone(); data.len()],
            _ => data
                .par_iter()
                .map(|data| Ok(watch.part(0.0, 0.0).sweep(stage, &rough, start.clone(), data, &MinimumNorm)?.train))
                .collect::<Result<_>>()?,
        };
        // The path starts where the prior outweighs the strongest direction in the data, and falls until it stops helping.
        const STEP: f64 = 0.2;
        const MOST_STEPS: usize = 60;
        let top = Span::count(&rows) as f64 * data[0].axes()?.values[0].powi(self.shape.order() as i32);
        let mut path: Vec<(f64, f64, Vec<f64>)> = Vec::new();
        for ridge in std::iter::successors(Some(top), |ridge| Some(ridge * STEP)).take(MOST_STEPS) {
            let watch = watch.part(path.len() as f64 / 16.0, path.len() as f64 / 16.0);
            let errors = trains.par_iter_mut().zip(&data).zip(&folds).map(|((train, data), (_, (lifted, targets)))| {
                if self.method == Method::Map {
                    // From the start each time: under a strong prior, ranks collapse and would not come back.
                    *train = watch.sweep(stage, &rough, start.clone(), data, &Ridge::new(ridge))?.train;
                } else {
                    watch.report(stage, 0.0)?;
                    solve_core(train, core, data, &Ridge { ridge, steps: 50 })?;
                }
                Ok(mean_squares(&simulate(train, lifted)?, targets))
            });
            let errors = errors.collect::<Result<Vec<_>>>()?;
            let errors: Vec<f64> = (0..self.scalings.len())
                .map(|k| errors.iter().map(|fold| fold[k]).sum::<f64>() / folds.len() as f64)
                .collect();
            let error = (errors.iter().sum::<f64>() / errors.len() as f64).max(f64::MIN_POSITIVE.sqrt());
            // With the precision given, the noise variance is the one that the fit it leads to bears out.
            let score = precision.map_or(error, |precision| (ridge / (precision * error)).ln().abs());
            path.push((score, ridge, errors));
            if path.len() > 3
                && path.iter().rev().take(3).all(|step| step.0 > 0.999 * path[path.len() - 4].0)
                && ridge < 1e-6 * top
            {
                break;
            }
        }
        let (_, ridge, errors) = path.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let noise = noise.unwrap_or((errors.iter().sum::<f64>() / errors.len() as f64).max(f64::MIN_POSITIVE.sqrt()));
        Ok(((precision.unwrap_or(ridge / noise), noise), errors))
    }
}

fn warm_member<'a>(settings: &'a Volterra, signals: &Signals<'_>) -> Result<Option<&'a Member>> {
    let Some(model) = &settings.warm_start else { return Ok(None) };
    match model.members() {
        _ if (model.inputs.len(), model.outputs.len()) != (signals.inputs.len(), signals.outputs.len()) => {
            Err(Error::WarmStart("it has another number of inputs or outputs"))
        }
        [member] => Ok(Some(member)),
        _ => Err(Error::WarmStart("it is an average of several members; use update to continue a default model")),
    }
}

/// The lifting, and the scaling of each output.
fn lift(settings: &Volterra, signals: &Signals<'_>, scaled: bool, watch: Watch<'_>) -> Result<(Lifting, Vec<Scaling>)> {
    let (inputs, warm) = (signals.inputs.len(), warm_member(settings, signals)?);
    let memory = settings.fixed_memory().or(warm.map(|member| member.lifting.memory())).unwrap_or(1);
    let delays =
        signals.delays(settings)?.or(warm.map(|member| member.lifting.delays().to_vec())).unwrap_or(vec![0; inputs]);
    if let Some(member) = warm {
        if member.lifting.basis().is_some() != (scaled || settings.basis.is_some()) {
            return Err(Error::WarmStart("it was fitted with another prior or basis; give the same one"));
        }
        if delays != member.lifting.delays() {
            return Err(Error::WarmStart("it has other delays"));
        }
        return Ok((member.lifting.with_more_memory(memory)?, member.scalings.clone()));
    }
    if !scaled {
        let raw = Lifting::new(inputs, memory)?.with_delays(&delays)?;
        let lifting = match &settings.basis {
            Some(basis) => raw.with_basis(signals.given_basis(basis, memory)?)?,
            None => raw,
        };
        return Ok((lifting, vec![Scaling::NONE; signals.outputs.len()]));
    }
    let mut scalings = signals.output_scalings();
    if settings.noise_variance.is_some() {
        // One variance in the user's units is one variance in scaled units only if the outputs share a scale.
        let scale = scalings.iter().map(|scaling| scaling.scale).fold(0.0, f64::max);
        scalings.iter_mut().for_each(|scaling| scaling.scale = scale);
    }
    Ok((search::decaying_lifting(&settings.clone().delays(delays), signals, watch)?, scalings))
}
