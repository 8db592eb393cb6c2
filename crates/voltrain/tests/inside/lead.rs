//! A model with a negative delay.

use std::f64::consts::TAU;

use voltrain::faer::Mat;
use voltrain::{Model, Tap};

use crate::support::{MIXED, answer, assert_close, lagged, noise, paper, record};

/// y[n] = 2·u[n + 3], fitted five rows late.
fn early() -> Model {
    let u = noise(2000, 1, 1);
    let late = Mat::from_fn(2000, 1, |n, _| 2.0 * lagged(&u, n, 2));
    paper(1, 3, 1).delays(vec![1]).fit(&record(&u, &late)).unwrap().with_lead(5).unwrap()
}

#[test]
fn it_reads_ahead_holds_the_last_input_and_streams_late() {
    let model = Model::from_bytes(&early().to_bytes().unwrap()).unwrap();
    let u = noise(50, 1, 2);
    let simulation = model.simulate(u.as_ref()).unwrap();
    assert_close(simulation.mean(), Mat::from_fn(50, 1, |n, _| 2.0 * u[((n + 3).min(49), 0)]).as_ref(), 1e-4);
    assert_eq!((simulation.sd().unwrap().nrows(), simulation.warm_up()), (50, 0));
    let mut stream = model.stream().unwrap();
    let mut streamed = Mat::zeros(50, 1);
    stream.process(u.as_ref(), streamed.as_mut()).unwrap();
    assert_eq!(stream.latency(), 5);
    assert_close(streamed.get(5.., ..), simulation.mean().get(..45, ..), 1e-12);
}

#[test]
fn it_shows_the_true_lags_and_phase() {
    let model = early();
    let kernels = model.kernels();
    assert_eq!(kernels.axis(), [-4, -3, -2].map(|lag| Tap { input: 0, lag }));
    assert_close(kernels.table(1).unwrap().mean(), voltrain::faer::mat![[0.0], [2.0], [0.0]].as_ref(), 1e-4);
    assert!((kernels.frequency_response(0, &[0.1]).unwrap().phase[(0, 0)] - 0.3 * TAU).abs() < 1e-4);
    assert!(model.to_string().contains("delay -4,"), "{model}");
}

#[test]
fn an_update_pairs_each_output_with_the_inputs_ahead_of_it() {
    let u = noise(200, 2, 1);
    let mut y = answer(&u, 2);
    y.get_mut(..2, ..).fill(f64::NAN);
    let mut expected = MIXED.clone();
    expected.update(&record(&u, &y), 1.0).unwrap();
    let mut ahead = MIXED.clone().with_lead(2).unwrap();
    let earlier = Mat::from_fn(200, 3, |n, l| y[((n + 2) % 200, l)]);
    ahead.update(&record(&u, &earlier), 1.0).unwrap();
    assert!(ahead == expected.with_lead(2).unwrap());
}

#[test]
fn the_rows_that_need_inputs_from_past_the_end_are_not_scored_by_default() {
    let model = MIXED.clone().with_lead(2).unwrap();
    let u = noise(103, 2, 1);
    let y = model.simulate_mean(u.as_ref()).unwrap();
    let records = [100, 1].map(|rows| record(&u, &y)[0].first(rows).unwrap());
    let found = model.validate(&records, None).unwrap();
    assert!(found.end_skip == 2 && found.outputs[0].rows == 98 - found.skip && found.outputs[0].scores.rmse < 1e-9);
    assert!(found.total_rows == 101 && found.to_string().contains("the last 2"));
    assert!(model.validate(&records, Some(found.skip)).unwrap().outputs[0].scores.rmse > 1e-3);
    #[cfg(feature = "report")]
    assert_eq!(model.report(&records, &Default::default()).unwrap().validation, found);
}
