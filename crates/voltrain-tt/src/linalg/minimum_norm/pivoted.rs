//! Column-pivoted QR that runs at the speed of matrix products and stops at the numerical rank.
//!
//! A whole block of pivots is chosen at once from the sketch AᵀG, for a thin random G, in which the columns of A keep
//! their lengths and angles roughly. Chance decides only how soon the factorisation ends: the test for stopping is made
//! on the true remainder.

use faer::perm::{swap_cols_idx, swap_rows_idx};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::probes;
use crate::linalg::householder::{BLOCK, eliminate, reflect_transposed};
use crate::linalg::{matmul, product};

/// Columns of the sketch beyond the number of pivots that it has to tell apart.
const OVERSAMPLING: usize = 8;
/// The true remainder is measured once the sketch puts it within this factor of negligible.
const NEARLY_DONE: f64 = 100.0;

/// Factors `A Π ≈ Q R`. Returns the number of rows of R, and the original place of each of its columns. Those first
/// rows of `a` become R, and of `b` become `Qᵀ b`.
///
/// What is left out is both as small as the rounding error of a full factorisation and well under the cutoff.
pub(super) fn reduce(a: &mut Mat<f64>, b: &mut Mat<f64>, cutoff: f64, par: Par) -> (usize, Vec<usize>) {
    let (m, n) = a.shape();
    let size = m.min(n);
    let mut mixer = probes(m, BLOCK.min(size) + OVERSAMPLING);
    let mut sketch = product(a.transpose(), mixer.as_ref(), par);
    let estimate = |sketch: MatRef<'_, f64>| sketch.norm_l2() / (sketch.ncols() as f64).sqrt();
    let rounding = (size.max(64) as f64).sqrt() * f64::EPSILON * estimate(sketch.as_ref());
    let mut columns: Vec<usize> = (0..n).collect();
    let mut done = 0;
    let mut negligible = 0.0;
    let mut remainder = 0.0;
    while done < size {
        let start = done;
        let width = BLOCK.min(size - done);
        done += width;
        choose_pivots(sketch.get_mut(start.., ..), width, |i, j| {
            swap_cols_idx(a.as_mut(), start + i, start + j);
            columns.swap(start + i, start + j);
        });
        let mut t = Mat::zeros(width, width);
        let mut r = Mat::zeros(width, n - start);
        eliminate(a.get_mut(start.., start..), t.as_mut(), r.as_mut(), par);
        for carried in [&mut *b, &mut mixer] {
            reflect_transposed(a.get(start.., start..done), t.as_ref(), carried.get_mut(start.., ..), par);
        }
        a.get_mut(done.., start..done).fill(0.0);
        a.get_mut(start..done, start..).copy_from(&r);
        // Taking the finished rows out of the sketch leaves a sketch of the remainder.
        let finished = r.get(.., width..).transpose();
        matmul(sketch.get_mut(done.., ..), Accum::Add, finished, mixer.get(start..done, ..), -1.0, par);
        if start == 0 {
            // No row of R is longer than the largest singular value.
            negligible = rounding.min(0.25 * cutoff * r.row(0).norm_l2());
        }
        if estimate(sketch.get(done.., ..)) <= NEARLY_DONE * negligible {
            let norm = a.get(done.., done..).norm_l2();
            if norm <= negligible {
                remainder = norm;
                break;
            }
        }
    }
    // The last block usually runs past the rank.
    while done > 0 {
        remainder = remainder.hypot(a.row(done - 1).norm_l2());
        if remainder > negligible {
            break;
        }
        done -= 1;
    }
    (done, columns)
}

/// Moves `count` rows to the top of `sketch`, each the farthest from the span of those before it, and reports the swaps.
fn choose_pivots(mut sketch: MatMut<'_, f64>, count: usize, mut swapped: impl FnMut(usize, usize)) {
    let (rows, depth) = sketch.shape();
    let mut distances = vec![0.0; rows];
    for column in sketch.as_ref().col_iter() {
        distances.iter_mut().zip(column.iter()).for_each(|(distance, x)| *distance += x * x);
    }
    let mut basis = Mat::zeros(depth, count);
    let mut overlaps = Mat::zeros(count, 1);
    let mut along = Mat::zeros(rows, 1);
    for step in 0..count {
        let farther = |best: (usize, f64), (i, &distance)| if distance > best.1 { (i, distance) } else { best };
        let (pivot, _) = distances.iter().enumerate().skip(step).fold((step, 0.0), farther);
        swap_rows_idx(sketch.as_mut(), step, pivot);
        distances.swap(step, pivot);
        swapped(step, pivot);

        let (earlier, mut direction) = basis.get_mut(.., ..step + 1).split_at_col_mut(step);
        direction.copy_from(sketch.as_ref().subrows(step, 1).transpose());
        // Gram-Schmidt needs a second pass to be orthogonal.
        for _ in 0..2 {
            let mut overlaps = overlaps.get_mut(..step, ..);
            matmul(overlaps.as_mut(), Accum::Replace, earlier.as_ref().transpose(), direction.as_ref(), 1.0, Par::Seq);
            matmul(direction.as_mut(), Accum::Add, earlier.as_ref(), overlaps.as_ref(), -1.0, Par::Seq);
        }
        direction *= direction.norm_l2().max(f64::MIN_POSITIVE).recip();
        matmul(along.as_mut(), Accum::Replace, sketch.as_ref(), direction.as_ref(), 1.0, Par::Seq);
        distances.iter_mut().zip(along.col_as_slice(0)).for_each(|(distance, x)| *distance -= x * x);
    }
}
