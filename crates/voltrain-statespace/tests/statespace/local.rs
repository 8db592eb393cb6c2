//! A model about an operating point, against closed forms and differences of plain simulations.

use std::f64::consts::TAU;

use voltrain_statespace::faer::{Mat, c64, mat};
use voltrain_statespace::{Error, Model, Parts, Spline};

use crate::support::{gaussian, rms};
use crate::uncertainty::{bands, identified_spring, spring};

/// x⁺ = 0.5 x + u₀ − 2 u₁ and y = x + 0.4 x² − 0.2 x³, with the second input two samples late.
fn wiener() -> Model {
    let curve = Spline::through(vec![-9.0, 9.0], |z| 0.4 * z * z - 0.2 * z.powi(3)).unwrap();
    let parts = Parts::linear(1, mat![[0.5, 1.0, -2.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    let parts = parts.with_branch(&[1.0, 0.0, 0.0, 0.0], curve, &[0.0, 1.0]).unwrap();
    Model::new(Parts { delays: vec![0, 2], settling: 1000, ..parts }).unwrap()
}

#[test]
fn the_kernels_of_a_wiener_system_are_products_of_its_impulse_response() {
    let model = wiener();
    let local = model.about(&[0.5, 0.0]).unwrap();
    let impulse = |&(input, lag): &(usize, usize)| match lag.checked_sub(1 + 2 * input) {
        Some(age) => [1.0, -2.0][input] * 0.5_f64.powi(age as i32),
        None => 0.0,
    };
    // The Taylor coefficients of the curve at x = 1.
    let taylor = [1.2, 1.2, -0.2, -0.2, 0.0];
    let taps: Vec<_> = (0..2).flat_map(|input| (0..5).map(move |lag| (input, lag))).collect();
    for (order, taylor) in (0..).zip(taylor) {
        let entry = |k: usize| (0..order).map(|digit| taps[k / 10_usize.pow(digit) % 10]).collect::<Vec<_>>();
        let found = local.kernels((0..10_usize.pow(order)).map(entry)).unwrap().mean;
        for (k, found) in found.col_as_slice(0).iter().enumerate() {
            assert!((found - taylor * entry(k).iter().map(impulse).product::<f64>()).abs() < 1e-9, "{:?}", entry(k));
        }
    }
    assert!(matches!(local.kernels([(0..30).map(|lag| (0, lag)).collect()]), Err(Error::OrderTooHigh(30))));
}

#[test]
fn feedback_gives_kernels_above_the_degree_of_its_curve() {
    let model = spring();
    let local = model.about(&[0.1]).unwrap();
    let diagonal = local.kernels((0..=8).map(|order| vec![(0, 12); order])).unwrap().mean;
    let inputs = Mat::from_fn(14, 1, |row, _| if row == 1 { 1.1 } else { 0.1 });
    let exact = model.simulate(inputs.as_ref()).unwrap()[(13, 0)];
    let miss = |orders: usize| (diagonal.subrows(0, orders + 1).sum() - exact).abs();
    assert!(miss(3) > 1e-6 && miss(8) < 1e-3 * miss(3), "{} {}", miss(3), miss(8));
}

#[test]
fn each_order_grows_with_its_power_and_the_orders_sum_to_the_response() {
    let model = spring();
    let input = |size: f64| Mat::full(200, 1, 0.1) + gaussian(200, 1, 1) * size;
    let parts = |size: f64| model.about(&[0.1]).unwrap().orders(3).unwrap().advance(input(size).as_ref());
    let [quiet, twice, loud] = [0.001, 0.002, 2.0].map(parts);
    for order in 0..4 {
        let expected = quiet.subcols(order, 1) * f64::from(1 << order);
        assert!(rms((twice.subcols(order, 1) - &expected).as_ref()) < 0.02 * rms(expected.as_ref()), "{order}");
    }
    assert!((loud * Mat::<f64>::ones(4, 1) - model.simulate(input(2.0).as_ref()).unwrap()).norm_max() < 1e-9);
}

#[test]
fn poles_and_the_frequency_response_have_their_closed_forms() {
    let pole = (c64::new(-0.1, 0.99_f64.sqrt()) * TAU * 0.05).exp();
    let matrix = mat![[pole.re, pole.im, 1.0, 0.0], [-pole.im, pole.re, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    let poles = Model::new(Parts::linear(2, matrix)).unwrap().about(&[0.0]).unwrap().poles().unwrap();
    assert!(poles.len() == 1 && (poles[0].frequency - 0.05).abs() < 1e-12 && (poles[0].damping - 0.1).abs() < 1e-12);

    let found = wiener().about(&[0.5, 0.0]).unwrap().frequency_response(1, &[0.13]).unwrap().mean;
    let z = c64::cis(TAU * 0.13);
    assert!((c64::new(found[(0, 0)], found[(1, 0)]) + 2.4 / (z - 0.5) / (z * z)).norm() < 1e-9);
}

#[test]
fn an_integrator_has_a_frequency_response_and_no_steady_state() {
    let model = Model::new(Parts::linear(1, mat![[1.0, 1.0, 0.0], [1.0, 0.0, 0.0]])).unwrap();
    let local = model.about(&[0.3]).unwrap();
    assert_eq!(local.steady_state().unwrap_err(), Error::NoSteadyState);
    assert!((local.frequency_response(0, &[0.5]).unwrap().mean[(0, 0)] + 0.5).abs() < 1e-12);
    assert_eq!(local.kernels([vec![(0, 40)]]).unwrap().mean[(0, 0)], 1.0);
}

#[test]
fn the_bands_about_a_point_are_those_of_a_simulation_and_hold_the_truth() {
    let model = identified_spring(0);
    let steady = model.about(&[0.4]).unwrap().steady_state().unwrap();
    let held = bands(&model, Mat::full(600, 1, 0.4).as_ref());
    assert!((steady.mean[(0, 0)] - held.mean[(599, 0)]).abs() < 1e-9);
    assert!((steady.variance[(0, 0)] / held.variance[(599, 0)] - 1.0).abs() < 1e-3);

    let figures = |local: voltrain_statespace::Local<'_>| {
        let first = local.kernels((2..30).map(|lag| vec![(0, lag)])).unwrap();
        let second = local.kernels((5..30).map(|lag| vec![(0, lag), (0, lag + 2)])).unwrap();
        [first, second, local.frequency_response(0, &[0.01, 0.05, 0.1, 0.3]).unwrap()]
    };
    let truth = figures(spring().about(&[0.1]).unwrap());
    let mut ratios = [0.0; 3];
    for seed in 0..30 {
        for (k, found) in figures(identified_spring(seed).about(&[0.1]).unwrap()).iter().enumerate() {
            ratios[k] += (&found.mean - &truth[k].mean).squared_norm_l2() / found.variance.sum() / 30.0;
        }
    }
    assert!(ratios.iter().all(|ratio| (0.5..1.7).contains(ratio)), "{ratios:?}");
}
