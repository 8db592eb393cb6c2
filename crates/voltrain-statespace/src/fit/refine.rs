//! Levenberg-Marquardt with geodesic acceleration (Transtrum and Sethna 2012).
//!
//! With G = JᵀJ + penalty + damping, a step is δ + a/2, where G δ is the gradient and G a = −Jᵀy″. The second derivative
//! y″ of the simulation along δ comes from one more simulation, and Jᵀ is applied by running backwards, so J is not kept.

use std::ops::ControlFlow;

use faer::{ColRef, Mat, MatRef, Par};
use voltrain_tt::linalg::product;

use super::damped::Damped;
use super::normal::dot;
use super::{Fit, NormalEquations, Penalty, PoleRegion, gauge, lanes, poles};
use crate::error::check_not_negative;
use crate::{Data, Result};

/// The share of a step at which its second derivative is measured.
const PROBE: f64 = 0.1;
/// Damping is multiplied by the first after a failure, and divided by the second after a success.
const DAMPING_FACTORS: [f64; 2] = [4.0, 5.0];
const LEAST_DAMPING: f64 = 1e-13;
const MOST_DAMPING: f64 = 1e4;
/// This many slow steps in a row are convergence.
const SLOW_STEPS: usize = 3;

/// Which parameters may change. The first states always may.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Free {
    /// All of them.
    #[default]
    All,
    /// As few as can still change the outputs in every way, which is faster: no basis of the states is tried.
    Needed,
    /// B, D and the constants, on which the outputs of a model without branches depend linearly.
    InputGains,
    /// None, which is much cheaper.
    FirstStates,
    /// Those at these places in the parameter vector.
    Only(Vec<usize>),
}

/// How far to refine a fit.
#[derive(Debug, Clone, PartialEq)]
pub struct Refinement {
    /// The most steps.
    pub steps: usize,
    /// A step is slow if it lowers the cost by less than this share.
    pub tolerance: f64,
    /// The damping of the first step, relative to the diagonal of JᵀJ.
    pub damping: f64,
    /// What may change.
    pub free: Free,
    /// The places of parameters that stay as they are all the same.
    pub held: Vec<usize>,
    /// Where the poles of a [paired](crate::Parts::paired) model must stay.
    pub poles: Option<PoleRegion>,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { steps: 100, tolerance: 1e-4, damping: 1e-3, free: Free::All, held: Vec::new(), poles: None }
    }
}

/// Where a refinement is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// The steps taken.
    pub steps: usize,
    /// The sum of the squared, weighted errors.
    pub squares: f64,
    /// That plus the penalty.
    pub cost: f64,
    /// The damping to go on with.
    pub damping: f64,
    /// The work so far. Scalar code is counted as whole vectors, so that the count follows the time.
    pub flops: f64,
}

/// Why a refinement ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The cost has stopped falling.
    Converged,
    /// The steps are used up.
    Steps,
    /// The observer asked.
    Observer,
    /// The simulation or its derivatives overflow.
    Diverged,
}

/// The end of a refinement.
#[derive(Debug, Clone)]
pub struct Refined {
    /// The best fit that was reached, with loose limits: see [`Fit::finish`].
    pub fit: Fit,
    /// Its cost, and the work.
    pub progress: Progress,
    /// Why it went no further.
    pub stop: Stop,
}

