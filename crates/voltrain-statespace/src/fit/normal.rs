//! JᵀJ and Jᵀe, summed over blocks of rows so that the Jacobian J never exists whole.
//!
//! A window's first state touches only that window, so the matrix is an arrow:
//!
//! ```text
//! ┌ H    C₁   C₂ ┐   parameters
//! │ C₁ᵀ  X₁      │   first state of window 1
//! └ C₂ᵀ       X₂ ┘   first state of window 2
//! ```

use std::ops::Range;

use faer::{Accum, Mat, MatRef, Par};
use voltrain_lift::block::fold_blocks;
use voltrain_tt::linalg::matmul_lower;

use super::Fit;
use crate::{Data, Result, Sensitivities};

/// Measurements in a block of the Jacobian.
const BLOCK: usize = 128;

/// The Gauss-Newton equations of the weighted errors e (measured minus simulated), with no prior.
#[derive(Debug, Clone)]
pub struct NormalEquations {
    /// H: parameters × parameters, symmetric.
    pub matrix: Mat<f64>,
    /// Jᵀe for the parameters, as one column.
    pub gradient: Mat<f64>,
    /// The part of each window.
    pub windows: Vec<WindowEquations>,
    /// What they cost.
    pub flops: f64,
}

/// The part of [`NormalEquations`] that concerns one window's first state.
#[derive(Debug, Clone)]
pub struct WindowEquations {
    /// X: n × n, symmetric.
    pub matrix: Mat<f64>,
    /// C: parameters × n.
    pub cross: Mat<f64>,
    /// Jᵀe for the first state, as one column.
    pub gradient: Mat<f64>,
}

impl Fit {
    /// The equations at this fit. For T parameters they take about L·T² flops a row.
    pub fn normal_equations(&self, data: &Data) -> Result<NormalEquations> {
        self.check(data)?;
        Ok(NormalEquations::new(self, data, &(0..self.model.layout().len()).collect::<Vec<_>>()))
    }
}

impl NormalEquations {
    /// For the parameters at the places `free`.
    pub(super) fn new(fit: &Fit, data: &Data, free: &[usize]) -> Self {
        let sensitivities = Sensitivities::of_some(&fit.model, fit.enter(0), free);
        let products = fit.model.outputs() * (sensitivities.columns() + 12).pow(2);
        let flops = data.rows() as f64 * ((3 * sensitivities.cost() + products) as f64 + 3.0 * fit.model.flops());
        let count = data.windows().len();
        let run = |windows| Self::of_windows(fit, data, windows, sensitivities.clone());
        let mut equations = fold_blocks(count, flops / count as f64, &run, &Self::merge);
        equations.matrix = symmetric(equations.matrix.as_ref());
        Self { flops, ..equations }
    }

    fn of_windows(fit: &Fit, data: &Data, windows: Range<usize>, mut sensitivities: Sensitivities<'_>) -> Self {
        let states = fit.model.states();
        let outputs = fit.model.outputs();
        let columns = sensitivities.columns();
        let block_rows = BLOCK.div_ceil(outputs);
        // The errors go in a last row of Jᵀ, so the gradient comes out as the last row of the product.
        let mut gram = Mat::zeros(columns + 1, columns + 1);
        let mut parts = Vec::new();
        for window in windows {
            sensitivities.restart(fit.enter(window));
            let inputs = data.inputs(window);
            for (block, measured) in data.outputs[window].chunks(block_rows * outputs).enumerate() {
                let mut block =
                    sensitivities.advance_with_spare(inputs.subrows(block * block_rows, measured.len() / outputs));
                if measured.iter().all(|value| value.is_nan()) {
                    continue;
                }
                for ((k, measured), &weight) in measured.iter().enumerate().zip(data.weights().iter().cycle()) {
                    let mut column = block.derivatives.as_mut().col_mut(k);
                    column[columns] = measured - block.outputs[k];
                    if measured.is_nan() {
                        column.fill(0.0);
                    } else if weight != 1.0 {
                        faer::zip!(column).for_each(|faer::unzip!(entry)| *entry *= weight);
                    }
                }
                let transposed = block.derivatives.as_ref();
                matmul_lower(gram.as_mut(), Accum::Add, transposed, transposed.transpose(), 1.0, Par::Seq);
            }
            parts.push(WindowEquations {
                matrix: symmetric(gram.get(..states, ..states)),
                cross: gram.get(states..columns, ..states).to_owned(),
                gradient: gram.get(columns.., ..states).transpose().to_owned(),
            });
            gram.get_mut(.., ..states).fill(0.0);
        }
        Self {
            matrix: gram.get(states..columns, states..columns).to_owned(),
            gradient: gram.get(columns.., states..columns).transpose().to_owned(),
            windows: parts,
            flops: 0.0,
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.matrix += other.matrix;
        self.gradient += other.gradient;
        self.windows.extend(other.windows);
        self
    }

    /// Jᵀe for the parameters and then each first state, which is the order of all unknowns.
    pub(super) fn whole_gradient(&self) -> Vec<f64> {
        let parts = std::iter::once(&self.gradient).chain(self.windows.iter().map(|window| &window.gradient));
        parts.flat_map(|part| part.col_as_slice(0)).copied().collect()
    }

    /// JᵀJ times a vector of all unknowns.
    pub(super) fn times(&self, vector: &[f64]) -> Vec<f64> {
        let (parameters, mut rest) = vector.split_at(self.matrix.nrows());
        let mut product: Vec<f64> = self.matrix.col_iter().map(|column| dot(column.iter(), parameters)).collect();
        for window in &self.windows {
            let (state, later) = rest.split_at(window.matrix.nrows());
            for (k, entry) in state.iter().enumerate() {
                let cross = window.cross.col_as_slice(k);
                product.iter_mut().zip(cross).for_each(|(sum, cross)| *sum += cross * entry);
                product.push(dot(cross, parameters) + dot(window.matrix.col_as_slice(k), state));
            }
            rest = later;
        }
        product
    }
}

pub(super) fn dot<'a>(a: impl IntoIterator<Item = &'a f64>, b: &[f64]) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

fn symmetric(lower: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(lower.nrows(), lower.ncols(), |i, j| lower[(i.max(j), i.min(j))])
}
