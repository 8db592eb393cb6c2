//! The rows of a record that wait to be learnt, behind enough learnt ones to simulate them.

use std::collections::VecDeque;
use std::ops::Range;

use faer::{Mat, MatRef, RowRef};

use crate::{Model, Record, Result};

/// Rows are in the members' time: with a lead, each output is beside the input that many rows after it.
#[derive(Debug, Clone)]
pub(super) struct Batch {
    input_count: usize,
    output_count: usize,
    lead: usize,
    /// Row after row.
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    /// With a lead, the outputs whose inputs have not all arrived yet.
    early: VecDeque<f64>,
    /// The rows of the record that are no longer kept.
    dropped: usize,
    /// The leading rows that have been learnt.
    learnt: usize,
    /// The rows to come whose outputs are to be left out.
    to_blank: usize,
}

impl Batch {
    /// At the start of a record.
    pub fn new(model: &Model) -> Self {
        Self {
            input_count: model.inputs.len(),
            output_count: model.outputs.len(),
            lead: model.lead,
            inputs: Vec::new(),
            outputs: Vec::new(),
            early: VecDeque::new(),
            dropped: 0,
            learnt: 0,
            to_blank: 0,
        }
    }

    pub fn push(&mut self, inputs: RowRef<'_, f64>, outputs: RowRef<'_, f64>) {
        self.inputs.extend(inputs.iter());
        self.early.extend(outputs.iter());
        if self.early.len() > self.lead * self.output_count {
            self.outputs.extend(self.early.drain(..self.output_count));
        } else {
            self.outputs.extend(outputs.iter().map(|_| f64::NAN));
        }
        if self.to_blank > 0 {
            self.to_blank -= 1;
            self.blank(self.rows() - 1..self.rows());
        }
    }

    fn rows(&self) -> usize {
        self.inputs.len() / self.input_count
    }

    pub fn waiting(&self) -> Range<usize> {
        self.learnt..self.rows()
    }

    pub fn in_record(&self, row: usize) -> usize {
        self.dropped + row
    }

    pub fn inputs(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.inputs, self.rows(), self.input_count)
    }

    fn outputs(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.outputs, self.rows(), self.output_count)
    }

    pub fn record(&self, rows: Range<usize>) -> Result<Record<'_>> {
        Ok(Record::new(self.inputs().get(rows.clone(), ..), self.outputs().get(rows, ..))?)
    }

    /// Measured less simulated outputs, for a run that starts at the first of `rows`.
    pub fn errors(&self, model: &Model, rows: Range<usize>) -> Result<Mat<f64>> {
        Ok(self.outputs().get(rows.clone(), ..) - model.expected(self.inputs().get(rows, ..), Mat::new().as_ref())?)
    }

    /// The same for the first `rows`, from the state that they show. They must have been cleared of glitches.
    pub fn errors_from_state(&self, model: &Model, rows: usize) -> Result<Mat<f64>> {
        let outputs = self.outputs().get(..rows, ..);
        Ok(outputs - model.expected(self.inputs().get(..rows, ..), outputs)?)
    }

    pub fn set_input(&mut self, row: usize, input: usize, value: f64) {
        self.inputs[row * self.input_count + input] = value;
    }

    /// Leaves one output out, and returns what it was.
    pub fn take_output(&mut self, row: usize, output: usize) -> f64 {
        std::mem::replace(&mut self.outputs[row * self.output_count + output], f64::NAN)
    }

    /// Leaves out all outputs of `rows`, including those that have yet to arrive.
    pub fn blank(&mut self, rows: Range<usize>) {
        let here = rows.end.min(self.rows());
        self.to_blank = self.to_blank.max(rows.end - here);
        self.outputs[rows.start * self.output_count..here * self.output_count].fill(f64::NAN);
    }

    /// Marks the rows before `end` as learnt, and keeps only the last `kept` of them.
    pub fn advance(&mut self, end: usize, kept: usize) {
        let dropped = end.saturating_sub(kept);
        self.inputs.drain(..dropped * self.input_count);
        self.outputs.drain(..dropped * self.output_count);
        self.dropped += dropped;
        self.learnt = end - dropped;
    }
}
