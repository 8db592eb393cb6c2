//! One core's update against dense regression.

use faer::Mat;
use proptest::prelude::*;
use voltrain_mvals::{MinimumNorm, solve_core};
use voltrain_tt::TensorTrain;

use crate::oracle::*;
use crate::support::{Problem, shapes, solvers};

/// The full weights after ridge regression on core `d`.
fn dense_update(problem: &Problem, start: &TensorTrain, d: usize, ridge: f64) -> Mat<f64> {
    let mut train = start.clone();
    train.orthogonalise(d).unwrap();
    let powers = powers(&problem.lifted, train.order());
    let design = jacobian(&train, d, |train| times(&powers, &dense_weights(train)));
    let shifted = gram(&design) + ridge * Mat::<f64>::identity(design.ncols(), design.ncols());
    let core = times(&inverse(&shifted).0, &times(&transposed(&design), &stacked(&problem.measured)));
    times(&jacobian(&train, d, dense_weights), &core)
}

#[test]
fn the_pseudo_inverse_is_the_limit_of_a_vanishing_ridge() {
    // Fewer samples than unknowns; a singular design; and a record long enough to be factorised in stages.
    for (outputs, samples) in [(1, 5), (2, 5), (1, 300), (2, 9000)] {
        let problem = Problem::of(&random_train(outputs, 3, 2, 3, 1), samples, 0.1, 2);
        let mut train = random_train(outputs, 3, 2, 3, 3);
        let expected = dense_update(&problem, &train, 0, 1e-8 * samples as f64);
        solve_core(&mut train, 0, &problem.data(), &MinimumNorm).unwrap();
        assert_near(&stacked(&dense_weights(&train)), &expected, 1e-5);
    }
}

#[test]
fn ridge_solvers_agree_on_wide_cores() {
    // Either factor of a row can be the longer, and can need more than one panel of pairs.
    for (width, order, rank) in [(14, 2, 3), (5, 3, 5)] {
        let problem = Problem::of(&random_train(2, width, order, rank, 1), 300, 0.1, 2);
        let start = random_train(2, width, order, rank, 3);
        let expected = dense_update(&problem, &start, 1, 0.5);
        for (solver, tolerance) in solvers(0.5, 500).iter().zip([1e-9, 1e-9, 1e-3, 1e-3]) {
            let mut train = start.clone();
            solve_core(&mut train, 1, &problem.data(), solver.as_ref()).unwrap();
            assert_near(&stacked(&dense_weights(&train)), &expected, tolerance);
        }
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn every_ridge_solver_reaches_the_dense_solution(
        (truth, start, samples) in shapes(),
        (core, ridge, seed) in (0..4_usize, 0.05..5.0, any::<u64>()),
    ) {
        let (problem, core) = (Problem::of(&truth, samples, 0.1, seed), core % start.order());
        let expected = dense_update(&problem, &start, core, ridge);
        for (solver, tolerance) in solvers(ridge, 300).iter().zip([1e-9, 1e-9, 1e-4, 1e-4]) {
            let mut train = start.clone();
            solve_core(&mut train, core, &problem.data(), solver.as_ref()).unwrap();
            assert_near(&stacked(&dense_weights(&train)), &expected, tolerance);
        }
    }
}
