//! Equations (12) to (20), in every form of the covariance.

use faer::{Mat, MatRef};
use proptest::prelude::*;
use voltrain_bayes::{Form, Inference, Posterior, Prior};
use voltrain_lift::StoredRows;
use voltrain_mvals::{MinimumNorm, solve_core};
use voltrain_tt::Core;

use crate::oracle::*;
use crate::support::{Dense, NOISE, Problem, each_form, problems};

/// What the posterior says of the full weights.
fn densified(problem: &Problem, posterior: &Posterior) -> Dense {
    let covariance = posterior.weight_covariance(&problem.unit_trains()).unwrap();
    Dense { mean: stacked(&dense_weights(&posterior.mean().unwrap())), covariance }
}

/// Checks the weights, and predictions in more than one block of new rows.
#[track_caller]
fn assert_matches(problem: &Problem, posterior: &Posterior, expected: &Dense, tolerance: f64) {
    let diagonal = |matrix: &Mat<f64>| Mat::from_fn(matrix.nrows(), 1, |i, _| matrix[(i, i)]);
    let found = densified(problem, posterior);
    assert_near(&found.mean, &expected.mean, tolerance);
    assert_near(&found.covariance, &expected.covariance, tolerance);
    let variances = posterior.weight_variances(&problem.unit_trains()).unwrap();
    assert_near(&Mat::from_fn(variances.len(), 1, |i, _| variances[i]), &diagonal(&expected.covariance), tolerance);

    let unseen = random_rows(230, problem.lifted.ncols(), 99);
    let (design, rows) = (problem.design(&unseen), StoredRows::from_mat(unseen.as_ref()));
    let covariance = times(&times(&design, &expected.covariance), &transposed(&design));
    let prediction = posterior.predict(&rows).unwrap();
    assert_near(&stacked(&prediction.mean), &times(&design, &expected.mean), tolerance);
    assert_near(&stacked(&prediction.model_variance), &diagonal(&covariance), tolerance);
    let noisy = diagonal(&covariance) + Mat::full(design.nrows(), 1, posterior.noise_variance());
    assert_near(&stacked(&prediction.measurement_variance()), &noisy, tolerance);
    assert_near(&posterior.predictive_covariance(&rows).unwrap(), &covariance, tolerance);
}

#[test]
fn every_form_is_consistent_with_itself_and_has_the_exact_mean() {
    for (problem, posterior) in each_form() {
        let found = densified(&problem, &posterior);
        assert_matches(&problem, &posterior, &found, 1e-9);
        assert_near(&found.mean, &problem.condition(&Dense::tikhonov(&problem.frame(1), 2.0), NOISE).0.mean, 1e-5);
        assert_eq!(posterior.log_evidence().is_none(), posterior.form() == Form::Kronecker);
        let noisier = Dense { covariance: 4.0 * found.covariance, mean: found.mean };
        assert_matches(&problem, &posterior.with_noise_variance(4.0 * NOISE).unwrap(), &noisier, 1e-9);
    }
}

#[test]
fn the_kronecker_form_is_exact_for_a_linear_model() {
    let problem = Problem::new(random_train(2, 4, 1, 1, 1), 40, 2);
    let inference = Inference { exact_flops: 0.0, ..Inference::new(NOISE) };
    let posterior = problem.infer(inference, 0, &Prior::Tikhonov { precision: 2.0 });
    assert_eq!(posterior.form(), Form::Kronecker);
    assert_matches(&problem, &posterior, &problem.condition(&Dense::tikhonov(&problem.frame(0), 2.0), NOISE).0, 1e-8);
}

#[test]
fn draws_have_the_mean_and_covariance_of_the_posterior() {
    const DRAWS: usize = 4000;
    let with_all_cores = |(problem, posterior): (Problem, Posterior)| {
        let all = problem.with_data(|data| Inference::new(NOISE).linearised(&problem.train, data, 2.0)).unwrap();
        (problem, [posterior, all])
    };
    for (problem, posteriors) in each_form().map(with_all_cores) {
        for posterior in posteriors {
            let Dense { mean, covariance } = densified(&problem, &posterior);
            let deviation = |seed| stacked(&dense_weights(&posterior.draw(seed as u64).unwrap())) - &mean;
            let draws: Vec<_> = (0..DRAWS).map(deviation).collect();
            let draws = Mat::from_fn(DRAWS, mean.nrows(), |n, j| draws[n][(j, 0)]);
            assert_near(&(gram(&draws) / DRAWS as f64), &covariance, 0.12);
            assert!(times(&Mat::ones(1, DRAWS), &draws).norm_l2() < 3.0 * draws.norm_l2());
            assert_eq!(posterior.draw(7), posterior.draw(7));
        }
    }
}

