//! Further states, which nothing reads until the first step.

use faer::Mat;
use rand::RngExt;
use voltrain_statespace::lift::Record;
use voltrain_statespace::{Data, Limit, Parts, Result, Subspace};

use super::scene::{Candidate, Scene};

/// Lags of a random mixture of the signals, from a pure delay to a slow drift, and the mode that the errors show.
pub fn starts(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    if scene.bench.problem.states.is_some() {
        return Ok(Vec::new());
    }
    let model = &scene.parent.fit.model;
    let width = model.layout().signals();
    let mut grown = Vec::new();
    for [shortest, longest] in [[0.1, 0.2], [1.0, 6.0], [6.0, 100.0_f64]] {
        let time = shortest * (longest / shortest).powf(scene.rng.random());
        let pole = (-time.recip()).exp();
        let read = |k: usize| k + 1 != model.layout().linear() && (k >= model.states() || !model.parts().paired);
        let drive = Mat::from_fn(1, width, |_, k| if read(k) { scene.gaussian() } else { 0.0 });
        grown.push(with_states(model.parts(), &Mat::full(1, 1, pole), &drive));
    }
    grown.extend(missing_mode(scene).ok());
    let start = |parts: Parts| {
        let child = scene.bench.child(scene.parent, parts).ok()?;
        scene.bench.variant(&child, &child.fit, scene.work).ok()
    };
    Ok(grown.into_iter().filter_map(start).collect())
}

/// Two states from the linear response of the errors to the inputs and the branches.
fn missing_mode(scene: &mut Scene<'_>) -> Result<Parts> {
    let model = &scene.parent.fit.model;
    let states = model.states();
    let linear = model.layout().linear();
    let columns: Vec<usize> = (states..linear - 1).chain((linear..model.layout().signals()).rev().take(2)).collect();
    let signals = &scene.trace.signals;
    let drives = Mat::from_fn(signals.nrows(), columns.len(), |row, k| signals[(row, columns[k])]);
    let data = Data::whole(&[Record::new(drives.as_ref(), scene.trace.errors.as_ref())?], &vec![0; columns.len()])?;
    let horizon = scene.rng.random_range(10..30) * 4 / (columns.len() + model.outputs()).max(4);
    let subspace = Subspace::new(&data, horizon)?;
    let refined = subspace.start(&data, 2, true)?;
    scene.work.add(subspace.flops() + refined.progress.flops);
    let found = &refined.fit.model.parts().matrix;
    let mut drive = Mat::zeros(2, model.layout().signals());
    columns.iter().enumerate().for_each(|(k, &column)| drive.col_mut(column).copy_from(found.get(..2, 2 + k)));
    Ok(with_states(model.parts(), &found.get(..2, ..2).to_owned(), &drive))
}

/// Appends states with x⁺ = `dynamics` · x + `drive` · (the old signals).
pub fn with_states(parts: &Parts, dynamics: &Mat<f64>, drive: &Mat<f64>) -> Parts {
    let states = parts.start.len();
    let new = states..states + dynamics.nrows();
    let old = |at: usize| if at < states { Some(at) } else { at.checked_sub(new.len()).filter(|&at| at >= states) };
    let matrix =
        Mat::from_fn(parts.matrix.nrows() + new.len(), parts.matrix.ncols() + new.len(), |row, column| {
            match (old(row), old(column)) {
                (Some(row), Some(column)) => parts.matrix[(row, column)],
                (Some(_), None) => 0.0,
                (None, Some(column)) => drive[(row - states, column)],
                (None, None) => dynamics[(row - states, column - states)],
            }
        });
    let directions = Mat::from_fn(parts.directions.nrows(), parts.directions.ncols() + new.len(), |row, column| {
        old(column).map_or(0.0, |column| parts.directions[(row, column)])
    });
    Parts { matrix, directions, start: vec![0.0; new.end], limits: vec![Limit::LOOSE; new.end], ..parts.clone() }
}
