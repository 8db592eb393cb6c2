//! Whole runs: the held start, the delays, and simulating a record.

use std::collections::VecDeque;

use faer::{Mat, MatRef};

use super::{Model, State};
use crate::Result;
use crate::error::{check_count, check_finite};

/// A held start has settled once no state moves by more than this in a step.
pub const SETTLED: f64 = 1e-12;

impl Model {
    /// The state that holding `inputs` for ever leads to.
    ///
    /// From the stored start it steps until it has [`SETTLED`], at most `settling` times. The age stays 0.
    ///
    /// # Panics
    /// If the number of inputs is wrong.
    pub fn held(&self, inputs: &[f64]) -> State {
        let mut state = self.state_unchecked(&self.parts.start);
        self.hold(&mut state, inputs);
        state
    }

    /// Turns `state` into the one that [`Model::held`] gives, without allocating.
    ///
    /// # Panics
    /// As [`Model::step`] does.
    pub fn hold(&self, state: &mut State, inputs: &[f64]) {
        state.x.copy_from_slice(&self.parts.start);
        state.loudness = 1.0;
        state.age = 0.0;
        for _ in 0..self.parts.settling {
            self.step(state, inputs);
            state.age = 0.0;
            if state.x.iter().zip(state.signals()).all(|(after, before)| (after - before).abs() <= SETTLED) {
                break;
            }
        }
    }

    /// Samples × outputs for samples × inputs, as if the first input had always been held.
    pub fn simulate(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let inputs = self.delayed(inputs)?;
        if inputs.nrows() == 0 {
            return Ok(Mat::zeros(0, self.outputs()));
        }
        let first: Vec<f64> = inputs.row(0).iter().copied().collect();
        Ok(self.run(&mut self.held(&first), inputs.as_ref()))
    }

    /// [`Self::step`] on each row of inputs that are already [delayed](Self::delayed).
    ///
    /// # Panics
    /// As the step does.
    pub fn run(&self, state: &mut State, inputs: MatRef<'_, f64>) -> Mat<f64> {
        let mut outputs = Mat::zeros(inputs.nrows(), self.outputs());
        self.visit(state, inputs, |row, state| {
            state.outputs().iter().enumerate().for_each(|(output, &value)| outputs[(row, output)] = value);
        });
        outputs
    }

    /// Like [`Self::run`], but shows `visitor` the row and the state after each step.
    pub fn visit(&self, state: &mut State, inputs: MatRef<'_, f64>, mut visitor: impl FnMut(usize, &State)) {
        let mut sample = vec![0.0; inputs.ncols()];
        for (row, values) in inputs.row_iter().enumerate() {
            sample.iter_mut().zip(values.iter()).for_each(|(to, from)| *to = *from);
            self.step(state, &sample);
            visitor(row, state);
        }
    }
}

/// Simulates one sample at a time, with the outputs of [`Model::simulate`]. Only making it allocates.
#[derive(Debug, Clone)]
pub struct Stream {
    model: Model,
    state: State,
    /// The samples of each input that are on their way.
    lines: Vec<VecDeque<f64>>,
    delayed: Vec<f64>,
}

impl Stream {
    /// A stream that will start as if its first input had always been held.
    pub fn new(model: Model) -> Self {
        Self {
            state: model.state_unchecked(&model.parts.start),
            lines: model.parts.delays.iter().map(|delay| VecDeque::with_capacity(delay + 1)).collect(),
            delayed: vec![0.0; model.inputs()],
            model,
        }
    }

    /// Forgets all inputs: the next sample is the first.
    pub fn reset(&mut self) {
        self.state.age = 0.0;
        self.lines.iter_mut().for_each(VecDeque::clear);
    }

    /// The outputs for one more sample of the inputs.
    pub fn step(&mut self, inputs: &[f64]) -> Result<&[f64]> {
        check_count("inputs", self.model.inputs(), inputs.len())?;
        check_finite("an input", inputs.iter().copied())?;
        for (input, line) in self.lines.iter_mut().enumerate() {
            line.resize(self.model.parts.delays[input] + 1, inputs[input]);
            self.delayed[input] = line.pop_front().unwrap_or(inputs[input]);
        }
        if self.state.age == 0.0 {
            self.model.hold(&mut self.state, &self.delayed);
        }
        Ok(self.model.step(&mut self.state, &self.delayed))
    }

    /// Where the simulation is.
    pub fn state(&self) -> &State {
        &self.state
    }
}
