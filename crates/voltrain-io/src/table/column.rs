//! One column, and what is wrong with its cells.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// The NaN that stands for a cell that could not be read, as opposed to one that is empty.
pub(crate) const BAD: f64 = f64::from_bits(0x7ff8_0000_0bad_ce11);

pub(crate) fn is_bad(value: f64) -> bool {
    value.to_bits() == BAD.to_bits()
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnKind {
    /// A series of numbers.
    Signal,
    /// One number, such as a sampling time.
    Scalar,
    /// Dates or times of day.
    Date,
    /// Words.
    Text,
    /// Nothing.
    Empty,
}

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Signal => "signal",
            Self::Scalar => "scalar",
            Self::Date => "date",
            Self::Text => "text",
            Self::Empty => "empty",
        })
    }
}

/// A named series of numbers.
#[derive(Debug, Clone)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) unit: Option<String>,
    pub(crate) kind: ColumnKind,
    pub(crate) values: Vec<f64>,
    /// The matrix or complex variable of which this is one channel.
    pub(crate) variable: Option<String>,
    /// Other names that select it, if nothing else has them.
    pub(crate) aliases: Vec<String>,
    /// The first few cells that hold [`BAD`].
    pub(crate) bad_cells: Vec<BadCell>,
    /// In order, if the file describes the column stretch by stretch.
    pub(crate) segments: Vec<Segment>,
    /// The column that lists the times within those segments.
    pub(crate) clock: Option<usize>,
}

impl Column {
    pub(crate) fn new(name: String, values: Vec<f64>) -> Self {
        let kind = match values.len() {
            0 => ColumnKind::Empty,
            1 => ColumnKind::Scalar,
            _ => ColumnKind::Signal,
        };
        Self {
            name,
            unit: None,
            kind,
            values,
            variable: None,
            aliases: Vec::new(),
            bad_cells: Vec::new(),
            segments: Vec::new(),
            clock: None,
        }
    }

    /// The name, which [`Table::select`](crate::Table::select) always resolves to this column.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The unit, if the file gives one.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }

    /// What the column holds.
    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// The values, unchecked: NaN where a cell is missing or unreadable. Date and text columns have none.
    pub fn values(&self) -> &[f64] {
        if self.kind == ColumnKind::Date { &[] } else { &self.values }
    }

    /// Why the cell in `row` cannot be used, unless it is finite or merely missing.
    pub(crate) fn problem(&self, row: usize) -> Option<String> {
        let value = self.values[row];
        if is_bad(value) {
            let known = self.bad_cells.iter().find(|cell| cell.row == row);
            Some(known.map_or_else(|| "the cell is not a number".into(), |cell| cell.problem.to_string()))
        } else {
            value.is_infinite().then(|| "the value is infinite".into())
        }
    }
}

/// Some rows of one column.
#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub rows: Range<usize>,
    pub unit: Option<String>,
    /// The seconds between samples, if the file states them.
    pub step: Option<f64>,
    /// The time of the first row, on the segment's own clock.
    pub origin: Option<f64>,
    /// The time of the first row, on a clock that rises through all segments.
    pub start: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct BadCell {
    pub row: usize,
    pub problem: Problem,
}

#[derive(Debug, Clone)]
pub(crate) enum Problem {
    /// The cell's text, and a remedy or nothing.
    NotANumber(String, &'static str),
    /// The row has too few or too many cells, so none of them can be placed.
    CellCount { found: usize, expected: usize },
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotANumber(text, remedy) => write!(f, "`{text}` is not a number{remedy}"),
            Self::CellCount { found, expected } => write!(
                f,
                "the table has {expected} cells in a row, but this row has {found}; correct it, or set --delimiter"
            ),
        }
    }
}
