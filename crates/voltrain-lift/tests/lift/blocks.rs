//! The vectorised kernels against plain loops.

use std::ops::Range;

use faer::{Mat, MatRef};
use proptest::prelude::*;
use voltrain_lift::block::{BLOCK, Column, Slices, combine, correlate, fold_blocks, row_kron, sum_products, view};
use voltrain_tt::Core;

use crate::oracle::*;

fn random_block(width: usize, seed: u64) -> (Vec<Column>, Mat<f64>) {
    let matrix = gaussian(BLOCK, width, seed);
    ((0..width).map(|j| Column(std::array::from_fn(|n| matrix[(n, j)]))).collect(), matrix)
}

fn entries(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.ncols()).flat_map(|j| matrix.col_as_slice(j)).copied().collect()
}

#[track_caller]
fn assert_block(found: &[Column], expected: impl Fn(usize, usize) -> f64) {
    assert_near(&view(found).to_owned(), &Mat::from_fn(BLOCK, found.len(), expected), 1e-13);
}

#[test]
fn both_products_are_right_at_every_tile_size() {
    for (width, count) in (1..15).chain([37]).flat_map(|width| (1..21).map(move |count| (width, count))) {
        let ((a, dense_a), (mut b, dense_b)) = (random_block(width, 1), random_block(count, 2));
        let weights = gaussian(width, count, 3);
        let mut sums = entries(&weights);
        correlate(&mut sums, &a, &b);
        let sums = MatRef::from_column_major_slice(&sums, width, count).to_owned();
        assert_near(&sums, &(times(&transposed(&dense_a), &dense_b) + &weights), 1e-12);
        combine(&mut b, &a, &entries(&weights));
        assert_near(&view(&b).to_owned(), &times(&dense_a, &weights), 1e-13);
    }
}

#[test]
fn a_fold_visits_each_block_once_in_an_order_that_ignores_the_threads() {
    let listed = |blocks| fold_blocks(blocks, 1e7, &Vec::from_iter, &|a, b| [a, b].concat());
    [0, 1, 7, 1000].into_iter().for_each(|blocks| assert_eq!(listed(blocks), Vec::from_iter(0..blocks)));
    let sum = |blocks: Range<usize>| blocks.map(|k| (k as f64).sin() * 1.03_f64.powi(k as i32 % 400)).sum::<f64>();
    assert_same_on_any_threads(|| fold_blocks(1000, 1e7, &sum, &|a, b| a + b));
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn row_wise_products(count in 1..8_usize, stride in 1..5_usize, seed: u64) {
        let ((a, dense_a), (b, dense_b)) = (random_block(count * stride, seed), random_block(count, !seed));
        let mut out = vec![Column::ONE; a.len() * count];
        row_kron(&mut out, &a, &b);
        assert_block(&out, |n, k| dense_a[(n, k % a.len())] * dense_b[(n, k / a.len())]);
        sum_products(&mut out[0], &a, stride, &b);
        assert_block(&out[..1], |n, _| (0..count).map(|j| dense_a[(n, j * stride)] * dense_b[(n, j)]).sum());
    }

    #[test]
    fn a_state_passes_through_a_core_in_both_directions(
        (left, width, right, outputs) in (1..9_usize, 1..9_usize, 1..9_usize, 1..4_usize),
        seed: u64,
    ) {
        let core = Core::new(left, width, right, entries(&gaussian(left * width, right, seed))).unwrap();
        let (slices, (lifted, u)) = (Slices::new(&core), random_block(width, seed ^ 1));
        prop_assert_eq!(&slices.to_core(), &core);
        let g = |n, a, b| (0..width).map(|i| u[(n, i)] * core[(a, i, b)]).sum::<f64>();
        let (mut lefts, dense_left) = random_block(outputs * left, seed ^ 2);
        let (rights, dense_right) = random_block(right, seed ^ 3);
        let mut out = vec![Column::ONE; outputs * right];
        slices.step_right(&mut out, &lifted, &lefts, &mut Vec::new());
        assert_block(&out, |n, k| (0..left).map(|a| dense_left[(n, k % outputs + outputs * a)] * g(n, a, k / outputs)).sum());
        slices.step_left(&mut lefts[..left], &lifted, &rights, &mut Vec::new());
        assert_block(&lefts[..left], |n, a| (0..right).map(|b| g(n, a, b) * dense_right[(n, b)]).sum());
    }
}
