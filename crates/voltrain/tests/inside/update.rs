use voltrain::bayes::Form;
use voltrain::faer::linalg::solvers::DenseSolveCore;
use voltrain::faer::{Mat, concat};
use voltrain::{Error, Model, Record};

use crate::support::{MIXED, answer, assert_close, lagged, noise, paper, record};

/// The six distinct products of (1, u[n], u[n−1]), scaled so that a Tikhonov prior on the 3 × 3 weights is one on them.
fn monomials(u: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(u.nrows(), 6, |n, k| {
        let (now, before, two) = (u[(n, 0)], lagged(u, n, 1), 2f64.sqrt());
        [1.0, two * now, two * before, now * now, two * now * before, before * before][k]
    })
}

fn system(u: &Mat<f64>, gain: impl Fn(usize) -> f64, seed: u64) -> Mat<f64> {
    let e = noise(u.nrows(), 1, seed);
    Mat::from_fn(u.nrows(), 1, |n, _| gain(n) * u[(n, 0)] + 0.5 * u[(n, 0)] * lagged(u, n, 1) + 0.1 * e[(n, 0)])
}

/// At full rank one core spans all weights, so the posterior is that of plain Bayesian regression.
fn assert_is_batch_posterior(model: &Model, rows: &Mat<f64>, y: &Mat<f64>, tolerance: f64) {
    let covariance = (rows.transpose() * rows / 0.01 + Mat::<f64>::identity(6, 6) * 2.0).partial_piv_lu().inverse();
    let u = noise(20, 1, 99);
    let (probe, found) = (monomials(&u), model.simulate(u.as_ref()).unwrap());
    assert_close(found.mean(), (&probe * &covariance * (rows.transpose() * y) / 0.01).as_ref(), tolerance);
    let between = &probe * covariance * probe.transpose();
    assert_close(found.model_sd().unwrap(), Mat::from_fn(20, 1, |n, _| between[(n, n)].sqrt()).as_ref(), tolerance);
}

fn assert_same(a: &Model, b: &Model, tolerance: f64) {
    let [found, expected] = [a, b].map(|model| model.simulate(noise(30, a.inputs().len(), 98).as_ref()).unwrap());
    assert_close(found.mean(), expected.mean(), tolerance);
    assert_close(found.model_sd().unwrap(), expected.model_sd().unwrap(), tolerance);
    assert_eq!((a.summary(), a.inputs()), (b.summary(), b.inputs()));
}

/// A model of `rows` samples, with its regressors and outputs.
fn start(rows: usize) -> (Model, Mat<f64>, Mat<f64>) {
    let u = noise(rows, 1, 1);
    let y = system(&u, |_| 1.0, 2);
    (paper(2, 2, 3).fit(&record(&u, &y)).unwrap(), monomials(&u), y)
}

#[test]
fn updates_equal_the_batch_posterior_on_both_sides_of_the_switch() {
    let (mut model, mut rows, mut all) = start(5);
    for (count, form) in [(3, Form::SampleSpace), (4, Form::ParameterSpace), (9000, Form::ParameterSpace)] {
        let u = noise(count, 1, count as u64);
        let y = system(&u, |_| 1.0, 5);
        model.update(&record(&u, &y), 1.0).unwrap();
        (rows, all) = (concat![[rows], [monomials(&u)]], concat![[all], [y]]);
        assert_eq!(model.members()[0].as_train().unwrap().posterior().unwrap().form(), form);
        assert_is_batch_posterior(&model, &rows, &all, 1e-9);
    }
    assert_eq!(model.summary().updated_rows, 9007);
}

#[test]
fn a_million_updates_stay_accurate() {
    let ((model, rows, first), u) = (start(20), noise(1_000_000, 1, 3));
    let (y, mut learner) = (system(&u, |_| 1.0, 4), model.learner(1.0).unwrap());
    for n in 0..u.nrows() {
        learner.step(&[u[(n, 0)]], &[y[(n, 0)]]).unwrap();
        // Reading this often makes every row a rank-one update of the factor.
        if n % 50 == 0 {
            learner.model().unwrap();
        }
    }
    let (rows, y) = (concat![[rows], [monomials(&u)]], concat![[first], [y]]);
    assert_is_batch_posterior(&learner.finish().unwrap(), &rows, &y, 1e-10);
}

