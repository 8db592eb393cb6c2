//! Levenberg-Marquardt on one stretch of rows, under a prior on both the first state and the parameters.
//!
//! The unknowns are [ξ; δ] of a [`Belief`]. The cost is ‖ξ‖² plus the squares of the prior's errors and of the whitened
//! errors of the rows. The states keep their limits throughout, so no trial diverges.

use faer::{Accum, Mat, MatRef, Par};
use voltrain_tt::linalg::{matmul_lower, solve_upper};

use super::belief::{Belief, Tracker};
use super::posterior::BLOCK;
use crate::dense::{column, divided, factor, inverse, times};
use crate::noise::Lattice;
use crate::{Error, Model, Noise, Result};

const MOST_STEPS: usize = 40;
/// Relative to the diagonal: the first, which is also the least, and the most.
const DAMPING: [f64; 2] = [1e-12, 1e3];
/// A step that gains less than this, in units of χ² and as a share of the cost, is the last.
const SLOW: [f64; 2] = [1e-3, 1e-6];

pub(super) struct Problem<'a> {
    pub model: &'a Model,
    pub places: &'a [usize],
    pub prior: Prior<'a>,
    pub start: &'a Belief,
    /// Already delayed.
    pub inputs: MatRef<'a, f64>,
    pub outputs: MatRef<'a, f64>,
    pub noise: &'a [Noise],
    /// What each row's errors are multiplied by.
    pub weight: &'a dyn Fn(usize) -> f64,
}

/// The standard normal errors of a model, given its δ, as a row. If asked, the derivatives of what it predicts by δ are
/// above that row.
pub(super) type Prior<'a> = &'a dyn Fn(&Model, &[f64], bool) -> Result<Mat<f64>>;

/// `model` with `change` added to the parameters at `places`.
pub(super) fn moved(model: &Model, places: &[usize], change: &[f64]) -> Result<Model> {
    let mut parameters = model.parameters();
    places.iter().zip(change).for_each(|(&at, change)| parameters[at] += change);
    model.with_parameters(&parameters)
}

