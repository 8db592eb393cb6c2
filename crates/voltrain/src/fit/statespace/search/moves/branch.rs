//! A further branch. Its gains start at zero, so it changes nothing until the first step.

use faer::{Col, ColRef, Mat, MatRef, Par};
use rand::RngExt;
use rand::seq::SliceRandom;
use voltrain_statespace::tt::linalg::{minimum_norm, product, symmetric_eigen};
use voltrain_statespace::{Free, Model, Parts, Result, Spline};

use super::knots::spread;
use super::scene::{Candidate, Integrator, Scene};

/// A first guess at a curve, for an argument of variance 1 about its median.
type Shape = fn(f64) -> f64;

pub const SHAPES: [Shape; 5] =
    [|z| z * z + 0.4 * z.powi(3), f64::abs, |z| (2.0 * z).tanh(), |z| z.powi(3), |z| (6.0 * z).tanh()];

/// Branches on what the outputs, their rates and the inputs are made of, and on random mixtures.
pub fn starts(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    let model = &scene.parent.fit.model;
    let tuning = scene.bench.tuning;
    if model.branches() >= scene.bench.problem.branches.unwrap_or(tuning.most_branches) {
        return Ok(Vec::new());
    }
    let states = model.states();
    let linear = model.layout().linear();
    let mut named = named_directions(scene)?;
    let first = model.branches() == 0 && scene.attempt == 0;
    if !first {
        named.shuffle(scene.rng);
    }
    named.truncate(if first { tuning.branch_starts - 1 } else { tuning.branch_starts / 2 });
    let mut starts = Vec::new();
    for k in 0..tuning.branch_starts {
        let mut shape = SHAPES[scene.rng.random_range(0..SHAPES.len())];
        let mut direction = match named.get(k) {
            Some((direction, usual)) => {
                shape = if first { *usual } else { shape };
                direction.clone()
            }
            None => Col::from_fn(linear, |k| scene.gaussian() * if k < states { 1.0 } else { 0.5 }),
        };
        if scene.parent.integrator == Some(Integrator::Last) {
            direction[0] = 0.0;
        }
        if let Ok(parts) = with_idle_branch(scene, direction.as_ref(), shape) {
            starts.push(scene.bench.child(scene.parent, parts)?);
        }
    }
    Ok(starts)
}

/// A branch on what the integrator holds. Later attempts are any branch.
pub fn on_integrator(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    if scene.attempt > 0 || scene.bench.problem.branches == Some(0) {
        return starts(scene);
    }
    let direction = Col::from_fn(scene.parent.fit.model.layout().linear(), |k| f64::from(k == 0));
    Ok(vec![scene.bench.child(scene.parent, with_idle_branch(scene, direction.as_ref(), SHAPES[0])?)?])
}

fn with_idle_branch(scene: &Scene<'_>, direction: ColRef<'_, f64>, shape: Shape) -> Result<Parts> {
    let model = &scene.parent.fit.model;
    let gains = vec![0.0; model.states() + model.outputs()];
    let signals = scene.trace.signals.subcols(0, model.layout().linear());
    with_branch(model.parts().clone(), signals, direction, shape, &gains, scene.bench.tuning.knots)
}

/// The curves and gains of the branches from `first` on. Errors that ring are few independent ones, and a direction
/// that is free beside these would follow them before the curve has its shape.
pub fn parameters(model: &Model, first: usize) -> Free {
    let layout = model.layout();
    let gains = layout.entries().filter_map(|(_, column, at)| (column >= layout.linear() + first).then_some(at));
    Free::Only(gains.chain((first..model.branches()).flat_map(|branch| layout.curve(branch))).collect())
}

/// The least-squares weights with which `signals` make each column of `targets`.
pub fn regress(signals: MatRef<'_, f64>, targets: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let gram = product(signals.transpose(), signals, Par::Seq);
    Ok(minimum_norm(gram, product(signals.transpose(), targets, Par::Seq).as_ref(), 1e-9, Par::Seq)?)
}

/// Each with the shape that is usual there.
fn named_directions(scene: &Scene<'_>) -> Result<Vec<(Col<f64>, Shape)>> {
    let model = &scene.parent.fit.model;
    let states = model.states();
    let linear = model.layout().linear();
    let signals = scene.trace.signals.as_ref();
    let outputs = product(signals, model.parts().matrix.get(states.., ..).transpose(), Par::Seq);
    let v = signals.subcols(0, linear);
    let levels = regress(v, outputs.as_ref())?;
    // The change that the next step makes to each output, as far as it is linear in v.
    let next = product(signals, model.parts().matrix.get(..states, ..).transpose(), Par::Seq) - v.subcols(0, states);
    let changes = product(next.as_ref(), levels.get(..states, ..), Par::Seq);
    let rates = regress(v, changes.as_ref())?;
    let inputs = Mat::from_fn(linear, model.inputs(), |k, input| f64::from(k == states + input));
    let mut named = Vec::new();
    for k in 0..model.inputs().max(model.outputs()) {
        for (directions, shape) in [(&levels, SHAPES[0]), (&inputs, SHAPES[0]), (&rates, SHAPES[2])] {
            named.extend((k < directions.ncols()).then(|| (directions.col(k).to_owned(), shape)));
        }
    }
    // The slowest state, such as a charge or a temperature, moves least in a step.
    let steps = product(next.transpose(), next.as_ref(), Par::Seq);
    let axes = symmetric_eigen(steps.as_ref(), Par::Seq)?.vectors;
    if states > 1 {
        named.insert(3, (Col::from_fn(linear, |k| if k < states { axes[(k, states - 1)] } else { 0.0 }), SHAPES[0]));
    }
    Ok(named)
}

/// Adds a branch with z spanning \[−1, 1\] and w of variance 1 over the rows v of `signals`.
pub fn with_branch(
    parts: Parts,
    signals: MatRef<'_, f64>,
    direction: ColRef<'_, f64>,
    shape: Shape,
    gains: &[f64],
    knots: usize,
) -> Result<Parts> {
    let z = product(signals, direction.as_mat(), Par::Seq);
    let mut z = z.col_as_slice(0).to_vec();
    z.sort_by(f64::total_cmp);
    let middle = (z[0] + z[z.len() - 1]) / 2.0;
    let half = (z[z.len() - 1] - z[0]) / 2.0;
    z.iter_mut().for_each(|z| *z = (*z - middle) / half);
    let median = z[z.len() / 2];
    let deviation = root_mean_square(z.iter().map(|z| z - median));
    let raw = |z: f64| shape((z - median) / deviation);
    let mean = z.iter().map(|&z| raw(z)).sum::<f64>() / z.len() as f64;
    // The linear part of a paired model is held still at first, so the curve must add no line to it.
    let centre = z.iter().sum::<f64>() / z.len() as f64;
    let along = |f: &dyn Fn(f64) -> f64| z.iter().map(|&z| (z - centre) * f(z)).sum::<f64>();
    let slope = if parts.paired { along(&raw) / along(&|z| z - centre) } else { 0.0 };
    let bend = |z: f64| raw(z) - mean - slope * (z - centre);
    let size = root_mean_square(z.iter().map(|&z| bend(z)));
    let curve = |z: f64| bend(z) / size;
    let mut direction: Vec<f64> = direction.iter().map(|entry| entry / half).collect();
    direction[signals.ncols() - 1] -= middle / half;
    parts.with_branch(&direction, Spline::through(spread(&z, &curve, knots), curve)?, gains)
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}
