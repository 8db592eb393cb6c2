//! Solving the damped normal equations. The first states are eliminated window by window (a Schur complement):
//! with Xₖ = Lₖ Lₖᵀ and Wₖ = Cₖ Lₖ⁻ᵀ, the parameters see H − Σ Wₖ Wₖᵀ.

use faer::{Accum, Mat, MatMut, MatRef, Par};
use voltrain_tt::linalg::{Cholesky, cholesky, matmul, matmul_lower, solve_lower, solve_upper};

use super::{NormalEquations, Penalty};
use crate::Result;

/// The factors of JᵀJ + penalty + diag(damping), for the free parameters and all first states.
pub(super) struct Damped<'a> {
    free: &'a [usize],
    parameters: usize,
    /// Each Lₖ.
    windows: Vec<Mat<f64>>,
    /// The Wₖ side by side.
    coupling: Mat<f64>,
    reduced: Cholesky,
}

impl<'a> Damped<'a> {
    /// `damping` has an entry for each unknown.
    pub fn new(equations: &NormalEquations, penalty: &Penalty, free: &'a [usize], damping: &[f64]) -> Result<Self> {
        let parameters = equations.matrix.nrows();
        let mut coupling = Mat::zeros(free.len(), damping.len() - parameters);
        let mut windows = Vec::new();
        for (k, window) in equations.windows.iter().enumerate() {
            let states = window.matrix.nrows();
            let mut own = window.matrix.clone();
            (0..states).for_each(|i| own[(i, i)] += penalty.first_state + damping[parameters + k * states + i]);
            let lower = cholesky(own, Par::Seq)?.lower;
            for state in 0..states {
                let column = coupling.col_as_slice_mut(k * states + state);
                column.iter_mut().zip(free).for_each(|(to, &from)| *to = window.cross[(from, state)]);
            }
            solve_lower(lower.as_ref(), coupling.subcols_mut(k * states, states).transpose_mut(), Par::Seq);
            windows.push(lower);
        }
        let mut reduced = Mat::zeros(free.len(), free.len());
        for (j, &column) in free.iter().enumerate() {
            let data = equations.matrix.col_as_slice(column);
            let prior = penalty.precision.col_as_slice(column);
            let lower = &mut reduced.col_as_slice_mut(j)[j..];
            lower.iter_mut().zip(&free[j..]).for_each(|(to, &row)| *to = data[row] + prior[row]);
            lower[0] += damping[column];
        }
        matmul_lower(reduced.as_mut(), Accum::Add, coupling.as_ref(), coupling.transpose(), -1.0, Par::Seq);
        Ok(Self { free, parameters, windows, coupling, reduced: cholesky(reduced, Par::Seq)? })
    }

    /// What [`Self::new`] cost. Small factorisations run far below the rate of products, and are counted so.
    pub fn flops(&self) -> f64 {
        let size = (self.free.len() + 24) as f64;
        size * size * (size + 100.0 + 2.0 * self.coupling.ncols() as f64) + 5e4 * self.windows.len() as f64
    }

    /// The solution for a right-hand side over all unknowns. It is zero at parameters that are not free.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        let (parameters, states) = solution.split_at_mut(self.parameters);
        let mut states = MatMut::from_column_major_slice_mut(states, self.coupling.ncols(), 1);
        let mut free = Mat::from_fn(self.free.len(), 1, |k, _| parameters[self.free[k]]);
        self.each_window(states.as_mut(), |lower, state| solve_lower(lower, state, Par::Seq));
        matmul(free.as_mut(), Accum::Add, self.coupling.as_ref(), states.as_ref(), -1.0, Par::Seq);
        self.reduced.solve(free.as_mut(), Par::Seq);
        matmul(states.as_mut(), Accum::Add, self.coupling.transpose(), free.as_ref(), -1.0, Par::Seq);
        self.each_window(states, |lower, state| solve_upper(lower.transpose(), state, Par::Seq));
        parameters.fill(0.0);
        self.free.iter().zip(free.col_as_slice(0)).for_each(|(&at, &value)| parameters[at] = value);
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
        let free: Vec<usize> = (0..self.matrix.nrows()).collect();
        Ok(Damped::new(self, penalty, &free, &vec![ridge; self.whole_gradient().len()])?.reduced.lower)
    }
}
