//! Storage, and errors that name the cause.

use faer::Mat;
use serde_json::{Value, json};
use voltrain_bayes::{Inference, MAX_EXACT, Posterior, Prior};
use voltrain_lift::StoredRows;
use voltrain_tt::Core;

use crate::oracle::*;
use crate::support::{NOISE, Problem, each_form};

#[test]
fn bad_inference() {
    let problem = Problem::new(random_train(1, 3, 2, 2, 0), 20, 1);
    let infer = |noise, core, prior| {
        problem.with_data(|data| Inference::new(noise).of_core(&problem.train, core, data, &prior))
    };
    let tikhonov = |precision| Prior::Tikhonov { precision };
    assert_refused(infer(-1.0, 0, tikhonov(1.0)), "noise variance is -1");
    assert_refused(infer(1.0, 0, tikhonov(0.0)), "precision is 0");
    assert_refused(infer(1.0, usize::MAX, tikhonov(1.0)), "no core");

    let general =
        |right, level, covariance| Prior::Gaussian { mean: Core::from_fn(1, 3, right, |_, _, _| level), covariance };
    assert_refused(infer(1.0, 0, general(1, 0.0, Mat::identity(6, 6))), "right rank");
    assert_refused(infer(1.0, 0, general(2, f64::NAN, Mat::identity(6, 6))), "prior mean is NaN");
    assert_refused(infer(1.0, 0, general(2, 0.0, Mat::identity(6, 5))), "columns in the prior covariance");
    assert_refused(infer(1.0, 0, general(2, 0.0, Mat::ones(6, 6))), "not positive definite");
    assert_refused(infer(1.0, 0, general(2, 0.0, Mat::full(6, 6, f64::NAN))), "not positive definite");
    let lopsided = Mat::from_fn(6, 6, |i, j| f64::from(i == j) + 0.1 * f64::from(i > j));
    assert_refused(infer(1.0, 0, general(2, 0.0, lopsided)), "not symmetric");

    let other = random_train(1, 4, 2, 2, 0);
    assert_refused(problem.with_data(|data| Inference::new(NOISE).linearised(&other, data, 1.0)), "features per core");
}

#[test]
fn bad_questions() {
    for (_, posterior) in each_form() {
        let rows = |count, width| StoredRows::from_fn(count, width, |_, _| 1.0);
        assert_refused(posterior.predict(&rows(5, 4)), "features per row");
        assert_refused(posterior.predictive_covariance(&rows(MAX_EXACT, 3)), "limit");
        assert_refused(posterior.weight_variances(&[random_train(2, 3, 2, 1, 0)]), "cores in a functional");
        assert_refused(posterior.weight_covariance(&[random_train(1, 3, 3, 1, 0)]), "outputs in a functional");
        assert_eq!(posterior.predict(&rows(0, 3)).unwrap().mean.shape(), (0, 2));
        assert_eq!(posterior.weight_covariance(&[]).unwrap().shape(), (0, 0));
        assert_refused(posterior.with_noise_variance(0.0), "noise variance is 0");
    }
}

#[test]
fn a_posterior_survives_storage() {
    for (_, posterior) in each_form() {
        assert_eq!(serde_json::from_str::<Posterior>(&serde_json::to_string(&posterior).unwrap()).unwrap(), posterior);
    }
}

#[test]
fn inconsistent_stored_posteriors() {
    let larger = Problem::new(random_train(2, 4, 3, 3, 0), 9, 1);
    let larger =
        serde_json::to_value(larger.infer(Inference::new(NOISE), 1, &Prior::Tikhonov { precision: 1.0 })).unwrap();
    for (_, posterior) in each_form() {
        let stored = serde_json::to_value(posterior).unwrap();
        let changed = |pointer: &str, value: Value| {
            let mut changed = stored.clone();
            *changed.pointer_mut(pointer).unwrap() = value;
            serde_json::from_value::<Posterior>(changed)
        };
        assert_refused(changed("/weights", json!([1.0])), "wrong length");
        assert_refused(changed("/noise_variance", json!(0.0)), "not positive");
        assert_refused(changed("/subspace/cores/end", json!(4)), "out of range");
        assert_refused(changed("/subspace/left", larger["subspace"]["left"].clone()), "differ in shape");
        assert_refused(changed("/covariance", larger["covariance"].clone()), "malformed");
    }
}
