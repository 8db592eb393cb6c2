//! Exact ridge solves by Cholesky, on either of the two Gram matrices.

use faer::{Mat, MatMut};
use voltrain_tt::linalg;

use crate::design::lower_kernel;
use crate::{Design, Dimensions, KhatriRao, LocalSolver, NormalEquations, Result};

/// w = (AᵀA + ridge·I)⁻¹Aᵀy: for few unknowns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ParameterSpace {
    /// The weight of ‖w‖².
    pub ridge: f64,
}

impl LocalSolver for ParameterSpace {
    fn ridge(&self) -> f64 {
        self.ridge
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()> {
        // Solving for the step keeps the objective falling even where the factorisation needs jitter.
        let NormalEquations { gram, moment: mut step, .. } = NormalEquations::new(design, weights);
        step.iter_mut().zip(weights.iter()).for_each(|(step, weight)| *step -= self.ridge * weight);
        solve_shifted(gram, self.ridge, &mut step)?;
        weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
        Ok(())
    }

    fn cost(&self, size: Dimensions) -> f64 {
        NormalEquations::flops(size) + cholesky_cost(size.unknowns())
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        4.0 * 8.0 * (size.unknowns() as f64).powi(2)
    }
}

/// w = Aᵀ(AAᵀ + ridge·I)⁻¹y: for fewer samples than unknowns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SampleSpace {
    /// The weight of ‖w‖².
    pub ridge: f64,
}

impl LocalSolver for SampleSpace {
    fn ridge(&self) -> f64 {
        self.ridge
    }

    fn solve(&self, design: &dyn Design, weights: &mut [f64]) -> Result<()> {
        let (rows, mut dual) = KhatriRao::gather(design, 0..design.dimensions().blocks());
        let kernel = rows.kernel_from(design.data().kernel(|| lower_kernel(&rows.lifted)));
        solve_shifted(kernel, self.ridge, &mut dual)?;
        weights.copy_from_slice(&rows.adjoint(&dual));
        Ok(())
    }

    fn cost(&self, size: Dimensions) -> f64 {
        (size.equations() as f64).powi(2) * size.span as f64 + cholesky_cost(size.equations())
    }

    fn bytes(&self, size: Dimensions) -> f64 {
        let equations = size.equations() as f64;
        8.0 * equations * (3.0 * equations + size.width as f64 + 2.0 * size.span as f64)
    }
}

/// The n³/3 flops run below the speed of a product, and each entry is also written and read a few times.
fn cholesky_cost(n: usize) -> f64 {
    (n as f64).powi(2) * (0.5 * n as f64 + 80.0)
}

fn solve_shifted(mut gram: Mat<f64>, ridge: f64, rhs: &mut [f64]) -> Result<()> {
    (0..rhs.len()).for_each(|i| gram[(i, i)] += ridge);
    let factor = linalg::cholesky(gram, linalg::threads())?;
    let count = rhs.len();
    factor.solve(MatMut::from_column_major_slice_mut(rhs, count, 1), faer::Par::Seq);
    Ok(())
}
