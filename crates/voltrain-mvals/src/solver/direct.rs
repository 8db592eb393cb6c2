//! Exact ridge solves by Cholesky, on either of the two Gram matrices.

use faer::{Mat, MatMut};
use voltrain_tt::linalg;

use crate::design::{dot, lower_kernel};
use crate::{Design, Dimensions, KhatriRao, LocalSolver, NormalEquations, Result, residual_squares};

/// A ridge of at least this share of the trace leaves a solution half of its digits.
const SAFE_RIDGE: f64 = 1e-8;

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
        let conditioning = solve_shifted(gram, self.ridge, &mut step)?;
        let solution: Vec<_> = weights.iter().zip(step).map(|(weight, step)| weight + step).collect();
        conditioning.accept(design, self.ridge, &solution, weights);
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
        let conditioning = solve_shifted(kernel, self.ridge, &mut dual)?;
        conditioning.accept(design, self.ridge, &rows.adjoint(&dual), weights);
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

/// Whether the ridge vouches for a solution.
enum Conditioning {
    Safe,
    MaybeSingular,
}

impl Conditioning {
    /// Replaces `weights` by `solution`, unless rounding has made it the worse of the two.
    fn accept(self, design: &dyn Design, ridge: f64, solution: &[f64], weights: &mut [f64]) {
        let objective = |weights: &[f64]| residual_squares(design, weights) + ridge * dot(weights, weights);
        if matches!(self, Self::Safe) || objective(solution) <= objective(weights) {
            weights.copy_from_slice(solution);
        }
    }
}

fn solve_shifted(mut gram: Mat<f64>, ridge: f64, rhs: &mut [f64]) -> Result<Conditioning> {
    let count = rhs.len();
    let trace: f64 = (0..count).map(|i| gram[(i, i)]).sum();
    (0..count).for_each(|i| gram[(i, i)] += ridge);
    let factor = linalg::cholesky(gram, linalg::threads())?;
    factor.solve(MatMut::from_column_major_slice_mut(rhs, count, 1), faer::Par::Seq);
    Ok(if ridge >= SAFE_RIDGE * trace { Conditioning::Safe } else { Conditioning::MaybeSingular })
}
