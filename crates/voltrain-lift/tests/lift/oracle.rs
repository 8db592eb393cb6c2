//! Dense oracles in plain loops, which share no code with the library. The crates above this one use them too.
#![allow(dead_code, reason = "each crate's tests use a part")]

use faer::Mat;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voltrain_lift::Rows;
use voltrain_lift::block::BLOCK;
use voltrain_tt::{Entries, TensorTrain};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// A train of unit norm, with ranks as near to `rank` as the shape allows.
pub fn random_train(outputs: usize, width: usize, order: usize, rank: usize, seed: u64) -> TensorTrain {
    let modes = vec![width; order];
    let ranks = TensorTrain::feasible_ranks(outputs, &modes, &vec![rank; order - 1]);
    let train = TensorTrain::random(outputs, &modes, &ranks, Entries::Normal, seed).unwrap();
    train.scaled(train.norm().recip())
}

pub fn times(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    assert_eq!(a.ncols(), b.nrows());
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| (0..a.ncols()).map(|k| a[(i, k)] * b[(k, j)]).sum())
}

pub fn transposed(a: &Mat<f64>) -> Mat<f64> {
    a.transpose().to_owned()
}

/// AᵀA.
pub fn gram(a: &Mat<f64>) -> Mat<f64> {
    times(&transposed(a), a)
}

/// The inverse and ln det of a positive definite matrix, by Gauss-Jordan elimination.
pub fn inverse(a: &Mat<f64>) -> (Mat<f64>, f64) {
    let n = a.nrows();
    let (mut work, mut log_determinant) = (faer::concat![[a, Mat::<f64>::identity(n, n)]], 0.0);
    for k in 0..n {
        let pivot = work[(k, k)];
        log_determinant += pivot.ln();
        work = Mat::from_fn(n, 2 * n, |i, j| {
            if i == k { work[(k, j)] / pivot } else { work[(i, j)] - work[(i, k)] * work[(k, j)] / pivot }
        });
    }
    (work.subcols(n, n).to_owned(), log_determinant)
}

/// The rows of a matrix, one after another, as a column.
pub fn stacked(a: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows() * a.ncols(), 1, |k, _| a[(k / a.ncols(), k % a.ncols())])
}

pub fn matrix_of(rows: &dyn Rows) -> Mat<f64> {
    let blocks: Vec<_> = (0..rows.blocks()).map(|index| rows.block(index, &mut Vec::new()).to_vec()).collect();
    Mat::from_fn(rows.count(), rows.width(), |n, i| blocks[n / BLOCK][i][n % BLOCK])
}

/// The full weights, width^order × outputs, entry by entry from the definition. The first index runs fastest.
pub fn dense_weights(train: &TensorTrain) -> Mat<f64> {
    let width = train.core(0).mode();
    Mat::from_fn(width.pow(train.order() as u32), train.leading_rank(), |position, output| {
        train.cores().iter().enumerate().rev().fold(vec![1.0], |right, (d, core)| {
            let i = position / width.pow(d as u32) % width;
            (0..core.left()).map(|a| (0..core.right()).map(|b| core[(a, i, b)] * right[b]).sum()).collect()
        })[output]
    })
}

/// Each row's Kronecker power, in the order of [`dense_weights`].
pub fn powers(lifted: &Mat<f64>, order: usize) -> Mat<f64> {
    let width = lifted.ncols();
    Mat::from_fn(lifted.nrows(), width.pow(order as u32), |n, position| {
        (0..order).map(|d| lifted[(n, position / width.pow(d as u32) % width)]).product()
    })
}

pub fn dense_outputs(train: &TensorTrain, lifted: &Mat<f64>) -> Mat<f64> {
    times(&powers(lifted, train.order()), &dense_weights(train))
}

/// The matrix of `linear` as a function of the entries of core `d`, in their storage order; results are [`stacked`].
pub fn jacobian(train: &TensorTrain, d: usize, linear: impl Fn(&TensorTrain) -> Mat<f64>) -> Mat<f64> {
    let column = |j: usize| {
        let mut cores = train.cores().to_vec();
        cores[d].data_mut().iter_mut().enumerate().for_each(|(k, entry)| *entry = f64::from(k == j));
        stacked(&linear(&TensorTrain::new(cores).unwrap()))
    };
    let columns: Vec<_> = (0..train.core(d).size()).map(column).collect();
    Mat::from_fn(columns[0].nrows(), columns.len(), |i, j| columns[j][(i, 0)])
}

/// Rows of a constant and `width − 1` random features.
pub fn random_rows(samples: usize, width: usize, seed: u64) -> Mat<f64> {
    let mut rows = gaussian(samples, width, seed);
    rows.col_mut(0).fill(1.0);
    rows
}

/// Asserts that `job` gives the same result in pools of 1, 2 and 5 threads.
#[track_caller]
pub fn assert_same_on_any_threads<T: PartialEq + Send>(job: impl Fn() -> T + Sync) {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&job);
    let alone = on(1);
    assert!(alone == on(2) && alone == on(5));
}

#[track_caller]
pub fn assert_near(found: &Mat<f64>, expected: &Mat<f64>, tolerance: f64) {
    assert_eq!(found.shape(), expected.shape());
    let (error, size) = ((found - expected).norm_l2(), expected.norm_l2());
    assert!(error <= tolerance * size, "{:?}: off by {error:e} in {size:e}", found.shape());
}

#[track_caller]
pub fn assert_refused<T, E: std::fmt::Display>(result: Result<T, E>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("accepted, expected \"{words}\"")).to_string();
    assert!(message.contains(words), "\"{message}\" lacks \"{words}\"");
}
