//! Generators, and oracles that share no code with the library.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voltrain_tt::faer::{Mat, MatRef, Par};
use voltrain_tt::{Entries, TensorTrain, linalg};

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Two small trains of one shape. Their ranks differ, and may exceed what the shape can use.
pub fn train_pairs() -> impl Strategy<Value = (TensorTrain, TensorTrain)> {
    (1..4_usize, prop::collection::vec((1..5_usize, 1..6_usize, 1..6_usize), 1..6), any::<u64>()).prop_map(
        |(leading, sizes, seed)| {
            let (modes, first, second): (Vec<_>, Vec<_>, Vec<_>) = sizes.into_iter().collect();
            let train = |ranks: &[usize], seed| TensorTrain::random(leading, &modes, ranks, Entries::Normal, seed);
            (train(&first[1..], seed).unwrap(), train(&second[1..], !seed).unwrap())
        },
    )
}

pub fn trains() -> impl Strategy<Value = TensorTrain> {
    train_pairs().prop_map(|(train, _)| train)
}

/// The indices behind a position in dense order.
pub fn digits(mut position: usize, modes: &[usize]) -> Vec<usize> {
    let digit = |mode: &usize| {
        let digit = position % mode;
        position /= mode;
        digit
    };
    modes.iter().map(digit).collect()
}

/// The tensor, entry by entry from the definition.
pub fn dense(train: &TensorTrain) -> Vec<f64> {
    let modes = train.modes();
    let fibre = |position| {
        train.cores().iter().zip(digits(position, &modes)).rev().fold(vec![1.0], |right, (core, i)| {
            (0..core.left()).map(|a| (0..core.right()).map(|b| core[(a, i, b)] * right[b]).sum()).collect()
        })
    };
    (0..modes.iter().product()).flat_map(fibre).collect()
}

pub fn norm(values: &[f64]) -> f64 {
    values.iter().map(|x| x * x).sum::<f64>().sqrt()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    norm(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
}

#[track_caller]
pub fn assert_same(found: &[f64], expected: &[f64]) {
    let error = distance(found, expected);
    assert!(error <= 1e-11 * norm(expected), "off by {error:e} in {:e}", norm(expected));
}

#[track_caller]
pub fn assert_near(found: &Mat<f64>, expected: &Mat<f64>, tolerance: f64) {
    assert_eq!(found.shape(), expected.shape());
    let (error, size) = ((found - expected).norm_l2(), expected.norm_l2());
    assert!(error <= tolerance * size, "{:?}: off by {error:e} in {size:e}", found.shape());
}

#[track_caller]
pub fn assert_orthonormal(q: MatRef<'_, f64>) {
    assert_near(&times(q.transpose(), q), &Mat::identity(q.ncols(), q.ncols()), 1e-13);
}

#[track_caller]
pub fn assert_centred(train: &TensorTrain, centre: usize) {
    assert_eq!(train.centre(), Some(centre));
    train.cores()[..centre].iter().for_each(|core| assert_orthonormal(core.left_unfolding()));
    train.cores()[centre + 1..].iter().for_each(|core| assert_orthonormal(core.right_unfolding().transpose()));
}

pub fn times(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| (0..a.ncols()).map(|k| a[(i, k)] * b[(k, j)]).sum())
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// Random orthonormal columns.
pub fn basis(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    linalg::qr(gaussian(rows, columns, seed).as_ref(), Par::Seq).unwrap().0
}

/// `u · diag(values) · vᵀ`, over as many columns as there are values.
pub fn compose(u: &Mat<f64>, values: &[f64], v: &Mat<f64>) -> Mat<f64> {
    let scaled = Mat::from_fn(u.nrows(), values.len(), |i, j| u[(i, j)] * values[j]);
    times(scaled.as_ref(), v.get(.., ..values.len()).transpose())
}