impl Problem<'_> {
    /// The model and the first state that `unknowns` stand for.
    pub fn at(&self, unknowns: &[f64]) -> Result<(Model, Belief)> {
        let (noise, change) = unknowns.split_at(self.model.states());
        let mut start = self.start.clone();
        let step = times(start.root.as_ref(), column(noise)) + times(start.shift.transpose(), column(change));
        start.state.x.iter_mut().zip(step.col_as_slice(0)).for_each(|(x, step)| *x += step);
        Ok((moved(self.model, self.places, change)?, start))
    }

    pub fn cost(&self, unknowns: &[f64]) -> f64 {
        let Ok((model, mut start)) = self.at(unknowns) else { return f64::INFINITY };
        let (noise, change) = unknowns.split_at(model.states());
        let Ok(prior) = (self.prior)(&model, change, false) else { return f64::INFINITY };
        let mut cost = column(noise).squared_norm_l2() + prior.squared_norm_l2();
        let mut lattices: Vec<_> = self.noise.iter().map(|noise| Lattice::new(noise, 1)).collect();
        model.visit(&mut start.state, self.inputs, |row, state| {
            for (output, lattice) in lattices.iter_mut().enumerate() {
                let mut error = [state.outputs()[output]];
                self.whiten(lattice, row, output, &mut error);
                cost += error[0] * error[0];
            }
        });
        if cost.is_nan() { f64::INFINITY } else { cost }
    }

    /// The last entry of `column` is a simulated output, and becomes its error.
    fn whiten(&self, lattice: &mut Lattice<'_>, row: usize, output: usize, column: &mut [f64]) {
        let measured = self.outputs[(row, output)];
        if measured.is_nan() {
            lattice.gap();
            return column.fill(0.0);
        }
        column.last_mut().into_iter().for_each(|simulated| *simulated = measured - *simulated);
        lattice.whiten(column);
        let weight = (self.weight)(row);
        column.iter_mut().for_each(|entry| *entry *= weight);
    }

    /// The lower triangle of the Gauss-Newton matrix, and the gradient downhill.
    fn equations(&self, unknowns: &[f64]) -> Result<(Mat<f64>, Mat<f64>)> {
        let (model, start) = self.at(unknowns)?;
        let states = model.states();
        let size = unknowns.len();
        let mut gram = Mat::identity(size + 1, size + 1);
        gram.get_mut(states.., states..).fill(0.0);
        (0..states).for_each(|state| gram[(size, state)] = -unknowns[state]);
        let prior = (self.prior)(&model, &unknowns[states..], true)?;
        matmul_lower(gram.get_mut(states.., states..), Accum::Add, prior.as_ref(), prior.transpose(), 1.0, Par::Seq);
        let mut lattices: Vec<_> = self.noise.iter().map(|noise| Lattice::new(noise, size + 1)).collect();
        let mut tracker = Tracker::new(&model, self.places, start);
        for first in (0..self.inputs.nrows()).step_by(BLOCK) {
            let mut block = tracker.advance(self.inputs.subrows(first, BLOCK.min(self.inputs.nrows() - first)));
            for k in 0..block.ncols() {
                let output = k % model.outputs();
                self.whiten(&mut lattices[output], first + k / model.outputs(), output, block.col_as_slice_mut(k));
            }
            matmul_lower(gram.as_mut(), Accum::Add, block.as_ref(), block.transpose(), 1.0, Par::Seq);
        }
        if !gram.is_all_finite() {
            return Err(Error::Diverged);
        }
        Ok((gram.get(..size, ..size).to_owned(), gram.get(size.., ..size).transpose().to_owned()))
    }

    /// The best unknowns that are reached from these, and their cost.
    pub fn descend(&self, mut unknowns: Vec<f64>) -> (Vec<f64>, f64) {
        let mut cost = self.cost(&unknowns);
        let mut damping = DAMPING[0];
        for _ in 0..MOST_STEPS {
            let Ok((matrix, gradient)) = self.equations(&unknowns) else { break };
            let before = cost;
            while cost >= before && damping <= DAMPING[1] {
                let mut damped = matrix.clone();
                (0..unknowns.len()).for_each(|k| damped[(k, k)] *= 1.0 + damping);
                damping *= 10.0;
                let Ok(lower) = factor(damped.as_ref()) else { continue };
                let mut step = divided(lower.as_ref(), gradient.as_ref());
                let promised = step.squared_norm_l2();
                solve_upper(lower.transpose(), step.as_mut(), Par::Seq);
                let trial = (column(&unknowns) + step).col_as_slice(0).to_vec();
                let reached = self.cost(&trial);
                if reached < cost {
                    cost = reached;
                    unknowns = trial;
                    damping = (damping / 100.0).max(DAMPING[0]);
                } else if promised < SLOW[0] {
                    break;
                }
            }
            if cost >= before - SLOW[0] - SLOW[1] * cost {
                break;
            }
        }
        (unknowns, cost)
    }

    /// −2 ln of the evidence for the prior, by Laplace's approximation at the best `unknowns`, up to a constant.
    pub fn deviance(&self, unknowns: &[f64]) -> f64 {
        let lower = self.equations(unknowns).and_then(|(matrix, _)| factor(matrix.as_ref()));
        let volume = |lower: Mat<f64>| lower.diagonal().column_vector().iter().map(|entry| 2.0 * entry.ln()).sum();
        self.cost(unknowns) + lower.map_or(f64::INFINITY, volume)
    }

    /// Laplace's approximation at `unknowns`: the model, the first state given the parameters, and the Cholesky factor of
    /// their precision.
    pub fn conclude(&self, unknowns: &[f64]) -> Result<(Model, Belief, Mat<f64>)> {
        let (model, mut start) = self.at(unknowns)?;
        let states = model.states();
        let lower = factor(self.equations(unknowns)?.0.as_ref())?;
        start.root = times(start.root.as_ref(), inverse(lower.get(..states, ..states)).transpose());
        start.shift -= times(lower.get(states.., ..states), start.root.transpose());
        Ok((model, start, lower.get(states.., states..).to_owned()))
    }
}
