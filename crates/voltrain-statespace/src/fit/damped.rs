//! Solving the damped normal equations. The first states are eliminated window by window (a Schur complement):
//! with Xₖ = Lₖ Lₖᵀ and Wₖ = Cₖ Lₖ⁻ᵀ, the parameters see H − Σ Wₖ Wₖᵀ.

use faer::{Accum, Mat, MatMut, MatRef, Par};
use voltrain_tt::linalg::{Cholesky, cholesky, matmul, matmul_lower, solve_lower, solve_upper};

use super::{NormalEquations, Penalty};
use crate::Result;

/// The factors of JᵀJ + penalty + diag(damping).
pub(super) struct Damped {
    /// Each Lₖ.
    windows: Vec<Mat<f64>>,
    /// The Wₖ side by side.
    coupling: Mat<f64>,
    reduced: Cholesky,
}

impl Damped {
    /// `damping` has an entry for each unknown.
    pub fn new(equations: &NormalEquations, penalty: &Penalty, damping: &[f64]) -> Result<Self> {
        let parameters = equations.matrix.nrows();
        let mut coupling = Mat::zeros(parameters, damping.len() - parameters);
        let mut windows = Vec::new();
        for (k, window) in equations.windows.iter().enumerate() {
            let states = window.matrix.nrows();
            let mut own = window.matrix.clone();
            (0..states).for_each(|i| own[(i, i)] += penalty.first_state + damping[parameters + k * states + i]);
            let lower = cholesky(own, Par::Seq)?.lower;
            coupling.subcols_mut(k * states, states).copy_from(&window.cross);
            solve_lower(lower.as_ref(), coupling.subcols_mut(k * states, states).transpose_mut(), Par::Seq);
            windows.push(lower);
        }
        let mut reduced = &equations.matrix + &penalty.precision;
        (0..parameters).for_each(|k| reduced[(k, k)] += damping[k]);
        matmul_lower(reduced.as_mut(), Accum::Add, coupling.as_ref(), coupling.transpose(), -1.0, Par::Seq);
        Ok(Self { windows, coupling, reduced: cholesky(reduced, Par::Seq)? })
    }

    /// What [`Self::new`] cost. Small factorisations run far below the rate of products, and are counted so.
    pub fn flops(&self) -> f64 {
        let size = (self.coupling.nrows() + 24) as f64;
        size * size * (size + 100.0 + 2.0 * self.coupling.ncols() as f64) + 5e4 * self.windows.len() as f64
    }

    /// The solution for a right-hand side over all unknowns.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        let (parameters, states) = solution.split_at_mut(self.coupling.nrows());
        let mut states = MatMut::from_column_major_slice_mut(states, self.coupling.ncols(), 1);
        let mut free = MatMut::from_column_major_slice_mut(parameters, self.coupling.nrows(), 1);
        self.each_window(states.as_mut(), |lower, state| solve_lower(lower, state, Par::Seq));
        matmul(free.as_mut(), Accum::Add, self.coupling.as_ref(), states.as_ref(), -1.0, Par::Seq);
        self.reduced.solve(free.as_mut(), Par::Seq);
        matmul(states.as_mut(), Accum::Add, self.coupling.transpose(), free.as_ref(), -1.0, Par::Seq);
        self.each_window(states, |lower, state| solve_upper(lower.transpose(), state, Par::Seq));
        solution
    }

    fn each_window(&self, mut states: MatMut<'_, f64>, solve: fn(MatRef<'_, f64>, MatMut<'_, f64>)) {
        for (k, lower) in self.windows.iter().enumerate() {
            solve(lower.as_ref(), states.as_mut().subrows_mut(k * lower.nrows(), lower.nrows()));
        }
    }
}

impl NormalEquations {
    /// The lower Cholesky factor of JᵀJ + penalty for the parameters, once the first states are integrated out.
    ///
    /// Changing the basis of the states changes no output, so JᵀJ is singular; `ridge` is added to the diagonal.
    pub fn marginal_factor(&self, penalty: &Penalty, ridge: f64) -> Result<Mat<f64>> {
        penalty.check(self.matrix.nrows())?;
        Ok(Damped::new(self, penalty, &vec![ridge; self.whole_gradient().len()])?.reduced.lower)
    }
}
