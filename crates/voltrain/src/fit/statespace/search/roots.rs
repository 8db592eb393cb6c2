//! Where lineages start. The linear model's best order is often too low for the nonlinear one, so several are carried on.

use rayon::prelude::*;
use voltrain_statespace::{Free, Result, Subspace};

use super::basis::Integrator;
use super::bench::{Baseline, Bench};
use super::candidate::Candidate;
use super::moves::{BRANCH, Move, SANDWICH, STORE};
use super::problem::Problem;
use super::screen::{peak_on, respond};
use super::work::Work;

/// The ceiling over the largest output that is to be expected.
const HEADROOM: f64 = 2.5;
/// A linear model that leaves this share of the variance may have missed the system altogether.
const POOR: f64 = 0.1;
/// Small models are not followed if a large one lowers the logarithm of the loss by this much.
const OUTGROWN: f64 = 1.0;

/// A model, and the first move to be made from it.
#[derive(Clone)]
pub struct Opening {
    pub root: Candidate,
    pub first: Move,
    /// Which attempt at that move this is.
    pub attempt: usize,
}

#[derive(Default)]
pub struct Roots {
    /// The linear models that are trials in their own right.
    pub linear: Vec<Candidate>,
    pub openings: Vec<Opening>,
}

impl Roots {
    fn open(&mut self, root: &Candidate) {
        self.openings.push(Opening { root: root.clone(), first: BRANCH, attempt: 0 });
    }
}

/// The small linear models of a bench.
struct SmallModels<'a> {
    bench: Bench<'a>,
    subspaces: Vec<Subspace>,
    /// On the first rung.
    short: Vec<Candidate>,
}

impl<'a> SmallModels<'a> {
    fn new(problem: &Problem<'a>, known_to_wander: bool, work: &Work) -> Result<Self> {
        let bench = Bench::new(problem, known_to_wander)?;
        let subspaces = bench.subspaces(work);
        Ok(Self { short: bench.small_models(&subspaces, 0, work), bench, subspaces })
    }

    fn best(&self) -> Option<&Candidate> {
        Some(&self.short[self.bench.knee(&self.short)?])
    }

    fn least_loss(&self) -> f64 {
        self.short.iter().map(|model| model.errors.log_loss()).fold(f64::INFINITY, f64::min)
    }
}

/// The bench that suits the problem, which knows what the best linear model shows, and the roots on it.
pub fn find<'a>(problem: &Problem<'a>, work: &Work) -> Result<(Bench<'a>, Roots)> {
    let mut small = SmallModels::new(problem, false, work)?;
    // By chance an integrator's output may stay about one level.
    let lingers = small.best().is_some_and(|best| small.bench.lifetimes(best) < problem.tuning.lingering);
    if lingers && !small.bench.wandering {
        small = SmallModels::new(problem, true, work)?;
    }
    // The dead times come from a model of finite memory, which an integrator can mislead.
    if small.bench.wandering && problem.delays != problem.sure_delays {
        let prompt = SmallModels::new(&Problem { delays: problem.sure_delays, ..problem.clone() }, true, work)?;
        small = if prompt.least_loss() < small.least_loss() { prompt } else { small };
    }
    let SmallModels { mut bench, subspaces, short } = small;
    let long = (bench.wandering && bench.top() > 0).then(|| bench.small_models(&subspaces, bench.top(), work));
    let models = long.as_ref().unwrap_or(&short);
    let Some(knee) = bench.knee(models) else { return Ok((bench, Roots::default())) };
    let outputs = bench.problem.records.iter().flat_map(|record| record.outputs().col_iter());
    let seen = outputs.flat_map(|output| output.iter()).fold(0.0, |peak: f64, y| peak.max(y.abs()));
    let best = &models[knee];
    let response = respond(&best.fit, &bench.made_up);
    bench.ceiling = HEADROOM * (seen + if bench.wandering { peak_on(&best.fit, &bench.loud) } else { 0.0 });
    bench.baseline = Some(Baseline { loss: best.errors.log_loss().exp(), colour: best.colour, response });
    let roots = if bench.wandering {
        wandering(&bench, &short, models, knee, work)
    } else {
        settling(&bench, &subspaces, models, knee, work)
    };
    Ok((bench, roots))
}

/// For outputs that stay about one level: the orders around the knee, and a large one if that is better.
fn settling(bench: &Bench<'_>, subspaces: &[Subspace], models: &[Candidate], knee: usize, work: &Work) -> Roots {
    let best = &models[knee];
    let mut roots = Roots::default();
    let large = bench.large_model(subspaces, best, work);
    let large = large.and_then(|large| bench.refine(&large, bench.tuning.steps, Free::Needed, work).ok());
    if let Some(large) = large {
        roots.open(&large);
        // By its held-out loss, since many modes can learn a periodic record by heart.
        let outgrown = bench.judge(&large, work).is_ok_and(|own| own.loss.ln() < best.errors.log_loss() - OUTGROWN);
        roots.linear.push(large);
        if outgrown {
            return roots;
        }
    }
    roots.linear.extend(models[knee..].iter().take(2).cloned());
    models.iter().take(knee + 3).skip(knee.saturating_sub(1)).for_each(|model| roots.open(model));
    if best.errors.log_loss() > POOR.ln() {
        roots.openings.extend((0..3).map(|attempt| Opening { root: best.clone(), first: SANDWICH, attempt }));
    }
    roots
}

/// For outputs that wander: low orders with each kind of integrator, and with none. The integrators come from short
/// windows, since over a whole record a linear model spends its states on following the curves and the drift.
fn wandering(bench: &Bench<'_>, short: &[Candidate], models: &[Candidate], knee: usize, work: &Work) -> Roots {
    let integrating = |kind| short.par_iter().filter_map(move |model| bench.integrating(model, kind, work));
    let fading = models.par_iter().filter(|model| bench.lifetimes(model) > 0.5).cloned();
    let mut linear: Vec<Candidate> = integrating(Integrator::Last).chain(fading).collect();
    linear.retain(|model| knee == 0 || model.fit.model.states() > 1);
    let mut roots = Roots::default();
    linear.iter().for_each(|model| roots.open(model));
    // What a curve makes of an integrator shows only in long windows.
    let stores = integrating(Integrator::First).filter_map(|model| bench.moved(&model, bench.top(), work).ok());
    roots.openings.par_extend(stores.map(|root| Opening { root, first: STORE, attempt: 0 }));
    Roots { linear, ..roots }
}