impl Refinement {
    /// Lowers the squared errors plus the penalty, from `start`. The observer sees every step.
    pub fn run(
        &self,
        start: &Fit,
        data: &Data,
        penalty: &Penalty,
        observer: &mut dyn FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Refined> {
        start.check(data)?;
        penalty.check(start.model.layout().len())?;
        check_not_negative("the damping or the tolerance", [self.damping, self.tolerance])?;
        let mut descent = Descent::new(self, start.loosened()?, data, penalty)?;
        let mut slow = 0;
        let stop = loop {
            let before = descent.progress.cost;
            if !before.is_finite() {
                break Stop::Diverged;
            }
            if descent.progress.steps == self.steps {
                break Stop::Steps;
            }
            if let ControlFlow::Break(stop) = descent.step() {
                break stop;
            }
            if observer(&descent.progress).is_break() {
                break Stop::Observer;
            }
            slow = if before - descent.progress.cost < self.tolerance * before { slow + 1 } else { 0 };
            if slow == SLOW_STEPS {
                break Stop::Converged;
            }
        };
        Ok(Refined { fit: descent.fit, progress: descent.progress, stop })
    }
}

/// The unknowns are the free parameters, and then each first state.
struct Descent<'a> {
    data: &'a Data,
    /// Over all parameters.
    penalty: &'a Penalty,
    /// Over the free ones.
    restricted: Penalty,
    free: Vec<usize>,
    sizes: Vec<f64>,
    /// Whether the outputs are linear in the unknowns, or the steps too cheap to be worth accelerating.
    straight: bool,
    poles: Option<PoleRegion>,
    fit: Fit,
    progress: Progress,
}

impl<'a> Descent<'a> {
    fn new(settings: &Refinement, fit: Fit, data: &'a Data, penalty: &'a Penalty) -> Result<Self> {
        let layout = fit.model.layout();
        let input_gain = |(_, column, at)| (fit.model.states()..layout.linear()).contains(&column).then_some(at);
        let sizes = data.parameter_sizes(&fit.model);
        let mut free: Vec<usize> = match &settings.free {
            Free::All => (0..layout.len()).collect(),
            Free::Needed => gauge::needed(&fit.model, &sizes, &settings.held),
            Free::InputGains => layout.entries().filter_map(input_gain).collect(),
            Free::FirstStates => Vec::new(),
            Free::Only(places) => (0..layout.len()).filter(|at| places.contains(at)).collect(),
        };
        free.retain(|at| !settings.held.contains(at));
        let fit = Fit { model: poles::confined(fit.model.clone(), &free, settings.poles)?, ..fit };
        let edge = poles::on_the_edge(&fit.model, settings.poles);
        free.retain(|at| !edge.contains(at));
        let squares = lanes::squares(&fit, data);
        let damping = settings.damping.clamp(LEAST_DAMPING, MOST_DAMPING);
        let mut descent = Self {
            progress: Progress { steps: 0, squares, cost: squares, damping, flops: lanes::flops(&fit, data) },
            sizes: free.iter().map(|&at| sizes[at]).collect(),
            restricted: Penalty {
                precision: Mat::from_fn(free.len(), free.len(), |i, j| penalty.precision[(free[i], free[j])]),
                centre: Vec::new(),
                first_state: penalty.first_state,
            },
            straight: free.is_empty() || settings.free == Free::InputGains,
            poles: settings.poles,
            data,
            penalty,
            free,
            fit,
        };
        descent.progress.cost += descent.penalty_at(&descent.fit).0;
        Ok(descent)
    }

    /// Raises the damping until a step lowers the cost.
    fn step(&mut self) -> ControlFlow<Stop> {
        let equations = NormalEquations::new(&self.fit, self.data, &self.free);
        self.progress.flops += equations.flops;
        let scales = self.scales(&equations);
        if !scales.iter().all(|scale| scale.is_finite()) {
            return ControlFlow::Break(Stop::Diverged);
        }
        let gradient = moved(&equations.whole_gradient(), -1.0, &self.penalty_at(&self.fit).1);
        while self.progress.damping <= MOST_DAMPING {
            if let Ok(fit) = self.propose(&equations, &gradient, &scales) {
                let squares = lanes::squares(&fit, self.data);
                let cost = squares + self.penalty_at(&fit).0;
                if cost < self.progress.cost {
                    let damping = (self.progress.damping / DAMPING_FACTORS[1]).max(LEAST_DAMPING);
                    self.progress =
                        Progress { steps: self.progress.steps + 1, squares, cost, damping, ..self.progress };
                    self.fit = fit;
                    return ControlFlow::Continue(());
                }
                if cost - self.progress.cost <= 1e-12 * self.progress.cost {
                    break;
                }
            }
            self.progress.damping *= DAMPING_FACTORS[0];
        }
        ControlFlow::Break(Stop::Converged)
    }

