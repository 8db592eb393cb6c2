use std::f64::consts::TAU;

use proptest::prelude::*;
use voltrain::faer::{Mat, MatRef};
use voltrain::lift::Lifting;
use voltrain::{Error, Kernel, Method, Model, Tap, Volterra};

use crate::support::{DEFAULT, MIXED, assert_close, mixture, noise, record};

const LEVELS: [f64; 2] = [0.7, -0.4];

fn tap(lag: usize) -> Tap {
    Tap { input: 0, lag: lag as isize }
}

/// The term of the Volterra series that `kernel` gives in each row of `u`.
fn term(kernel: &Kernel, u: &Mat<f64>, levels: &[f64], first: usize) -> Mat<f64> {
    let factor = |n: usize, tap: Tap| u[(first + n - tap.lag as usize, tap.input)] - levels[tap.input];
    let products = Mat::from_fn(u.nrows() - first, kernel.entries(), |n, k| {
        kernel.taps(k).map(|tap| factor(n, tap)).product::<f64>()
    });
    products * kernel.mean()
}

fn assert_series(model: &Model, levels: &[f64]) {
    let (u, first) = (noise(30, levels.len(), 9), model.warm_up());
    let kernels = model.kernels().about(levels).unwrap().without_bands();
    let terms = (0..=model.order()).map(|order| term(&kernels.table(order).unwrap(), &u, levels, first));
    let expected = model.simulate_mean(u.as_ref()).unwrap();
    assert_close(terms.reduce(|a, b| a + b).unwrap().as_ref(), expected.get(first.., ..), 1e-10);
}

#[test]
fn the_series_of_the_kernels_is_the_simulation() {
    assert_series(&MIXED, &[0.0, 0.0]);
    assert_series(&MIXED, &LEVELS);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn the_series_holds_for_any_shape(
        order in 1..6usize, rank in 1..4usize, memory in 1..5usize, delay in 0..3usize, features in 0..6usize, level in -2.0..2.0,
    ) {
        let lifting = Lifting::new(1, memory).unwrap().with_delays(&[delay]).unwrap().with_scaling(&[1.0], &[3.0]).unwrap();
        let lifting = if features > 0 { lifting.with_basis(noise(memory, features, 1)).unwrap() } else { lifting };
        assert_series(&mixture(&[(1.0, 0..2, lifting, (order, rank), (20, true))]), &[level]);
    }
}

#[test]
fn a_default_model_has_the_kernels_of_its_system() {
    for (order, taps, value) in [(1, vec![tap(0)], 2.0), (2, vec![tap(3), tap(3)], 1.0)] {
        let kernel = DEFAULT.kernels().table(order).unwrap();
        let truth = Mat::from_fn(kernel.entries(), 1, |k, _| if kernel.taps(k).eq(taps.clone()) { value } else { 0.0 });
        assert_close(kernel.mean(), truth.as_ref(), 0.01);
        assert!(kernel.sd().unwrap().norm_max() < 0.02);
    }
    let level = DEFAULT.operating_point()[0];
    let slope = DEFAULT.kernels().about(&[level]).unwrap().entry(&[tap(3)]).unwrap().mean()[(0, 0)];
    assert!((level - 1.0).abs() < 0.2 && (slope - 2.0 * level).abs() < 0.01, "{slope} at {level}");
}

#[test]
fn slices_diagonals_and_entries_are_parts_of_the_table() {
    let kernels = MIXED.kernels().about(&LEVELS).unwrap();
    let (table, axis) = (kernels.table(3).unwrap(), kernels.axis());
    let place = |tap: Tap| axis.iter().position(|&other| other == tap).unwrap();
    let parts = [
        kernels.slice(3, &[axis[2]]),
        kernels.slice(3, &[axis[8], axis[1]]),
        kernels.diagonal(3),
        kernels.entry(&[axis[9], axis[1], axis[9]]),
        kernels.clone().over(&[axis[7], axis[3]]).unwrap().table(3),
    ];
    for part in parts.map(Result::unwrap) {
        let position = |k| part.taps(k).fold(0, |position, tap| position * axis.len() + place(tap));
        let picked = |all: MatRef<'_, f64>| Mat::from_fn(part.entries(), 3, |k, l| all[(position(k), l)]);
        assert_close(part.mean(), picked(table.mean()).as_ref(), 1e-11);
        assert_close(part.sd().unwrap(), picked(table.sd().unwrap()).as_ref(), 1e-8);
    }
}

