//! Linear models about an operating point, against closed forms and small steps of the model itself.

use voltrain::faer::{Mat, mat};
use voltrain::statespace::{self as ss, Parts};
use voltrain::tt::linalg::eigen;
use voltrain::{Error, Linearization, Method, Model, Volterra};

use crate::feedback::{MASS, WIENER, member, whole, with_feedback};
use crate::support::{MIXED, QUIET, assert_close, noise, record};

/// Samples × outputs, for deviations `v` of the inputs.
fn respond(linear: &Linearization, v: &Mat<f64>) -> Mat<f64> {
    let mut x = Mat::zeros(linear.a.nrows(), 1);
    let mut y = Mat::zeros(v.nrows(), linear.output.len());
    for n in 0..v.nrows() {
        let u = v.subrows(n, 1).transpose();
        y.subrows_mut(n, 1).copy_from((&linear.c * &x + &linear.d * u).transpose());
        x = &linear.a * &x + &linear.b * u;
    }
    y
}

fn slowest_pole(linear: &Linearization) -> f64 {
    eigen(linear.a.as_ref()).unwrap().values.iter().map(|pole| pole.norm()).fold(0.0, f64::max)
}

#[test]
fn with_all_its_states_it_is_the_response_to_small_deviations() {
    for model in [MIXED.clone(), WIENER.clone(), with_feedback().remove(2)] {
        let levels = [0.7, -0.4];
        let linear = model.linearize(Some(&levels), Some(usize::MAX)).unwrap();
        let mut v = noise(60, 2, 1);
        v.row_mut(0).fill(0.0);
        let run = |size: f64| {
            let u = Mat::from_fn(80, 2, |n, p| levels[p] + n.checked_sub(20).map_or(0.0, |n| size * v[(n, p)]));
            model.simulate_mean(u.as_ref()).unwrap().get(20.., ..).to_owned()
        };
        assert_close(respond(&linear, &v).as_ref(), ((run(1e-5) - run(-1e-5)) / 2e-5).as_ref(), 1e-6);
        assert_close(Mat::from_fn(60, linear.output.len(), |_, l| linear.output[l]).as_ref(), run(0.0).as_ref(), 1e-9);
        assert!(linear.at_rest && linear.dt == 1.0 && linear.input == levels);
    }
}

/// A train of 60 lags for y⁺ = 0.8 y + u, with u so many samples late.
fn lag(delay: usize) -> Model {
    let u = noise(3000, 1, 2);
    let mut x = 0.0;
    let y = Mat::from_fn(3000, 1, |n, _| {
        x = 0.8 * x + n.checked_sub(delay + 1).map_or(0.0, |n| u[(n, 0)]);
        x
    });
    let settings =
        Volterra::new().method(Method::Map).order(1).memory(60).delays(vec![delay as isize]).sample_rate(50.0);
    settings.fit(&record(&u, &(y + noise(3000, 1, 3) * 0.05))).unwrap()
}

#[test]
fn a_long_train_becomes_the_few_states_that_its_band_supports_and_keeps_its_dead_time() {
    let linear = lag(0).linearize(None, None).unwrap();
    assert!(linear.a.nrows() == 1 && (linear.a[(0, 0)] - 0.8).abs() < 0.003 && linear.dt == 0.02, "{linear:?}");
    assert_eq!(lag(0).linearize(None, Some(0)).unwrap().c.shape(), (1, 0));

    let late = lag(40).linearize(None, None).unwrap();
    let pulse = respond(&late, &Mat::from_fn(80, 1, |n, _| f64::from(n == 0)));
    let truth = Mat::from_fn(80, 1, |n, _| if n > 40 { 0.8_f64.powi(n as i32 - 41) } else { 0.0 });
    assert_close(pulse.as_ref(), truth.as_ref(), 0.01);
    assert!(late.a.nrows() <= 42 && slowest_pole(&late) < 0.81);
}

#[test]
fn an_unstable_balance_is_linearised_and_a_drifting_level_is_refused() {
    let unstable = ss::Model::new(Parts::linear(1, mat![[1.02, 0.1, 0.0], [1.0, 0.0, 0.0]])).unwrap();
    let twice = whole(vec![member(&unstable, &[0], 0, 100, 0); 2]);
    let linear = twice.linearize(Some(&[0.5, 0.0]), None).unwrap();
    assert!(linear.at_rest && linear.a.nrows() == 1 && (linear.a[(0, 0)] - 1.02).abs() < 1e-9, "{linear:?}");

    assert!(matches!(MASS.linearize(Some(&[4.0, 0.0]), None), Err(Error::NoRestAt { .. })));
    let integrator = MASS.linearize(None, None).unwrap();
    assert!(integrator.a.nrows() == 2 && (slowest_pole(&integrator) - 1.0).abs() < 1e-3, "{integrator:?}");
    assert!(MASS.linearize(Some(&[0.0]), None).is_err() && MASS.linearize(Some(&[0.0, f64::NAN]), None).is_err());
}

#[test]
fn where_a_train_is_bounded_and_unsure_it_keeps_the_slope_of_its_steady_state_and_warns() {
    assert!(QUIET.linearize(None, None).unwrap().warnings.is_empty());
    for level in [0.55, 3.0] {
        let about = |level: f64, states| QUIET.linearize(Some(&[level]), states).unwrap();
        let slope = (about(level + 1e-6, Some(0)).output[0] - about(level - 1e-6, Some(0)).output[0]) / 2e-6;
        let step = |states| respond(&about(level, states), &Mat::full(500, 1, 1.0));
        let whole = step(Some(usize::MAX));
        assert!((whole[(499, 0)] - slope).abs() < 1e-4 * whole.norm_max(), "{} for {slope}", whole[(499, 0)]);
        assert_close(step(None).as_ref(), whole.as_ref(), 0.3);
    }
    let warnings = QUIET.linearize(Some(&[3.0]), None).unwrap().warnings;
    assert!(warnings[0].contains("outside its training range") && warnings[1].contains("wider than the gain"));
}
