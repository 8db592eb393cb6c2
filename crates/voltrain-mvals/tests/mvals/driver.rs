//! What the sweep driver promises: a falling objective, a true history, its stop reason and repeatable results.

use std::ops::ControlFlow;

use faer::Mat;
use proptest::prelude::*;
use voltrain_mvals::{MinimumNorm, Progress, Ridge, Shape, Stop, Sweeps, solve_core};

use crate::oracle::*;
use crate::support::{Problem, shapes, solvers, sweeps};

#[test]
fn each_reason_to_stop_is_reported() {
    let (truth, start) = (random_train(1, 4, 3, 2, 1), random_train(1, 4, 3, 4, 2));
    let (clean, noisy) = (Problem::of(&truth, 400, 0.0, 3), Problem::of(&truth, 400, 0.1, 3));

    for most in [0, 3] {
        let fit = noisy.fit(&start, sweeps(most), &Ridge::new(0.1));
        assert_eq!((fit.stop, fit.history.len()), (Stop::SweepLimit, 1 + 2 * most));
    }

    let fit = noisy.fit(&start, Sweeps { tolerance: 0.01, ..sweeps(100) }, &Ridge::new(0.1));
    let after_sweeps: Vec<_> = fit.history.iter().step_by(2).collect();
    let stalled: Vec<_> = after_sweeps.windows(2).map(|pair| *pair[1] > 0.99 * pair[0]).collect();
    assert_eq!((fit.stop, stalled.iter().position(|&stalled| stalled)), (Stop::Converged, Some(stalled.len() - 1)));

    let fit = clean.fit(&start, Sweeps { residual_goal: 1e-8, ..sweeps(100) }, &MinimumNorm);
    assert_eq!(fit.stop, Stop::ResidualGoal);
    let unseen = random_rows(50, 4, 4);
    assert_near(&dense_outputs(&fit.train, &unseen), &dense_outputs(&truth, &unseen), 1e-7);
}

#[test]
fn the_observer_hears_of_every_update_and_can_stop_the_fit() {
    let (problem, mut heard) = (Problem::of(&random_train(2, 3, 4, 2, 1), 100, 0.1, 2), Vec::new());
    let mut observer = |progress: Progress| {
        heard.push((progress.updates, progress.most_updates));
        if progress.updates == 8 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let fit = sweeps(5).run(random_train(2, 3, 4, 2, 3), &problem.data(), &Ridge::new(0.1), &mut observer).unwrap();
    assert_eq!((fit.stop, heard), (Stop::Observer, (1..=8).map(|update| (update, 30)).collect()));
}

#[test]
fn a_sweep_equals_its_updates_made_one_by_one() {
    let (problem, start) = (Problem::of(&random_train(2, 4, 4, 3, 1), 500, 0.1, 2), random_train(2, 4, 4, 3, 3));
    let (solver, mut train) = (&solvers(0.3, 1)[0], start.clone());
    for core in [0, 1, 2, 3, 2, 1].repeat(2) {
        solve_core(&mut train, core, &problem.data(), solver.as_ref()).unwrap();
    }
    assert_near(&dense_weights(&problem.fit(&start, sweeps(2), solver.as_ref()).train), &dense_weights(&train), 1e-9);
}

#[test]
fn a_seed_gives_the_same_bits_on_any_threads() {
    let (truth, shape) = (random_train(2, 8, 3, 4, 1), Shape::new(2, 8, 3, &[4]).unwrap());
    for (solver, samples) in solvers(0.1, 4).iter().zip([12_000, 500, 12_000, 12_000]) {
        let problem = Problem::of(&truth, samples, 0.1, 2);
        assert_same_on_any_threads(|| problem.fit(&shape.constant_start(5).unwrap(), sweeps(1), solver.as_ref()).train);
    }
    assert_ne!(shape.constant_start(5), shape.constant_start(6));
    assert_ne!(shape.uniform_start(5), shape.uniform_start(6));
}

#[test]
fn degenerate_data_is_fitted() {
    // A constant input, and an output of zeros.
    for (lifted, level) in [(Mat::ones(50, 3), 2.0), (random_rows(50, 3, 1), 0.0)] {
        let problem = Problem::new(lifted, Mat::full(50, 1, level));
        for solver in solvers(0.0, 20) {
            let fit = problem.fit(&random_train(1, 3, 3, 2, 2), sweeps(2), solver.as_ref());
            assert!(problem.objective(&fit.train, 0.0) < 1e-10);
        }
    }
}

proptest! {
    #![proptest_config(config(200))]

    /// The rows span only `directions` of their three dimensions. Each case rounds differently, on any processor.
    #[test]
    fn no_update_raises_the_objective_of_a_singular_problem(
        directions in 1..3_usize,
        samples in 20..70_usize,
        noise in prop_oneof![Just(0.0), Just(1e-13), Just(0.3)],
        seed: u64,
    ) {
        let mixing = gaussian(directions, 3, seed);
        let lifted = random_rows(samples, directions, seed ^ 1) * mixing;
        let measured = dense_outputs(&random_train(1, 3, 3, 1, !seed), &lifted) + noise * gaussian(samples, 1, seed ^ 2);
        let problem = Problem::new(lifted, measured);
        let start = random_train(1, 3, 3, 2, seed);
        let rounding = 1e-9 * (problem.objective(&start, 0.0) + problem.data().energy());
        for (index, solver) in solvers(0.0, 20).iter().enumerate() {
            let mut train = start.clone();
            for core in [0, 1, 2, 1, 0, 1, 2] {
                let before = problem.objective(&train, 0.0);
                solve_core(&mut train, core, &problem.data(), solver.as_ref()).unwrap();
                let after = problem.objective(&train, 0.0);
                prop_assert!(after <= before + rounding, "solver {index}, core {core}: {before} to {after}");
            }
            // With one direction, a single update can fit all that is not noise.
            prop_assert!(directions > 1 || noise > 0.1 || problem.objective(&train, 0.0) <= rounding, "solver {index}");
        }
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn no_update_raises_the_objective(
        (truth, start, samples) in shapes(),
        (relaxation, seed) in (prop_oneof![Just(1.0), 0.1..1.95], any::<u64>()),
    ) {
        let problem = Problem::of(&truth, samples.min(230), 0.1, seed);
        for solver in solvers(0.2, 2) {
            let mut before = problem.objective(&start, solver.ridge());
            let rounding = 1e-9 * before;
            for updates in 1..=2 * start.order() + 1 {
                let mut stop = |at: Progress| if at.updates == updates { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
                let fit = Sweeps { relaxation, ..sweeps(9) }.run(start.clone(), &problem.data(), solver.as_ref(), &mut stop).unwrap();
                let after = problem.objective(&fit.train, solver.ridge());
                prop_assert!(after <= before + rounding, "update {updates}: {before} to {after}");
                prop_assert!((fit.history.last().unwrap() - after).abs() <= rounding);
                prop_assert!((fit.residual_squares - problem.objective(&fit.train, 0.0)).abs() <= rounding);
                before = after;
            }
        }
    }
}