#[test]
fn a_flat_prior_gives_least_squares() {
    for samples in [3, 300] {
        let problem = Problem::new(random_train(2, 4, 3, 2, 1), samples, 2);
        let posterior = problem.infer(Inference::new(NOISE), 1, &Prior::Tikhonov { precision: 1e-9 });
        let mut train = problem.train.clone();
        problem.with_data(|data| solve_core(&mut train, 1, data, &MinimumNorm)).unwrap();
        let outputs = |train| dense_outputs(train, &problem.lifted);
        assert_near(&outputs(&posterior.mean().unwrap()), &outputs(&train), 1e-6);
    }
}

#[test]
fn a_posterior_has_the_same_bits_on_any_threads() {
    for (samples, exact_flops) in [(150, 1e11), (6000, 1e11), (6000, 0.0)] {
        let problem = Problem::new(random_train(2, 12, 3, 6, 1), samples, 2);
        let (inference, rows) = (Inference { exact_flops, steps: 5, ..Inference::new(NOISE) }, random_rows(700, 12, 3));
        assert_same_on_any_threads(|| {
            let posterior = problem.infer(inference, 1, &Prior::Tikhonov { precision: 2.0 });
            let prediction = posterior.predict(&StoredRows::from_mat(rows.as_ref())).unwrap();
            (prediction.mean, prediction.model_variance)
        });
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn a_tikhonov_prior_on_any_core(problem in problems(), core in 0..3_usize, precision in 0.1..10.0) {
        let core = core % problem.train.order();
        let posterior = problem.infer(Inference::new(NOISE), core, &Prior::Tikhonov { precision });
        let (expected, evidence) = problem.condition(&Dense::tikhonov(&problem.frame(core), precision), NOISE);
        assert_matches(&problem, &posterior, &expected, 1e-7);
        prop_assert!((posterior.log_evidence().unwrap() - evidence).abs() < 1e-7);
        let few = problem.measured.nrows() * problem.measured.ncols() < problem.train.core(core).size();
        prop_assert_eq!((posterior.form() == Form::SampleSpace, posterior.cores()), (few, core..core + 1));
    }

    #[test]
    fn a_general_prior_on_any_core(problem in problems(), core in 0..3_usize, seed: u64) {
        let core = core % problem.train.order();
        let (shape, frame) = (problem.train.core(core), jacobian(&problem.train, core, dense_weights));
        let (mean, covariance) = (gaussian(shape.size(), 1, seed), gram(&gaussian(shape.size() + 3, shape.size(), !seed)) / 20.0);
        let prior = Dense { mean: times(&frame, &mean), covariance: times(&times(&frame, &covariance), &transposed(&frame)) };
        let mean = Core::new(shape.left(), shape.mode(), shape.right(), mean.col_as_slice(0).to_vec()).unwrap();
        let posterior = problem.infer(Inference::new(NOISE), core, &Prior::Gaussian { mean, covariance });
        let (expected, evidence) = problem.condition(&prior, NOISE);
        assert_matches(&problem, &posterior, &expected, 1e-6);
        prop_assert!((posterior.log_evidence().unwrap() - evidence).abs() < 1e-6);
    }

    #[test]
    fn the_linearised_posterior_is_regression_on_all_frames(problem in problems(), precision in 0.1..10.0) {
        let posterior = problem.with_data(|data| Inference::new(NOISE).linearised(&problem.train, data, precision)).unwrap();
        let frames: Vec<_> = (0..problem.train.order()).map(|core| problem.frame(core)).collect();
        let columns: Vec<f64> = frames.iter().flat_map(|frame| frame.col_iter().flat_map(|column| column.iter().copied())).collect();
        let tangent = MatRef::from_column_major_slice(&columns, frames[0].nrows(), columns.len() / frames[0].nrows());
        let (expected, _) = problem.condition(&Dense::tikhonov(&tangent.to_owned(), precision), NOISE);
        assert_matches(&problem, &posterior, &Dense { mean: stacked(&dense_weights(&problem.train)), ..expected }, 1e-7);
        prop_assert_eq!(posterior.cores(), 0..problem.train.order());
    }
}
