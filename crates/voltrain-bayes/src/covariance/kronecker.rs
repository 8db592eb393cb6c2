//! P⁻¹ ≈ Q·diag(precisions)·Qᵀ with Q = Q_e ⊗ Q_u: what equation (12) gives if u and e are independent.
//!
//! It takes I² + K² + I·K numbers where the exact factor takes (I·K)² / 2.

use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use voltrain_mvals::KhatriRao;
use voltrain_tt::linalg::{self, Eigen};

use super::{Operations, Terms, Whitened, as_column};
use crate::Result;

/// Rows absorbed at a time. The cost per row grows with this, and the part of their overlap that is honoured too.
const GROUP: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kronecker {
    #[serde(with = "voltrain_tt::mat_serde")]
    pub lifted_axes: Mat<f64>,
    #[serde(with = "voltrain_tt::mat_serde")]
    pub environment_axes: Mat<f64>,
    /// I × K.
    #[serde(with = "voltrain_tt::mat_serde")]
    pub precisions: Mat<f64>,
}

impl Kronecker {
    /// From the axes of UᵀU / N, the lower triangle of EᵀE / noise, and the prior precision.
    pub fn new(lifted: &Eigen, environment: &Mat<f64>, precision: f64) -> Result<Self> {
        let environment = linalg::symmetric_eigen(environment.as_ref(), Par::Seq)?;
        let entry = |i: usize, k: usize| lifted.values[i].max(0.0) * environment.values[k].max(0.0) + precision;
        let precisions = Mat::from_fn(lifted.values.len(), environment.values.len(), entry);
        Ok(Self { lifted_axes: lifted.vectors.clone(), environment_axes: environment.vectors, precisions })
    }

    fn rotated(&self, rows: &KhatriRao) -> KhatriRao {
        KhatriRao {
            lifted: product(rows.lifted.as_ref(), self.lifted_axes.as_ref()),
            environment: product(rows.environment.as_ref(), self.environment_axes.as_ref()),
        }
    }

    /// Q·weights.
    fn rotated_back(&self, weights: &[f64]) -> Vec<f64> {
        let weights = MatRef::from_column_major_slice(weights, self.precisions.nrows(), self.precisions.ncols());
        entries(&product(product(self.lifted_axes.as_ref(), weights).as_ref(), self.environment_axes.transpose()))
            .collect()
    }
}

impl Operations for Kronecker {
    fn whiten(&self, mut features: Mat<f64>) -> Whitened {
        let (width, span) = self.precisions.shape();
        let deviations: Vec<_> = entries(&self.precisions).map(|precision| precision.sqrt().recip()).collect();
        features.par_row_chunks_mut(Terms::ROWS).for_each(|mut rows| {
            let terms = Terms::of(rows.as_ref(), width);
            let rotated = self.rotated(&terms.products);
            let mut whitened = Mat::zeros(width * span, rows.nrows());
            for (row, own) in terms.of_row.into_iter().enumerate() {
                let row = whitened.col_as_slice_mut(row);
                let own = rotated.subrows(own);
                let sum = MatMut::from_column_major_slice_mut(row, width, span);
                linalg::matmul(sum, Accum::Add, own.lifted.transpose(), own.environment.as_ref(), 1.0, Par::Seq);
                row.iter_mut().zip(&deviations).for_each(|(entry, deviation)| *entry *= deviation);
            }
            rows.copy_from(whitened.transpose());
        });
        Whitened { prior: 0.0, sign: 1.0, z: features }
    }

    fn variances(&self, rows: &KhatriRao) -> Vec<f64> {
        squared(self.rotated(rows)).apply(&entries(&self.precisions).map(f64::recip).collect::<Vec<_>>())
    }

    /// Each group moves the mean exactly as the current diagonal Gaussian says; only the diagonal of its precision is kept.
    fn absorb(&mut self, rows: &KhatriRao, noise: &[f64], residuals: &[f64]) -> Result<Vec<f64>> {
        let rotated = self.rotated(rows);
        let mut precisions: Vec<f64> = entries(&self.precisions).collect();
        let mut step = vec![0.0; precisions.len()];
        for start in (0..rows.count()).step_by(GROUP) {
            let range = start..rows.count().min(start + GROUP);
            let group = rotated.subrows(range.clone());
            let noise = &noise[range.clone()];
            let mut dense = group.dense();
            for (j, precision) in precisions.iter().enumerate() {
                let deviation = precision.sqrt().recip();
                dense.col_as_slice_mut(j).iter_mut().for_each(|entry| *entry *= deviation);
            }
            let mut kernel = Mat::from_fn(noise.len(), noise.len(), |a, b| if a == b { noise[a] } else { 0.0 });
            linalg::matmul(kernel.as_mut(), Accum::Add, dense.as_ref(), dense.transpose(), 1.0, Par::Seq);
            let mut dual: Vec<_> =
                residuals[range].iter().zip(group.apply(&step)).map(|(r, moved)| r - moved).collect();
            linalg::cholesky(kernel, Par::Seq)?.solve(as_column(&mut dual), Par::Seq);
            let moves = group.adjoint(&dual);
            let gains = squared(group).adjoint(&noise.iter().map(|noise| noise.recip()).collect::<Vec<_>>());
            for j in 0..step.len() {
                step[j] += moves[j] / precisions[j];
                precisions[j] += gains[j];
            }
        }
        let (width, span) = self.precisions.shape();
        self.precisions.copy_from(MatRef::from_column_major_slice(&precisions, width, span));
        Ok(self.rotated_back(&step))
    }

    fn inflate(&mut self, factor: f64) {
        self.precisions *= faer::Scale(factor.recip());
    }

    fn add_precision(&mut self, precision: f64) -> Result<()> {
        faer::zip!(&mut self.precisions).for_each(|faer::unzip!(entry)| *entry += precision);
        Ok(())
    }

    fn draw(&self, normal: &mut dyn FnMut() -> f64) -> Vec<f64> {
        self.rotated_back(&entries(&self.precisions).map(|precision| normal() / precision.sqrt()).collect::<Vec<_>>())
    }

    fn fits(&self, width: usize, span: usize) -> bool {
        let shapes = [self.lifted_axes.shape(), self.environment_axes.shape(), self.precisions.shape()];
        shapes == [(width, width), (span, span), (width, span)]
            && entries(&self.precisions).all(|precision| precision > 0.0)
    }
}

fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    linalg::product(a, b, Par::Seq)
}

fn entries(matrix: &Mat<f64>) -> impl Iterator<Item = f64> {
    (0..matrix.ncols()).flat_map(|k| matrix.col_as_slice(k)).copied()
}

fn squared(mut rows: KhatriRao) -> KhatriRao {
    for factor in [&mut rows.lifted, &mut rows.environment] {
        faer::zip!(factor).for_each(|faer::unzip!(entry)| *entry *= *entry);
    }
    rows
}
