//! The pseudo-inverse of a triangular factor T whose small singular values show in its last columns.
//!
//! The inverse of a leading block of T is the same block of T⁻¹, and its Frobenius norm bounds the block's singular
//! values from below. So one inversion proves how many singular values are clear of the cutoff. Inverse iteration finds
//! the few others, and a triangular solve with the dropped ones projected out is the truncated SVD's answer.

use faer::linalg::triangular_inverse::invert_upper_triangular;
use faer::{Accum, Mat, MatRef, Par};

use super::probes;
use crate::Result;
use crate::linalg::guard::worthwhile;
use crate::linalg::{Svd, matmul, product, qr, solve_lower, solve_upper, svd};

/// Singular values within this factor of the cutoff are computed. Inverse iteration gains the factor with each solve.
const NEAR: f64 = 1e3;
/// A singular value this far under the cutoff would drown its neighbours in inverse iteration.
const FAR_BELOW: f64 = 1e5;
/// How far above the cutoff a bound must be to allow for the rounding error of the inverse.
const SAFETY: f64 = 2.0;
const POWER_STEPS: usize = 50;

pub(super) struct Triangle<'a> {
    upper: MatRef<'a, f64>,
    cutoff: f64,
    par: Par,
    /// An upper bound on the largest singular value.
    norm: f64,
    /// Entry j is a lower bound on the singular values of the leading block of size j + 1.
    floors: Vec<f64>,
}

impl<'a> Triangle<'a> {
    /// `upper` is square and not empty, with zeros below the diagonal.
    pub(super) fn new(upper: MatRef<'a, f64>, cutoff: f64, par: Par) -> Self {
        let size = upper.nrows();
        let mut inverse = Mat::zeros(size, size);
        invert_upper_triangular(inverse.as_mut(), upper, worthwhile(par, size, size, size / 6));
        let floors = (0..size).scan(0.0, |sum, j| {
            *sum += inverse.col_as_slice(j)[..=j].iter().map(|x| x * x).sum::<f64>();
            Some(if sum.is_nan() { 0.0 } else { sum.sqrt().recip() })
        });
        Self { upper, cutoff, par, norm: upper.norm_l2(), floors: floors.collect() }
    }

    /// Whether every singular value is provably above the cutoff.
    pub(super) fn keeps_everything(&self) -> bool {
        self.floor() > SAFETY * self.cutoff * self.norm
    }

    fn floor(&self) -> f64 {
        self.floors[self.floors.len() - 1]
    }

    /// `pinv(Tᵀ) · c`.
    pub(super) fn solve_transposed(&self, c: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut x = c.to_owned();
        if self.keeps_everything() {
            solve_lower(self.upper.transpose(), x.as_mut(), self.par);
        } else if let Some((left, right)) = self.dropped_vectors()? {
            project_out(right.as_ref(), &mut x, self.par);
            solve_lower(self.upper.transpose(), x.as_mut(), self.par);
            project_out(left.as_ref(), &mut x, self.par);
        } else {
            let Svd { u, values, v } = svd(self.upper, self.par)?;
            let kept = values.partition_point(|&value| value > self.cutoff * values[0]);
            let along = product(v.get(.., ..kept).transpose(), c, self.par);
            let weights = Mat::from_fn(kept, c.ncols(), |i, j| along[(i, j)] / values[i]);
            x = product(u.get(.., ..kept), weights.as_ref(), self.par);
        }
        Ok(x)
    }

    /// The left and right singular vectors under the cutoff, unless a full SVD is the better way to them.
    fn dropped_vectors(&self) -> Result<Option<(Mat<f64>, Mat<f64>)>> {
        let size = self.upper.nrows();
        let par = self.par;
        let (at_least, at_most) = self.largest_singular_value();
        let threshold = self.cutoff * at_most;
        let clear = self.floors.partition_point(|&floor| floor > NEAR * threshold);
        if 2 * clear < size || self.floor() * FAR_BELOW <= threshold {
            return Ok(None);
        }
        let mut right = Mat::from_fn(size, size - clear, |i, j| f64::from(i == clear + j));
        solve_upper(self.upper, right.as_mut(), par);
        let mut left = qr(right.as_ref(), par)?.0;
        solve_lower(self.upper.transpose(), left.as_mut(), par);
        left = qr(left.as_ref(), par)?.0;
        right.copy_from(&left);
        solve_upper(self.upper, right.as_mut(), par);
        // T⁻¹ · left = V S⁻¹ Wᵀ, so T V = (left · W) S.
        let Svd { u: v, values: reciprocals, v: w } = svd(right.as_ref(), par)?;
        let under = |largest: f64| reciprocals.partition_point(|reciprocal| reciprocal * self.cutoff * largest >= 1.0);
        let dropped = under(at_most);
        Ok((under(at_least) == dropped)
            .then(|| (product(left.as_ref(), w.get(.., ..dropped), par), v.get(.., ..dropped).to_owned())))
    }

    /// Bounds on it, which meet if the power method converges.
    fn largest_singular_value(&self) -> (f64, f64) {
        let mut vector = probes(self.upper.nrows(), 1);
        let mut estimate = 0.0;
        for _ in 0..POWER_STEPS {
            vector *= vector.norm_l2().recip();
            let image = product(self.upper, vector.as_ref(), Par::Seq);
            let previous = std::mem::replace(&mut estimate, image.norm_l2());
            if estimate - previous < 1e-12 * estimate {
                return (estimate, estimate);
            }
            vector = product(self.upper.transpose(), image.as_ref(), Par::Seq);
        }
        (estimate, self.norm)
    }
}

/// `x ← (I − B Bᵀ) x`, twice over, because what is removed may be far larger than what is left.
fn project_out(basis: MatRef<'_, f64>, x: &mut Mat<f64>, par: Par) {
    for _ in 0..2 {
        let along = product(basis.transpose(), x.as_ref(), par);
        matmul(x.as_mut(), Accum::Add, basis, along.as_ref(), -1.0, par);
    }
}
