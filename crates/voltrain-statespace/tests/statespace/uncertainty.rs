//! Bands, draws, updates and estimates of the state, on systems that are known.

use std::ops::ControlFlow;

use voltrain_statespace::faer::{Mat, MatRef, mat};
use voltrain_statespace::lift::Record;
use voltrain_statespace::{
    Belief, Data, Disturbances, Estimates, Filter, Fit, Identified, Limit, Model, Parts, Penalty, Prior, Refinement,
    Spline,
};

use crate::support::{gaussian, normalised, random_parts, rms};

/// A resonance whose spring stiffens.
pub fn spring() -> Model {
    let linear = Parts::linear(2, mat![[0.9, 0.28, 0.0, 0.0], [-0.28, 0.9, 0.3, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    let curve = Spline::through(vec![-1.5, -0.5, 0.5, 1.5], |z| z.powi(3) + 0.5 * z * z).unwrap();
    let parts = linear.with_branch(&[1.0, 0.0, 0.0, 0.0], curve, &[0.0, -0.04, 0.0]).unwrap();
    Model::new(Parts { settling: 2000, ..parts }).unwrap()
}

/// Of deviation `size`, with each value `memory` times the last plus something new.
fn noise(rows: usize, size: f64, memory: f64, seed: u64) -> Mat<f64> {
    let mut values = gaussian(rows, 1, seed) * size;
    for row in 1..rows {
        values[(row, 0)] = memory * values[(row - 1, 0)] + (1.0 - memory * memory).sqrt() * values[(row, 0)];
    }
    values
}

fn record(truth: &Model, rows: usize, size: f64, memory: f64, seed: u64) -> (Mat<f64>, Mat<f64>) {
    let inputs = gaussian(rows, 1, seed);
    let outputs = truth.simulate(inputs.as_ref()).unwrap() + noise(rows, size, memory, seed + 1000);
    (inputs, outputs)
}

fn identify(start: &Model, (inputs, outputs): &(Mat<f64>, Mat<f64>), window: usize) -> Identified {
    let data = Data::cut(&[Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()], &[0], window).unwrap();
    let mut fit = Fit::new(start.clone(), &data);
    let mut state = start.held(&[inputs[(0, 0)]]);
    for window in 0..data.windows().len() {
        fit.first_states.col_as_slice_mut(window).copy_from_slice(&state.x);
        start.run(&mut state, data.inputs(window));
    }
    let fit = normalised(&fit, &data);
    let penalty = Prior::default().penalty(&fit.model, &data, 1e-3);
    let fit = Refinement::default().run(&fit, &data, &penalty, &mut |_| ControlFlow::Continue(())).unwrap().fit;
    Identified::new(&fit, &data, Some(&penalty)).unwrap()
}

pub fn identified_spring(seed: u64) -> Identified {
    identify(&spring(), &record(&spring(), 1500, 0.05, 0.0, seed), usize::MAX)
}

pub fn bands(model: &Identified, inputs: MatRef<'_, f64>) -> Estimates {
    model.bands(model.held(&[inputs[(0, 0)]]).unwrap()).unwrap().advance(inputs)
}

fn inside(found: &Estimates, truth: MatRef<'_, f64>, rows: std::ops::Range<usize>) -> f64 {
    let holds = |&row: &usize| (found.mean[(row, 0)] - truth[(row, 0)]).powi(2) < 3.84 * found.variance[(row, 0)];
    rows.clone().filter(holds).count() as f64 / rows.len() as f64
}

#[test]
fn the_band_holds_the_true_output_whatever_the_colour_of_the_noise() {
    for (memory, window) in [(0.0, usize::MAX), (0.9, usize::MAX), (-0.8, usize::MAX), (0.9, 300)] {
        let mut shares = [0.0; 2];
        for seed in 0..30 {
            let model = identify(&spring(), &record(&spring(), 1500, 0.05, memory, seed), window);
            let fresh = gaussian(900, 1, seed + 2000);
            // The system was not at rest before the record.
            let truth = spring().simulate(fresh.as_ref()).unwrap();
            let found = bands(&model, fresh.get(200.., ..));
            let warm_up = model.training().warm_up;
            assert!((30..200).contains(&warm_up), "{warm_up}");
            shares[0] += inside(&found, truth.get(200.., ..), 0..warm_up) / 30.0;
            shares[1] += inside(&found, truth.get(200.., ..), 200..700) / 30.0;
        }
        assert!(shares[0] > 0.85 && (0.9..0.985).contains(&shares[1]), "{memory}, {window}: {shares:?}");
    }
}

/// The mean of N values of that noise has variance size² (1 + memory) / (1 − memory) / N.
#[test]
fn a_model_with_no_state_has_the_variance_of_a_mean() {
    let line = Model::new(Parts::linear(0, mat![[2.0, 1.0]])).unwrap();
    let model = identify(&line, &record(&line, 20_000, 0.3, 0.8, 1), usize::MAX);
    let expected = 0.09 * 9.0 / 20_000.0;
    let along = bands(&model, mat![[0.0]].as_ref()).variance[(0, 0)];
    let steady = model.about(&[0.0]).unwrap().steady_state().unwrap().variance[(0, 0)];
    assert!((along / expected - 1.0).abs() < 0.2 && (steady / along - 1.0).abs() < 1e-4, "{along} {steady}");
    // The input is white, so the gain sees only the variance of the noise.
    let gain = model.about(&[0.0]).unwrap().frequency_response(0, &[0.1]).unwrap().variance[(0, 0)];
    assert!((gain / (0.09 / 20_000.0) - 1.0).abs() < 0.2, "{gain}");
}

#[test]
fn parts_that_differ_only_in_width_are_unequal() {
    let model = identified_spring(2);
    let linear = Parts::linear(2, model.model().parts().matrix.subcols(0, 4).to_owned());
    let mut training = model.training().clone();
    training.states = training.states.subcols(0, 3).to_owned();
    let mut posterior = model.posterior().unwrap().clone();
    posterior.probe = Mat::zeros(posterior.probe.nrows(), 2);
    assert!(*model.model().parts() != linear && *model.training() != training && model.posterior() != Some(&posterior));
    assert!(model == model.clone());
}

#[test]
fn draws_spread_as_the_band_says() {
    let model = identified_spring(3);
    let fresh = gaussian(400, 1, 4);
    let found = bands(&model, fresh.as_ref());
    let normal = gaussian(10_000, 1, 5);
    let mut normal = normal.col_as_slice(0).iter().copied();
    let mut squares = 0.0;
    for _ in 0..100 {
        let drawn = model.draw(&mut || normal.next().unwrap()).unwrap();
        assert_eq!(drawn.model().parts().limits, model.model().parts().limits);
        squares += (drawn.model().simulate(fresh.as_ref()).unwrap() - &found.mean).get(200.., ..).squared_norm_l2();
    }
    let ratio = squares / 100.0 / found.variance.get(200.., ..).sum();
    assert!((0.8..1.25).contains(&ratio), "{ratio}");
}

fn updated(first: &Identified, (inputs, outputs): &(Mat<f64>, Mat<f64>), batch: usize, forgetting: f64) -> Identified {
    let mut both = (first.clone(), first.held(&[inputs[(0, 0)]]).unwrap());
    for row in (0..inputs.nrows()).step_by(batch) {
        both = both.0.update(&both.1, inputs.subrows(row, batch), outputs.subrows(row, batch), forgetting).unwrap();
    }
    both.0
}

fn distance(model: &Identified, truth: &Model) -> f64 {
    let fresh = gaussian(1000, 1, 99);
    rms((model.model().simulate(fresh.as_ref()).unwrap() - truth.simulate(fresh.as_ref()).unwrap()).get(200.., ..))
}

#[test]
fn an_update_gains_what_the_new_rows_are_worth_however_they_are_cut() {
    let first = identify(&spring(), &record(&spring(), 400, 0.05, 0.0, 6), usize::MAX);
    let mut more = record(&spring(), 6000, 0.05, 0.0, 7);
    (1000..1500).chain((0..6000).step_by(7)).for_each(|row| more.1[(row, 0)] = f64::NAN);
    let at_once = identify(&spring(), &more, usize::MAX);
    let fresh = gaussian(1000, 1, 99);
    let width = |model| (bands(model, fresh.as_ref()).variance.get(200.., ..).sum() / 800.0).sqrt();
    let learnt = [6000, 50].map(|batch| updated(&first, &more, batch, 1.0));
    for model in &learnt {
        assert!(distance(model, &spring()) < 0.5 * distance(&first, &spring()));
        assert!(distance(model, at_once.model()) < 1.5 * width(&at_once), "{}", distance(model, at_once.model()));
        assert!((0.8..1.25).contains(&(width(model) / width(&at_once))));
    }
}

#[test]
fn forgetting_follows_a_system_that_has_changed_and_nonsense_cannot_make_a_model_diverge() {
    let mut parts = spring().parts().clone();
    parts.matrix[(2, 0)] = 1.3;
    let changed = Model::new(parts).unwrap();
    let first = identified_spring(8);
    let more = record(&changed, 3000, 0.05, 0.0, 9);
    assert!(distance(&updated(&first, &more, 500, 0.998), &changed) < 0.015);
    assert!(distance(&updated(&first, &more, 500, 1.0), &changed) > 0.04);
    let nonsense = (gaussian(200, 1, 10), gaussian(200, 1, 11) * 1e6);
    let misled = updated(&first, &nonsense, 100, 0.9);
    assert!(bands(&misled, gaussian(5000, 1, 12).as_ref()).variance.is_all_finite());
}

#[test]
fn a_short_update_of_an_integrator_spares_what_only_the_long_record_showed() {
    let curve = Spline::through((-3..=3).map(f64::from).collect(), |z| z + 0.1 * z.powi(3)).unwrap();
    let parts = Parts::linear(2, mat![[1.0, 0.0, 0.002, 0.0005], [0.0, 0.9, 0.05, 0.0], [0.0, 1.0, 0.1, 0.0]]);
    let parts = parts.with_branch(&[1.0, 0.0, 0.0, -3.0], curve, &[0.0, 0.0, 1.0]).unwrap();
    let battery = Model::new(parts).unwrap();
    let long = record(&battery, 12_000, 0.03, 0.95, 23);
    let first = identify(&battery, &long, usize::MAX);
    let error = |model: &Identified| {
        let mut start = model.estimate(long.0.as_ref(), long.1.as_ref()).unwrap();
        rms((model.model().run(&mut start.state, long.0.as_ref()) - &long.1).as_ref())
    };
    for seed in 24..28 {
        let learnt = updated(&first, &record(&battery, 2000, 0.03, 0.95, seed), 2000, 1.0);
        assert!(error(&learnt) < 1.05 * error(&first), "{} {}", error(&learnt), error(&first));
    }
}

#[test]
fn the_band_of_an_unstable_model_stays_finite() {
    let known = identified_spring(13);
    let mut parts = known.model().parts().clone();
    for gain in [1.2, 50.0, 1e9] {
        parts.matrix = &known.model().parts().matrix * gain;
        let model = Model::new(parts.clone()).unwrap();
        let model = Identified::from_parts(model, known.training().clone(), known.posterior().cloned()).unwrap();
        assert!(bands(&model, gaussian(3000, 1, 14).as_ref()).variance.is_all_finite());
    }
}

/// The share of 300 rows inside the band, and the error, once the first 20 of them have set the state.
fn after_estimate(model: &Identified, truth: &Model, x: &[f64], inputs: Mat<f64>, size: f64, seed: u64) -> [f64; 2] {
    let outputs = truth.run(&mut truth.state(x).unwrap(), inputs.as_ref());
    let measured = outputs.subrows(0, 20) + noise(20, size, 0.0, seed);
    let start: Belief = model.estimate(inputs.subrows(0, 20), measured.as_ref()).unwrap();
    let found = model.bands(start).unwrap().advance(inputs.as_ref());
    [inside(&found, outputs.as_ref(), 0..300), rms((found.mean - outputs).as_ref())]
}

#[test]
fn twenty_rows_give_the_position_and_the_speed_of_a_mass() {
    let mass =
        Model::new(Parts::linear(2, mat![[1.0, 0.01, 0.0, 0.0], [0.0, 1.0, 0.1, 0.0], [1.0, 0.0, 0.0, 0.0]])).unwrap();
    let mut share = 0.0;
    for seed in 0..20 {
        let model = identify(&mass, &record(&mass, 1000, 0.001, 0.0, seed), 250);
        assert_eq!((model.model().parts().settling, model.training().warm_up), (0, 0));
        let [inside, error] =
            after_estimate(&model, &mass, &[2.0, -1.0], gaussian(300, 1, seed + 50), 0.001, seed + 99);
        assert!(error < 0.03, "{error}");
        share += inside / 20.0;
    }
    assert!(share > 0.85, "{share}");
}

#[test]
fn a_start_at_rest_tells_two_slow_states_apart() {
    let cell = mat![[1.0, 0.0, 0.01, 0.0], [0.0, 0.995, 0.05, 0.0], [1.0, 1.0, 0.2, 0.0]];
    let cell = Model::new(Parts::linear(2, cell)).unwrap();
    let model = identify(&cell, &record(&cell, 8000, 0.01, 0.0, 18), usize::MAX);
    // Twenty rows show little but their sum, and a wide prior would share that out wrongly.
    for seed in 0..8 {
        let [_, error] = after_estimate(&model, &cell, &[0.0, 0.0], gaussian(300, 1, 30 + seed), 0.01, 40 + seed);
        assert!(error < 0.01, "{error}");
    }
}

#[test]
fn a_state_is_found_behind_a_saturated_output() {
    let knots = (-6..=6).map(|k| f64::from(k) / 2.0).collect();
    let curve = Spline::through(knots, |z| (2.0 * z).tanh()).unwrap();
    let parts = Parts::linear(1, mat![[0.97, 0.25, 0.0], [0.0, 0.0, 0.0]]);
    let parts = Parts { settling: 2000, ..parts.with_branch(&[1.0, 0.0, 0.0], curve, &[0.0, 1.0]).unwrap() };
    let tank = Model::new(parts).unwrap();
    let model = identify(&tank, &record(&tank, 3000, 0.01, 0.0, 15), usize::MAX);
    // The first input, if held, would saturate it the other way.
    let mut inputs = gaussian(300, 1, 16);
    inputs[(0, 0)] = 1.0;
    assert!(after_estimate(&model, &tank, &[-1.2], inputs, 0.01, 17)[1] < 0.01);
}

#[test]
fn the_filter_reaches_the_fixed_point_of_riccati_and_passes_over_gaps() {
    let walk = Model::new(Parts::linear(1, mat![[1.0, 0.0, 0.0], [1.0, 0.0, 0.0]])).unwrap();
    let disturbances = Disturbances { start: mat![[100.0]], on_states: 0.01, on_inputs: 0.0, on_outputs: vec![2.0] };
    let mut filter = Filter::new(&walk, disturbances).unwrap();
    let mut state = walk.state(&[0.0]).unwrap();
    let mut step = |measured: f64| {
        walk.step(&mut state, &[0.0]);
        filter.update(&walk, &mut state, |_| measured);
        2.0 * (1.0 + filter.doubts(0)[0])
    };
    // P = P R / (P + R) + Q has the root 2.
    assert!(((0..60).map(|_| step(5.0)).fold(0.0, |_, last| last) - 4.0).abs() < 1e-12);
    assert!((step(f64::NAN) - 4.0).abs() < 1e-12 && (step(10.0) - 5.0).abs() < 1e-12);
    assert!((state.outputs()[0] - 5.0).abs() < 1e-9 && (state.x[0] - 8.0).abs() < 1e-9);
    assert!((filter.gains(0)[0] - 0.6).abs() < 1e-12 && (filter.doubts(0)[1] - 1.1).abs() < 1e-12);
}

#[test]
fn many_paired_states_and_several_outputs_have_a_band_that_holds() {
    let parts = random_parts((12, 2, 3, 1), true, 0.8, 18);
    let truth = Model::new(Parts { settling: 1000, limits: vec![Limit::LOOSE; 12], ..parts }).unwrap();
    let inputs = gaussian(3000, 2, 19);
    let outputs = truth.simulate(inputs.as_ref()).unwrap() + gaussian(3000, 3, 20) * 0.01;
    let data = Data::whole(&[Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()], &[0, 1]).unwrap();
    let penalty = Penalty::none(&truth);
    let fit =
        Refinement::default().run(&Fit::new(truth.clone(), &data), &data, &penalty, &mut |_| ControlFlow::Continue(()));
    let model = Identified::new(&fit.unwrap().fit, &data, Some(&penalty)).unwrap();
    let fresh = gaussian(500, 2, 21);
    let start = model.held(&[fresh[(0, 0)], fresh[(0, 1)]]).unwrap();
    let found = model.bands(start).unwrap().advance(truth.delayed(fresh.as_ref()).unwrap().as_ref());
    let errors = &found.mean - truth.simulate(fresh.as_ref()).unwrap();
    let ratio = errors.get(100.., ..).squared_norm_l2() / found.variance.get(100.., ..).sum();
    assert!((0.5..1.6).contains(&ratio), "{ratio}");
}

#[test]
fn a_curve_is_surest_where_the_data_was() {
    let knots = (-4..=4).map(|k| 0.75 * f64::from(k)).collect();
    let parts =
        Parts::linear(0, mat![[0.0, 0.0]]).with_branch(&[1.0, 0.0], Spline::through(knots, f64::tanh).unwrap(), &[1.0]);
    let truth = Model::new(parts.unwrap()).unwrap();
    let curve = |rows| identify(&truth, &record(&truth, rows, 0.05, 0.0, 22), usize::MAX).curves().unwrap().remove(0);
    let [short, long] = [1000, 16_000].map(curve);
    assert!((long.shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    let mean = |curve: &voltrain_statespace::Curve| {
        curve.sd.iter().flatten().zip(&curve.shares).map(|(sd, share)| share * sd * sd).sum::<f64>().sqrt()
    };
    assert!((3.0..5.5).contains(&(mean(&short) / mean(&long))), "{} {}", mean(&short), mean(&long));
    assert!(long.sd.as_ref().unwrap()[0] > 3.0 * mean(&long));
}