#[test]
fn standard_deviations_are_those_of_the_draws() {
    const DRAWS: u64 = 1500;
    let read = |model: &Model| {
        let kernels = model.kernels().about(&LEVELS).unwrap().over(MIXED.kernels().axis()).unwrap();
        [0, 1, 2].map(|order| kernels.table(order).unwrap())
    };
    let tables = read(&MIXED);
    let mut squares = tables.each_ref().map(|table| Mat::<f64>::zeros(table.entries(), 3));
    for seed in 0..DRAWS {
        for ((squares, table), drawn) in squares.iter_mut().zip(&tables).zip(read(&MIXED.draw(seed).unwrap())) {
            assert!(drawn.sd().is_none());
            let error = drawn.mean() - table.mean();
            *squares += Mat::from_fn(error.nrows(), 3, |k, l| error[(k, l)].powi(2) / DRAWS as f64);
        }
    }
    for (squares, table) in squares.iter().zip(&tables) {
        let spread = Mat::from_fn(squares.nrows(), 3, |k, l| squares[(k, l)].sqrt());
        assert_close(spread.as_ref(), table.sd().unwrap(), 0.1);
    }
}

#[test]
fn the_variance_of_a_linear_kernel_has_its_closed_form() {
    use voltrain::faer::linalg::solvers::DenseSolveCore;
    let (u, y) = (noise(40, 1, 1), noise(40, 1, 2));
    let model = crate::support::paper(1, 3, 1).fit(&record(&u, &y)).unwrap();
    let rows = Mat::from_fn(40, 4, |n, i| if i == 0 { 1.0 } else { crate::support::lagged(&u, n, i - 1) });
    let covariance = (rows.transpose() * &rows / 0.01 + Mat::<f64>::identity(4, 4) * 2.0).partial_piv_lu().inverse();
    let expected = Mat::from_fn(3, 1, |lag, _| covariance[(1 + lag, 1 + lag)].sqrt());
    assert_close(model.kernels().table(1).unwrap().sd().unwrap(), expected.as_ref(), 1e-10);
    // At the Nyquist frequency the response is the alternating sum.
    let signs = Mat::from_fn(4, 1, |i, _| [0.0, 1.0, -1.0, 1.0][i]);
    let sd = model.kernels().frequency_response(0, &[0.5]).unwrap().sd.unwrap()[(0, 0)];
    assert!((sd * sd / (signs.transpose() * covariance * &signs)[(0, 0)] - 1.0).abs() < 1e-10);
}

#[test]
fn the_frequency_response_is_the_answer_to_a_small_sine() {
    let frequencies = [0.0, 0.05, 0.13, 0.31];
    let response = MIXED.kernels().about(&LEVELS).unwrap().frequency_response(1, &frequencies).unwrap();
    for (k, frequency) in frequencies.into_iter().enumerate() {
        let answer = |size: f64| {
            let u = Mat::from_fn(40, 2, |n, p| LEVELS[p] + p as f64 * size * (TAU * frequency * n as f64).cos());
            MIXED.simulate_mean(u.as_ref()).unwrap()
        };
        let expected = (answer(1e-4) - answer(-1e-4)) / 2e-4;
        let sine = |n: usize, l| response.gain[(k, l)] * (TAU * frequency * n as f64 + response.phase[(k, l)]).cos();
        assert_close(Mat::from_fn(40, 3, sine).get(10.., ..), expected.get(10.., ..), 1e-6);
    }
}

#[test]
fn the_steady_state_is_where_a_simulation_settles() {
    let levels = noise(3, 2, 1);
    let steady = MIXED.steady_state(levels.as_ref()).unwrap();
    for point in 0..3 {
        let settled = MIXED.simulate(Mat::from_fn(20, 2, |_, p| levels[(point, p)]).as_ref()).unwrap();
        assert_close(steady.mean().subrows(point, 1), settled.mean().subrows(19, 1), 1e-12);
        assert_close(steady.sd().unwrap().subrows(point, 1), settled.model_sd().unwrap().subrows(19, 1), 1e-10);
        let constant = MIXED.kernels().about(&[levels[(point, 0)], levels[(point, 1)]]).unwrap().table(0).unwrap();
        assert_close(constant.sd().unwrap(), steady.sd().unwrap().subrows(point, 1), 1e-9);
    }
}

