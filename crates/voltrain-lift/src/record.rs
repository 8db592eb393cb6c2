//! Measured experiments, and the stretches of them that a fit uses.

use std::ops::Range;

use faer::MatRef;

use crate::{Error, Result};

/// One experiment: inputs and outputs as samples × channels, evenly spaced in time.
///
/// Inputs are finite. A NaN output is a missing measurement: its row is left out of a fit and the time axis stays.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    inputs: MatRef<'a, f64>,
    outputs: MatRef<'a, f64>,
}

impl<'a> Record<'a> {
    /// Checks and borrows the signals.
    pub fn new(inputs: MatRef<'a, f64>, outputs: MatRef<'a, f64>) -> Result<Self> {
        if inputs.nrows() != outputs.nrows() {
            return Err(Error::UnequalLengths { inputs: inputs.nrows(), outputs: outputs.nrows() });
        }
        let counts = [(inputs.nrows(), "rows"), (inputs.ncols(), "inputs"), (outputs.ncols(), "outputs")];
        if let Some((_, what)) = counts.into_iter().find(|&(count, _)| count == 0) {
            return Err(Error::Empty(what));
        }
        check_inputs(inputs)?;
        match find(outputs, f64::is_infinite) {
            Some((row, channel, value)) => Err(Error::BadOutput { row, channel, value }),
            None => Ok(Self { inputs, outputs }),
        }
    }

    /// A record of one input and one output.
    pub fn from_slices(input: &'a [f64], output: &'a [f64]) -> Result<Self> {
        let column = |signal: &'a [f64]| MatRef::from_column_major_slice(signal, signal.len(), 1);
        Self::new(column(input), column(output))
    }

    /// Samples × inputs.
    pub fn inputs(&self) -> MatRef<'a, f64> {
        self.inputs
    }

    /// Samples × outputs.
    pub fn outputs(&self) -> MatRef<'a, f64> {
        self.outputs
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.inputs.nrows()
    }

    /// The same experiment with only some of its outputs, or `None` if it has no such outputs.
    pub fn select_outputs(&self, outputs: Range<usize>) -> Option<Self> {
        (!outputs.is_empty() && outputs.end <= self.outputs.ncols())
            .then(|| Self { inputs: self.inputs, outputs: self.outputs.subcols(outputs.start, outputs.len()) })
    }
}

/// Refuses an input that holds a NaN or an infinity, naming the row.
pub fn check_inputs(inputs: MatRef<'_, f64>) -> Result<()> {
    find(inputs, |value| !value.is_finite())
        .map_or(Ok(()), |(row, channel, value)| Err(Error::BadInput { row, channel, value }))
}

fn find(signals: MatRef<'_, f64>, bad: impl Fn(f64) -> bool) -> Option<(usize, usize, f64)> {
    signals.col_iter().enumerate().find_map(|(channel, column)| {
        column.iter().position(|&value| bad(value)).map(|row| (row, channel + 1, column[row]))
    })
}

/// Consecutive rows of one record. Their lags reach back into that record and never into another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    /// The position of the record in its list.
    pub record: usize,
    /// The rows, counted from the start of the record.
    pub rows: Range<usize>,
}

impl Span {
    /// The number of rows in all of `spans`.
    pub fn count(spans: &[Span]) -> usize {
        spans.iter().map(|span| span.rows.len()).sum()
    }

    /// The rows at positions `range` when `spans` are laid end to end.
    pub fn slice(spans: &[Span], range: Range<usize>) -> Vec<Span> {
        let mut before = 0;
        let cut = |span: &Span| {
            let at = |position: usize| span.rows.start + position.saturating_sub(before).min(span.rows.len());
            let rows = at(range.start)..at(range.end);
            before += span.rows.len();
            (!rows.is_empty()).then_some(Span { record: span.record, rows })
        };
        spans.iter().filter_map(cut).collect()
    }

    pub(crate) fn check(spans: &[Span], inputs: &[MatRef<'_, f64>]) -> Result<()> {
        let exists = |span: &&Span| inputs.get(span.record).is_some_and(|input| span.rows.end <= input.nrows());
        match spans.iter().find(|span| !exists(span)) {
            Some(span) => Err(Error::BadSpan { record: span.record, start: span.rows.start, end: span.rows.end }),
            None => Ok(()),
        }
    }
}

/// The rows in which every output was measured, leaving out the first `skip` of each record.
pub fn measured_spans(records: &[Record<'_>], skip: usize) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for (record, signals) in records.iter().enumerate() {
        let outputs = signals.outputs();
        for row in (skip..signals.samples()).filter(|&row| (0..outputs.ncols()).all(|l| !outputs[(row, l)].is_nan())) {
            match spans.last_mut() {
                Some(last) if last.record == record && last.rows.end == row => last.rows.end += 1,
                _ => spans.push(Span { record, rows: row..row + 1 }),
            }
        }
    }
    spans
}
