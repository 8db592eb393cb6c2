//! A = Q R.

use faer::{Mat, MatRef, Par};

use super::guard::{normalise, restore};
use super::householder::{self, Reflections};
use crate::Result;

/// The thin factorisation `(Q, R)` of an m × n matrix. With k = min(m, n), Q is m × k with orthonormal columns, even if
/// `a` is rank deficient, and R is k × n and upper triangular, with no negative entry on its diagonal.
pub fn qr(a: MatRef<'_, f64>, par: Par) -> Result<(Mat<f64>, Mat<f64>)> {
    let (reflections, mut r) = factor(a.to_owned(), par)?;
    let mut q = reflections.thin(par);
    for j in make_diagonal_positive(&mut r) {
        q.col_as_slice_mut(j).iter_mut().for_each(|x| *x = -*x);
    }
    Ok((q, r))
}

/// The R of [`qr`] alone, in half the time.
pub fn triangular_factor(a: Mat<f64>, par: Par) -> Result<Mat<f64>> {
    let (_, mut r) = factor(a, par)?;
    make_diagonal_positive(&mut r);
    Ok(r)
}

fn factor(mut a: Mat<f64>, par: Par) -> Result<(Reflections, Mat<f64>)> {
    let scale = normalise("the matrix of a QR factorisation", &mut a)?;
    let (reflections, mut r) = householder::factor(a, par);
    restore("the triangular factor", &mut r, scale)?;
    Ok((reflections, r))
}

/// Negates the rows that start negative, and lists them.
fn make_diagonal_positive(r: &mut Mat<f64>) -> Vec<usize> {
    let negative: Vec<usize> = (0..r.nrows()).filter(|&i| r[(i, i)] < 0.0).collect();
    for j in 0..r.ncols() {
        let column = r.col_as_slice_mut(j);
        negative.iter().take_while(|&&i| i <= j).for_each(|&i| column[i] = -column[i]);
    }
    negative
}
