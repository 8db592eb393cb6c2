//! Which parameters are needed. Changing the basis or the origin of the states changes no output, and nor does moving
//! a factor, a constant or a line from a curve into M. Each such freedom lets one parameter stay as it is, which is
//! about half of them in a model with six states.

use faer::{ColRef, Mat};

use crate::Model;

/// A freedom is passed over if, apart from the others, it moves no parameter by this share of its usual size.
const FAINT: f64 = 1e-3;
const ROUNDING: f64 = 1e-9;

/// The places of the parameters that are left once each freedom has fixed the one that it moves most, by Gaussian
/// elimination with full pivoting. `sizes` are the units in which parameters are compared. A freedom that moves one of
/// the `held` parameters is spent on that.
pub(crate) fn needed(model: &Model, sizes: &[f64], held: &[usize]) -> Vec<usize> {
    let mut freedoms = freedoms(model);
    freedoms.iter_mut().for_each(|freedom| freedom.iter_mut().zip(sizes).for_each(|(entry, size)| *entry /= size));
    let all: Vec<usize> = (0..sizes.len()).collect();
    let mut fixed = held.to_vec();
    // However little it moves one, or else a slow mode's freedom would fix a parameter that matters.
    while eliminate(&mut freedoms, held, ROUNDING).is_some() {}
    fixed.extend(std::iter::from_fn(|| eliminate(&mut freedoms, &all, FAINT)));
    all.into_iter().filter(|at| !fixed.contains(at)).collect()
}

/// Takes out the freedom that moves one of `places` most, if by more than `least`, and gives that place.
fn eliminate(freedoms: &mut Vec<Vec<f64>>, places: &[usize], least: f64) -> Option<usize> {
    let peak = |freedom: &Vec<f64>| places.iter().fold(0.0, |peak: f64, &at| peak.max(freedom[at].abs()));
    let (strongest, size) = freedoms.iter().map(peak).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    // The first of those that tie, so that rounding does not choose.
    let at =
        places.iter().copied().find(|&at| freedoms[strongest][at].abs() >= 0.999 * size).filter(|_| size > least)?;
    let pivot = freedoms.swap_remove(strongest);
    for freedom in freedoms {
        let factor = freedom[at] / pivot[at];
        freedom.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
    }
    Some(at)
}

/// Directions in the space of parameters along which no output changes.
fn freedoms(model: &Model) -> Vec<Vec<f64>> {
    let layout = model.layout();
    let parts = model.parts();
    let constant = layout.linear() - 1;
    let entries: Vec<_> = layout.entries().collect();
    // If a signal grows by `more` · signals, what reads it must make up for that.
    let made_up = |signal: usize, more: ColRef<'_, f64>| {
        let mut freedom = vec![0.0; layout.len()];
        entries.iter().for_each(|&(row, column, at)| freedom[at] = -parts.matrix[(row, signal)] * more[column]);
        for branch in (0..model.branches()).filter(|_| signal < constant) {
            let places = layout.direction(branch).enumerate();
            places.for_each(|(column, at)| freedom[at] = -parts.directions[(branch, signal)] * more[column]);
        }
        freedom
    };
    let unit = Mat::<f64>::identity(layout.signals(), layout.signals());
    let mut freedoms = Vec::new();
    for state in 0..model.states() {
        for other in layout.states_read(state).chain([constant]) {
            let mut freedom = made_up(state, unit.col(other));
            for &(_, column, at) in entries.iter().filter(|entry| entry.0 == state) {
                freedom[at] += if other == constant { unit[(column, constant)] } else { parts.matrix[(other, column)] };
            }
            freedoms.push(freedom);
        }
    }
    for (branch, curve) in parts.curves.iter().enumerate() {
        let signal = layout.linear() + branch;
        let mut direction = Mat::zeros(layout.signals(), 1);
        direction.col_as_slice_mut(0)[..=constant].copy_from_slice(model.direction(branch));
        let changes = [
            (unit.col(signal), curve.coefficients().to_vec()),
            (unit.col(constant), vec![1.0; curve.coefficients().len()]),
            (direction.col(0), curve.sites()),
        ];
        // A line would need entries of A that pairing keeps at zero.
        for (more, coefficients) in &changes[..if parts.paired { 2 } else { 3 }] {
            let mut freedom = made_up(signal, *more);
            freedom[layout.curve(branch)].copy_from_slice(coefficients);
            freedoms.push(freedom);
        }
    }
    freedoms
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;
    use crate::{Parts, Sensitivities, Spline};

    #[test]
    fn no_freedom_changes_an_output_once_the_first_state_has_faded() {
        let matrix = mat![[0.3, 0.2, 1.0, 0.1], [-0.4, 0.1, 0.5, 0.0], [1.0, -0.7, 0.2, 0.3]];
        let curve = Spline::through(vec![-1.0, 0.2, 1.0], f64::sin).unwrap();
        let parts = Parts::linear(2, matrix).with_branch(&[0.5, -0.2, 0.4, 0.1], curve, &[0.2, -0.1, 0.6]).unwrap();
        let model = Model::new(parts).unwrap();
        let inputs = Mat::from_fn(100, 1, |row, _| ((row * row) as f64).sin());
        let mut sensitivities = Sensitivities::new(&model, model.held(&[0.0]));
        let jacobian = sensitivities.advance(inputs.as_ref()).derivatives.get(2.., 70..).to_owned();
        for freedom in freedoms(&model) {
            assert!((jacobian.transpose() * ColRef::from_slice(&freedom)).norm_max() < 1e-12);
        }
        assert_eq!(needed(&model, &vec![1.0; model.layout().len()], &[]).len(), model.layout().len() - 4 - 2 - 3);

        // Holding a column of A costs nothing, since a basis can put it anywhere.
        let held = [0, model.layout().row(1).start];
        let free = needed(&model, &vec![1.0; model.layout().len()], &held);
        assert!(free.len() == model.layout().len() - 4 - 2 - 3 && !held.iter().any(|at| free.contains(at)));
    }
}
