//! P = I/λ − Aᵀ(LLᵀ)⁻¹A/λ² with LLᵀ = AAᵀ/λ + diag(noise): equation (12) by the matrix inversion lemma.

use faer::{Accum, Mat, Par};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use voltrain_mvals::KhatriRao;
use voltrain_tt::linalg;

use super::{
    Covariance, Kronecker, MAX_EXACT, Operations, Parameters, Terms, Whitened, as_column, is_factor, log_determinant,
    row_squares,
};
use crate::Result;
use crate::error::positive;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Samples {
    pub precision: f64,
    #[serde(with = "StoredRows")]
    pub rows: KhatriRao,
    pub noise: Vec<f64>,
    #[serde(with = "voltrain_tt::mat_serde::lower")]
    pub lower: Mat<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "KhatriRao")]
struct StoredRows {
    #[serde(with = "voltrain_tt::mat_serde")]
    lifted: Mat<f64>,
    #[serde(with = "voltrain_tt::mat_serde")]
    environment: Mat<f64>,
}

impl Samples {
    /// P = I / precision.
    pub fn isotropic(width: usize, span: usize, precision: f64) -> Self {
        Self { precision, rows: KhatriRao::zeros(0, width, span), noise: Vec::new(), lower: Mat::new() }
    }

    pub fn count(&self) -> usize {
        self.noise.len()
    }

    pub fn unknowns(&self) -> usize {
        self.rows.lifted.ncols() * self.rows.environment.ncols()
    }

    /// ln det(LLᵀ) + yᵀ(LLᵀ)⁻¹y for the outputs of all rows so far.
    pub fn misfit(&self, mut targets: Vec<f64>) -> f64 {
        linalg::solve_lower(self.lower.as_ref(), as_column(&mut targets), Par::Seq);
        log_determinant(&self.lower) + targets.iter().map(|value| value * value).sum::<f64>()
    }

    /// The same covariance in a form whose size does not grow with the samples.
    pub fn converted(&self) -> Result<Covariance> {
        let mut weighted = self.rows.clone();
        for (mut row, noise) in weighted.environment.row_iter_mut().zip(&self.noise) {
            row *= faer::Scale(noise.sqrt().recip());
        }
        let gram = |factor: &Mat<f64>| {
            let mut gram = Mat::zeros(factor.ncols(), factor.ncols());
            linalg::matmul_lower(
                gram.as_mut(),
                Accum::Replace,
                factor.transpose(),
                factor.as_ref(),
                1.0,
                linalg::threads(),
            );
            gram
        };
        if self.unknowns() > MAX_EXACT {
            let lifted =
                linalg::symmetric_eigen((gram(&weighted.lifted) / self.count().max(1) as f64).as_ref(), Par::Seq)?;
            return Ok(Covariance::Kronecker(Kronecker::new(&lifted, &gram(&weighted.environment), self.precision)?));
        }
        let mut precision = gram(&weighted.dense());
        (0..self.unknowns()).for_each(|i| precision[(i, i)] += self.precision);
        Ok(Covariance::Parameters(Parameters { lower: linalg::cholesky(precision, linalg::threads())?.lower }))
    }

    /// From F·Aᵀ.
    fn whiten_products(&self, mut products: Mat<f64>) -> Whitened {
        linalg::solve_lower(self.lower.as_ref(), products.as_mut().transpose_mut(), Par::Seq);
        Whitened { prior: self.precision.recip(), sign: -self.precision.powi(-2), z: products }
    }

    /// Aᵀ(LLᵀ)⁻¹·values / λ.
    fn gain(&self, mut values: Vec<f64>) -> Vec<f64> {
        linalg::solve_lower(self.lower.as_ref(), as_column(&mut values), Par::Seq);
        linalg::solve_upper(self.lower.transpose(), as_column(&mut values), Par::Seq);
        self.rows.adjoint(&values).into_iter().map(|value| value / self.precision).collect()
    }
}

