//! Small problems whose true train is known.

use std::ops::ControlFlow;

use faer::Mat;
use proptest::prelude::*;
use voltrain_lift::StoredRows;
use voltrain_mvals::{Data, Fit, LocalSolver, MatrixFree, MinimumNorm, ParameterSpace, Ridge, SampleSpace, Sweeps};
use voltrain_tt::TensorTrain;

use crate::oracle::*;

pub struct Problem {
    pub lifted: Mat<f64>,
    pub measured: Mat<f64>,
    rows: StoredRows,
    targets: StoredRows,
}

impl Problem {
    pub fn new(lifted: Mat<f64>, measured: Mat<f64>) -> Self {
        let (rows, targets) = (StoredRows::from_mat(lifted.as_ref()), StoredRows::from_mat(measured.as_ref()));
        Self { lifted, measured, rows, targets }
    }

    /// The outputs of `truth` on random rows, plus noise.
    pub fn of(truth: &TensorTrain, samples: usize, noise: f64, seed: u64) -> Self {
        let lifted = random_rows(samples, truth.core(0).mode(), seed);
        let measured = dense_outputs(truth, &lifted) + noise * gaussian(samples, truth.leading_rank(), !seed);
        Self::new(lifted, measured)
    }

    pub fn data(&self) -> Data<'_> {
        Data::new(&self.rows, &self.targets).unwrap()
    }

    pub fn fit(&self, start: &TensorTrain, sweeps: Sweeps, solver: &dyn LocalSolver) -> Fit {
        sweeps.run(start.clone(), &self.data(), solver, &mut |_| ControlFlow::Continue(())).unwrap()
    }

    /// ‖y − ŷ‖² + ridge·‖W‖², from the dense weights.
    pub fn objective(&self, train: &TensorTrain, ridge: f64) -> f64 {
        (dense_outputs(train, &self.lifted) - &self.measured).squared_norm_l2()
            + ridge * dense_weights(train).squared_norm_l2()
    }
}

/// Exactly this many sweeps.
pub fn sweeps(most: usize) -> Sweeps {
    Sweeps { most, tolerance: 0.0, residual_goal: 0.0, ..Sweeps::default() }
}

pub fn solvers(ridge: f64, steps: usize) -> [Box<dyn LocalSolver>; 5] {
    [
        Box::new(ParameterSpace { ridge }),
        Box::new(SampleSpace { ridge }),
        Box::new(MatrixFree { ridge, steps }),
        Box::new(Ridge { steps, ..Ridge::new(ridge) }),
        Box::new(MinimumNorm),
    ]
}

/// Two trains of one shape, and a number of samples: fewer than a core's unknowns, or more than a block.
pub fn shapes() -> impl Strategy<Value = (TensorTrain, TensorTrain, usize)> {
    let samples = prop_oneof![2..12_usize, 220..260_usize];
    (1..4_usize, 2..5_usize, 1..5_usize, 1..4_usize, samples, any::<u64>()).prop_map(
        |(outputs, width, order, rank, samples, seed)| {
            let train = |seed| random_train(outputs, width, order, rank, seed);
            (train(seed), train(!seed), samples)
        },
    )
}
