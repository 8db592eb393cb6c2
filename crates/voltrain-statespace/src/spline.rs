//! A cubic spline that goes on as a straight line beyond its first and last knot.
//!
//! k knots cut the axis into k + 1 pieces. Piece p holds the z with p knots at or below them, and there the spline is
//! a cubic in the distance from the piece's origin: the knot on its left, or the first knot for piece 0.

use std::sync::Arc;

use faer::{Mat, Par};
use voltrain_tt::linalg::minimum_norm;

use crate::error::{check_count, check_finite};
use crate::{Error, Result};

/// The coefficients of 1, d, d² and d³.
type Cubic = [f64; 4];

/// A sum of k + 2 cubic B-splines on k knots, with the end knots repeated.
#[derive(Debug, Clone, PartialEq)]
pub struct Spline {
    basis: Arc<Basis>,
    coefficients: Vec<f64>,
    pieces: Vec<Cubic>,
}

#[derive(Debug, PartialEq)]
struct Basis {
    knots: Vec<f64>,
    /// The four B-splines that are not zero on each piece: for each power, their coefficients side by side.
    pieces: Vec<[[f64; 4]; 4]>,
}

impl Spline {
    /// From increasing knots, and two more B-spline coefficients than knots.
    pub fn new(knots: Vec<f64>, coefficients: Vec<f64>) -> Result<Self> {
        let increasing = knots.windows(2).all(|pair| (pair[1] - pair[0]).is_finite() && pair[0] < pair[1]);
        if knots.len() < 2 || !increasing {
            return Err(Error::Knots(knots));
        }
        check_count("spline coefficients", knots.len() + 2, coefficients.len())?;
        let spline = Self::on(Arc::new(Basis::new(knots)), &coefficients);
        check_finite("a coefficient of a spline", spline.pieces.iter().flatten().copied())?;
        Ok(spline)
    }

    /// The spline on `knots` that is closest to `curve` between the first and the last.
    pub fn through(knots: Vec<f64>, curve: impl Fn(f64) -> f64) -> Result<Self> {
        let size = knots.len() + 2;
        let zero = Self::new(knots, vec![0.0; size])?;
        let within = |pair: &[f64]| [0.03, 0.27, 0.5, 0.73, 0.97].map(|share| pair[0] + share * (pair[1] - pair[0]));
        let points: Vec<f64> = zero.knots().windows(2).flat_map(within).collect();
        let mut design = Mat::zeros(points.len(), size);
        for (row, &z) in points.iter().enumerate() {
            let (first, values) = zero.basis(z);
            (0..4).for_each(|k| design[(row, first + k)] = values[k]);
        }
        let targets = Mat::from_fn(points.len(), 1, |row, _| curve(points[row]));
        Ok(zero.with_coefficients(minimum_norm(design, targets.as_ref(), 1e-12, Par::Seq)?.col_as_slice(0)))
    }

    fn on(basis: Arc<Basis>, coefficients: &[f64]) -> Self {
        let sum = |(piece, splines): (usize, &[Cubic; 4])| {
            let weights = &coefficients[basis.first(piece)..];
            std::array::from_fn(|power| (0..4).map(|k| weights[k] * splines[power][k]).sum())
        };
        let pieces = basis.pieces.iter().enumerate().map(sum).collect();
        Self { basis, coefficients: coefficients.to_vec(), pieces }
    }

    pub(crate) fn with_coefficients(&self, coefficients: &[f64]) -> Self {
        Self::on(self.basis.clone(), coefficients)
    }

    /// Where the pieces meet.
    pub fn knots(&self) -> &[f64] {
        &self.basis.knots
    }

    /// The weight of each B-spline.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// For each piece, the coefficients of 1, d, d² and d³, where d is the distance that [`Self::locate`] gives.
    pub fn pieces(&self) -> &[[f64; 4]] {
        &self.pieces
    }

