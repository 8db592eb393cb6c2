//! P⁻¹ = LLᵀ, equation (12), kept as L. A measurement costs O(p²), however many came before.

use faer::{Accum, Mat, Par};
use serde::{Deserialize, Serialize};
use voltrain_mvals::{KhatriRao, NormalEquations};
use voltrain_tt::linalg;

use super::{Operations, Whitened, as_column, is_factor, row_squares};
use crate::Result;

/// Columns of L that are multiplied out at a time.
const PANEL: usize = 128;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parameters {
    #[serde(with = "voltrain_tt::mat_serde::lower")]
    pub lower: Mat<f64>,
}

impl Parameters {
    /// P = I / precision.
    pub fn isotropic(unknowns: usize, precision: f64) -> Self {
        Self { lower: Mat::from_fn(unknowns, unknowns, |i, j| if i == j { precision.sqrt() } else { 0.0 }) }
    }

    /// Whether a new factorisation costs less than rotating `rows` into the factor. It takes half the arithmetic per
    /// row, at several times the rate, plus 2p³/3.
    pub fn refactorises(rows: usize, unknowns: usize) -> bool {
        rows >= (unknowns / 12).max(56)
    }

    /// Takes in many measurements through their normal equations, and returns how the mean moves: equation (13).
    pub fn absorb_batch(&mut self, equations: NormalEquations, noise: f64) -> Result<Vec<f64>> {
        let NormalEquations { mut gram, moment, .. } = equations;
        gram *= faer::Scale(noise.recip());
        self.add_gram(gram)?;
        Ok(self.solve(moment.iter().map(|moment| moment / noise).collect()))
    }

    fn add_gram(&mut self, mut gram: Mat<f64>) -> Result<()> {
        // Panel by panel, LLᵀ skips the zeros above the diagonal, which are two thirds of the work.
        for start in (0..gram.nrows()).step_by(PANEL) {
            let panel = self.lower.get(start.., start..gram.nrows().min(start + PANEL));
            let corner = gram.get_mut(start.., start..);
            linalg::matmul_lower(corner, Accum::Add, panel, panel.transpose(), 1.0, linalg::threads());
        }
        self.lower = linalg::cholesky(gram, linalg::threads())?.lower;
        Ok(())
    }

    fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        linalg::solve_lower(self.lower.as_ref(), as_column(&mut vector), Par::Seq);
        linalg::solve_upper(self.lower.transpose(), as_column(&mut vector), Par::Seq);
        vector
    }
}

impl Operations for Parameters {
    fn whiten(&self, mut features: Mat<f64>) -> Whitened {
        linalg::solve_lower(self.lower.as_ref(), features.as_mut().transpose_mut(), Par::Seq);
        Whitened { prior: 0.0, sign: 1.0, z: features }
    }

    fn variances(&self, rows: &KhatriRao) -> Vec<f64> {
        row_squares(self.whiten(rows.dense()).z.as_ref())
    }

    fn absorb(&mut self, rows: &KhatriRao, noise: &[f64], residuals: &[f64]) -> Result<Vec<f64>> {
        let mut weighted = rows.clone();
        let gains: Vec<_> = noise.iter().map(|noise| noise.sqrt().recip()).collect();
        for i in 0..weighted.lifted.ncols() {
            weighted.lifted.col_as_slice_mut(i).iter_mut().zip(&gains).for_each(|(entry, gain)| *entry *= gain);
        }
        let dense = weighted.dense();
        let size = self.lower.nrows();
        if Self::refactorises(rows.count(), size) {
            let mut gram = Mat::zeros(size, size);
            linalg::matmul_lower(gram.as_mut(), Accum::Add, dense.transpose(), dense.as_ref(), 1.0, linalg::threads());
            self.add_gram(gram)?;
        } else {
            linalg::cholesky_update(&mut self.lower, dense.transpose().to_owned())?;
        }
        Ok(self.solve(rows.adjoint(&residuals.iter().zip(noise).map(|(r, noise)| r / noise).collect::<Vec<_>>())))
    }

    fn inflate(&mut self, factor: f64) {
        self.lower *= faer::Scale(factor.sqrt().recip());
    }

    fn add_precision(&mut self, precision: f64) -> Result<()> {
        let size = self.lower.nrows();
        self.add_gram(Mat::from_fn(size, size, |i, j| if i == j { precision } else { 0.0 }))
    }

    fn draw(&self, normal: &mut dyn FnMut() -> f64) -> Vec<f64> {
        let mut draw: Vec<f64> = (0..self.lower.nrows()).map(|_| normal()).collect();
        linalg::solve_upper(self.lower.transpose(), as_column(&mut draw), Par::Seq);
        draw
    }

    fn fits(&self, width: usize, span: usize) -> bool {
        is_factor(&self.lower, width * span)
    }
}
