//! Prediction from measured outputs, against the true predictor of each plant and against ARX.

use std::sync::LazyLock;

use voltrain::faer::{Mat, Par};
use voltrain::tt::linalg::minimum_norm;
use voltrain::{Effort, Error, Method, Model, Record, Simulation, Volterra};

use crate::feedback::{MASS, experiment, mass, measured, with_feedback};
use crate::support::{MIXED, assert_close, noise, record};

const ROWS: usize = 2000;
const SKIP: usize = 100;

pub type Signals = (Mat<f64>, Mat<f64>);
type Plant = fn(u64) -> Signals;

/// `step` takes the row and three standard normal numbers, and gives the input and the output.
fn plant(seed: u64, mut step: impl FnMut(usize, [f64; 3]) -> (f64, f64)) -> Signals {
    let random = noise(ROWS, 3, seed);
    let rows: Vec<_> = (0..ROWS).map(|n| step(n, [0, 1, 2].map(|k| random[(n, k)]))).collect();
    (Mat::from_fn(ROWS, 1, |n, _| rows[n].0), Mat::from_fn(ROWS, 1, |n, _| rows[n].1))
}

/// y⁺ = 0.9 y + u + 0.3 e, whose best prediction K steps ahead has variance 0.09 (1 − 0.81^K) / 0.19.
fn disturbed(seed: u64) -> Signals {
    let mut y = 0.0;
    plant(seed, |_, [u, e, _]| {
        let now = y;
        y = 0.9 * y + u + 0.3 * e;
        (u, now)
    })
}

/// A lag of `curve` of the input, with white noise of deviation 0.1 and a random walk.
fn drifting(seed: u64, curve: fn(f64) -> f64, walk: f64) -> Signals {
    let mut x = 0.0;
    let mut drift = 0.0;
    plant(seed, |_, [u, e, w]| {
        x = 0.7 * x + curve(u);
        drift += walk * w;
        (u, x + drift + 0.1 * e)
    })
}

/// A pole at 1.1, held by a controller.
fn unstable(seed: u64) -> Signals {
    let mut x = 0.0;
    let mut last = 0.0;
    plant(seed, |_, [reference, e, w]| {
        let u = reference - 0.5 * last;
        last = x + 0.02 * e;
        x = 1.1 * x + 0.5 * u + 0.02 * w;
        (u, last)
    })
}

fn fit((u, y): &Signals) -> Model {
    Volterra::new().effort(Effort::Quick).fit(&record(u, y)).unwrap()
}

static DISTURBED: LazyLock<Model> = LazyLock::new(|| fit(&disturbed(1)));

fn predict(model: &Model, (u, y): &Signals, horizon: usize) -> Simulation {
    model.predict(record(u, y)[0], horizon).unwrap()
}

fn rms(values: impl Fn(usize) -> f64) -> f64 {
    ((SKIP..ROWS).map(|n| values(n).powi(2)).sum::<f64>() / (ROWS - SKIP) as f64).sqrt()
}

/// The error of `found`, once its band is seen to hold.
#[track_caller]
fn error(found: &Simulation, y: &Mat<f64>) -> f64 {
    let error = |n: usize| found.mean()[(n, 0)] - y[(n, 0)];
    let score = rms(|n| error(n) / found.sd().unwrap()[(n, 0)]);
    assert!((0.65..1.35).contains(&score), "errors of {score} deviations");
    assert!((0..ROWS).all(|n| found.model_sd().unwrap()[(n, 0)] < found.sd().unwrap()[(n, 0)]));
    rms(error)
}

/// The error on `fresh` of an ARX model of order 10 that is fitted to `training` and iterated.
fn arx_error(training: &Signals, (u, y): &Signals, horizon: usize) -> f64 {
    const ORDER: usize = 10;
    let regressor = |u: &Mat<f64>, y: &dyn Fn(usize) -> f64, n: usize, k: usize| match k {
        0 => 1.0,
        1..=ORDER => y(n - k),
        _ => u[(n + ORDER + 1 - k, 0)],
    };
    let design =
        Mat::from_fn(ROWS - ORDER, 2 * ORDER + 2, |n, k| regressor(&training.0, &|n| training.1[(n, 0)], n + ORDER, k));
    let weights = minimum_norm(design, training.1.get(ORDER.., ..), 1e-12, Par::Seq).unwrap();
    rms(|n| {
        let mut known = y.col_as_slice(0)[..=n - horizon].to_vec();
        for row in known.len()..=n {
            known.push((0..weights.nrows()).map(|k| weights[(k, 0)] * regressor(u, &|n| known[n], row, k)).sum());
        }
        known[n] - y[(n, 0)]
    })
}

#[test]
fn a_linear_plant_is_predicted_as_well_as_it_can_be_at_each_horizon() {
    let fresh = disturbed(2);
    for horizon in [1, 3, 10, 60] {
        let best = (0.09 * (1.0 - 0.81_f64.powi(horizon as i32)) / 0.19).sqrt();
        let found = error(&predict(&DISTURBED, &fresh, horizon), &fresh.1);
        assert!((0.85..1.15).contains(&(found / best)), "{found} for {best} at {horizon}");
    }
}

#[test]
fn it_keeps_up_with_arx_on_unstable_and_drifting_plants_and_beats_it_on_a_nonlinear_one() {
    let plants: [(Plant, f64); 3] = [
        (unstable, 1.15),
        (|seed| drifting(seed, |u| u, 0.05), 1.1),
        (|seed| drifting(seed, |u| u + u * u, 0.01), 0.3),
    ];
    for (index, (plant, allowed)) in plants.into_iter().enumerate() {
        let training = plant(3);
        let fresh = plant(4);
        let model = fit(&training);
        for horizon in [1, 6] {
            let ratio = error(&predict(&model, &fresh, horizon), &fresh.1) / arx_error(&training, &fresh, horizon);
            assert!(ratio < allowed, "plant {index} at {horizon}: {ratio}");
        }
    }
}

