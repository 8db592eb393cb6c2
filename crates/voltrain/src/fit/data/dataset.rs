//! A copy of the records that the fit may mend.

use std::ops::Range;

use faer::Mat;
use voltrain_lift::{Gap, Record};

use crate::Result;
use crate::fit::tuning::TUNING;

/// Evenly spaced pieces, laid end to end. Each signal is one column, in which NaN marks what is not known.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Dataset {
    pub inputs: Mat<f64>,
    pub outputs: Mat<f64>,
    /// No lag reaches from one into the next.
    pub pieces: Vec<Range<usize>>,
    pub origins: Vec<Origin>,
}

/// Where a row came from.
#[derive(Debug, Clone, Copy)]
pub(in crate::fit) struct Origin {
    /// The row in its record; for a lost one, the row that follows.
    pub row: usize,
    /// Whether the record's spacing breaks here.
    pub at_gap: bool,
}

impl Dataset {
    /// Lost rows are put back as unknown ones. After a long gap, a new piece begins.
    pub fn new(records: &[Record<'_>]) -> Self {
        let mut sources = Vec::new();
        let mut origins = Vec::new();
        let mut starts = Vec::new();
        for record in records {
            let mut gaps = record.gaps().into_iter().peekable();
            starts.push(sources.len());
            for row in 0..record.samples() {
                let gap = gaps.next_if(|gap| gap.row == row);
                match gap {
                    Some(Gap { lost: Some(lost), .. }) if lost <= TUNING.damage.longest_bridge => {
                        sources.extend(std::iter::repeat_n(None, lost));
                        origins.extend(std::iter::repeat_n(Origin { row, at_gap: true }, lost));
                    }
                    Some(_) => starts.push(sources.len()),
                    None => {}
                }
                sources.push(Some((record, row)));
                origins.push(Origin { row, at_gap: gap.is_some() });
            }
        }
        let inputs = Mat::from_fn(sources.len(), records[0].inputs().ncols(), |at, p| {
            sources[at].map_or(f64::NAN, |(record, row)| record.inputs()[(row, p)])
        });
        let outputs = Mat::from_fn(sources.len(), records[0].outputs().ncols(), |at, l| {
            sources[at].map_or(f64::NAN, |(record, row)| record.outputs()[(row, l)])
        });
        starts.push(sources.len());
        Self { inputs, outputs, pieces: starts.windows(2).map(|pair| pair[0]..pair[1]).collect(), origins }
    }

    pub fn rows(&self) -> usize {
        self.origins.len()
    }

    pub fn input(&self, input: usize) -> &[f64] {
        self.inputs.col_as_slice(input)
    }

    pub fn output(&self, output: usize) -> &[f64] {
        self.outputs.col_as_slice(output)
    }

    /// The pieces of other columns with the same rows, whose inputs must all be known.
    pub fn records_of<'a>(&self, inputs: &'a Mat<f64>, outputs: &'a Mat<f64>) -> Result<Vec<Record<'a>>> {
        let record =
            |rows: &Range<usize>| Ok(Record::new(inputs.get(rows.clone(), ..), outputs.get(rows.clone(), ..))?);
        self.pieces.iter().map(record).collect()
    }

    /// The longest runs of rows, within a piece, in which `holds`.
    pub fn runs(&self, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for piece in &self.pieces {
            for row in piece.clone().filter(|&row| holds(row)) {
                match runs.last_mut() {
                    Some(run) if run.end == row && row > piece.start => run.end += 1,
                    _ => runs.push(row..row + 1),
                }
            }
        }
        runs
    }

    pub fn piece_of(&self, row: usize) -> Range<usize> {
        self.pieces[self.pieces.partition_point(|piece| piece.end <= row)].clone()
    }

    /// Takes out these rising `stretches`, and either joins what is left of a piece or `splits` it there.
    pub fn remove(&mut self, stretches: &[Range<usize>], splits: bool) {
        if stretches.is_empty() {
            return;
        }
        let mut kept = vec![true; self.rows()];
        stretches.iter().for_each(|rows| kept[rows.clone()].fill(false));
        let pieces = if splits { self.runs(|row| kept[row]) } else { self.pieces.clone() };
        let rows: Vec<_> = (0..self.rows()).filter(|&row| kept[row]).collect();
        let moved = |row: usize| rows.partition_point(|&kept| kept < row);
        self.pieces =
            pieces.iter().map(|piece| moved(piece.start)..moved(piece.end)).filter(|piece| !piece.is_empty()).collect();
        self.origins = rows.iter().map(|&row| self.origins[row]).collect();
        for signals in [&mut self.inputs, &mut self.outputs] {
            *signals = Mat::from_fn(rows.len(), signals.ncols(), |at, column| signals[(rows[at], column)]);
        }
    }

    /// Moves the outputs `lead` rows later, so that a model without negative delays can follow them.
    pub fn delay_outputs(&mut self, lead: usize) {
        for piece in &self.pieces {
            let lead = lead.min(piece.len());
            for output in 0..self.outputs.ncols() {
                let values = &mut self.outputs.col_as_slice_mut(output)[piece.clone()];
                values.rotate_right(lead);
                values[..lead].fill(f64::NAN);
            }
            self.origins[piece.clone()].rotate_right(lead);
        }
    }
}