#[test]
fn forgetting_tracks_a_drifting_system() {
    let u = noise(20_000, 1, 3);
    let y = system(&u, |n| 1.0 + n as f64 / 10_000.0, 4);
    let gain = |forgetting| {
        let mut model = start(500).0;
        model.update(&record(&u, &y), forgetting).unwrap();
        model.kernels().table(1).unwrap().mean()[(0, 0)]
    };
    assert!((gain(0.995) - 3.0).abs() < 0.05 && (gain(1.0) - 2.0).abs() < 0.1, "{} {}", gain(0.995), gain(1.0));
}

#[test]
fn a_learner_equals_one_update_however_the_data_is_cut() {
    let u = noise(8000, 2, 1);
    let mut y = answer(&u, 2);
    (0..8000).step_by(7).for_each(|n| y[(n, n % 3)] = f64::NAN);
    for forgetting in [1.0, 0.99] {
        let mut whole = MIXED.clone();
        whole.update(&record(&u, &y), forgetting).unwrap();
        for cut in [1, 333] {
            let mut learner = MIXED.clone().learner(forgetting).unwrap();
            for at in (0..8000).step_by(cut) {
                let rows = at..8000.min(at + cut);
                learner.process(u.get(rows.clone(), ..), y.get(rows, ..)).unwrap();
            }
            assert_same(&learner.finish().unwrap(), &whole, 1e-12);
        }
    }
}

#[test]
fn reading_an_exact_model_between_samples_changes_nothing() {
    let u = noise(600, 1, 3);
    let y = system(&u, |_| 2.0, 4);
    for forgetting in [1.0, 0.999, 0.95] {
        let mut whole = start(5).0;
        let mut learner = whole.clone().learner(forgetting).unwrap();
        whole.update(&record(&u, &y), forgetting).unwrap();
        for n in 0..600 {
            learner.step(&[u[(n, 0)]], &[y[(n, 0)]]).unwrap();
            assert_eq!(learner.model().unwrap().summary().updated_rows, n + 1);
        }
        assert_same(learner.model().unwrap(), &whole, 1e-9);
    }
}

#[test]
fn members_learn_from_their_own_outputs_and_from_complete_histories() {
    let u = noise(100, 2, 1);
    let mut y = answer(&u, 2);
    y.col_mut(0).fill(f64::NAN);
    let updated = |y: &Mat<f64>| {
        let mut model = MIXED.clone();
        model.update(&record(&u, y), 1.0).unwrap();
        model
    };
    let model = updated(&y);
    let changed: Vec<_> = model.members().iter().zip(MIXED.members()).map(|(new, old)| new != old).collect();
    assert_eq!(changed, [false, false, false, false, false, true, true]);
    assert_eq!(model.summary().updated_rows, 99);
    y[(0, 1)] = 1e6;
    assert_eq!(updated(&y), model);
}

#[test]
fn a_failed_update_changes_nothing() {
    let u = noise(100, 2, 1);
    let y = answer(&u, 2);
    let mut model = MIXED.clone();
    let huge = &u * 1e200;
    let short = Record::new(u.subrows(0, 1), y.subrows(0, 1)).unwrap();
    assert!(model.update(&[record(&u, &y)[0], record(&huge, &y)[0]], 1.0).is_err());
    assert!(model.update(&record(&y, &y), 1.0).is_err() && model.update(&record(&u, &u), 1.0).is_err());
    assert!(matches!(model.update(&[short], 1.0), Err(Error::NothingToLearn { warm_up: 1 })));
    for forgetting in [0.0, 1.5, f64::NAN] {
        assert!(model.update(&record(&u, &y), forgetting).unwrap_err().is_usage());
    }
    assert_eq!(model, *MIXED);
    assert!(matches!(MIXED.draw(0).unwrap().update(&record(&u, &y), 1.0), Err(Error::NoPosterior(_))));

    let mut learner = model.learner(1.0).unwrap();
    assert!(learner.step(&[f64::NAN, 0.0], &[0.0; 3]).is_err());
    learner.process(huge.as_ref(), y.as_ref()).unwrap();
    assert!(learner.model().is_err());
    assert_eq!(learner.finish().unwrap(), *MIXED);
}
