//! Simulation in truncated power series. Each signal is a polynomial in a few small amplitudes ε, cut off at a given
//! degree in each, so one run gives exact derivatives of any order by those amplitudes.

use faer::Mat;

use super::point::Point;
use crate::{Error, Result};

/// The most coefficients of one signal.
const MOST_TERMS: usize = 1 << 10;

/// The coefficient of ε₁^i ε₂^j … is at i + (d₁ + 1)(j + …), so the places of two factors add up to their product's.
pub(super) struct Terms {
    pub count: usize,
    /// The place of each ε alone.
    pub units: Vec<usize>,
    /// The pairs of terms whose product is not cut off. Deviations have no constant term.
    pairs: Vec<(usize, usize)>,
}

impl Terms {
    pub fn new(degrees: &[usize]) -> Result<Self> {
        let mut count: usize = 1;
        let mut units = Vec::new();
        for degree in degrees {
            units.push(count);
            count = count.saturating_mul(degree.saturating_add(1));
        }
        if count > MOST_TERMS {
            return Err(Error::OrderTooHigh(degrees.iter().sum()));
        }
        let power = |term: usize, k: usize| term / units[k] % (degrees[k] + 1);
        let kept = |&(a, b): &(usize, usize)| (0..degrees.len()).all(|k| power(a, k) + power(b, k) <= degrees[k]);
        let pairs = (1..count).flat_map(|a| (1..count - a).map(move |b| (a, b))).filter(kept).collect();
        Ok(Self { count, units, pairs })
    }

    fn multiply(&self, product: &mut [f64], left: &[f64], right: &[f64]) {
        product.fill(0.0);
        self.pairs.iter().for_each(|&(a, b)| product[a + b] += left[a] * right[b]);
    }
}

/// The deviations of all signals, each with a column for each term.
pub(super) struct Series {
    /// \[x; u\].
    pub signals: Mat<f64>,
    /// \[x⁺; y\].
    pub results: Mat<f64>,
    /// z, z² and z³ of one branch.
    powers: [Vec<f64>; 3],
}

impl Series {
    pub fn new(point: &Point, terms: &Terms) -> Self {
        Self {
            signals: Mat::zeros(point.linear.ncols(), terms.count),
            results: Mat::zeros(point.linear.nrows(), terms.count),
            powers: std::array::from_fn(|_| vec![0.0; terms.count]),
        }
    }

    /// Advances on the inputs in `signals`, and then zeroes them.
    pub fn step(&mut self, point: &Point, terms: &Terms) {
        let add = |to: &mut [f64], from: &[f64], factor: f64| {
            to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
        };
        for term in 1..terms.count {
            let results = self.results.col_as_slice_mut(term);
            results.fill(0.0);
            for (signal, &value) in self.signals.col_as_slice(term).iter().enumerate() {
                // What has faded would go on into subnormal numbers, which many processors are slow on.
                if value.abs() > 1e-100 {
                    add(results, point.linear.col_as_slice(signal), value);
                }
            }
        }
        for (branch, [quadratic, cubic]) in point.bends.iter().enumerate().filter(|_| terms.count > 2) {
            let [z, square, cube] = &mut self.powers;
            for (term, z) in z.iter_mut().enumerate().skip(1) {
                *z = point.directions.row(branch).iter().zip(self.signals.col_as_slice(term)).map(|(a, b)| a * b).sum();
            }
            terms.multiply(square, z, z);
            terms.multiply(cube, square, z);
            for term in 2..terms.count {
                let value = quadratic * square[term] + cubic * cube[term];
                add(self.results.col_as_slice_mut(term), point.gains.col_as_slice(branch), value);
            }
        }
        for term in 1..terms.count {
            let (x, inputs) = self.signals.col_as_slice_mut(term).split_at_mut(point.x.len());
            x.copy_from_slice(&self.results.col_as_slice(term)[..x.len()]);
            inputs.fill(0.0);
        }
    }
}
