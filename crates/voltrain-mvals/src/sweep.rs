//! The sweep driver: update a core, move the centre, repeat, there and back.
//!
//! All other cores are orthogonal around the one being updated, so its norm is the norm of the whole train and a
//! ridge on it is Tikhonov regularisation of all the kernels, equation (21).

use std::ops::ControlFlow;

use voltrain_lift::block::Slices;
use voltrain_tt::TensorTrain;

use crate::design::dot;
use crate::environments::Environments;
use crate::error::check_not_negative;
use crate::two_core::Squared;
use crate::{Data, Error, LocalSolver, Result, Split, residual_squares};

/// How to sweep, and when to stop. A sweep goes to the last core and back: 2(D − 1) updates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sweeps {
    /// The most sweeps.
    pub most: usize,
    /// Stop when a sweep lowers the objective by less than this share. With 0, this never stops the fit.
    pub tolerance: f64,
    /// Stop after any half sweep that leaves ‖y − ŷ‖ / ‖y‖ below this. With 0, this never stops the fit.
    pub residual_goal: f64,
    /// Each core moves this many times as far as its solver says. Any value in (0, 2) keeps the objective falling;
    /// above 1 it anticipates the other cores' response, which can shorten the slow tail of alternating least squares.
    pub relaxation: f64,
    /// Update two cores at a time and let the ranks change.
    pub split: Option<Split>,
}

impl Default for Sweeps {
    fn default() -> Self {
        Self { most: 50, tolerance: 0.01, residual_goal: 1e-13, relaxation: 1.0, split: None }
    }
}

/// What an observer is told after each update.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// Updates done.
    pub updates: usize,
    /// Updates in all, if nothing stops the fit early.
    pub most_updates: usize,
    /// The objective after the last half sweep, or at the start.
    pub objective: f64,
}

/// Why a fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// A sweep gained less than the tolerance.
    Converged,
    /// The residual fell below its goal.
    ResidualGoal,
    /// All sweeps were run.
    SweepLimit,
    /// The observer asked.
    Observer,
}

/// A fitted train and how it came about.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The train.
    pub train: TensorTrain,
    /// ‖y − ŷ‖² + ridge·‖W‖² at the start and after each half sweep.
    pub history: Vec<f64>,
    /// ‖y − ŷ‖² of the train.
    pub residual_squares: f64,
    /// Why it ended.
    pub stop: Stop,
}

impl Sweeps {
    /// Improves `train` on `data`. The observer hears of every update and can stop the fit.
    pub fn run(
        &self,
        mut train: TensorTrain,
        data: &Data<'_>,
        solver: &dyn LocalSolver,
        observer: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Fit> {
        self.check()?;
        let last = train.order() - 1;
        let rows = data.rows();
        let mut environments = centre_on(&mut train, 0, data, solver)?;
        let squared = Squared(rows);
        let two_core = match self.split.filter(|_| last > 0) {
            Some(split) => Some((split, Data::new(&squared, data.targets())?)),
            None => None,
        };
        let measure = |train: &TensorTrain, environments: &Environments, centre: usize| {
            let weights = Slices::new(train.core(centre)).weights;
            let squares = residual_squares(&environments.problem(centre..centre + 1, data), &weights);
            let objective = squares + solver.ridge() * dot(&weights, &weights);
            if objective.is_finite() { Ok((squares, objective)) } else { Err(Error::Overflow) }
        };
        let (mut squares, objective) = measure(&train, &environments, 0)?;
        let mut history = vec![objective];
        let mut centre = 0;
        let mut updates = 0;
        let per_half = last.max(1);
        let most_halves = self.most.saturating_mul(if last == 0 { 1 } else { 2 });
        let mut stop = None;
        while stop.is_none() && history.len() <= most_halves {
            let end = if centre == 0 { last } else { 0 };
            let halves = history.len();
            while stop.is_none() && updates < halves * per_half {
                let next = if end > centre { centre + 1 } else { centre.saturating_sub(1) };
                if let Some((split, squared)) = &two_core {
                    let d = centre.min(next);
                    split.update(&mut train, (d, next), (&environments.problem(d..d + 2, squared), rows), solver)?;
                } else {
                    // The first half sweep of a fit jumps from an arbitrary start, which is no direction to go further in.
                    let relaxation = if halves == 1 || last == 0 { 1.0 } else { self.relaxation };
                    update_core(&mut train, centre, &environments, data, solver, relaxation)?;
                    train.orthogonalise(next)?;
                }
                environments.move_to(next, &train, rows);
                (centre, updates) = (next, updates + 1);
                let progress = Progress {
                    updates,
                    most_updates: most_halves.saturating_mul(per_half),
                    objective: history[halves - 1],
                };
                stop = observer(progress).is_break().then_some(Stop::Observer);
            }
            let objective;
            (squares, objective) = measure(&train, &environments, centre)?;
            history.push(objective);
            let stalled = centre == 0 && halves >= 2 && objective > (1.0 - self.tolerance) * history[halves - 2];
            stop = stop
                .or((squares < self.residual_goal.powi(2) * data.energy()).then_some(Stop::ResidualGoal))
                .or((self.tolerance > 0.0 && (stalled || last == 0 && halves > 1)).then_some(Stop::Converged));
        }
        Ok(Fit { train, history, residual_squares: squares, stop: stop.unwrap_or(Stop::SweepLimit) })
    }

    fn check(&self) -> Result<()> {
        check_not_negative("the tolerance", self.tolerance)?;
        check_not_negative("the residual goal", self.residual_goal)?;
        check_not_negative("the truncation", self.split.and_then(|split| split.truncation).unwrap_or(0.0))?;
        if self.split.is_some_and(|split| split.max_rank == 0) {
            return Err(Error::ZeroRank);
        }
        if self.relaxation > 0.0 && self.relaxation < 2.0 {
            return Ok(());
        }
        Err(voltrain_lift::Error::BadValue {
            what: "the relaxation",
            value: self.relaxation,
            expected: "between 0 and 2",
        }
        .into())
    }
}

/// Makes `core` the orthogonality centre and updates it alone.
pub fn solve_core(train: &mut TensorTrain, core: usize, data: &Data<'_>, solver: &dyn LocalSolver) -> Result<()> {
    let environments = centre_on(train, core, data, solver)?;
    update_core(train, core, &environments, data, solver, 1.0)
}

fn centre_on(train: &mut TensorTrain, core: usize, data: &Data<'_>, solver: &dyn LocalSolver) -> Result<Environments> {
    data.check_train(train)?;
    check_not_negative("the ridge weight", solver.ridge())?;
    if core >= train.order() {
        return Err(Error::NoSuchCore { core, order: train.order() });
    }
    train.orthogonalise(core)?;
    Ok(Environments::new(train, core, data.rows()))
}

fn update_core(
    train: &mut TensorTrain,
    core: usize,
    environments: &Environments,
    data: &Data<'_>,
    solver: &dyn LocalSolver,
    relaxation: f64,
) -> Result<()> {
    let mut slices = Slices::new(train.core(core));
    let before = slices.weights.clone();
    solver.solve(&environments.problem(core..core + 1, data), &mut slices.weights)?;
    slices.weights.iter_mut().zip(before).for_each(|(new, old)| *new += (relaxation - 1.0) * (*new - old));
    if !slices.weights.iter().all(|weight| weight.is_finite()) {
        return Err(Error::Overflow);
    }
    Ok(train.set_core(core, slices.to_core())?)
}
