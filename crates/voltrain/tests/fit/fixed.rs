//! The methods of fixed structure.

use voltrain::faer::Mat;
use voltrain::faer::linalg::solvers::Solve;
use voltrain::{Error, Method, Prior, Record, Volterra};

use crate::systems::*;

fn settings(method: Method, order: usize, memory: usize) -> Volterra {
    Volterra::new().method(method).order(order).memory(memory)
}

/// At full rank, the model is Gaussian-process regression with the kernel (1 + xᵀx′)² / λ.
#[test]
fn full_rank_equals_the_closed_form() {
    let (memory, precision, variance) = (4, 3.0, 0.2);
    for (rows, method) in [(12, Method::Bamvals), (80, Method::Bamvals), (12, Method::Map), (80, Method::Map)] {
        let (u, new) = (noise(rows, 1), noise(20, 2));
        let y = noisy(&wiener(&u), 0.3, 3);
        let kernel = |a: &[f64], b: &[f64]| {
            let product = |i: usize, j: usize| {
                (0..memory).take_while(|&m| m <= i.min(j)).map(|m| a[i - m] * b[j - m]).sum::<f64>()
            };
            Mat::from_fn(a.len(), b.len(), |i, j| (1.0 + product(i, j)).powi(2) / precision)
        };
        let gain =
            (kernel(&u, &u) + Mat::<f64>::identity(rows, rows) * variance).partial_piv_lu().solve(kernel(&u, &new));
        let (mean, covariance) = (gain.transpose() * columns(&[&y]), kernel(&new, &new) - kernel(&new, &u) * &gain);

        let settings =
            settings(method, 2, memory).rank(9).prior(Prior::Tikhonov).precision(precision).noise_variance(variance);
        let model = fit(&settings, &u, &y).unwrap();
        assert!(warns(&model, "rank 9 is more than the order and the number of features allow, and was lowered to 5"));
        let found = model.simulate(columns(&[&new]).as_ref()).unwrap();
        assert!((found.mean() - mean).norm_max() < 1e-9);
        for n in 0..20 {
            assert!((found.model_sd().unwrap()[(n, 0)].powi(2) - covariance[(n, n)]).abs() < 1e-9);
            assert!((found.sd().unwrap()[(n, 0)].powi(2) - covariance[(n, n)] - variance).abs() < 1e-9);
        }
    }
}

#[test]
fn unregularised_methods_recover_a_noise_free_system_with_two_inputs_and_outputs() {
    let system = |u: &Mat<f64>| {
        let at = |n: usize, input: usize, lag: usize| n.checked_sub(lag).map_or(0.0, |n| u[(n, input)]);
        Mat::from_fn(u.nrows(), 2, |n, output| at(n, output, 0) + at(n, 0, 1) * at(n, 1, 0) * at(n, output, 1))
    };
    let (u, new) = (columns(&[&noise(400, 4), &noise(400, 5)]), columns(&[&noise(50, 6), &noise(50, 7)]));
    for settings in [settings(Method::Mvals, 3, 2).rank(10), settings(Method::Mvmals, 3, 2)] {
        let model = settings.fit(&[Record::new(u.as_ref(), system(&u).as_ref()).unwrap()]).unwrap();
        assert!(!model.has_bands() && (model.simulate(new.as_ref()).unwrap().mean() - system(&new)).norm_max() < 1e-9);
    }
}

#[test]
fn a_missing_precision_or_noise_variance_is_chosen() {
    let u = noise(1200, 8);
    let y = noisy(&wiener(&u), 0.1, 9);
    for (method, prior) in
        [(Method::Map, Prior::Decay), (Method::Map, Prior::Tikhonov), (Method::Bamvals, Prior::Decay)]
    {
        let base = settings(method, 3, 10).rank(3).prior(prior);
        for settings in [base.clone(), base.clone().precision(2.0), base.noise_variance(0.012)] {
            let model = fit(&settings, &u, &y).unwrap();
            let (precision, variance) = model.summary().hyperparameters.unwrap();
            assert!(error(&model, wiener) < 0.15 && (0.008..0.04).contains(&variance), "{model}");
            assert!(settings.precision.is_none_or(|given| given == precision));
            assert!(settings.noise_variance.is_none_or(|given| given == variance));
        }
    }
}

