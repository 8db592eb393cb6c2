//! Simulation as the samples arrive, without allocating.

use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};
use voltrain_tt::TensorTrain;

use crate::block::Slices;
use crate::{Error, Lifting, Result, check_inputs};

/// Runs trains that share a lifting one sample at a time. The output is their sum.
///
/// It starts from rest and equals [`simulate`](crate::simulate) up to rounding; how the input is cut changes nothing.
#[derive(Debug, Clone)]
pub struct Stream {
    lifting: Lifting,
    trains: Vec<Vec<Slices>>,
    /// Per input, the scaled history twice over, so that the lags are one slice, newest first, wherever it starts.
    history: Vec<f64>,
    newest: usize,
    row: Vec<f64>,
    state: Vec<f64>,
    next: Vec<f64>,
    outputs: Vec<f64>,
}

impl Stream {
    /// A stream at rest.
    pub fn new(lifting: &Lifting, trains: &[TensorTrain]) -> Result<Self> {
        let outputs = trains.first().ok_or(Error::Empty("trains"))?.leading_rank();
        for train in trains {
            lifting.check_train(train)?;
            Error::check_count("outputs", outputs, train.leading_rank())?;
        }
        let rank = trains.iter().flat_map(TensorTrain::ranks).fold(outputs, usize::max);
        Ok(Self {
            lifting: lifting.clone(),
            trains: trains.iter().map(|train| train.cores().iter().map(Slices::new).collect()).collect(),
            history: vec![0.0; 2 * (lifting.warm_up() + 1) * lifting.inputs()],
            newest: 0,
            row: vec![1.0; lifting.width()],
            state: vec![0.0; rank],
            next: vec![0.0; rank],
            outputs: vec![0.0; outputs],
        })
    }

    /// Forgets all past samples.
    pub fn reset(&mut self) {
        self.history.fill(0.0);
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

    fn check(&self, inputs: MatRef<'_, f64>) -> Result<()> {
        Error::check_count("inputs", self.lifting.inputs(), inputs.ncols())?;
        check_inputs(inputs)
    }

    fn advance(&mut self, inputs: MatRef<'_, f64>, sample: usize) {
        let length = self.lifting.warm_up() + 1;
        self.newest = self.newest.checked_sub(1).unwrap_or(length - 1);
        for (input, history) in self.history.chunks_mut(2 * length).enumerate() {
            let value = (inputs[(sample, input)] - self.lifting.offsets()[input]) / self.lifting.scales()[input];
            (history[self.newest], history[self.newest + length]) = (value, value);
        }
        Arch::new().dispatch(Evaluate(self));
    }
}

struct Evaluate<'a>(&'a mut Stream);

impl WithSimd for Evaluate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Stream { lifting, trains, history, newest, row, state, next, outputs } = self.0;
        let (inputs, memory) = (lifting.inputs(), lifting.memory());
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
        for cores in trains.iter() {
            state[0] = 1.0;
            for core in cores.iter().rev() {
                for (a, next) in next[..core.left].iter_mut().enumerate() {
                    *next = bilinear(
                        simd,
                        &core.weights[a * row.len()..],
                        core.left * row.len(),
                        row,
                        &state[..core.right],
                    );
                }
                std::mem::swap(state, next);
            }
            outputs.iter_mut().zip(state.iter()).for_each(|(output, value)| *output += value);
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    bilinear(simd, a, 0, b, &[1.0])
}

/// xᵀ W z, where column b of W starts at `weights[b·stride]`. The lanes are summed once, at the end.
#[inline(always)]
fn bilinear<S: Simd>(simd: S, weights: &[f64], stride: usize, x: &[f64], z: &[f64]) -> f64 {
    let (x_whole, x_rest) = S::as_simd_f64s(x);
    let x_rest = simd.partial_load_f64s(x_rest);
    let mut total = simd.splat_f64s(0.0);
    for (b, &factor) in z.iter().enumerate() {
        let (whole, rest) = S::as_simd_f64s(&weights[b * stride..][..x.len()]);
        let mut sum = simd.mul_f64s(simd.partial_load_f64s(rest), x_rest);
        for (&weight, &x) in whole.iter().zip(x_whole) {
            sum = simd.mul_add_e_f64s(weight, x, sum);
        }
        total = simd.mul_add_e_f64s(sum, simd.splat_f64s(factor), total);
    }
    simd.reduce_sum_f64s(total)
}
