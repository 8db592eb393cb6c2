//! What can be wrong with a record, a lifting or their pairing with a train.

use voltrain_tt::MAX_ENTRIES;

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A cause, the offending value and the remedy. Rows are counted from 0 and channels from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the inputs have {inputs} rows and the outputs {outputs}; give one row of each per sample")]
    UnequalLengths { inputs: usize, outputs: usize },
    #[error("there are no {0}; a record needs at least one row, one input and one output")]
    Empty(&'static str),
    #[error(
        "input {channel} is {value} in row {row}; an input cannot have gaps here, so fill it or split the record there"
    )]
    BadInput { row: usize, channel: usize, value: f64 },
    #[error("output {channel} is {value} in row {row}; leave a missing measurement empty or NaN")]
    BadOutput { row: usize, channel: usize, value: f64 },
    #[error("expected {expected} {what} but got {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("the memory is 0; it must be at least 1 (the current sample)")]
    ZeroMemory,
    #[error("delay plus memory, over all inputs, comes to {0} lags and the limit is {max}; lower them or decimate the record", max = crate::MAX_LAGS)]
    TooManyLags(usize),
    #[error("a matrix of {rows} by {columns} over the lags is past the limit of {max} numbers; lower the memory", max = MAX_ENTRIES)]
    TooLarge { rows: usize, columns: usize },
    #[error("{what} is {value}; it must be {expected}")]
    BadValue { what: &'static str, value: f64, expected: &'static str },
    #[error("rows {start}..{end} of record {record} do not exist")]
    BadSpan { record: usize, start: usize, end: usize },
    #[error("the new lifting cannot express the old features; keep the delays and do not shorten the memory")]
    NotEmbeddable,
    #[error("time goes back or is infinite at row {row}; sort the rows by time, or take each run by itself")]
    TimeGoesBack { row: usize },
    #[error(transparent)]
    Train(#[from] voltrain_tt::Error),
}

impl Error {
    /// `Ok` when two counts agree, else [`Error::Count`].
    pub fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }

    /// `Ok` for a matrix that is small enough to allocate, else [`Error::TooLarge`].
    pub fn check_size(rows: usize, columns: usize) -> Result<()> {
        if rows.saturating_mul(columns) <= MAX_ENTRIES { Ok(()) } else { Err(Self::TooLarge { rows, columns }) }
    }

    /// `Ok` for a finite value above zero, else [`Error::BadValue`].
    pub fn check_positive(what: &'static str, value: f64) -> Result<()> {
        let good = value > 0.0 && value.is_finite();
        if good { Ok(()) } else { Err(Self::BadValue { what, value, expected: "finite and above zero" }) }
    }
}
