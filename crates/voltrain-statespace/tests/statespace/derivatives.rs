//! Sensitivities and normal equations against finite differences, and what must not change a simulation.

use std::ops::ControlFlow;

use proptest::prelude::*;
use voltrain_statespace::faer::Mat;
use voltrain_statespace::lift::{Record, Span};
use voltrain_statespace::tt::linalg::eigen;
use voltrain_statespace::{Data, Fit, Free, Model, Penalty, Refinement, Sensitivities, Spline};

use crate::support::{Sizes, config, gaussian, normalised, random_parts};

fn sizes() -> impl Strategy<Value = Sizes> {
    (0..12usize, 1..3usize, 1..4usize, 0..4usize)
}

/// Jᵀ by central differences, as `Sensitivities` orders it.
fn differences(model: &Model, first: &[f64], delayed: &Mat<f64>) -> Mat<f64> {
    let unknowns = [first, &model.parameters()].concat();
    let outputs = |at: usize, step: f64| {
        let mut moved = unknowns.clone();
        moved[at] += step;
        let model = model.with_parameters(&moved[first.len()..]).unwrap();
        model.run(&mut model.state(&moved[..first.len()]).unwrap(), delayed.as_ref())
    };
    let slopes: Vec<_> = (0..unknowns.len()).map(|at| (outputs(at, 1e-7) - outputs(at, -1e-7)) / 2e-7).collect();
    let count = model.outputs();
    Mat::from_fn(unknowns.len(), delayed.nrows() * count, |at, k| slopes[at][(k / count, k % count)])
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn sensitivities_match_finite_differences(sizes in sizes(), paired: bool, seed in 0..1000u64) {
        let model = Model::new(random_parts(sizes, paired, 0.3, seed)).unwrap();
        let inputs = gaussian(30, sizes.1, seed);
        let first = gaussian(sizes.0, 1, seed + 1);
        let expected = differences(&model, first.col_as_slice(0), &inputs);
        let state = model.state(first.col_as_slice(0)).unwrap();
        for mut sensitivities in [Sensitivities::new(&model, state.clone()), Sensitivities::of_first_state(&model, state)] {
            let columns = sensitivities.columns();
            for (start, rows) in [(0, 19), (19, 11)] {
                let block = sensitivities.advance(inputs.subrows(start, rows));
                let miss = block.derivatives - expected.submatrix(0, start * sizes.2, columns, rows * sizes.2);
                prop_assert!(miss.norm_max() < 1e-5 * (1.0 + expected.norm_max()), "{}", miss.norm_max());
            }
        }
    }

    #[test]
    fn normal_equations_match_the_dense_jacobian(sizes in sizes(), paired: bool, seed in 0..1000u64) {
        let (states, inputs, outputs, _) = sizes;
        let model = Model::new(random_parts(sizes, paired, 0.3, seed)).unwrap();
        let u = gaussian(300, inputs, seed);
        let mut y = gaussian(300, outputs, seed + 1);
        y[(7, 0)] = f64::NAN;
        let weights = &[2.0, 1.0, 0.5][..outputs];
        let data = Data::cut(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &model.parts().delays, 150).unwrap();
        let data = data.without(&[Span { record: 0, rows: 140..170 }]).with_weights(weights).unwrap();
        let fit = Fit { model, first_states: gaussian(states, 2, seed + 2) };
        let equations = fit.normal_equations(&data).unwrap();

        let mut matrix = equations.matrix.clone();
        let mut gradient = equations.gradient.clone();
        let mut squares = fit.squares(&data).unwrap();
        let tolerance = 1e-5 * (1.0 + matrix.norm_max());
        for (window, part) in equations.windows.iter().enumerate() {
            let delayed = fit.model.delayed(u.as_ref()).unwrap().subrows(150 * window, 150).to_owned();
            let miss = y.subrows(150 * window, 150) - fit.model.run(&mut fit.enter(window), delayed.as_ref());
            let used = |k: usize| !(140..170).contains(&(150 * window + k / outputs)) && (window, k) != (0, 7 * outputs);
            let weighted = |k: usize, value: f64| if used(k) { weights[k % outputs] * value } else { 0.0 };
            let errors = Mat::from_fn(150 * outputs, 1, |k, _| weighted(k, miss[(k / outputs, k % outputs)]));
            let dense = differences(&fit.model, fit.first_states.col_as_slice(window), &delayed);
            let dense = Mat::from_fn(dense.nrows(), dense.ncols(), |at, k| weighted(k, dense[(at, k)]));
            let (by_state, by_parameter) = dense.split_at_row(states);
            prop_assert!((&part.matrix - by_state * by_state.transpose()).norm_max() < tolerance);
            prop_assert!((&part.cross - by_parameter * by_state.transpose()).norm_max() < tolerance);
            prop_assert!((&part.gradient - by_state * &errors).norm_max() < tolerance);
            matrix -= by_parameter * by_parameter.transpose();
            gradient -= by_parameter * &errors;
            squares -= errors.squared_norm_l2();
        }
        prop_assert!(matrix.norm_max() < tolerance && gradient.norm_max() < tolerance && squares.abs() < 1e-8);
    }

    /// Eleven windows fill one group of lanes and part of another, and two run alone.
    #[test]
    fn refinement_returns_to_the_model_that_made_the_data(
        sizes in sizes(), paired: bool, windows in prop::sample::select(vec![2, 11]), seed in 0..1000u64,
    ) {
        let truth = Model::new(random_parts(sizes, paired, 0.3, seed)).unwrap();
        let u = gaussian(500, sizes.1, seed);
        let y = truth.simulate(u.as_ref()).unwrap();
        let data = Data::cut(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &truth.parts().delays, 500 / windows + 1).unwrap();
        let nudges = gaussian(truth.layout().len(), 1, seed + 9);
        let nudged: Vec<f64> = truth.parameters().iter().zip(nudges.col_as_slice(0)).map(|(x, by)| x + 0.003 * by).collect();
        let start = Fit::new(truth.with_parameters(&nudged).unwrap(), &data);
        let free = if seed % 2 == 0 { Free::All } else { Free::Needed };
        let refinement = Refinement { steps: 25, free, ..Refinement::default() };
        let refined = refinement.run(&start, &data, &Penalty::none(&truth), &mut |_| ControlFlow::Continue(())).unwrap();
        prop_assert!(refined.progress.squares < 1e-5 * start.squares(&data).unwrap(), "{:?}", refined.progress);
    }

    #[test]
    fn normalising_changes_no_output(sizes in sizes(), paired: bool, seed in 0..1000u64) {
        let model = Model::new(random_parts(sizes, paired, 0.3, seed)).unwrap();
        let u = gaussian(200, sizes.1, seed);
        let y = model.simulate(u.as_ref()).unwrap();
        let data = Data::whole(&[Record::new(u.as_ref(), y.as_ref()).unwrap()], &model.parts().delays).unwrap();
        let fit = normalised(&Fit::new(model.clone(), &data), &data);
        let loud = gaussian(200, sizes.1, seed + 1) * 3.0;
        let expected = model.simulate(loud.as_ref()).unwrap();
        prop_assert!((fit.model.simulate(loud.as_ref()).unwrap() - &expected).norm_max() < 1e-7 * expected.norm_max());
        prop_assert!(fit.squares(&data).unwrap() < 1e-12);
    }

    #[test]
    fn a_spline_holds_any_cubic_and_ends_in_its_tangents(gaps in prop::collection::vec(0.01..1.0f64, 1..7), z in -2.0..7.0f64) {
        let knots: Vec<f64> = (0..=gaps.len()).map(|count| gaps[..count].iter().sum()).collect();
        let cubic = |z: f64| 1.0 - 2.0 * z + 0.5 * z * z * z;
        let inside = z.clamp(0.0, knots[gaps.len()]);
        let slope = -2.0 + 1.5 * inside * inside;
        let spline = Spline::through(knots, cubic).unwrap();
        prop_assert!((spline.value(z) - cubic(inside) - slope * (z - inside)).abs() < 1e-8);
        prop_assert!((spline.slope(z) - slope).abs() < 1e-8);
    }

    #[test]
    fn modes_rebuild_their_matrix(size in 0..9usize, seed in 0..1000u64) {
        let a = gaussian(size, size, seed);
        let modes = eigen(a.as_ref()).unwrap();
        prop_assert!(modes.vectors.col_iter().all(|vector| vector.norm_l2() > 1e-6));
        prop_assert!((&a * &modes.vectors - &modes.vectors * modes.blocks()).norm_max() < 1e-10);
    }
}