    fn propose(&mut self, equations: &NormalEquations, gradient: &[f64], scales: &[f64]) -> Result<Fit> {
        let damping: Vec<f64> = scales.iter().map(|scale| scale * self.progress.damping).collect();
        let system = Damped::new(equations, &self.restricted, &damping)?;
        let simulations = if self.straight { 1.0 } else { 5.0 };
        self.progress.flops += system.flops() + simulations * lanes::flops(&self.fit, self.data);
        let mut step = system.solve(gradient);
        if !self.straight {
            // The probe's error is e − h·Jδ − h²·y″/2.
            let probe = self.after(&step, PROBE)?;
            let pulled = lanes::pull_back(&self.fit, &probe, self.data);
            let (parameters, states) = pulled.split_at(self.penalty.centre.len());
            let change = moved(&self.unknown_part(parameters, states), -1.0, &equations.whole_gradient());
            let correction = system.solve(&moved(&change, PROBE, &equations.times(&step)));
            let length = |vector: &[f64]| vector.iter().zip(scales).map(|(x, scale)| x * x * scale).sum::<f64>();
            if length(&correction) / PROBE.powi(4) < 0.5 * length(&step) {
                step = moved(&step, PROBE.powi(-2), &correction);
            }
        }
        let fit = self.after(&step, 1.0)?;
        Ok(Fit { model: poles::confined(fit.model, &self.free, self.poles)?, ..fit })
    }

    /// What the damping multiplies: the diagonal, plus its median so that what has no effect yet does not jump.
    fn scales(&self, equations: &NormalEquations) -> Vec<f64> {
        let diagonal = |at: usize| equations.matrix[(at, at)] + self.restricted.precision[(at, at)];
        let mut typical: Vec<f64> = (0..self.free.len()).map(|at| diagonal(at) * self.sizes[at].powi(2)).collect();
        typical.sort_by(f64::total_cmp);
        let median = typical.get(typical.len() / 2).map_or(0.0, |median| median + 1e-9);
        let of_parameters = (0..self.free.len()).map(|at| diagonal(at) + median / self.sizes[at].powi(2));
        let of_states = equations.windows.iter().flat_map(|window| window.matrix.diagonal().column_vector().iter());
        of_parameters.chain(of_states.map(|entry| entry + 1.0)).collect()
    }

    /// The penalty, and half its gradient.
    fn penalty_at(&self, fit: &Fit) -> (f64, Vec<f64>) {
        let states: Vec<f64> = fit.first_states.col_iter().flat_map(|state| state.iter().copied()).collect();
        let offsets = moved(&fit.model.parameters(), -1.0, &self.penalty.centre);
        let pull = product(self.penalty.precision.as_ref(), ColRef::from_slice(&offsets).as_mat(), Par::Seq);
        let of_states: Vec<f64> = states.iter().map(|x| self.penalty.first_state * x).collect();
        let pull = pull.col_as_slice(0);
        (dot(&offsets, pull) + dot(&states, &of_states), self.unknown_part(pull, &of_states))
    }

    fn unknown_part(&self, parameters: &[f64], states: &[f64]) -> Vec<f64> {
        self.free.iter().map(|&at| parameters[at]).chain(states.iter().copied()).collect()
    }

    /// The fit after this `share` of a step in the unknowns.
    fn after(&self, step: &[f64], share: f64) -> Result<Fit> {
        let Fit { model, first_states } = &self.fit;
        let mut parameters = model.parameters();
        self.free.iter().zip(step).for_each(|(&at, change)| parameters[at] += share * change);
        let changes = MatRef::from_column_major_slice(&step[self.free.len()..], model.states(), first_states.ncols());
        Ok(Fit { model: model.with_parameters(&parameters)?, first_states: first_states + changes * share })
    }
}

/// `from + length · direction`.
fn moved(from: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, direction)| from + length * direction).collect()
}
