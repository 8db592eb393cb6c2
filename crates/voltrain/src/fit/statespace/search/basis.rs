//! Turning the states, and exact integrators.
//!
//! No record can tell a pole at 1 from one that is very close, yet over a longer run they part without bound. So a
//! model's slowest mode either dies within the record or is an integrator by construction, as its first state.

use faer::{Mat, MatRef, Par};
use voltrain_statespace::tt::linalg::{eigen, product, svd};
use voltrain_statespace::{Fit, Limit, Model, Parts, Result, Trace};

/// How the first state integrates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Integrator {
    /// It sums anything, and only the outputs read it, as a position does.
    Last,
    /// It sums only the inputs and a constant, and anything reads it, as a volume does.
    First,
    /// The same, but it stays put while the inputs are zero.
    Charge,
}

impl Integrator {
    /// The fit with the direction that is nearest to such an integrator as its first state, made exact.
    pub fn impose(self, fit: &Fit) -> Result<Fit> {
        let parts = fit.model.parts();
        let states = fit.model.states();
        let linear = fit.model.layout().linear();
        // What must vanish along that direction: A − I, and what the branches read or write.
        let ties =
            Mat::from_fn(states + fit.model.branches(), states, |row, k| match (self, row.checked_sub(states)) {
                (Self::Last, None) => parts.matrix[(row, k)] - f64::from(row == k),
                (_, None) => parts.matrix[(k, row)] - f64::from(row == k),
                (Self::Last, Some(branch)) => parts.directions[(branch, k)],
                (_, Some(branch)) => parts.matrix[(k, linear + branch)],
            });
        self.exact(turned(fit, svd(ties.as_ref(), Par::Seq)?.v.reverse_cols())?)
    }

    /// The fit with its first state made such an integrator.
    pub fn exact(self, fit: Fit) -> Result<Fit> {
        let mut parameters = fit.model.parameters();
        self.fixed(&fit.model).into_iter().for_each(|at| parameters[at] = f64::from(at == 0));
        Ok(Fit { model: fit.model.with_parameters(&parameters)?, ..fit })
    }

    /// The places of the parameters that it fixes: the first at 1, the others at 0.
    pub fn fixed(self, model: &Model) -> Vec<usize> {
        let layout = model.layout();
        let states = model.states();
        let fixes = |row: usize, column: usize| match self {
            Self::Last => column == 0 && row < states,
            Self::First | Self::Charge => row == 0 && !(states..layout.linear()).contains(&column),
        };
        let in_matrix = layout.entries().filter_map(|(row, column, at)| fixes(row, column).then_some(at));
        let read = (0..model.branches()).filter(|_| self == Self::Last).map(|branch| layout.direction(branch).start);
        in_matrix.chain(read).collect()
    }
}

/// The fit with the states along the orthonormal columns of `axes`. With fewer columns than states, the rest are dropped.
pub fn turned(fit: &Fit, axes: MatRef<'_, f64>) -> Result<Fit> {
    let (states, kept) = axes.shape();
    let widened = |size: usize| {
        let mut map = Mat::zeros(size, size - states + kept);
        map.get_mut(..states, ..kept).copy_from(axes);
        map.get_mut(states.., kept..).diagonal_mut().fill(1.0);
        map
    };
    let old = fit.model.parts();
    let matrix = product(old.matrix.as_ref(), widened(old.matrix.ncols()).as_ref(), Par::Seq);
    let parts = Parts {
        matrix: product(widened(old.matrix.nrows()).transpose(), matrix.as_ref(), Par::Seq),
        directions: product(old.directions.as_ref(), widened(old.directions.ncols()).as_ref(), Par::Seq),
        start: vec![0.0; kept],
        limits: vec![Limit::LOOSE; kept],
        ..old.clone()
    };
    Ok(Fit { model: Model::new(parts)?, first_states: product(axes.transpose(), fit.first_states.as_ref(), Par::Seq) })
}

/// The size of the largest pole, other than an integrator's, with each curve at its mean slope.
pub fn slowest_pole(model: &Model, trace: &Trace, integrator: Option<Integrator>) -> Result<f64> {
    let linear = model.linearised(&trace.mean_slopes(model));
    let others = usize::from(integrator.is_some())..model.states();
    let poles = eigen(linear.get(others.clone(), others))?.values;
    Ok(poles.iter().map(|pole| pole.norm()).fold(0.0, f64::max))
}

/// The pairs of poles of a linear model whose damping ratio is below a fifth.
pub fn resonances(model: &Model) -> Result<usize> {
    let poles = eigen(model.parts().matrix.get(..model.states(), ..model.states()))?.values;
    Ok(poles.iter().filter(|pole| pole.im > 0.0 && -pole.norm().ln() < 0.2 * pole.ln().norm()).count())
}
