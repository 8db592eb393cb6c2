//! The kernels that the panels of all outputs draw on, about the operating point.

use std::ops::Range;

use crate::{Error, Kernel, Kernels, Model, Result, Tap};

/// `None` for what needs a steady state that the model does not have.
pub(super) fn if_steady<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::StateSpace(voltrain_statespace::Error::NoSteadyState)) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) struct LowKernels<'a> {
    pub model: &'a Model,
    /// For further tables, without bands.
    pub kernels: Kernels<'a>,
    pub first: Kernel,
    /// The diagonal of the second kernel, on the axis of the first.
    pub diagonal: Option<Kernel>,
}

impl<'a> LowKernels<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let kernels = model.kernels().about(&model.operating_point())?;
        let first = kernels.table(1)?;
        let kernels = kernels.without_bands();
        Ok(Self { model, first, diagonal: if_steady(kernels.diagonal(2))?, kernels })
    }

    /// The inputs through which a small change reaches `output`.
    pub fn inputs_of(&self, output: usize) -> Vec<usize> {
        let reaches =
            |&input: &usize| self.entries(output, input).any(|entry| self.first.mean()[(entry, output)] != 0.0);
        (0..self.model.inputs.len()).filter(reaches).collect()
    }

    /// The entries of `first` and `diagonal` through which `input` reaches `output`.
    pub fn entries(&self, output: usize, input: usize) -> Range<usize> {
        let lags = self.model.lags(self.model.members_of(output), input);
        let position = |lag| self.first.axis().partition_point(|&tap| tap < Tap { input, lag });
        position(lags.start)..position(lags.end)
    }
}
