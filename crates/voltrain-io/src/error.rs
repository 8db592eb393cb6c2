//! What can go wrong, with the cause and the remedy.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::Format;

/// A failure, and the file that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{}{kind}", file.as_ref().map(|file| format!("{}: ", file.display())).unwrap_or_default())]
pub struct Error {
    file: Option<PathBuf>,
    kind: Box<ErrorKind>,
}

impl Error {
    pub(crate) fn new(file: Option<&Path>, kind: impl Into<ErrorKind>) -> Self {
        Self { file: file.map(Path::to_path_buf), kind: Box::new(kind.into()) }
    }

    /// The file, unless the data came from memory.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

/// The cause of an [`Error`]. Messages name options by their flags: `--decimal` is `ReadOptions::decimal`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{value}` is not {expected}")]
    BadOption { value: String, expected: &'static str },
    #[error("this is {what}; {remedy}")]
    Unsupported { what: String, remedy: &'static str },
    #[error("the {format} file is cut short or damaged: {reason}")]
    Damaged { format: Format, reason: String },
    #[error("the file has more than {limit} {what}")]
    TooLarge { what: &'static str, limit: u64 },
    #[error("no signals found: {reason}")]
    NoData { reason: String },
    #[error("line {line}: {reason}; {remedy}")]
    Ambiguous { line: u64, reason: String, remedy: String },
    #[error("no columns were chosen")]
    NothingSelected,
    #[error("there is no column `{name}`; the columns are {}", list(available))]
    UnknownColumn { name: String, available: Vec<String> },
    #[error("`{name}` could mean {}; give one of these names exactly", list(candidates))]
    AmbiguousColumn { name: String, candidates: Vec<String> },
    #[error("`{name}` is not a signal: {reason}")]
    NotASignal { name: String, reason: String },
    #[error(
        "`{}` has length {} but `{}` has length {}; choose columns of one length, or rows that all have with --rows",
        names[0], lengths[0], names[1], lengths[1]
    )]
    UnequalLengths { names: [String; 2], lengths: [usize; 2] },
    #[error("{reason}; {remedy}")]
    UnlikeSignals { reason: String, remedy: String },
    #[error("--rows {rows} reaches past the {length} rows of `{name}`")]
    RowsOutOfRange { rows: crate::Rows, name: String, length: usize },
    #[error("{place}: {problem}")]
    BadCell { place: Place, problem: String },
    #[error("{place}: the value is missing; {remedy}")]
    Missing { place: Place, remedy: String },
    #[error("this output would overwrite the input {}; choose another path", input.display())]
    OutputIsInput { input: PathBuf },
}

/// Where a cell is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The 1-based line, in a text file.
    pub line: Option<u64>,
    /// The 0-based row of data, as [`Rows`](crate::Rows) counts.
    pub row: usize,
    /// The 1-based column.
    pub column: usize,
    /// The column's name.
    pub name: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, column {} (`{}`)", locate(self.line, self.row), self.column, self.name)
    }
}

pub(crate) fn locate(line: Option<u64>, row: usize) -> String {
    line.map_or_else(|| format!("row {row}"), |line| format!("line {line} (row {row})"))
}

/// Names in backticks, cut off where a reader would stop.
pub(crate) fn list(names: &[String]) -> String {
    list_first(names, 64)
}

pub(crate) fn list_first(names: &[String], count: usize) -> String {
    let shown = names.iter().take(count).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > count { format!("{shown} and {} more", names.len() - count) } else { shown }
}

/// A file's text as one line of at most `length` characters, with nothing that a terminal would act on.
pub(crate) fn printable(text: &[u8], length: usize) -> String {
    let text = String::from_utf8_lossy(text);
    let words = text.split(|c: char| c.is_control()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    let mut chars = words.trim().chars();
    let mut shown: String = chars.by_ref().take(length).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

/// The start of a cell or line, for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    printable(text, 48)
}
