//! A state-space member in a program. Each has states of its own, so none is folded into another.

use std::ops::Range;

use voltrain_statespace::{Model, Stream};

use crate::Result;
use crate::member::Scaling;

/// What one state-space model adds to some outputs.
#[derive(Debug, Clone)]
pub(crate) struct StateSpacePart {
    pub outputs: Range<usize>,
    /// For each input of `model`, the input of the whole whose scaled form it is.
    pub inputs: Vec<(usize, Scaling)>,
    pub model: Model,
}

/// A part, a sample at a time.
#[derive(Debug, Clone)]
pub(crate) struct StateSpaceStream {
    outputs: Range<usize>,
    inputs: Vec<(usize, Scaling)>,
    scaled: Vec<f64>,
    stream: Stream,
}

impl StateSpaceStream {
    pub fn new(StateSpacePart { outputs, inputs, model }: StateSpacePart) -> Self {
        Self { outputs, scaled: vec![0.0; inputs.len()], inputs, stream: Stream::new(model) }
    }

    pub fn reset(&mut self) {
        self.stream.reset();
    }

    /// Takes one `sample` of all inputs, and adds to the `sums` of all outputs.
    pub fn add(&mut self, sample: &[f64], sums: &mut [f64]) -> Result<()> {
        for (scaled, (input, scaling)) in self.scaled.iter_mut().zip(&self.inputs) {
            *scaled = scaling.apply_within_limits(sample[*input]);
        }
        sums[self.outputs.clone()].iter_mut().zip(self.stream.step(&self.scaled)?).for_each(|(sum, part)| *sum += part);
        Ok(())
    }
}
