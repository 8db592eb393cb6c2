//! Small problems, and Bayesian regression on their full weights.

use std::f64::consts::TAU;

use faer::Mat;
use proptest::prelude::*;
use voltrain_bayes::{Form, Inference, Posterior, Prior};
use voltrain_lift::StoredRows;
use voltrain_mvals::Data;
use voltrain_tt::{Core, TensorTrain};

use crate::oracle::*;

pub const NOISE: f64 = 0.3;

/// Random outputs in random rows, and a train to build a posterior around.
#[derive(Debug)]
pub struct Problem {
    pub train: TensorTrain,
    pub lifted: Mat<f64>,
    pub measured: Mat<f64>,
}

/// A Gaussian over the full weights, [`stacked`].
pub struct Dense {
    pub mean: Mat<f64>,
    pub covariance: Mat<f64>,
}

impl Problem {
    pub fn new(train: TensorTrain, samples: usize, seed: u64) -> Self {
        let lifted = random_rows(samples, train.core(0).mode(), seed);
        Self { measured: gaussian(samples, train.leading_rank(), !seed), lifted, train }
    }

    pub fn with_data<T>(&self, job: impl FnOnce(&Data<'_>) -> T) -> T {
        let [rows, targets] = [&self.lifted, &self.measured].map(|matrix| StoredRows::from_mat(matrix.as_ref()));
        job(&Data::new(&rows, &targets).unwrap())
    }

    pub fn infer(&self, inference: Inference, core: usize, prior: &Prior) -> Posterior {
        self.with_data(|data| inference.of_core(&self.train, core, data, prior)).unwrap()
    }

    /// The matrix that takes the full weights to the outputs in `lifted`, both [`stacked`].
    pub fn design(&self, lifted: &Mat<f64>) -> Mat<f64> {
        let (powers, outputs) = (powers(lifted, self.train.order()), self.train.leading_rank());
        Mat::from_fn(powers.nrows() * outputs, powers.ncols() * outputs, |i, j| {
            if i % outputs == j % outputs { powers[(i / outputs, j / outputs)] } else { 0.0 }
        })
    }

    /// W∖d, with the other cores orthogonal.
    pub fn frame(&self, core: usize) -> Mat<f64> {
        let mut train = self.train.clone();
        train.orthogonalise(core).unwrap();
        jacobian(&train, core, dense_weights)
    }

    /// The posterior and the log evidence, by conditioning the joint Gaussian of weights and outputs.
    pub fn condition(&self, prior: &Dense, noise: f64) -> (Dense, f64) {
        let (design, count) = (self.design(&self.lifted), self.measured.nrows() * self.measured.ncols());
        let cross = times(&prior.covariance, &transposed(&design));
        let (precision, volume) = inverse(&(times(&design, &cross) + noise * Mat::<f64>::identity(count, count)));
        let (gain, residual) = (times(&cross, &precision), stacked(&self.measured) - times(&design, &prior.mean));
        let misfit = times(&transposed(&residual), &times(&precision, &residual))[(0, 0)];
        let covariance = &prior.covariance - times(&gain, &transposed(&cross));
        (
            Dense { mean: &prior.mean + times(&gain, &residual), covariance },
            -0.5 * (misfit + volume + count as f64 * TAU.ln()),
        )
    }

    /// One train for each of the full weights, [`stacked`], that picks it out.
    pub fn unit_trains(&self) -> Vec<TensorTrain> {
        let (outputs, width, order) = (self.train.leading_rank(), self.train.core(0).mode(), self.train.order());
        let unit = |k: usize| {
            let core = |d: usize| {
                let (left, index) = (if d == 0 { outputs } else { 1 }, k / outputs / width.pow(d as u32) % width);
                Core::from_fn(left, width, 1, |a, i, _| f64::from((a, i) == (k % left, index)))
            };
            TensorTrain::new((0..order).map(core).collect()).unwrap()
        };
        (0..outputs * width.pow(order as u32)).map(unit).collect()
    }
}

impl Dense {
    /// N(0, I / precision) on the coordinates of `frame`.
    pub fn tikhonov(frame: &Mat<f64>, precision: f64) -> Self {
        Self { mean: Mat::zeros(frame.nrows(), 1), covariance: gram(&transposed(frame)) / precision }
    }
}

/// With fewer and with more equations than a core has weights.
pub fn problems() -> impl Strategy<Value = Problem> {
    (1..3_usize, 2..5_usize, 1..4_usize, 1..4_usize, prop_oneof![1..4_usize, 4..50_usize], any::<u64>()).prop_map(
        |(outputs, width, order, rank, samples, seed)| {
            Problem::new(random_train(outputs, width, order, rank, seed), samples, seed ^ 1)
        },
    )
}

/// A posterior of the middle one of three cores, in each form.
pub fn each_form() -> [(Problem, Posterior); 3] {
    [(Form::SampleSpace, 4, 1e9), (Form::ParameterSpace, 230, 1e9), (Form::Kronecker, 230, 0.0)].map(
        |(form, samples, exact_flops)| {
            let problem = Problem::new(random_train(2, 3, 3, 2, 1), samples, 2);
            let inference = Inference { exact_flops, ..Inference::new(NOISE) };
            let posterior = problem.infer(inference, 1, &Prior::Tikhonov { precision: 2.0 });
            assert_eq!(posterior.form(), form);
            (problem, posterior)
        },
    )
}