impl Operations for Samples {
    fn whiten(&self, features: Mat<f64>) -> Whitened {
        let mut products = Mat::zeros(features.nrows(), self.count());
        let groups = products.par_row_chunks_mut(Terms::ROWS).zip(features.par_row_chunks(Terms::ROWS));
        groups.for_each(|(products, rows)| {
            let terms = Terms::of(rows, self.rows.lifted.ncols());
            let of_terms = terms.products.inner_products(&self.rows, Par::Seq);
            for (sample, sums) in products.col_iter_mut().enumerate() {
                let values = of_terms.col_as_slice(sample);
                sums.iter_mut().zip(&terms.of_row).for_each(|(sum, own)| *sum = values[own.clone()].iter().sum());
            }
        });
        self.whiten_products(products)
    }

    fn variances(&self, rows: &KhatriRao) -> Vec<f64> {
        let factors = row_squares(rows.lifted.as_ref()).into_iter().zip(row_squares(rows.environment.as_ref()));
        let lengths: Vec<_> = factors.map(|(lifted, environment)| lifted * environment).collect();
        self.whiten_products(rows.inner_products(&self.rows, Par::Seq)).variances(&lengths)
    }

    fn absorb(&mut self, rows: &KhatriRao, noise: &[f64], residuals: &[f64]) -> Result<Vec<f64>> {
        let old = self.count();
        let new = rows.count();
        let par = linalg::threads();
        let scale = faer::Scale(self.precision.recip());
        let mut below = self.whiten_products(rows.inner_products(&self.rows, par)).z;
        let mut corner = rows.kernel();
        below *= scale;
        corner *= scale;
        (0..new).for_each(|n| corner[(n, n)] += noise[n]);
        linalg::matmul_lower(corner.as_mut(), Accum::Add, below.as_ref(), below.transpose(), -1.0, par);
        let corner = linalg::cholesky(corner, par)?.lower;
        self.lower =
            if old == 0 { corner } else { faer::concat![[self.lower, Mat::<f64>::zeros(old, new)], [below, corner]] };
        self.rows.lifted = faer::concat![[self.rows.lifted], [rows.lifted]];
        self.rows.environment = faer::concat![[self.rows.environment], [rows.environment]];
        self.noise.extend(noise);
        // The old rows are already accounted for in the mean, so their share of the residual is zero.
        Ok(self.gain(std::iter::repeat_n(0.0, old).chain(residuals.iter().copied()).collect()))
    }

    fn inflate(&mut self, factor: f64) {
        self.precision /= factor;
        self.lower *= faer::Scale(factor.sqrt());
        self.noise.iter_mut().for_each(|noise| *noise = (*noise * factor).min(1e200));
    }

    fn add_precision(&mut self, precision: f64) -> Result<()> {
        let mut rebuilt =
            Self::isotropic(self.rows.lifted.ncols(), self.rows.environment.ncols(), self.precision + precision);
        rebuilt.absorb(&self.rows, &self.noise, &vec![0.0; self.count()])?;
        *self = rebuilt;
        Ok(())
    }

    /// A draw from the prior, corrected by what noisy measurements of that draw would have taught.
    fn draw(&self, normal: &mut dyn FnMut() -> f64) -> Vec<f64> {
        let prior: Vec<f64> = (0..self.unknowns()).map(|_| normal() / self.precision.sqrt()).collect();
        let measured =
            self.rows.apply(&prior).into_iter().zip(&self.noise).map(|(y, noise)| y + noise.sqrt() * normal());
        prior.iter().zip(self.gain(measured.collect())).map(|(prior, learnt)| prior - learnt).collect()
    }

    fn fits(&self, width: usize, span: usize) -> bool {
        let shapes =
            (self.rows.lifted.shape(), self.rows.environment.shape()) == ((self.count(), width), (self.count(), span));
        shapes
            && is_factor(&self.lower, self.count())
            && positive(self.precision)
            && self.noise.iter().copied().all(positive)
    }
}