#[test]
fn order_contributions_are_the_sizes_of_the_terms() {
    let (u, levels) = (noise(300, 2, 4), MIXED.operating_point());
    let kernels = MIXED.kernels().about(&levels).unwrap().without_bands();
    let terms: Vec<_> =
        (0..5).map(|order| term(&kernels.table(order).unwrap(), &u, &levels, MIXED.warm_up())).collect();
    let expected = Mat::from_fn(5, 3, |order, l| terms[order].col(l).norm_l2() / (terms[0].nrows() as f64).sqrt());
    assert_close(MIXED.order_contributions(u.as_ref()).unwrap().as_ref(), expected.as_ref(), 1e-11);
}

#[test]
fn a_long_high_order_model_is_read_without_expanding_it() {
    let lifting = Lifting::new(1, 500).unwrap().with_basis(noise(500, 5, 1) * 0.05).unwrap();
    let model = mixture(&[(1.0, 0..1, lifting, (10, 4), (300, false))]);
    let (kernels, taps): (_, Vec<_>) = (model.kernels(), (0..10).map(|k| tap(37 * k)).collect());
    let (table, entry) = (kernels.table(2).unwrap(), kernels.entry(&[tap(499), tap(20)]).unwrap());
    assert_close(table.sd().unwrap().subrows(499 * 500 + 20, 1), entry.sd().unwrap(), 1e-8);
    let (slice, entry) = (kernels.slice(10, &taps[..9]).unwrap(), kernels.entry(&taps).unwrap());
    assert_close(slice.mean().subrows(taps[9].lag as usize, 1), entry.mean(), 1e-9);
    assert_close(slice.sd().unwrap().subrows(taps[9].lag as usize, 1), entry.sd().unwrap(), 1e-8);
    let refusal = kernels.table(3).unwrap_err().to_string();
    assert!(["125000000", "2000000", "slice", "diagonal"].iter().all(|word| refusal.contains(word)), "{refusal}");
}

#[test]
fn what_the_model_does_not_reach_is_zero() {
    for kernel in [MIXED.kernels().table(5), MIXED.kernels().diagonal(1 << 40), MIXED.kernels().entry(&[tap(900)])] {
        let kernel = kernel.unwrap();
        assert_eq!((kernel.mean().norm_max(), kernel.sd().unwrap().norm_max()), (0.0, 0.0));
    }
}

#[test]
fn bad_requests_are_refused() {
    let kernels = MIXED.kernels();
    assert!(matches!(kernels.table(usize::MAX), Err(Error::KernelTooLarge { .. })));
    assert!(kernels.entry(&[Tap { input: 2, lag: 0 }]).is_err() && kernels.slice(1, &[tap(0), tap(1)]).is_err());
    assert!(kernels.frequency_response(2, &[0.1]).is_err() && kernels.frequency_response(0, &[f64::NAN]).is_err());
    assert!(kernels.clone().about(&[0.0]).is_err() && kernels.clone().about(&[0.0, f64::NAN]).is_err());
    assert!(kernels.about(&[1e200, 0.0]).unwrap().table(0).is_err());
    let (u, y) = (noise(50, 1, 1), noise(50, 1, 2));
    let plain = Volterra::new().method(Method::Mvals).order(2).memory(2).rank(2).fit(&record(&u, &y)).unwrap();
    assert!(matches!(plain.draw(0), Err(Error::NoPosterior(_))) && plain.kernels().table(2).unwrap().sd().is_none());
}

#[test]
fn results_of_unlike_shapes_are_unequal() {
    let steady = |model: &voltrain::Model| model.steady_state(Mat::zeros(1, model.inputs().len()).as_ref()).unwrap();
    let response = |model: &voltrain::Model| model.kernels().frequency_response(0, &[0.1]).unwrap();
    assert!(steady(&MIXED) != steady(&DEFAULT) && steady(&MIXED) == steady(&MIXED));
    assert!(response(&MIXED) != response(&DEFAULT) && response(&MIXED) == response(&MIXED));
}
