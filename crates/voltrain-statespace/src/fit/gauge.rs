//! Which parameters are needed. Changing the basis or the origin of the states changes no output, and nor does moving
//! a factor, a constant or a line from a curve into M. Each such freedom lets one parameter stay as it is, which is
//! about half of them in a model with six states.

use faer::{ColRef, Mat};

use crate::Model;

/// A freedom is passed over if, apart from the others, it moves no parameter by this share of its usual size.
const FAINT: f64 = 1e-3;

/// The places of the parameters that are left once each freedom has fixed the one that it moves most, by Gaussian
/// elimination with full pivoting. `sizes` are the units in which parameters are compared.
pub(crate) fn needed(model: &Model, sizes: &[f64]) -> Vec<usize> {
    let mut freedoms = freedoms(model);
    freedoms.iter_mut().for_each(|freedom| freedom.iter_mut().zip(sizes).for_each(|(entry, size)| *entry /= size));
    let mut fixed = vec![false; sizes.len()];
    let peak = |freedom: &[f64]| freedom.iter().fold(0.0, |peak: f64, entry| peak.max(entry.abs()));
    while let Some(strongest) = (0..freedoms.len()).map(|k| (k, peak(&freedoms[k]))).max_by(|a, b| a.1.total_cmp(&b.1))
    {
        let pivot = freedoms.swap_remove(strongest.0);
        // The first of those that tie, so that rounding does not choose.
        let at = pivot.iter().position(|entry| entry.abs() >= 0.999 * strongest.1).filter(|_| strongest.1 > FAINT);
        let Some(at) = at else { break };
        fixed[at] = true;
        for freedom in &mut freedoms {
            let factor = freedom[at] / pivot[at];
            freedom.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
    }
    (0..sizes.len()).filter(|&at| !fixed[at]).collect()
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
        assert_eq!(needed(&model, &vec![1.0; model.layout().len()]).len(), model.layout().len() - 4 - 2 - 3);
    }
}
