//! The sizes of a model and the order of its parameters.

use std::ops::Range;

use super::Parts;

/// The parameter vector holds, in this order:
///
/// 1. the rows of M that make the next state, without the entries of A that pairing keeps at zero;
/// 2. for each branch, its row of Z and then its spline's coefficients;
/// 3. the rows of M that make the outputs.
///
/// Knots, delays, limits and the start state are not parameters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub(crate) states: usize,
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) branches: usize,
    paired: bool,
    /// Where each state row, branch and output row starts, and where the last ends.
    starts: Vec<usize>,
}

impl Layout {
    pub(super) fn new(parts: &Parts) -> Self {
        let states = parts.start.len();
        let mut layout = Self {
            states,
            inputs: parts.delays.len(),
            outputs: parts.matrix.nrows() - states,
            branches: parts.curves.len(),
            paired: parts.paired,
            starts: Vec::new(),
        };
        let row_length = |row| layout.states_read(row).len() + layout.signals() - states;
        let branches = parts.curves.iter().map(|curve| layout.linear() + curve.coefficients().len());
        let lengths = (0..states).map(row_length).chain(branches).chain((states..parts.matrix.nrows()).map(row_length));
        let mut starts = vec![0];
        lengths.for_each(|length| starts.push(starts[starts.len() - 1] + length));
        layout.starts = starts;
        layout
    }

    /// The number of parameters.
    #[allow(clippy::len_without_is_empty, reason = "every model has parameters")]
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The length of v: n + P + 1.
    #[inline(always)]
    pub fn linear(&self) -> usize {
        self.states + self.inputs + 1
    }

    /// The length of \[v; w\].
    #[inline(always)]
    pub fn signals(&self) -> usize {
        self.linear() + self.branches
    }

    /// The states that a row of M reads. It reads all other signals.
    #[inline(always)]
    pub fn states_read(&self, row: usize) -> Range<usize> {
        if self.paired && row < self.states { row & !1..((row | 1) + 1).min(self.states) } else { 0..self.states }
    }

    /// The parameters in a row of M.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        let at = if row < self.states { row } else { row + self.branches };
        self.starts[at]..self.starts[at + 1]
    }

    /// Each free entry of M: its row, its column and its place among the parameters.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        (0..self.states + self.outputs).flat_map(move |row| {
            let columns = self.states_read(row).chain(self.states..self.signals());
            columns.zip(self.row(row)).map(move |(column, at)| (row, column, at))
        })
    }

    /// The parameters of all branches.
    pub fn of_branches(&self) -> Range<usize> {
        self.starts[self.states]..self.starts[self.states + self.branches]
    }

    /// The parameters in a branch's row of Z.
    #[inline(always)]
    pub fn direction(&self, branch: usize) -> Range<usize> {
        let start = self.starts[self.states + branch];
        start..start + self.linear()
    }

    /// The coefficients of a branch's spline.
    #[inline(always)]
    pub fn curve(&self, branch: usize) -> Range<usize> {
        self.direction(branch).end..self.starts[self.states + branch + 1]
    }
}
