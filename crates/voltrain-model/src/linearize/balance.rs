//! Balanced truncation, in square-root form.
//!
//! With Gramians RᵀR = Σ AᵏBBᵀAᵏᵀ and SᵀS = Σ AᵏᵀCᵀCAᵏ, and S Rᵀ = U Σ Vᵀ, the states Σ^(−½) Uᵀ S x are as easy to reach
//! as to see, and in falling order. The first few of them are a system that is stable if the whole is. Each doubling
//! of the sums costs about 14 n³ flops.

use faer::{Mat, MatRef};
use voltrain_tt::linalg::{self, svd, threads, triangular_factor};

use super::system::System;
use crate::Result;

/// A system with a pole beyond the first radius is balanced as if all its modes faded faster, so that the slowest has
/// the second.
const MARGINAL: f64 = 1.0 - 1e-6;
const FADED: f64 = 1.0 - 1e-3;
const MOST_DOUBLINGS: usize = 40;
/// States that matter less than this, relative to the first, are rounding error.
const ROUNDING: f64 = 1e-11;

pub(super) struct Balanced(System);

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    linalg::product(left, right, threads())
}

impl Balanced {
    /// Signals count by the `swings` of the inputs and the `sizes` of the outputs. `radius` is that of the largest pole.
    pub fn new(System { a, b, c, d }: &System, swings: &[f64], sizes: &[f64], radius: f64) -> Result<Self> {
        let mut power = a * if radius > MARGINAL { FADED / radius } else { 1.0 };
        let mut reach = Mat::from_fn(b.ncols(), b.nrows(), |input, state| b[(state, input)] * swings[input]);
        let mut sight = Mat::from_fn(c.nrows(), c.ncols(), |output, state| c[(output, state)] / sizes[output]);
        for _ in 0..MOST_DOUBLINGS {
            if power.norm_max() <= ROUNDING {
                break;
            }
            reach = doubled(reach, power.transpose())?;
            sight = doubled(sight, power.as_ref())?;
            power = product(power.as_ref(), power.as_ref());
        }
        let hankel = svd(product(sight.as_ref(), reach.transpose()).as_ref(), threads())?;
        let states = hankel.values.iter().take_while(|&&value| value > ROUNDING * hankel.values[0]).count();
        let scaled = |vectors: &Mat<f64>| {
            Mat::from_fn(states, vectors.nrows(), |k, i| vectors[(i, k)] / hankel.values[k].sqrt())
        };
        let to_new = product(scaled(&hankel.u).as_ref(), sight.as_ref());
        let to_old = product(scaled(&hankel.v).as_ref(), reach.as_ref());
        Ok(Self(System {
            a: product(product(to_new.as_ref(), a.as_ref()).as_ref(), to_old.transpose()),
            b: product(to_new.as_ref(), b.as_ref()),
            c: product(c.as_ref(), to_old.transpose()),
            d: d.clone(),
        }))
    }

    pub fn states(&self) -> usize {
        self.0.a.nrows()
    }

    /// With at most so many `states`.
    pub fn truncated(&self, states: usize) -> System {
        let System { a, b, c, d } = &self.0;
        let kept = states.min(self.states());
        System {
            a: a.get(..kept, ..kept).to_owned(),
            b: b.get(..kept, ..).to_owned(),
            c: c.get(.., ..kept).to_owned(),
            d: d.clone(),
        }
    }
}

/// A root with twice the terms, and no more rows than states.
fn doubled(root: Mat<f64>, power: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let stacked = faer::concat![[root], [product(root.as_ref(), power)]];
    Ok(if stacked.nrows() > stacked.ncols() { triangular_factor(stacked, threads())? } else { stacked })
}
