//! Minimum-norm least squares, at the cost of the numerical rank k.
//!
//! ```text
//! A Π ≈ Q R        pivoted QR, stopped when only rounding noise is left    R is k × n     4 m n k
//! Rᵀ = Z T         plain QR                                                T is k × k     2 n k²
//! x = Π Z pinv(Tᵀ) Qᵀ b                                                                   k³ / 3
//! ```
//!
//! Every step is orthogonal, so T has the singular values of A to rounding error, however small they are.

mod pivoted;
mod triangle;

use faer::{Mat, MatRef, Par};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::triangle::Triangle;
use super::guard::{normalise, restore};
use super::{householder, solve_upper};
use crate::Result;
use crate::error::{check_equal, check_tolerance};

/// From this many rows per column, a plain QR first costs less than choosing pivots among the long columns.
const TALL: usize = 4;

/// `pinv(a) · b`: of all least-squares solutions, the shortest. Singular values up to `cutoff` times the largest count
/// as zero; `max(m, n) · ε` is the usual choice.
///
/// This is the answer of a truncated SVD, to rounding error, and is the same on every call. For an m × n matrix of
/// numerical rank k it takes about 4·m·n·k operations, nearly all in matrix products.
pub fn minimum_norm(mut a: Mat<f64>, b: MatRef<'_, f64>, cutoff: f64, par: Par) -> Result<Mat<f64>> {
    check_equal("the number of rows of the right-hand side", b.nrows(), a.nrows())?;
    check_tolerance(cutoff)?;
    let mut b = b.to_owned();
    let a_scale = normalise("the matrix of a least-squares problem", &mut a)?;
    let b_scale = normalise("the right-hand side of a least-squares problem", &mut b)?;
    let (m, n) = a.shape();
    let mut x = if m.min(n) == 0 {
        Mat::zeros(n, b.ncols())
    } else if m >= TALL * n || (m >= n && n <= householder::BLOCK) {
        let (q, r) = householder::factor(a, par);
        let mut c = q.project(b, par);
        if Triangle::new(r.as_ref(), cutoff, par).keeps_everything() {
            solve_upper(r.as_ref(), c.as_mut(), par);
            c
        } else {
            solve_by_pivoting(r, c, cutoff, par)?
        }
    } else {
        solve_by_pivoting(a, b, cutoff, par)?
    };
    // The ratio of the scales can overflow where the solution does not, so it is applied in halves.
    let exponent = (b_scale.log2() - a_scale.log2()).round() as i32;
    for half in [exponent / 2, exponent - exponent / 2] {
        restore("the least-squares solution", &mut x, 2_f64.powi(half))?;
    }
    Ok(x)
}

fn solve_by_pivoting(mut a: Mat<f64>, mut b: Mat<f64>, cutoff: f64, par: Par) -> Result<Mat<f64>> {
    let (rank, columns) = pivoted::reduce(&mut a, &mut b, cutoff, par);
    let r = a.get(..rank, ..);
    let c = b.get(..rank, ..);
    let mut x = Mat::zeros(a.ncols(), b.ncols());
    if rank == 0 {
        return Ok(x);
    }
    let permuted = if rank == a.ncols() && Triangle::new(r, cutoff, par).keeps_everything() {
        let mut solution = c.to_owned();
        solve_upper(r, solution.as_mut(), par);
        solution
    } else {
        let (z, t) = householder::factor(householder::transposed(r), par);
        z.expand(Triangle::new(t.as_ref(), cutoff, par).solve_transposed(c)?.as_ref(), par)
    };
    for (row, &column) in permuted.row_iter().zip(&columns) {
        x.row_mut(column).copy_from(row);
    }
    Ok(x)
}

/// Fixed pseudo-random entries with mean 0 and variance 1.
fn probes(rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let step = 3_f64.sqrt() / f64::from(i32::MAX);
    Mat::from_fn(rows, columns, |_, _| f64::from(rng.random::<i32>()) * step)
}