    /// The piece that holds `z`, which is the number of knots at or below it, and z − knots\[max(piece, 1) − 1\].
    #[inline(always)]
    pub fn locate(&self, z: f64) -> (usize, f64) {
        let piece = self.knots().iter().filter(|&&knot| knot <= z).count();
        (piece, z - self.knots()[piece.saturating_sub(1)])
    }

    /// The value at `z`.
    pub fn value(&self, z: f64) -> f64 {
        let (piece, distance) = self.locate(z);
        horner(&self.pieces[piece], distance)
    }

    /// The derivative at `z`.
    pub fn slope(&self, z: f64) -> f64 {
        let (piece, distance) = self.locate(z);
        derivative(&self.pieces[piece], distance)
    }

    /// The derivative of the value at `z` by the coefficients: the first of the four that matter, and those four.
    pub fn basis(&self, z: f64) -> (usize, [f64; 4]) {
        let (piece, distance) = self.locate(z);
        self.basis_in(piece, distance)
    }

    #[inline(always)]
    pub(crate) fn basis_in(&self, piece: usize, distance: f64) -> (usize, [f64; 4]) {
        let powers = &self.basis.pieces[piece];
        let value = |k: usize| horner(&[powers[0][k], powers[1][k], powers[2][k], powers[3][k]], distance);
        (self.basis.first(piece), [value(0), value(1), value(2), value(3)])
    }

    /// Where each coefficient acts (Greville's abscissae). Coefficients on a line through these give that line.
    pub fn sites(&self) -> Vec<f64> {
        let site = |k: usize| (1..4).map(|ahead| self.basis.padded(k + ahead)).sum::<f64>() / 3.0;
        (0..self.coefficients.len()).map(site).collect()
    }
}

#[inline(always)]
pub(crate) fn horner(cubic: &Cubic, d: f64) -> f64 {
    cubic[0] + d * (cubic[1] + d * (cubic[2] + d * cubic[3]))
}

#[inline(always)]
pub(crate) fn derivative(cubic: &Cubic, d: f64) -> f64 {
    cubic[1] + d * (2.0 * cubic[2] + d * 3.0 * cubic[3])
}

impl Basis {
    fn new(knots: Vec<f64>) -> Self {
        let last = knots.len() - 2;
        let width = knots[last + 1] - knots[last];
        let mut basis = Self { knots, pieces: Vec::new() };
        let inner: Vec<_> = (0..=last).map(|interval| basis.cox_de_boor(interval)).collect();
        let tangent = |splines: [Cubic; 4], at: f64| splines.map(|s| [horner(&s, at), derivative(&s, at), 0.0, 0.0]);
        let pieces = [&[tangent(inner[0], 0.0)], &inner[..], &[tangent(inner[last], width)]].concat();
        let by_power = |splines: [Cubic; 4]| std::array::from_fn(|power| splines.map(|spline| spline[power]));
        basis.pieces = pieces.into_iter().map(by_power).collect();
        basis
    }

    /// The knots with three more copies of each end.
    fn padded(&self, index: usize) -> f64 {
        self.knots[index.saturating_sub(3).min(self.knots.len() - 1)]
    }

    #[inline(always)]
    fn first(&self, piece: usize) -> usize {
        piece.saturating_sub(1).min(self.knots.len() - 2)
    }

    /// The recurrence of B-splines, run on polynomials in the distance from the interval's left knot.
    fn cox_de_boor(&self, interval: usize) -> [Cubic; 4] {
        let knot = |index: usize| self.padded(index) - self.knots[interval];
        let mut splines = [[0.0; 4]; 4];
        splines[0][0] = 1.0;
        for degree in 1..4 {
            let lower = std::mem::take(&mut splines);
            for k in 0..degree {
                let left = knot(interval + 4 + k - degree);
                let right = knot(interval + 4 + k);
                for power in 0..degree {
                    let share = lower[k][power] / (right - left);
                    splines[k][power] += right * share;
                    splines[k][power + 1] -= share;
                    splines[k + 1][power] -= left * share;
                    splines[k + 1][power + 1] += share;
                }
            }
        }
        splines
    }
}
