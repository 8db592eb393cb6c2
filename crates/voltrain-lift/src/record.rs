//! Measured experiments, and the stretches of them that a fit uses.

use std::ops::Range;

use faer::MatRef;

use crate::timeline::{self, Gap};
use crate::{Error, Result};

/// One experiment: inputs and outputs as samples × channels, evenly spaced in time.
///
/// A NaN output is a missing measurement: its row is left out of a fit and the time axis stays. Inputs are finite,
/// unless the record was made [`with_gaps`](Self::with_gaps).
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    inputs: MatRef<'a, f64>,
    outputs: MatRef<'a, f64>,
    times: Option<&'a [f64]>,
}

impl<'a> Record<'a> {
    /// Checks and borrows the signals.
    pub fn new(inputs: MatRef<'a, f64>, outputs: MatRef<'a, f64>) -> Result<Self> {
        Self::checked(inputs, outputs, |value| !value.is_finite())
    }

    /// As [`Record::new`], but a NaN input marks a value that is not known. Such a record can be fitted, scored and
    /// learnt from; only its [`unbroken`](Self::unbroken) stretches can be lifted.
    pub fn with_gaps(inputs: MatRef<'a, f64>, outputs: MatRef<'a, f64>) -> Result<Self> {
        Self::checked(inputs, outputs, f64::is_infinite)
    }

    /// Adds the time of each row, in any unit, which shows where rows were lost.
    pub fn with_times(self, times: &'a [f64]) -> Result<Self> {
        Error::check_count("time stamps", self.samples(), times.len())?;
        Ok(Self { times: Some(times), ..self })
    }

    /// The same rows, taken to be evenly spaced.
    pub fn without_times(&self) -> Self {
        Self { times: None, ..*self }
    }

    /// Where its time stamps show that rows were lost, in order.
    pub fn gaps(&self) -> Vec<Gap> {
        self.times.map_or_else(Vec::new, timeline::gaps)
    }

    /// The stretches between its gaps and its unknown inputs, each as a record.
    pub fn unbroken(&self) -> impl Iterator<Item = Self> + use<'a> {
        let Self { inputs, outputs, .. } = *self;
        // Each break is the rows between two stretches.
        let mut breaks: Vec<_> = self.gaps().iter().map(|gap| gap.row..gap.row).collect();
        for column in inputs.col_iter().filter(|column| !column.is_all_finite()) {
            breaks.extend((0..column.nrows()).filter(|&row| column[row].is_nan()).map(|row| row..row + 1));
        }
        breaks.push(self.samples()..self.samples());
        breaks.sort_by_key(|rows| (rows.start, rows.end));
        let stretches = breaks.into_iter().scan(0, |start, rows| Some(std::mem::replace(start, rows.end)..rows.start));
        let stretch = move |rows: Range<usize>| Self {
            inputs: inputs.get(rows.clone(), ..),
            outputs: outputs.get(rows, ..),
            times: None,
        };
        stretches.filter(|rows| !rows.is_empty()).map(stretch)
    }

    fn checked(inputs: MatRef<'a, f64>, outputs: MatRef<'a, f64>, is_bad_input: impl Fn(f64) -> bool) -> Result<Self> {
        if inputs.nrows() != outputs.nrows() {
            return Err(Error::UnequalLengths { inputs: inputs.nrows(), outputs: outputs.nrows() });
        }
        let counts = [(inputs.nrows(), "rows"), (inputs.ncols(), "inputs"), (outputs.ncols(), "outputs")];
        if let Some((_, what)) = counts.into_iter().find(|&(count, _)| count == 0) {
            return Err(Error::Empty(what));
        }
        if let Some((row, channel, value)) = find(inputs, is_bad_input) {
            return Err(Error::BadInput { row, channel, value });
        }
        match find(outputs, f64::is_infinite) {
            Some((row, channel, value)) => Err(Error::BadOutput { row, channel, value }),
            None => Ok(Self { inputs, outputs, times: None }),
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

    /// Whether any output was measured after the first `rows`.
    pub fn is_measured_after(&self, rows: usize) -> bool {
        self.outputs.col_iter().any(|output| output.iter().skip(rows).any(|value| !value.is_nan()))
    }

    /// Its first `rows`, or `None` if that is none or more than it has.
    pub fn first(&self, rows: usize) -> Option<Self> {
        (1..=self.samples()).contains(&rows).then(|| Self {
            inputs: self.inputs.subrows(0, rows),
            outputs: self.outputs.subrows(0, rows),
            times: self.times.map(|times| &times[..rows]),
        })
    }

    /// The same experiment with only some of its outputs, or `None` if it has no such outputs.
    pub fn select_outputs(&self, outputs: Range<usize>) -> Option<Self> {
        (!outputs.is_empty() && outputs.end <= self.outputs.ncols())
            .then(|| Self { outputs: self.outputs.subcols(outputs.start, outputs.len()), ..*self })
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

    /// Each row of `spans` in turn, as (record, row).
    pub fn listed(spans: &[Span]) -> impl Iterator<Item = (usize, usize)> {
        spans.iter().flat_map(|span| span.rows.clone().map(|row| (span.record, row)))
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
