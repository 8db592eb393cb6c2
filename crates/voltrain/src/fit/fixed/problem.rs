//! A plan and its data resolved into a lifting, rows and a shape.

use faer::Mat;
use voltrain_lift::{Lifting, Rows, Span, StoredRows, measured_spans};
use voltrain_mvals::{LocalSolver, MinimumNorm, Ridge, Shape, Split, raise_order, raise_ranks};
use voltrain_tt::TensorTrain;

use crate::fit::data::{Folds, Signals};
use crate::fit::linear::{LinearStage, Survey};
use crate::fit::trains::decaying_lifting;
use crate::plan::{Fixed, WarmStart};
use crate::progress::Watch;
use crate::{Error, Method, Past, Plan, Prior, Result, Scaling};

/// A method with everything about it settled but the ridge weight.
pub(super) struct Problem<'a> {
    pub plan: &'a Plan<'a>,
    pub fixed: &'a Fixed<'a>,
    pub signals: &'a Signals<'a>,
    pub past: Past,
    pub lifting: Lifting,
    pub scalings: Vec<Scaling>,
    pub rows: Vec<Span>,
    pub shape: Shape,
}

impl<'a> Problem<'a> {
    pub fn new(plan: &'a Plan<'a>, fixed: &'a Fixed<'a>, signals: &'a Signals<'a>, watch: Watch<'_>) -> Result<Self> {
        if signals.outputs.len() > 1 && measured_spans(&signals.records, 0).is_empty() {
            let remedy = "this method needs all outputs in the same row, so fit them one by one or use method auto";
            return Err(Error::TooFewRows { found: 0, needed: 1, remedy });
        }
        let scaled = plan.prior == Some(Prior::Decay);
        let (lifting, scalings) = match fixed.warm_start {
            Some(start) => (continued_lifting(plan, fixed, start, signals, scaled)?, start.scalings.to_vec()),
            None => (new_lifting(plan, fixed, signals, scaled, watch)?, output_scalings(plan, signals, scaled)),
        };
        let past = if scaled { Past::Held } else { Past::Zeros };
        let rows = measured_spans(&signals.records, if scaled { lifting.warm_up() } else { 0 });
        signals.check_reach(lifting.warm_up() + 1)?;
        let shape = |ranks: &[usize]| Shape::new(signals.outputs.len(), lifting.width(), fixed.order, ranks);
        let largest = fixed.sweeps.split.map(|split| shape(&[split.max_rank])).transpose()?;
        let shape = shape(&fixed.ranks)?;
        let problem = Self { plan, fixed, signals, past, lifting, scalings, rows, shape };
        let count = Span::count(&problem.rows);
        let solver = problem.solver(1.0);
        match largest {
            Some(largest) => {
                plan.check_memory(Split::bytes(&largest, count, solver.as_ref()), "max-rank or the memory")?
            }
            None => plan.check_memory(problem.shape.bytes(count, solver.as_ref()), "rank, the memory or the order")?,
        }
        Ok(problem)
    }

    pub fn solver(&self, ridge: f64) -> Box<dyn LocalSolver> {
        if self.plan.method == Method::Map { Box::new(Ridge::new(ridge)) } else { Box::new(MinimumNorm) }
    }

    pub fn start(&self) -> Result<TensorTrain> {
        let seed = self.plan.seed;
        Ok(match self.fixed.warm_start {
            Some(WarmStart { member, .. }) => {
                let train = if *member.lifting() == self.lifting {
                    member.train().clone()
                } else {
                    member.lifting().embed(member.train(), &self.lifting)?
                };
                raise_ranks(&raise_order(&train, self.shape.order())?, self.shape.ranks(), seed)?
            }
            None if self.plan.method == Method::Map => self.shape.constant_start(seed)?,
            None => self.shape.uniform_start(seed)?,
        })
    }

    /// The Bayesian core, counted from 0.
    pub fn core(&self) -> Result<usize> {
        let sizes = self.shape.local_problems(0).map(|size| size.unknowns()).enumerate();
        match self.fixed.core {
            Some(core) if core > self.shape.order() => Err(Error::bad_setting("core", core, "at most the order")),
            Some(core) => Ok(core - 1),
            None => Ok(sizes.max_by_key(|&(_, size)| size).map_or(0, |(core, _)| core)),
        }
    }
}

/// The lifting of the model to continue from, with the memory that is now asked for.
fn continued_lifting(
    plan: &Plan<'_>,
    fixed: &Fixed<'_>,
    start: WarmStart<'_>,
    signals: &Signals<'_>,
    scaled: bool,
) -> Result<Lifting> {
    let old = start.member.lifting();
    if old.inputs() != signals.inputs.len() || start.scalings.len() != signals.outputs.len() {
        return Err(Error::WarmStart("it has another number of inputs or outputs"));
    }
    let given = plan.given.basis.map(|basis| signals.given_basis(basis, old.memory())).transpose()?;
    let same = match (old.basis(), given) {
        (Some(old), Some(given)) => old.shape() == given.shape() && old == given,
        (old, given) => given.is_none() && old.is_some() == scaled,
    };
    if !same {
        return Err(Error::WarmStart("it was fitted with another prior or basis; give the same one"));
    }
    if signals.delays(plan.delays.as_deref())?.is_some_and(|delays| delays != old.delays()) || plan.lead != start.lead {
        return Err(Error::WarmStart("it has other delays"));
    }
    Ok(old.with_more_memory(fixed.memory)?)
}

fn new_lifting(
    plan: &Plan<'_>,
    fixed: &Fixed<'_>,
    signals: &Signals<'_>,
    scaled: bool,
    watch: Watch<'_>,
) -> Result<Lifting> {
    let delays = signals.delays(plan.delays.as_deref())?.unwrap_or(vec![0; signals.inputs.len()]);
    let lags = if scaled {
        signals.scaled_lags(fixed.memory, &delays)?
    } else {
        Lifting::new(signals.inputs.len(), fixed.memory)?.with_delays(&delays)?
    };
    match plan.given.basis {
        Some(basis) => Ok(lags.with_basis(signals.given_basis(basis, fixed.memory)?)?),
        None if scaled => {
            let survey = Survey::new(plan, signals, &delays, usize::MAX, watch)?;
            let stage = LinearStage::new(plan, signals, &survey, Folds::deal(signals, survey.skip)?, watch)?;
            decaying_lifting(&plan.given, &stage)
        }
        None => Ok(lags),
    }
}

fn output_scalings(plan: &Plan<'_>, signals: &Signals<'_>, scaled: bool) -> Vec<Scaling> {
    if !scaled {
        return vec![Scaling::NONE; signals.outputs.len()];
    }
    let mut scalings = signals.output_scalings();
    if plan.given.noise_variance.is_some() {
        // One variance in the user's units is one variance in scaled units only if the outputs share a scale.
        let scale = scalings.iter().map(|scaling| scaling.scale).fold(0.0, f64::max);
        scalings.iter_mut().for_each(|scaling| scaling.scale = scale);
    }
    scalings
}

/// The mean squared error of each output.
pub(super) fn mean_squares(simulated: &Mat<f64>, targets: &StoredRows) -> Vec<f64> {
    let squares = |output: usize| {
        (0..targets.count()).map(|row| (simulated[(row, output)] - targets.get(row, output)).powi(2)).sum::<f64>()
    };
    (0..targets.width()).map(|output| squares(output) / targets.count() as f64).collect()
}
