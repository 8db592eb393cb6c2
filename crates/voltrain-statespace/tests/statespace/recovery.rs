//! Known systems are found again, and judged on an input that the fit has not seen.

use std::ops::ControlFlow;

use voltrain_statespace::faer::{Mat, mat};
use voltrain_statespace::lift::Record;
use voltrain_statespace::tt::linalg::eigen;
use voltrain_statespace::{Data, Fit, Model, Parts, Penalty, Refinement, Stop, Subspace};

use crate::support::{column, gaussian, normalised, refined, rms, with_branch};

/// From two states and an input to the output, and the next states.
type System = fn([f64; 2], f64) -> (f64, [f64; 2]);

fn respond(system: System, inputs: &Mat<f64>) -> Mat<f64> {
    let mut x = [0.0; 2];
    Mat::from_fn(inputs.nrows(), 1, |row, _| {
        let (y, next) = system(x, inputs[(row, 0)]);
        x = next;
        y
    })
}

fn wiener([a, b]: [f64; 2], u: f64) -> (f64, [f64; 2]) {
    (a.tanh(), [1.2 * a - 0.5 * b + 0.3 * u, a])
}

/// Adds each branch on whichever of the output, the input and the states and their sums serves best.
fn fit(u: &Mat<f64>, y: &Mat<f64>, states: usize, branches: usize) -> Model {
    let data = Data::cut(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &[0], 250).unwrap();
    let mut fit = refined(&Subspace::new(&data, 10).unwrap().start(&data, states, false).unwrap().fit, &data, 10);
    for branch in 0..branches {
        fit = normalised(&fit, &data);
        let output = fit.model.parts().matrix.row(states).iter().take(states + 2).copied().collect();
        let input = (0..states + 2).map(|k| f64::from(k == states)).collect();
        let mixture = |seed| [gaussian(states, 1, seed + 9 * branch as u64).col_as_slice(0), &[0.0, 0.0]].concat();
        let directions: Vec<Vec<f64>> = [output, input].into_iter().chain((0..2).map(mixture)).collect();
        let grown = directions.iter().map(|direction| refined(&with_branch(&fit, &data, direction), &data, 25));
        fit = grown.min_by(|a, b| a.squares(&data).unwrap().total_cmp(&b.squares(&data).unwrap())).unwrap();
    }
    refined(&fit, &data, 30).finish(&data).unwrap()
}

fn relative_error(system: System, states: usize, branches: usize) -> f64 {
    let u = gaussian(2000, 1, 1);
    let model = fit(&u, &respond(system, &u), states, branches);
    let fresh = gaussian(1000, 1, 2) * 0.8;
    let truth = respond(system, &fresh);
    rms((model.simulate(fresh.as_ref()).unwrap() - &truth).get(200.., ..)) / rms(truth.as_ref())
}

#[test]
fn a_wiener_system_is_recovered() {
    assert!(relative_error(wiener, 2, 1) < 5e-3);
}

#[test]
fn a_hammerstein_system_is_recovered() {
    assert!(relative_error(|[a, b], u| (a, [1.2 * a - 0.5 * b + u.tanh() + 0.2 * u * u, a]), 2, 1) < 5e-3);
}

#[test]
fn a_duffing_oscillator_is_recovered() {
    assert!(relative_error(|[a, b], u| (a, [1.8 * a - 0.9 * b + 0.1 * (u - 0.5 * a.powi(3)), a]), 2, 1) < 1e-4);
}

#[test]
fn hysteresis_is_recovered() {
    // Smooth backlash: the output follows a slow drive only once that has moved far enough from it.
    let backlash: System =
        |[drive, y], u| (y, [0.9 * drive + 0.4 * u, y + drive - y - 0.5 * (2.0 * (drive - y)).tanh()]);
    assert!(relative_error(backlash, 2, 0) > 0.05);
    assert!(relative_error(backlash, 2, 1) < 0.01);
}

