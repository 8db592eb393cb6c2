//! Parses a run of whole records into columns. Rows and lines count from the start of the chunk.

use super::cursor::{Cursor, line_length, lines};
use super::layout::Layout;
use super::sample::Role;
use super::{date, number};
use crate::error::excerpt;
use crate::table::{BAD, BadCell, Problem, is_bad};
use crate::{BlankRows, Decimal, Delimiter, Format, ReadOptions};

/// How many bad cells of a column keep their text for the message.
pub(super) const BAD_CELLS_KEPT: usize = 16;

/// One column of a chunk. It may stop short of the last row, so that an empty column costs nothing.
#[derive(Clone, Default)]
pub(super) struct ColumnPart {
    pub values: Vec<f64>,
    pub bad_cells: Vec<BadCell>,
}

/// Lines that were passed over: how many, and the first.
#[derive(Clone, Copy, Default)]
pub(super) struct Skipped {
    pub count: u64,
    pub line: u64,
}

impl Skipped {
    pub fn add(&mut self, count: u64, line: u64) {
        if self.count == 0 {
            self.line = line;
        }
        self.count += count;
    }
}

#[derive(Default)]
pub(super) struct Chunk {
    pub parts: Vec<ColumnPart>,
    pub rows: usize,
    pub lines: u64,
    /// `(row, line)` wherever a row is not on the line after the row before it.
    pub row_lines: Vec<(usize, u64)>,
    /// The rows up to the last that is surely a sample. Those after it are blank, or may be a footer.
    pub sample_rows: usize,
    pub blank_rows: Vec<usize>,
    /// `(row, cells)` of the rows that stop before the last column that is usually filled.
    pub short_rows: Vec<(usize, usize)>,
    pub blank_lines: Skipped,
    pub comments: Skipped,
    /// Quoted cells with a line in them that could be a row.
    pub quoted_rows: Skipped,
    /// A line that makes the whole file unreadable, with the reason and the remedy.
    pub fault: Option<(u64, &'static str, &'static str)>,
    /// The chunk stopped early, because it alone has more values than a file may.
    pub too_large: bool,
}

/// One record, in buffers that are reused.
#[derive(Default)]
struct Row<'a> {
    /// Up to the last cell that is not empty.
    values: Vec<f64>,
    cells: usize,
    /// The cells that are not numbers, with their columns.
    words: Vec<(usize, &'a [u8])>,
}

impl<'a> Row<'a> {
    fn read(&mut self, cursor: &mut Cursor<'a>, layout: &Layout) {
        self.values.clear();
        self.words.clear();
        self.cells = 0;
        loop {
            let column = self.cells;
            self.cells += 1;
            let decimal = layout.decimals.get(column).copied().flatten();
            let plain = if decimal == Some(Decimal::Comma) { None } else { cursor.plain_number() };
            if let Some(value) = plain.or_else(|| self.read_other(cursor, column, decimal, layout)) {
                put(&mut self.values, column, value);
            }
            if cursor.record_ended {
                return;
            }
        }
    }

    fn read_other(
        &mut self,
        cursor: &mut Cursor<'a>,
        column: usize,
        decimal: Option<Decimal>,
        layout: &Layout,
    ) -> Option<f64> {
        let text = cursor.cell().text;
        if text.is_empty() {
            return None;
        }
        let date = if layout.roles.get(column) == Some(&Role::Date) { date::parse(text) } else { None };
        let date = date.map(|moment| moment.since(layout.first_days[column]));
        date.or_else(|| number::parse(text, decimal)).or_else(|| {
            self.words.push((column, text));
            Some(BAD)
        })
    }

    /// The first cell, if it is not a number.
    fn first_word(&self) -> Option<&'a [u8]> {
        self.words.first().filter(|(column, _)| *column == 0).map(|(_, text)| *text)
    }

    /// A row that was commented out is still a row: dropping it would shift the rest.
    fn is_comment(&self, layout: &Layout) -> bool {
        let is_sound = |column: usize| layout.roles[column] == Role::Other || !is_bad(self.values[column]);
        self.first_word().is_some_and(number::starts_comment)
            && !(layout.required > 1 && self.values.len() >= layout.required && (1..layout.required).all(is_sound))
    }

    /// Whether cells cannot be matched to columns. Remarks past the last column do no harm.
    fn is_misaligned(&self, layout: &Layout) -> bool {
        let extra = self.values.get(layout.roles.len()..).unwrap_or_default();
        (self.cells > layout.usual_cells && extra.iter().any(|value| !value.is_nan()))
            || (layout.delimiter == Delimiter::Space && self.cells < layout.required)
    }

    fn may_be_footer(&self, layout: &Layout) -> bool {
        !self.words.is_empty()
            && (self.values.iter().all(|value| value.is_nan())
                && !self.words.iter().any(|(_, text)| number::is_flawed(text))
                || (layout.roles[0] != Role::Other && self.first_word().is_some_and(number::is_word)))
    }
}

