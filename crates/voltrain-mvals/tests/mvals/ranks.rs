//! Ranks that are lowered, raised and found.

use faer::Mat;
use proptest::prelude::*;
use voltrain_mvals::{Lowered, MinimumNorm, Ridge, Shape, Split, Stop, Sweeps, raise_order, raise_ranks};

use crate::oracle::*;
use crate::support::{Problem, shapes, sweeps};

/// The sum of two fourth powers of linear forms, whose symmetric weights have rank 2 at every bond.
fn two_powers(samples: usize, noise: f64, seed: u64) -> Problem {
    let lifted = random_rows(samples, 4, seed);
    let forms = times(&lifted, &faer::mat![[0.5, 0.4], [0.5, -0.3], [0.2, 0.4], [-0.1, 0.3]]);
    let outputs = Mat::from_fn(samples, 1, |n, _| forms[(n, 0)].powi(4) - forms[(n, 1)].powi(4));
    Problem::new(lifted, outputs + noise * gaussian(samples, 1, !seed))
}

fn two_core(most: usize, truncation: Option<f64>, max_rank: usize) -> Sweeps {
    Sweeps { most, residual_goal: 1e-9, split: Some(Split { truncation, max_rank }), ..Sweeps::default() }
}

#[test]
fn ranks_above_what_the_shape_allows_are_lowered_and_reported() {
    let shape = Shape::new(2, 3, 4, &[7]).unwrap();
    assert_eq!(shape.ranks(), [6, 7, 3]);
    assert_eq!(shape.lowered(), [Lowered { bond: 0, asked: 7, allowed: 6 }, Lowered { bond: 2, asked: 7, allowed: 3 }]);
    assert_eq!(shape.uniform_start(0).unwrap().ranks(), [6, 7, 3]);
    assert!(Shape::new(1, 3, 3, &[2, 3]).unwrap().lowered().is_empty());
}

#[test]
fn two_core_updates_find_the_rank_of_a_quadratic_form() {
    for (rank, noise) in [(1, 0.0), (3, 0.0), (5, 0.0), (1, 0.1), (3, 0.1)] {
        let lifted = random_rows(2000, 7, 1);
        let forms = times(&lifted, &gaussian(7, rank, 2));
        let outputs = Mat::from_fn(2000, 1, |n, _| forms.row(n).squared_norm_l2()) + noise * gaussian(2000, 1, 3);
        let fit = Problem::new(lifted, outputs).fit(&random_train(1, 7, 2, 1, 4), two_core(3, None, 50), &MinimumNorm);
        assert_eq!(fit.train.ranks(), [rank], "noise {noise}");
    }
}

#[test]
fn two_core_updates_recover_a_quartic_from_rank_one() {
    let start = Shape::new(1, 4, 4, &[1]).unwrap().uniform_start(0).unwrap();
    let fit = two_powers(600, 0.0, 1).fit(&start, two_core(10, None, 50), &MinimumNorm);
    assert_eq!(fit.stop, Stop::ResidualGoal);
    let unseen = two_powers(200, 0.0, 2);
    assert_near(&dense_outputs(&fit.train, &unseen.lifted), &unseen.measured, 1e-7);
}

#[test]
fn noise_does_not_inflate_the_ranks() {
    let (problem, unseen) = (two_powers(2000, 0.3, 1), two_powers(500, 0.0, 2));
    let start = Shape::new(1, 4, 4, &[1]).unwrap().uniform_start(0).unwrap();
    let fit = |truncation, max_rank| problem.fit(&start, two_core(10, truncation, max_rank), &MinimumNorm).train;
    let (found, uncut) = (fit(None, 50), fit(Some(1e-14), 50));
    assert!(found.ranks()[1] <= 6 && found.ranks()[1] < uncut.ranks()[1], "{:?} {:?}", found.ranks(), uncut.ranks());
    assert!((unseen.objective(&found, 0.0) / 500.0).sqrt() < 0.1);
    assert_eq!(fit(Some(1e-14), 3).ranks(), [3; 3]);
}

#[test]
fn two_core_updates_recover_a_mimo_train() {
    let truth = random_train(2, 4, 3, 2, 1);
    let fit = Problem::of(&truth, 500, 0.0, 2).fit(&random_train(2, 4, 3, 1, 3), two_core(10, None, 50), &MinimumNorm);
    let unseen = random_rows(100, 4, 4);
    assert_near(&dense_outputs(&fit.train, &unseen), &dense_outputs(&truth, &unseen), 1e-7);
}

#[test]
fn a_sweep_takes_up_what_a_warm_start_added() {
    let (problem, solver) = (two_powers(1000, 0.01, 1), Ridge::new(1e-4));
    let small = problem.fit(&random_train(1, 4, 2, 1, 2), sweeps(10), &solver);
    let grown = raise_ranks(&raise_order(&small.train, 4).unwrap(), &[4], 3).unwrap();
    assert!(problem.fit(&grown, sweeps(10), &solver).residual_squares < 0.01 * small.residual_squares);
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn warm_starts_leave_the_output_unchanged((train, ..) in shapes(), added in 0..3_usize, rank in 3..8_usize, seed: u64) {
        let (width, order) = (train.core(0).mode(), train.order() + added);
        let higher = raise_order(&train, order).unwrap();
        let wider = raise_ranks(&higher, &[rank], seed).unwrap();
        let shape = Shape::new(train.leading_rank(), width, order, &[rank]).unwrap();
        prop_assert_eq!((higher.order(), wider.ranks()), (order, shape.ranks().to_vec()));
        let rows = random_rows(10, width, seed);
        for grown in [higher, wider] {
            assert_near(&dense_outputs(&grown, &rows), &dense_outputs(&train, &rows), 1e-11);
        }
    }
}
