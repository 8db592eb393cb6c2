//! Lifted rows computed from the signals on demand, so that the N × I matrix need not exist.

use faer::reborrow::ReborrowMut;
use faer::{Accum, MatRef, Par};
use voltrain_tt::linalg;

use crate::block::{self, BLOCK, Column, resized, view_mut};
use crate::lifting::lag_matrix;
use crate::{Error, Lifting, Record, Result, Rows, Span, StoredRows, check_inputs};

/// Rows with a basis are kept, rather than projected again on every pass, while they fit in this many bytes.
const KEPT_BYTES: usize = 256 << 20;

/// The lifted rows of chosen spans of one or more experiments, laid end to end.
#[derive(Debug, Clone)]
pub struct Lifted<'a> {
    lifting: &'a Lifting,
    inputs: Vec<MatRef<'a, f64>>,
    spans: Vec<Span>,
    /// The position just past each span.
    ends: Vec<usize>,
    kept: Option<StoredRows>,
}

impl<'a> Lifted<'a> {
    /// The rows `spans` of `records`.
    pub fn new(lifting: &'a Lifting, records: &[Record<'a>], spans: &[Span]) -> Result<Self> {
        Self::of_spans(lifting, records.iter().map(Record::inputs).collect(), spans.to_vec())
    }

    /// Every row of `inputs`, which is samples × channels.
    pub fn whole(lifting: &'a Lifting, inputs: MatRef<'a, f64>) -> Result<Self> {
        check_inputs(inputs)?;
        Self::of_spans(lifting, vec![inputs], vec![Span { record: 0, rows: 0..inputs.nrows() }])
    }

    fn of_spans(lifting: &'a Lifting, inputs: Vec<MatRef<'a, f64>>, spans: Vec<Span>) -> Result<Self> {
        inputs.iter().try_for_each(|signals| Error::check_count("inputs", lifting.inputs(), signals.ncols()))?;
        Span::check(&spans, &inputs)?;
        let ends = spans.iter().scan(0, |end, span| {
            *end += span.rows.len();
            Some(*end)
        });
        Ok(Self { lifting, inputs, ends: ends.collect(), spans, kept: None })
    }

    /// Prepares for many passes: projected rows are computed once if they are small enough to keep.
    pub fn for_many_passes(mut self) -> Self {
        if self.lifting.basis().is_some() && self.count() * self.width() <= KEPT_BYTES / size_of::<f64>() {
            self.kept = Some(StoredRows::collect(&self));
        }
        self
    }

    /// The outputs of `records` in these rows, each passed through `map(output, value)`.
    pub fn targets(&self, records: &[Record<'_>], map: impl Fn(usize, f64) -> f64) -> Result<StoredRows> {
        let outputs: Vec<_> = records.iter().map(Record::outputs).collect();
        let width = outputs.first().map_or(0, MatRef::ncols);
        outputs.iter().try_for_each(|signals| Error::check_count("outputs", width, signals.ncols()))?;
        Span::check(&self.spans, &outputs)?;
        let mut span = 0;
        Ok(StoredRows::from_fn(self.count(), width, |position, output| {
            while self.ends[span] <= position {
                span += 1;
            }
            let Span { record, rows } = &self.spans[span];
            map(output, outputs[*record][(rows.end - (self.ends[span] - position), output)])
        }))
    }

    /// The length of each row without its constant: how far the recent input is from its offset.
    pub fn feature_lengths(&self) -> Vec<f64> {
        let mut lengths = Vec::with_capacity(self.count());
        let mut scratch = Vec::new();
        for index in 0..self.blocks() {
            lengths.extend(&block::lengths(self.block(index, &mut scratch))[..self.rows_in(index)]);
        }
        lengths
    }

    /// Writes the rows of one span into `columns`, from row `at` of the block.
    fn fill(&self, span: &Span, at: usize, columns: &mut [Column], window: &mut Vec<f64>) {
        let lifting = self.lifting;
        let count = span.rows.len();
        let memory = lifting.memory();
        columns[0][at..at + count].fill(1.0);
        for input in 0..lifting.inputs() {
            lifting.window(self.inputs[span.record], input, &span.rows, window);
            if let Some(basis) = lifting.basis() {
                let mut features = view_mut(&mut columns[1..]).subrows_mut(at, count);
                let accum = if input == 0 { Accum::Replace } else { Accum::Add };
                let weights = basis.subrows(input * memory, memory);
                linalg::matmul(features.rb_mut(), accum, lag_matrix(window, memory), weights, 1.0, Par::Seq);
            } else {
                for (lag, column) in columns[1 + input..].iter_mut().step_by(lifting.inputs()).enumerate() {
                    column[at..at + count].copy_from_slice(&window[memory - 1 - lag..][..count]);
                }
            }
        }
    }
}

impl Rows for Lifted<'_> {
    fn count(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn width(&self) -> usize {
        self.lifting.width()
    }

    fn block<'a>(&'a self, index: usize, scratch: &'a mut Vec<Column>) -> &'a [Column] {
        if let Some(kept) = &self.kept {
            return kept.columns(index);
        }
        let columns = resized(scratch, self.width());
        let start = index * BLOCK;
        let count = self.rows_in(index);
        let mut window = Vec::with_capacity(BLOCK + self.lifting.memory());
        let mut at = 0;
        let mut span = self.ends.partition_point(|&end| end <= start);
        while at < count {
            let Span { record, rows } = &self.spans[span];
            let remaining = self.ends[span] - (start + at);
            let first = rows.end - remaining;
            let taken = remaining.min(count - at);
            if taken > 0 {
                self.fill(&Span { record: *record, rows: first..first + taken }, at, columns, &mut window);
            }
            (at, span) = (at + taken, span + 1);
        }
        if count < BLOCK {
            columns.iter_mut().for_each(|column| column[count..].fill(0.0));
        }
        columns
    }
}
