//! The predictive distribution, equations (16) and (17).

use faer::Mat;
use rayon::prelude::*;
use voltrain_lift::block::{BLOCK, Column};
use voltrain_lift::{Rows, simulate};
use voltrain_mvals::KhatriRao;

use super::{Posterior, check_values};
use crate::Result;
use crate::subspace::Environment;

/// Means and variances, each samples × outputs.
#[derive(Debug, Clone)]
pub struct Prediction {
    /// Equation (17).
    pub mean: Mat<f64>,
    /// The variance of the noise-free output: the diagonal of equation (16).
    pub model_variance: Mat<f64>,
    noise_variance: f64,
}

impl Prediction {
    /// The variance of a new measurement: the model's plus the noise.
    pub fn measurement_variance(&self) -> Mat<f64> {
        faer::zip!(&self.model_variance).map(|faer::unzip!(variance)| variance + self.noise_variance)
    }
}

/// Computes noise-free variances for blocks of lifted rows, reusing its buffers.
#[derive(Debug, Clone)]
pub struct VarianceOfRows<'a> {
    posterior: &'a Posterior,
    environment: Environment,
}

impl VarianceOfRows<'_> {
    /// The variance of each output in the first `samples` rows of a block, the outputs of one sample together.
    pub fn block(&mut self, lifted: &[Column], samples: usize) -> Vec<f64> {
        self.posterior.covariance.get().variances(&self.features(lifted, samples))
    }

    fn features(&mut self, lifted: &[Column], samples: usize) -> KhatriRao {
        KhatriRao::of_block(lifted, self.environment.of(lifted), self.posterior.subspace.outputs(), samples)
    }
}

impl Posterior {
    /// Prepares for blocks of rows with `width` features.
    pub fn variance_of_rows(&self, width: usize) -> Result<VarianceOfRows<'_>> {
        voltrain_lift::Error::check_count("features per row", self.subspace.width(), width)?;
        Ok(VarianceOfRows { posterior: self, environment: Environment::new(&self.subspace) })
    }

    /// The mean and variance of the output in each of `rows`. Memory does not grow beyond the result.
    pub fn predict(&self, rows: &dyn Rows) -> Result<Prediction> {
        let variances = self.variance_of_rows(rows.width())?;
        let outputs = self.subspace.outputs();
        let mut model_variance = Mat::zeros(rows.count(), outputs);
        model_variance.par_row_chunks_mut(BLOCK).enumerate().for_each_init(
            || (variances.clone(), Vec::new()),
            |(variances, scratch), (index, mut out)| {
                let values = variances.block(rows.block(index, scratch), out.nrows());
                out.copy_from(faer::MatRef::from_row_major_slice(&values, values.len() / outputs, outputs));
            },
        );
        Ok(Prediction { mean: simulate(&self.mean()?, rows)?, model_variance, noise_variance: self.noise_variance })
    }

    /// The whole of equation (16): the covariance of the noise-free outputs, those of one sample together.
    pub fn predictive_covariance(&self, rows: &dyn Rows) -> Result<Mat<f64>> {
        let mut variances = self.variance_of_rows(rows.width())?;
        let outputs = self.subspace.outputs();
        check_values(rows.count() * outputs)?;
        let mut features = Mat::zeros(rows.count() * outputs, self.weights.len());
        let mut scratch = Vec::new();
        for index in 0..rows.blocks() {
            let block = variances.features(rows.block(index, &mut scratch), rows.rows_in(index)).dense();
            features.subrows_mut(index * BLOCK * outputs, block.nrows()).copy_from(block);
        }
        Ok(self.covariance.between(features))
    }
}
