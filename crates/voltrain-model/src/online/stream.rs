//! Simulation of a whole model as the samples arrive.

use std::ops::Range;

use faer::{MatMut, MatRef};
use voltrain_lift::check_inputs;

use crate::program::{Program, StateSpaceStream};
use crate::{Error, Model, Result};

/// Gives the expected output of a model a sample or a block at a time, without allocating. [`Model::stream`] makes one.
///
/// It equals the mean of [`Model::simulate`] up to rounding, and how the input is cut changes nothing. Its outputs
/// come [`Stream::latency`] samples late.
#[derive(Debug, Clone)]
pub struct Stream {
    parts: Vec<(Range<usize>, voltrain_lift::Stream)>,
    state_spaces: Vec<StateSpaceStream>,
    offsets: Vec<f64>,
    sample: Vec<f64>,
    outputs: Vec<f64>,
    latency: usize,
}

impl Model {
    /// A stream as at the start of a record.
    pub fn stream(&self) -> Result<Stream> {
        let Program { offsets, trains: parts, state_spaces } = self.program()?;
        let state_spaces = state_spaces.into_iter().map(StateSpaceStream::new).collect();
        let parts = parts
            .into_iter()
            .map(|part| Ok((part.outputs, voltrain_lift::Stream::nested(&part.lifting, &part.trains)?)));
        let sample = vec![0.0; self.inputs.len()];
        Ok(Stream {
            parts: parts.collect::<Result<_>>()?,
            state_spaces,
            outputs: offsets.clone(),
            offsets,
            sample,
            latency: self.lead,
        })
    }
}

impl Stream {
    /// How many samples late the outputs come: [`Model::lead`], because a stream cannot read ahead.
    pub fn latency(&self) -> usize {
        self.latency
    }

    /// Forgets all past samples.
    pub fn reset(&mut self) {
        self.parts.iter_mut().for_each(|(_, stream)| stream.reset());
        self.state_spaces.iter_mut().for_each(StateSpaceStream::reset);
    }

    /// Takes one value per input and returns one per output.
    ///
    /// A sample that is not finite is refused and leaves the stream as it was. One that overflows the output is an
    /// error too, but stays in the history.
    pub fn step(&mut self, inputs: &[f64]) -> Result<&[f64]> {
        self.check(MatRef::from_row_major_slice(inputs, 1, inputs.len()))?;
        self.sample.copy_from_slice(inputs);
        self.advance(0)?;
        Ok(&self.outputs)
    }

    /// Takes samples × inputs and writes samples × outputs. A block with a value that is not finite is refused whole.
    pub fn process(&mut self, inputs: MatRef<'_, f64>, mut outputs: MatMut<'_, f64>) -> Result<()> {
        self.check(inputs)?;
        voltrain_lift::Error::check_count("rows of output", inputs.nrows(), outputs.nrows())?;
        voltrain_lift::Error::check_count("outputs", self.outputs.len(), outputs.ncols())?;
        for row in 0..inputs.nrows() {
            self.sample.iter_mut().zip(inputs.row(row).iter()).for_each(|(to, from)| *to = *from);
            self.advance(row)?;
            self.outputs.iter().enumerate().for_each(|(output, &value)| outputs[(row, output)] = value);
        }
        Ok(())
    }

    fn check(&self, inputs: MatRef<'_, f64>) -> Result<()> {
        voltrain_lift::Error::check_count("inputs", self.sample.len(), inputs.ncols())?;
        Ok(check_inputs(inputs)?)
    }

    fn advance(&mut self, row: usize) -> Result<()> {
        self.outputs.copy_from_slice(&self.offsets);
        for (outputs, stream) in &mut self.parts {
            self.outputs[outputs.clone()]
                .iter_mut()
                .zip(stream.step(&self.sample)?)
                .for_each(|(sum, part)| *sum += part);
        }
        self.state_spaces.iter_mut().try_for_each(|part| part.add(&self.sample, &mut self.outputs))?;
        if self.outputs.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Error::SimulationOverflow { row }) }
    }
}
