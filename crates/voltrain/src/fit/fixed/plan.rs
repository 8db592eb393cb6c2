//! Settings and data resolved into a lifting, a shape and a way to sweep.

use voltrain_lift::{Lifting, Span, measured_spans};
use voltrain_mvals::{LocalSolver, MinimumNorm, Ridge, Shape, Split, Sweeps, raise_order, raise_ranks};
use voltrain_tt::TensorTrain;

use crate::fit::{RELAXATION, Signals, Watch, search};
use crate::model::Scaling;
use crate::{Error, Member, Method, Result, Volterra};

/// The highest rank that `mvmals` finds unless told otherwise.
const DEFAULT_MAX_RANK: usize = 16;

/// A method with everything about it settled but the ridge weight.
pub(super) struct Plan<'a> {
    pub settings: &'a Volterra,
    pub signals: &'a Signals<'a>,
    pub method: Method,
    pub lifting: Lifting,
    pub scalings: Vec<Scaling>,
    pub rows: Vec<Span>,
    pub shape: Shape,
    pub sweeps: Sweeps,
}

impl<'a> Plan<'a> {
    pub fn new(settings: &'a Volterra, signals: &'a Signals<'a>, scaled: bool, watch: Watch<'_>) -> Result<Self> {
        let (method, warm) = (settings.method.unwrap_or_default(), warm_member(settings, signals)?);
        if signals.outputs.len() > 1 && measured_spans(&signals.records, 0).is_empty() {
            let remedy = "this method needs all outputs in the same row, so fit them one by one or use method auto";
            return Err(Error::TooFewRows { found: 0, needed: 1, remedy });
        }
        let (lifting, scalings) = lift(settings, signals, scaled, watch)?;
        let rows = measured_spans(&signals.records, if scaled { lifting.warm_up() } else { 0 });
        signals.check_reach(lifting.warm_up() + 1)?;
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
            Method::Map => Sweeps { tolerance: 1e-3, relaxation: RELAXATION, ..Sweeps::default() },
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

    pub fn solver(&self, ridge: f64) -> Box<dyn LocalSolver> {
        if self.method == Method::Map { Box::new(Ridge::new(ridge)) } else { Box::new(MinimumNorm) }
    }

    pub fn start(&self) -> Result<TensorTrain> {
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
    pub fn core(&self) -> Result<usize> {
        let sizes = self.shape.local_problems(0).map(|size| size.unknowns()).enumerate();
        match self.settings.core {
            Some(core) if core > self.shape.order() => Err(Error::bad_setting("core", core, "at most the order")),
            Some(core) => Ok(core - 1),
            None => Ok(sizes.max_by_key(|&(_, size)| size).map_or(0, |(core, _)| core)),
        }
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
        let given =
            settings.basis.as_ref().map(|basis| signals.given_basis(basis, member.lifting.memory())).transpose()?;
        let same = match (member.lifting.basis(), given) {
            (Some(old), Some(given)) => old.shape() == given.shape() && old == given,
            (old, given) => given.is_none() && old.is_some() == scaled,
        };
        if !same {
            return Err(Error::WarmStart("it was fitted with another prior or basis; give the same one"));
        }
        if delays != member.lifting.delays() {
            return Err(Error::WarmStart("it has other delays"));
        }
        return Ok((member.lifting.with_more_memory(memory)?, member.scalings.clone()));
    }
    let lags = if scaled {
        signals.scaled_lags(memory, &delays)?
    } else {
        Lifting::new(inputs, memory)?.with_delays(&delays)?
    };
    let lifting = match &settings.basis {
        Some(basis) => lags.with_basis(signals.given_basis(basis, memory)?)?,
        None if scaled => search::decaying_lifting(&settings.clone().delays(delays), signals, watch)?,
        None => lags,
    };
    if !scaled {
        return Ok((lifting, vec![Scaling::NONE; signals.outputs.len()]));
    }
    let mut scalings = signals.output_scalings();
    if settings.noise_variance.is_some() {
        // One variance in the user's units is one variance in scaled units only if the outputs share a scale.
        let scale = scalings.iter().map(|scaling| scaling.scale).fold(0.0, f64::max);
        scalings.iter_mut().for_each(|scaling| scaling.scale = scale);
    }
    Ok((lifting, scalings))
}