/// A large noise variance makes the prior win and the error large, so it too bears itself out.
#[test]
fn a_given_precision_gets_the_smallest_consistent_noise_variance() {
    let u = noise(300, 18);
    let y = noisy(&u.iter().zip(delayed(&u, 1)).map(|(u, past)| 5.0 * u * past).collect::<Vec<_>>(), 0.05, 19);
    let model = fit(&settings(Method::Map, 3, 4).rank(2).prior(Prior::Tikhonov).precision(10.0), &u, &y).unwrap();
    assert!(model.summary().hyperparameters.unwrap().1 < 0.01, "{model}");
}

#[test]
fn map_keeps_all_the_lags_that_matter_and_gives_each_output_its_own_noise() {
    let (u, taps) = (noise(2000, 14), noise(100, 15));
    let fir = |u: &[f64]| {
        (0..u.len()).map(|n| u[..=n].iter().rev().zip(&taps).map(|(u, h)| u * h).sum()).collect::<Vec<f64>>()
    };
    let (inputs, outputs) = (columns(&[&u]), columns(&[&noisy(&fir(&u), 0.1, 16), &noisy(&fir(&u), 2.0, 17)]));
    let model = settings(Method::Map, 1, 100).fit(&[Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()]).unwrap();
    let simulation = model.simulate(inputs.as_ref()).unwrap();
    let noise = |l: usize| {
        (simulation.sd().unwrap()[(500, l)].powi(2) - simulation.model_sd().unwrap()[(500, l)].powi(2)).sqrt()
    };
    assert!(error(&model, fir) < 0.1 && noise(0) < 0.15 && (1.8..2.3).contains(&noise(1)), "{model}");
    assert!(warns(&fit(&settings(Method::Map, 1, 5), &u, &delayed(&u, 30)).unwrap(), "poor fit"));
}

#[test]
fn a_warm_start_continues_in_a_larger_structure() {
    let u = noise(1200, 10);
    let y = noisy(&wiener(&u), 0.02, 11);
    for prior in [Prior::Tikhonov, Prior::Decay] {
        let map = Volterra::new().method(Method::Map).prior(prior).precision(1.0).noise_variance(4e-4);
        let first = fit(&map.clone().order(2).memory(6).rank(2), &u, &y).unwrap();
        let resumed = map.warm_start(first.clone());
        let same = fit(&resumed.clone().sweeps(1), &u, &y).unwrap();
        assert!(distance(&mean(&same, &u), &mean(&first, &u), 0) < 0.02);
        let grown = fit(&resumed.clone().order(3).memory(12).rank(3), &u, &y).unwrap();
        assert!(error(&grown, wiener) < 0.3 * error(&first, wiener), "{grown}");
        assert!(fit(&resumed.order(1), &u, &y).unwrap_err().to_string().contains("order cannot go down"));
    }
}

#[test]
fn bad_settings_are_named() {
    let (u, map) = (noise(50, 12), || settings(Method::Map, 2, 3).rank(2));
    let cases = [
        (map().order(0), "order is 0"),
        (map().memory(0), "memory is 0"),
        (map().rank(0), "rank is 0"),
        (map().ranks(vec![2, 2]), "one fewer than the order"),
        (map().noise_variance(-1.0), "noise-variance is -1"),
        (map().precision(f64::NAN), "precision is NaN"),
        (map().core(3), "core is 3"),
        (map().delays(vec![1, 2]), "one per input"),
        (map().truncation(0.1), "truncation has no effect with method map"),
        (Volterra::new().method(Method::Mvals).order(2).rank(2), "needs a value for memory"),
    ];
    for (settings, words) in cases {
        let error = fit(&settings, &u, &u).unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_fit_that_cannot_fit_in_memory_is_refused() {
    let u = noise(3000, 13);
    let huge = settings(Method::Mvals, 8, 1000).rank(20_000);
    assert!(matches!(fit(&huge, &u, &u), Err(Error::TooLarge { needed: 1e12.., .. })));
    assert!(matches!(
        fit(&settings(Method::Mvals, 3, 20).rank(4).memory_limit(1 << 20), &u, &u),
        Err(Error::TooLarge { .. })
    ));
}
