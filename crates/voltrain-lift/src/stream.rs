//! Simulation as the samples arrive, without allocating.

use std::sync::Arc;

use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};
use voltrain_tt::TensorTrain;

use crate::{Bound, Error, Lifting, Result, check_inputs};

/// Runs trains that share a lifting one sample at a time. The output is their sum.
///
/// It starts as its lifting says, and equals [`simulate`](crate::simulate) up to rounding; how the input is cut changes nothing.
/// A clone shares the weights.
#[derive(Debug, Clone)]
pub struct Stream {
    lifting: Arc<Lifting>,
    trains: Arc<[Chain]>,
    /// Per input, the scaled history twice over, so that the lags are one slice, newest first, wherever it starts.
    history: Vec<f64>,
    newest: usize,
    started: bool,
    row: Vec<f64>,
    matrices: Vec<f64>,
    state: Vec<f64>,
    next: Vec<f64>,
    outputs: Vec<f64>,
}

/// Sums that run side by side, enough of them to hide the latency of each.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Tile([f64; TILE]);

const TILE: usize = 32;

/// A train laid out so that one product with the lifted row gives the matrices of all its cores.
#[derive(Debug, Clone)]
struct Chain {
    /// The left and right rank of each core, from the last core to the first. Its matrix is stored row by row.
    ranks: Vec<(usize, usize)>,
    mode: usize,
    /// For each tile of matrix entries, their weights on each feature.
    weights: Vec<Tile>,
    bound: Option<Bound>,
}

impl Chain {
    fn new((train, bound): &(TensorTrain, Option<Bound>)) -> Self {
        let cores = train.cores().iter().rev();
        let mode = train.core(0).mode();
        let entries = cores.clone().flat_map(|core| (0..core.left() * core.right()).map(move |k| (core, k)));
        let mut weights = vec![Tile([0.0; TILE]); entries.clone().count().div_ceil(TILE) * mode];
        for (at, (core, k)) in entries.enumerate() {
            for i in 0..mode {
                weights[at / TILE * mode + i].0[at % TILE] = core[(k / core.right(), i, k % core.right())];
            }
        }
        Self { ranks: cores.map(|core| (core.left(), core.right())).collect(), mode, weights, bound: bound.clone() }
    }

    /// The weights of matrix entry `at` on each feature.
    fn weights_of(&self, at: usize) -> impl Iterator<Item = f64> {
        self.weights[at / TILE * self.mode..][..self.mode].iter().map(move |tile| tile.0[at % TILE])
    }

    /// Adds the derivative of `output` by each entry of the lifted `row` to `slopes`: one pass from the last core to
    /// the first, and one back.
    fn add_slopes(&self, row: &[f64], output: usize, slopes: &mut [f64]) {
        let entry = |at| self.weights_of(at).zip(row).map(|(weight, feature)| weight * feature).sum::<f64>();
        let mut vector = vec![1.0];
        let mut entries = Vec::new();
        let mut passed = Vec::new();
        for &(left, right) in &self.ranks {
            let first = entries.len();
            entries.extend((first..first + left * right).map(entry));
            let products = entries[first..].chunks(right).map(|row| row.iter().zip(&vector).map(|(a, b)| a * b).sum());
            let next = products.collect();
            passed.push((first, std::mem::replace(&mut vector, next)));
        }
        let mut adjoint = vec![0.0; vector.len()];
        adjoint[output] = 1.0;
        if let Some(bound) = &self.bound {
            let linear = bound.linear.iter().zip(row).map(|(weight, feature)| weight * feature).sum();
            let (by_linear, by_polynomial) = bound.slopes(linear, vector[0]);
            slopes.iter_mut().zip(&bound.linear).for_each(|(slope, weight)| *slope += by_linear * weight);
            adjoint[0] = by_polynomial;
        }
        for (first, vector) in passed.iter().rev() {
            let mut next = vec![0.0; vector.len()];
            for k in 0..adjoint.len() * vector.len() {
                let above = adjoint[k / vector.len()];
                let factor = above * vector[k % vector.len()];
                slopes.iter_mut().zip(self.weights_of(first + k)).for_each(|(slope, weight)| *slope += factor * weight);
                next[k % vector.len()] += above * entries[first + k];
            }
            adjoint = next;
        }
    }
}

impl Stream {
    /// A stream at rest.
    pub fn new(lifting: &Lifting, trains: &[TensorTrain]) -> Result<Self> {
        trains.iter().try_for_each(|train| lifting.check_train(train))?;
        Self::nested(lifting, &trains.iter().map(|train| (train.clone(), None)).collect::<Vec<_>>())
    }

    /// As [`Stream::new`], but a train may have a bound, and one that is narrower than the lifting takes its leading
    /// features.
    pub fn nested(lifting: &Lifting, trains: &[(TensorTrain, Option<Bound>)]) -> Result<Self> {
        let outputs = trains.first().ok_or(Error::Empty("trains"))?.0.leading_rank();
        for (train, bound) in trains {
            bound.iter().try_for_each(|bound| bound.check(train))?;
            let mode = train.core(0).mode().min(lifting.width());
            train.cores().iter().try_for_each(|core| Error::check_count("features per core", mode, core.mode()))?;
            Error::check_count("outputs", outputs, train.leading_rank())?;
        }
        let rank = trains.iter().flat_map(|(train, _)| train.ranks()).fold(outputs, usize::max);
        let trains: Arc<[_]> = trains.iter().map(Chain::new).collect();
        let tiles = trains.iter().map(|chain| chain.weights.len() / chain.mode).fold(0, usize::max);
        Ok(Self {
            lifting: Arc::new(lifting.clone()),
            trains,
            matrices: vec![0.0; tiles * TILE],
            history: vec![0.0; 2 * (lifting.warm_up() + 1) * lifting.inputs()],
            newest: 0,
            started: false,
            row: vec![1.0; lifting.width()],
            state: vec![0.0; rank],
            next: vec![0.0; rank],
            outputs: vec![0.0; outputs],
        })
    }