#[test]
fn the_papers_methods_predict_too_and_an_offset_that_training_never_showed_is_followed() {
    let settings = Volterra::new().method(Method::Map).order(1).memory(60);
    let (u, y) = disturbed(1);
    let fresh = disturbed(2);
    assert!(error(&predict(&settings.fit(&record(&u, &y)).unwrap(), &fresh, 1), &fresh.1) < 0.33);

    let (u, y) = drifting(5, |u| u, 0.0);
    let model = settings.fit(&record(&u, &y)).unwrap();
    let (u, mut y) = drifting(6, |u| u, 0.0);
    (0..ROWS).for_each(|n| y[(n, 0)] += 2.0);
    let shifted = (u, y);
    assert!(error(&predict(&model, &shifted, 20), &shifted.1) < 0.12);
}

#[test]
fn missing_measurements_count_as_a_longer_horizon() {
    let (u, y) = disturbed(2);
    let sparse = Mat::from_fn(ROWS, 1, |n, _| if n % 5 == 0 { y[(n, 0)] } else { f64::NAN });
    let found = predict(&DISTURBED, &(u, sparse), 1);
    let best = ((1..=5).map(|horizon| 0.09 * (1.0 - 0.81_f64.powi(horizon)) / 0.19).sum::<f64>() / 5.0).sqrt();
    assert!(error(&found, &y) < 1.12 * best);
    assert!(found.sd().unwrap()[(1000, 0)] > 1.5 * found.sd().unwrap()[(1001, 0)]);
}

#[test]
fn a_filter_finds_the_state_of_a_nonlinear_integrator_without_having_learnt_anything() {
    let (u, y) = experiment(&mass(), 0, &[3.0, -1.0], ROWS, 5);
    let signals = (u, measured(&y));
    let found = predict(&MASS, &signals, 10);
    assert!(rms(|n| found.mean()[(n, 0)] - y[(n, 0)]) < 0.02);
}

/// Models with every kind of member, each with a record whose errors give its predictor something to learn.
pub fn taught() -> Vec<(Model, Signals)> {
    let models = with_feedback()
        .into_iter()
        .filter(Model::has_bands)
        .chain([MIXED.clone(), MIXED.clone().with_lead(2).unwrap()]);
    let teach = |model: Model| {
        let u = noise(400, 2, 1);
        let mut y = model.simulate_mean(u.as_ref()).unwrap();
        let mut error = 0.0;
        for (n, white) in noise(400, 1, 2).col_as_slice(0).iter().enumerate() {
            error = 0.9 * error + 0.3 * u[(n, 1)] + 0.1 * white;
            y.row_mut(n).iter_mut().for_each(|value| *value += error);
        }
        let model = model.with_errors_from(&record(&u, &y)).unwrap();
        (0..400).filter(|n| n % 37 < 3).for_each(|n| y[(n, 0)] = f64::NAN);
        (model, (u, y))
    };
    models.map(teach).chain([(DISTURBED.clone(), disturbed(2))]).collect()
}

#[test]
fn no_measurement_is_read_early_and_neither_threads_nor_a_file_change_anything() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for (model, (u, mut y)) in taught() {
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let before = pool(1).install(|| model.predict(record(&u, &y)[0], 9)).unwrap();
        y.get_mut(200.., ..).fill(7.0);
        let after = pool(3).install(|| loaded.predict(record(&u, &y)[0], 9)).unwrap();
        assert!(
            before.mean().get(..209, ..) == after.mean().get(..209, ..)
                && before.mean().row(209) != after.mean().row(209)
        );
        assert!(before.sd().unwrap().get(..209, ..) == after.sd().unwrap().get(..209, ..));
        assert_close(before.mean().get(..9, ..), model.simulate_mean(u.as_ref()).unwrap().get(..9, ..), 1e-12);
    }
}

#[test]
fn validation_scores_the_prediction_and_says_so() {
    let fresh = disturbed(2);
    let validation = DISTURBED.validate_ahead(&record(&fresh.0, &fresh.1), 3, Some(SKIP)).unwrap();
    assert!((validation.outputs[0].scores.rmse - error(&predict(&DISTURBED, &fresh, 3), &fresh.1)).abs() < 1e-12);
    let text = validation.to_string();
    assert!(text.starts_with("Prediction 3 steps ahead") && !text.contains("simulat"), "{text}");
    assert_eq!(serde_json::to_value(&validation).unwrap()["horizon"], 3);
}

#[test]
fn what_cannot_be_predicted_is_refused() {
    let (u, y) = disturbed(2);
    let [whole] = record(&u, &y);
    assert!(DISTURBED.predict(whole, 0).unwrap_err().is_usage());
    assert!(matches!(DISTURBED.draw(0).unwrap().predict(whole, 1), Err(Error::NoPosterior(_))));
    let unmeasured = Mat::full(ROWS, 1, f64::NAN);
    assert!(matches!(DISTURBED.predict(record(&u, &unmeasured)[0], 1), Err(Error::NoMeasuredOutputs)));
    assert!(MIXED.predict(whole, 1).is_err() && MIXED.clone().with_errors_from(&[whole]).is_err());
    assert!(DISTURBED.predict(whole, usize::MAX).unwrap().mean() == DISTURBED.simulate(u.as_ref()).unwrap().mean());
    let one_row = Record::new(u.get(..1, ..), y.get(..1, ..)).unwrap();
    assert_eq!(DISTURBED.clone().with_errors_from(&[one_row]).unwrap().predict(one_row, 1).unwrap().warm_up(), 1);
}
