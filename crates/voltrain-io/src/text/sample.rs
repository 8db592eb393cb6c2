//! The first records of a file, split into cells, and what each column holds in them.

use super::cursor::{Cell, Cursor, check_line_length};
use super::{date, number};
use crate::error::excerpt;
use crate::{Delimiter, ErrorKind, limits};

/// How many lines are looked at, from the top or from the line that an option names.
pub(super) const LINES: u64 = 4000;
/// No record that starts later than this is looked at, which keeps clear of the end of the first block.
pub(super) const BYTES: usize = 2 << 20;

pub(super) struct Record<'a> {
    /// 1-based.
    pub line: u64,
    pub offset: usize,
    pub text: &'a [u8],
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Record<'a> {
    /// The text of a cell; empty past the end of the record.
    pub fn cell(&self, column: usize) -> &'a [u8] {
        self.cells.get(column).map_or(b"", |cell| cell.text)
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        number::starts_comment(self.cell(0))
    }
}

/// The records that are not blank, up to `last_line`.
pub(super) fn records(text: &[u8], delimiter: Delimiter, last_line: u64) -> Result<Vec<Record<'_>>, ErrorKind> {
    let mut cursor = Cursor::new(text, delimiter);
    let mut records = Vec::new();
    while !cursor.rest.is_empty() && cursor.lines < last_line && text.len() - cursor.rest.len() < BYTES {
        let line = cursor.lines + 1;
        let offset = text.len() - cursor.rest.len();
        let cells: Vec<_> = cursor.record().take(limits::COLUMNS + 1).collect();
        limits::check("columns; each signal must be a column, not a row", cells.len() as u64, limits::COLUMNS as u64)?;
        let record = Record { line, offset, text: &text[offset..text.len() - cursor.rest.len()], cells };
        check_line_length(record.text.len())?;
        records.extend((record.filled() > 0).then_some(record));
    }
    Ok(records)
}

/// The later half of some lines, which is past any preamble of a likely length.
pub(super) fn later_half<T>(lines: &[T]) -> &[T] {
    &lines[lines.len() / 2..]
}

/// What a column mostly holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Number,
    Date,
    /// Text, or too few values to tell.
    Other,
}

/// The role of each column up to the last that holds numbers or dates.
pub(super) fn roles(records: &[Record<'_>]) -> Vec<Role> {
    let has_number = |record: &&Record<'_>| record.cells.iter().any(|cell| number::is_number(cell.text));
    let numeric: Vec<_> = records.iter().filter(|record| !record.is_comment()).filter(has_number).collect();
    let body = later_half(&numeric);
    let mut counts = vec![(0, 0); body.iter().map(|record| record.cells.len()).max().unwrap_or(0)];
    for record in body {
        for (cell, (numbers, dates)) in record.cells.iter().zip(&mut counts) {
            if number::is_number(cell.text) {
                *numbers += 1;
            } else if date::parse(cell.text).is_some() {
                *dates += 1;
            }
        }
    }
    let role = |&(numbers, dates): &(usize, usize)| match () {
        () if dates * 2 > body.len() => Role::Date,
        () if numbers * 3 > body.len() => Role::Number,
        () => Role::Other,
    };
    let mut roles: Vec<Role> = counts.iter().map(role).collect();
    roles.truncate(roles.iter().rposition(|&role| role != Role::Other).map_or(0, |last| last + 1));
    roles
}

pub(super) fn no_numbers(records: &[Record<'_>]) -> ErrorKind {
    let reason = match records.last() {
        Some(last) => format!(
            "there are no rows of numbers (line {} is `{}`); if there should be, set --delimiter or --data-row",
            last.line,
            excerpt(last.text)
        ),
        None => "there are no rows of numbers".into(),
    };
    ErrorKind::NoData { reason }
}