    /// Forgets all past samples.
    pub fn reset(&mut self) {
        self.history.fill(0.0);
        self.started = false;
    }

    /// Takes one value per input and returns one per output. A refused sample leaves the stream as it was.
    pub fn step(&mut self, inputs: &[f64]) -> Result<&[f64]> {
        let sample = MatRef::from_row_major_slice(inputs, 1, inputs.len());
        self.check(sample)?;
        self.advance(sample, 0);
        Ok(&self.outputs)
    }

    /// Takes samples × inputs and writes samples × outputs. A refused block leaves the stream as it was.
    pub fn process(&mut self, inputs: MatRef<'_, f64>, mut outputs: MatMut<'_, f64>) -> Result<()> {
        self.check(inputs)?;
        Error::check_count("rows of output", inputs.nrows(), outputs.nrows())?;
        Error::check_count("outputs", self.outputs.len(), outputs.ncols())?;
        for sample in 0..inputs.nrows() {
            self.advance(inputs, sample);
            self.outputs.iter().enumerate().for_each(|(output, &value)| outputs[(sample, output)] = value);
        }
        Ok(())
    }

    /// How inputs become the rows that its trains multiply.
    pub fn lifting(&self) -> &Lifting {
        &self.lifting
    }

    /// The derivative of the last step's `output` by an input so many samples back, as a function of (input, lag).
    ///
    /// # Panics
    /// If there is no such output.
    pub fn slopes(&self, output: usize) -> impl Fn(usize, usize) -> f64 {
        let mut slopes = vec![0.0; self.row.len()];
        self.trains.iter().for_each(|chain| chain.add_slopes(&self.row, output, &mut slopes));
        move |input, lag| self.lifting.slope(input, lag).iter().zip(&slopes).map(|(row, slope)| row * slope).sum()
    }

    fn check(&self, inputs: MatRef<'_, f64>) -> Result<()> {
        Error::check_count("inputs", self.lifting.inputs(), inputs.ncols())?;
        check_inputs(inputs)
    }

    fn advance(&mut self, inputs: MatRef<'_, f64>, sample: usize) {
        let length = self.lifting.warm_up() + 1;
        self.newest = self.newest.checked_sub(1).unwrap_or(length - 1);
        for (input, history) in self.history.chunks_mut(2 * length).enumerate() {
            let value = (inputs[(sample, input)] - self.lifting.offsets()[input]) / self.lifting.scales()[input];
            if !self.started && self.lifting.held_start() {
                history.fill(value);
            }
            (history[self.newest], history[self.newest + length]) = (value, value);
        }
        self.started = true;
        Arch::new().dispatch(Evaluate(self));
    }
}

struct Evaluate<'a>(&'a mut Stream);

impl WithSimd for Evaluate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Stream { lifting, trains, history, newest, row, matrices, state, next, outputs, .. } = self.0;
        let inputs = lifting.inputs();
        let memory = lifting.memory();
        row[1..].fill(0.0);
        for (input, history) in history.chunks(history.len() / inputs).enumerate() {
            let lags = &history[*newest + lifting.delays()[input]..][..memory];
            if let Some(basis) = lifting.basis().and_then(MatRef::try_as_col_major) {
                for (feature, weights) in row[1..].iter_mut().zip(basis.col_iter()) {
                    *feature += dot(simd, &weights.as_slice()[input * memory..][..memory], lags);
                }
            } else {
                row[1 + input..].iter_mut().step_by(inputs).zip(lags).for_each(|(feature, &lag)| *feature = lag);
            }
        }
        outputs.fill(0.0);
        for chain in trains.iter() {
            for (entries, weights) in matrices.chunks_exact_mut(TILE).zip(chain.weights.chunks_exact(chain.mode)) {
                let mut sums = Tile([0.0; TILE]);
                for (weights, &feature) in weights.iter().zip(row.iter()) {
                    for (sum, &weight) in
                        S::as_mut_simd_f64s(&mut sums.0).0.iter_mut().zip(S::as_simd_f64s(&weights.0).0)
                    {
                        *sum = simd.mul_add_e_f64s(weight, simd.splat_f64s(feature), *sum);
                    }
                }
                entries.copy_from_slice(&sums.0);
            }
            state[0] = 1.0;
            let mut rest = &matrices[..];
            for &(left, right) in &chain.ranks {
                for next in &mut next[..left] {
                    *next = rest[..right].iter().zip(&state[..right]).map(|(entry, value)| entry * value).sum();
                    rest = &rest[right..];
                }
                std::mem::swap(state, next);
            }
            if let Some(bound) = &chain.bound {
                state[0] = bound.apply(dot(simd, &bound.linear, &row[..chain.mode]), state[0]);
            }
            outputs.iter_mut().zip(state.iter()).for_each(|(output, value)| *output += value);
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (a, a_rest) = S::as_simd_f64s(a);
    let (b, b_rest) = S::as_simd_f64s(b);
    let mut sum = simd.mul_f64s(simd.partial_load_f64s(a_rest), simd.partial_load_f64s(b_rest));
    for (&a, &b) in a.iter().zip(b) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    simd.reduce_sum_f64s(sum)
}
