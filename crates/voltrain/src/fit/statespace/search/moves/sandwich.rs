//! Starts that owe nothing to a linear model, which sees nothing of an even curve such as a rectifier's.

use faer::{Col, Mat};
use rand::RngExt;
use voltrain_statespace::{Fit, Model, Parts, Result};

use super::branch::{SHAPES, with_branch};
use super::scene::{Candidate, Scene};
use super::state::with_states;

/// A random filter, a curve, and another random filter.
pub fn starts(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    if scene.bench.problem.branches == Some(0) {
        return Ok(Vec::new());
    }
    let states = scene.bench.problem.states.unwrap_or(2 + scene.attempt % 3);
    Ok((0..scene.bench.tuning.branch_starts).filter_map(|k| start(scene, states, k).ok()).collect())
}

fn start(scene: &mut Scene<'_>, states: usize, index: usize) -> Result<Candidate> {
    let bench = scene.bench;
    let data = &bench.rungs[scene.parent.rung];
    let inputs = data.delays().len();
    let outputs = data.weights().len();
    let mut parts = Parts { delays: data.delays().to_vec(), ..Parts::linear(0, Mat::zeros(outputs, inputs + 1)) };
    let before = if index.is_multiple_of(2) { states } else { states.min(2) };
    let drive = Mat::from_fn(1, inputs + 1, |_, k| if k < inputs { scene.gaussian() } else { 0.0 });
    parts = with_filter(scene, &parts, before, &drive);
    let front = bench.candidate(&Fit::new(Model::new(parts)?, data), scene.parent.rung, None, scene.work)?;
    let signals = bench.trace(&front.fit, front.rung, scene.work)?.signals;
    let direction = Col::from_fn(signals.ncols(), |k| if k < before || before == 0 { scene.gaussian() } else { 0.0 });
    let gains: Vec<f64> = (0..before + outputs).map(|row| if row < before { 0.0 } else { 0.1 }).collect();
    parts = front.fit.model.parts().clone();
    parts = with_branch(parts, signals.as_ref(), direction.as_ref(), SHAPES[1], &gains, bench.tuning.knots)?;
    let drive = Mat::from_fn(1, signals.ncols() + 1, |_, k| f64::from(k == signals.ncols()));
    parts = with_filter(scene, &parts, states - before, &drive);
    bench.candidate(&bench.child(&front, parts)?.fit, front.rung, None, scene.work)
}

/// Appends a chain of lags with some feedback, about as slow as the errors of the linear model.
fn with_filter(scene: &mut Scene<'_>, parts: &Parts, states: usize, drive: &Mat<f64>) -> Parts {
    let time = scene.parent.errors.colour.min(50.0) * 4f64.powf(scene.rng.random_range(-0.5..1.0));
    let pole = (-time.recip()).exp();
    let turn = (1.0 - pole * pole).sqrt() * scene.rng.random_range(0.2..0.8) / (states as f64 / 2.0).max(1.0).sqrt();
    let dynamics = Mat::from_fn(states, states, |i, j| match i as isize - j as isize {
        0 => pole,
        1 => turn,
        -1 => -turn,
        _ => 0.0,
    });
    with_states(parts, &dynamics, &Mat::from_fn(states, drive.ncols(), |i, k| if i == 0 { drive[(0, k)] } else { 0.0 }))
}