/// Sets `values[index]`, which is at or past the end, and marks what lies between as missing.
#[inline]
fn put(values: &mut Vec<f64>, index: usize, value: f64) {
    if values.len() < index {
        values.resize(index, f64::NAN);
    }
    values.push(value);
}

impl Chunk {
    pub fn parse(text: &[u8], layout: &Layout, options: &ReadOptions) -> Self {
        let width = layout.roles.len();
        let expected_rows = text.len() / line_length(text).max(2 * width) * 9 / 8;
        let part = |&role| ColumnPart {
            values: Vec::with_capacity(if role == Role::Other { 0 } else { expected_rows }),
            bad_cells: Vec::new(),
        };
        let mut chunk = Self { parts: layout.roles.iter().map(part).collect(), ..Self::default() };
        let mut cursor = Cursor::new(text, layout.delimiter);
        let mut row = Row::default();
        let mut next_line = None;
        while !cursor.rest.is_empty() && !chunk.too_large {
            let line = cursor.lines;
            let start = cursor.rest;
            row.read(&mut cursor, layout);
            if !row.words.is_empty() || row.values.is_empty() || cursor.lines > line + 1 {
                let text = &start[..start.len() - cursor.rest.len()];
                if chunk.skips(&row, text, line, layout, options) {
                    continue;
                }
            }
            if next_line != Some(line) {
                chunk.row_lines.push((chunk.rows, line));
            }
            next_line = Some(line + 1);
            chunk.push(&row, layout);
            chunk.too_large = (chunk.rows * width) as u64 > options.max_values;
        }
        chunk.lines = cursor.lines;
        chunk
    }

    /// Deals with a record that is not all numbers, and says whether it is something other than a row.
    fn skips(&mut self, row: &Row<'_>, text: &[u8], line: u64, layout: &Layout, options: &ReadOptions) -> bool {
        if row.values.is_empty() {
            // A LabVIEW file has empty lines where its headers were.
            if layout.format == Format::LabView {
                return true;
            }
            // Bare delimiters are how pandas writes a lost sample. In one column, so is a blank line.
            let spacing = row.cells == 1 && layout.roles.len() > 1;
            let skip = options.blank_rows.map_or(spacing, |blank_rows| blank_rows == BlankRows::Skip);
            if skip {
                self.blank_lines.add(1, line);
            }
            return skip;
        }
        // A remark may hold a line of numbers, but hardly several that fit the table.
        match lines(text).skip(1).filter(|line| could_be_row(line, layout)).count() {
            0 => {}
            1 => self.quoted_rows.add(1, line),
            _ => {
                let fault = (line, "a quoted cell starts here and takes in the rows below", "remove the stray quote");
                self.fault.get_or_insert(fault);
            }
        }
        if row.is_comment(layout) {
            self.comments.add(1, line);
            return true;
        }
        false
    }

    #[inline]
    fn push(&mut self, row: &Row<'_>, layout: &Layout) {
        let index = self.rows;
        self.rows += 1;
        if row.values.is_empty() {
            return self.blank_rows.push(index);
        }
        if !row.may_be_footer(layout) {
            self.sample_rows = self.rows;
        }
        if row.is_misaligned(layout) {
            for (part, _) in self.parts.iter_mut().zip(&layout.roles).filter(|(_, role)| **role != Role::Other) {
                put(&mut part.values, index, BAD);
                part.report(index, || Problem::CellCount { found: row.values.len(), expected: layout.roles.len() });
            }
            return;
        }
        if row.cells < layout.required && layout.format != Format::LabView {
            self.short_rows.push((index, row.cells));
        }
        for (part, &value) in self.parts.iter_mut().zip(&row.values) {
            put(&mut part.values, index, value);
        }
        for &(column, text) in &row.words {
            if let Some(part) = self.parts.get_mut(column) {
                part.report(index, || Problem::NotANumber(excerpt(text), remedy(text, row)));
            }
        }
    }
}

impl ColumnPart {
    pub fn report(&mut self, row: usize, problem: impl FnOnce() -> Problem) {
        if self.bad_cells.len() < BAD_CELLS_KEPT {
            self.bad_cells.push(BadCell { row, problem: problem() });
        }
    }
}

fn could_be_row(line: &[u8], layout: &Layout) -> bool {
    let mut cursor = Cursor::new(line, layout.delimiter);
    let cells: Vec<_> = cursor.record().collect();
    cells.len() >= layout.roles.len() && cells.iter().any(|cell| number::is_number(cell.text))
}

fn remedy(text: &[u8], row: &Row<'_>) -> &'static str {
    if number::is_number(text) {
        "; name the decimal mark with --decimal"
    } else if row.words.len() > 1 && row.words.len() == row.values.len() {
        "; if this line names the columns, pass --header-row, or keep to the rows on one side of it with --rows"
    } else {
        ""
    }
}
