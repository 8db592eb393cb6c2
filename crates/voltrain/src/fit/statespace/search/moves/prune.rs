//! One branch, state or mode less.

use faer::{Mat, Par};
use voltrain_statespace::tt::linalg::symmetric_eigen;
use voltrain_statespace::{Fit, Result};

use super::branch::regress;
use super::scene::{Candidate, Scene, turned};

/// The best few of: each branch replaced by what the other signals can make of it, and each state dropped.
pub fn starts(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    let model = &scene.parent.fit.model;
    let problem = &scene.bench.problem;
    let mut starts = Vec::new();
    if model.branches() > problem.branches.unwrap_or(0) {
        let smaller = (0..model.branches()).filter_map(|branch| without_branch(scene, branch).ok());
        starts.extend(best(scene, smaller.collect()));
    }
    if problem.states.is_none() && model.states() > usize::from(scene.parent.integrator.is_some()) {
        let smaller = if model.parts().paired { without_modes(&scene.parent.fit) } else { without_states(scene) };
        starts.extend(best(scene, smaller?));
    }
    if problem.states.is_none() && scene.parent.integrator.is_some() && model.states() > 1 {
        starts.extend(without_integrator(scene).ok());
    }
    Ok(starts)
}

fn without_integrator(scene: &Scene<'_>) -> Result<Candidate> {
    let states = scene.parent.fit.model.states();
    let fit = turned(&scene.parent.fit, Mat::<f64>::identity(states, states).get(.., 1..))?;
    Ok(Candidate { fit, integrator: None, ..scene.parent.clone() })
}

fn best(scene: &Scene<'_>, fits: Vec<Fit>) -> Vec<Candidate> {
    let measured = |fit: &Fit| scene.bench.variant(scene.parent, fit, scene.work).ok();
    let mut candidates: Vec<Candidate> = fits.iter().filter_map(measured).collect();
    candidates.sort_by(|a, b| a.errors.log_loss().total_cmp(&b.errors.log_loss()));
    // The prior goes by the errors that can be reached, not by those of the cut.
    candidates.into_iter().take(2).map(|cut| Candidate { errors: scene.parent.errors.clone(), ..cut }).collect()
}

fn without_branch(scene: &Scene<'_>, branch: usize) -> Result<Fit> {
    let model = &scene.parent.fit.model;
    let mut parts = model.parts().clone();
    let gone = model.layout().linear() + branch;
    let kept = |k: usize| k + usize::from(k >= gone);
    let signals = &scene.trace.signals;
    let usable = |k: usize| !parts.paired || k >= model.states();
    let others =
        Mat::from_fn(signals.nrows(), signals.ncols() - 1, |row, k| f64::from(usable(k)) * signals[(row, kept(k))]);
    let blend = regress(others.as_ref(), signals.subcols(gone, 1))?;
    parts.matrix = Mat::from_fn(parts.matrix.nrows(), others.ncols(), |row, k| {
        parts.matrix[(row, kept(k))] + f64::from(usable(k)) * parts.matrix[(row, gone)] * blend[(k, 0)]
    });
    parts.directions = Mat::from_fn(model.branches() - 1, parts.directions.ncols(), |row, k| {
        parts.directions[(row + usize::from(row >= branch), k)]
    });
    parts.curves.remove(branch);
    Ok(scene.bench.child(scene.parent, parts)?.fit)
}

/// A linear fit makes up modes to follow the distortion, and a branch then leaves them idle or unstable.
fn without_modes(fit: &Fit) -> Result<Vec<Fit>> {
    let states = fit.model.states();
    let without = |first: usize| {
        let kept: Vec<_> = (0..first).chain(first + 2..states).collect();
        turned(fit, Mat::from_fn(states, kept.len(), |i, k| f64::from(i == kept[k])).as_ref())
    };
    (0..states).step_by(2).filter(|_| states > 2).map(without).collect()
}

/// The states are white, so the axes along which the outputs see them balance the model. Each of the faintest is dropped.
fn without_states(scene: &Scene<'_>) -> Result<Vec<Fit>> {
    let fit = &scene.parent.fit;
    let states = fit.model.states();
    let equations = fit.normal_equations(&scene.bench.rungs[scene.parent.rung])?;
    scene.work.add(equations.flops);
    let seen = equations.windows.iter().fold(Mat::zeros(states, states), |sum, window| sum + &window.matrix);
    let first = usize::from(scene.parent.integrator.is_some());
    let mut axes = Mat::identity(states, states);
    axes.get_mut(first.., first..).copy_from(symmetric_eigen(seen.get(first.., first..), Par::Seq)?.vectors);
    let without = |gone: usize| {
        turned(fit, Mat::from_fn(states, states - 1, |i, k| axes[(i, k + usize::from(k >= gone))]).as_ref())
    };
    (first..states).rev().take(3).map(without).collect()
}