#[test]
fn several_gappy_experiments_give_the_poles_of_a_delayed_linear_system() {
    let matrix = mat![
        [0.8, 0.5, 0.0, 1.0, 0.0, 0.1],
        [-0.5, 0.8, 0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, -0.6, 1.0, -1.0, 0.0],
        [1.0, 0.0, 1.0, 0.5, 0.0, 2.0],
        [0.0, 30.0, -30.0, 0.0, 0.0, 0.0],
    ];
    let truth = Model::new(Parts { delays: vec![0, 3], ..Parts::linear(3, matrix) }).unwrap();
    let experiment = |seed: u64| {
        let u = gaussian(300, 2, seed);
        let mut state = truth.state((gaussian(3, 1, seed + 7) * 5.0).col_as_slice(0)).unwrap();
        let mut y = truth.run(&mut state, truth.delayed(u.as_ref()).unwrap().as_ref());
        (0..300).step_by(37).for_each(|row| y[(row, row % 2)] = f64::NAN);
        y.subrows_mut(100, 20).fill(f64::NAN);
        (u, y)
    };
    let experiments: Vec<_> = (0..3).map(experiment).collect();
    let records: Vec<_> = experiments.iter().map(|(u, y)| Record::new(u.as_ref(), y.as_ref()).unwrap()).collect();
    let data = Data::whole(&records, &[0, 3]).unwrap();
    for paired in [false, true] {
        let fit = refined(&Subspace::new(&data, 8).unwrap().start(&data, 3, paired).unwrap().fit, &data, 30);
        let poles = eigen(fit.model.parts().matrix.get(..3, ..3)).unwrap().values;
        let miss = (poles[0].re - 0.8).abs() + (poles[0].im.abs() - 0.5).abs() + (poles[2].re + 0.6).abs();
        assert!(miss < 1e-6 && fit.squares(&data).unwrap() < 1e-8, "{poles:?}");
    }
}

#[test]
fn short_windows_find_an_unstable_plant_in_a_loop() {
    let wanted = gaussian(2000, 1, 0);
    let y = respond(|[x, _], wanted| (x, [1.05 * x + 0.5 * (wanted - x), 0.0]), &wanted);
    let u = &wanted - &y;
    let records = [Record::new(u.as_ref(), y.as_ref()).unwrap()];
    let data = Data::cut(&records, &[0], 20).unwrap();
    let fit = refined(&Subspace::new(&data, 4).unwrap().start(&data, 1, false).unwrap().fit, &data, 40);
    assert!((fit.model.parts().matrix[(0, 0)] - 1.05).abs() < 1e-6);

    let whole = Data::whole(&records, &[0]).unwrap();
    let start = Fit::new(Model::new(Parts::linear(1, mat![[2.0, 1.0, 0.0], [1.0, 0.0, 0.0]])).unwrap(), &whole);
    let outcome =
        Refinement::default().run(&start, &whole, &Penalty::none(&start.model), &mut |_| ControlFlow::Continue(()));
    assert_eq!(outcome.unwrap().stop, Stop::Diverged);
}

#[test]
fn the_observer_stops_a_refinement() {
    let u = gaussian(300, 1, 1);
    let y = respond(wiener, &u);
    let data = Data::whole(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &[0]).unwrap();
    let start = Fit::new(Model::new(Parts::linear(1, mat![[0.1, 1.0, 0.0], [1.0, 0.0, 0.0]])).unwrap(), &data);
    let refined = Refinement::default().run(&start, &data, &Penalty::none(&start.model), &mut |progress| {
        if progress.steps == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let refined = refined.unwrap();
    assert_eq!((refined.stop, refined.progress.steps), (Stop::Observer, 2));
    assert_eq!(refined.progress.squares, refined.fit.squares(&data).unwrap());
}

#[test]
fn a_fit_depends_on_neither_units_nor_threads() {
    let u = gaussian(12_000, 1, 1);
    let y = respond(wiener, &u) + gaussian(12_000, 1, 3) * 0.01;
    let simulated = |input_unit: f64, output_unit: f64, threads: usize| {
        let u = &u * input_unit;
        let y = &y * output_unit;
        let data = Data::cut(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &[0], 250).unwrap();
        let fitted = || {
            let linear = refined(&Subspace::new(&data, 10).unwrap().start(&data, 2, false).unwrap().fit, &data, 3);
            let output: Vec<f64> = linear.model.parts().matrix.row(2).iter().copied().collect();
            refined(&with_branch(&linear, &data, &output), &data, 12).finish(&data).unwrap()
        };
        let model = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(fitted);
        model.simulate(column(&u.col_as_slice(0)[..500])).unwrap() / output_unit
    };
    let plain = simulated(1.0, 1.0, 1);
    assert_eq!(simulated(1.0, 1.0, 3), plain);
    assert!((simulated(1e5, 1e-7, 1) - plain).norm_max() < 1e-5);
}
