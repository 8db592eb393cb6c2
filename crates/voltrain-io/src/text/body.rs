//! Joins parsed chunks into a table, and settles what needs the whole file: footers, empty rows and column kinds.

use rayon::prelude::*;

use super::chunk::{BAD_CELLS_KEPT, Chunk, ColumnPart, Skipped};
use super::date::count_days;
use super::header::{Heading, split_unit};
use super::labview::{self, Headers};
use super::layout::Layout;
use super::number::is_number;
use super::sample::{Role, no_numbers};
use crate::table::{BAD, BadCell, Problem, is_bad, is_evenly_timed};
use crate::{Column, ColumnKind, ErrorKind, ReadOptions, Table, limits};

/// More lines of words than this at the end of a file are bad rows, not a footer.
const FOOTER_ROWS: usize = 20;

pub(super) struct Body<'a> {
    layout: &'a Layout,
    options: &'a ReadOptions,
    /// The chunks so far as one, with the file's own line numbers.
    all: Chunk,
}

impl<'a> Body<'a> {
    pub fn new(layout: &'a Layout, options: &'a ReadOptions) -> Self {
        let parts = vec![ColumnPart::default(); layout.roles.len()];
        Self { layout, options, all: Chunk { parts, lines: layout.data_line, ..Chunk::default() } }
    }

    pub fn append(&mut self, chunks: Vec<Chunk>) -> Result<(), ErrorKind> {
        let all = &mut self.all;
        let mut first_rows = Vec::new();
        for chunk in &chunks {
            let row = all.rows;
            let line = all.lines;
            if let Some((at, reason, remedy)) = chunk.fault {
                return Err(ErrorKind::Ambiguous { line: line + at, reason: reason.into(), remedy: remedy.into() });
            }
            first_rows.push(row);
            all.row_lines.extend(chunk.row_lines.iter().map(|(r, l)| (row + r, line + l)));
            all.blank_rows.extend(chunk.blank_rows.iter().map(|r| row + r));
            all.short_rows.extend(chunk.short_rows.iter().map(|&(r, cells)| (row + r, cells)));
            all.blank_lines.add(chunk.blank_lines.count, line + chunk.blank_lines.line);
            all.comments.add(chunk.comments.count, line + chunk.comments.line);
            all.quoted_rows.add(chunk.quoted_rows.count, line + chunk.quoted_rows.line);
            if chunk.sample_rows > 0 {
                all.sample_rows = row + chunk.sample_rows;
            }
            all.rows += chunk.rows;
            all.lines += chunk.lines;
        }
        limits::check_values((all.rows as u64).saturating_mul(all.parts.len() as u64), self.options.max_values)?;
        all.parts.par_iter_mut().enumerate().for_each(|(column, whole)| {
            for (part, &row) in chunks.iter().map(|chunk| &chunk.parts[column]).zip(&first_rows) {
                if !part.values.is_empty() {
                    whole.values.resize(row, f64::NAN);
                    whole.values.extend_from_slice(&part.values);
                }
                let kept = part.bad_cells.iter().take(BAD_CELLS_KEPT - whole.bad_cells.len());
                whole.bad_cells.extend(kept.map(|cell| BadCell { row: row + cell.row, problem: cell.problem.clone() }));
            }
        });
        Ok(())
    }

    pub fn into_table(self, headers: Option<&Headers>) -> Result<Table, ErrorKind> {
        let Self { layout, options, mut all } = self;
        let mut table = Table::new(layout.format);
        table.notes.clone_from(&layout.notes);
        table.lines = std::mem::take(&mut all.row_lines);

        let mut footer = (all.sample_rows..all.rows).filter(|row| all.blank_rows.binary_search(row).is_err());
        let mut rows = all.sample_rows;
        if footer.clone().count() > FOOTER_ROWS {
            rows = footer.next_back().map_or(rows, |last| last + 1);
        } else if let Some(line) = footer.next().and_then(|row| table.line_of(row)) {
            table.notes.push(format!("skipped the text below the data, from line {line} on"));
        }
        if rows == 0 {
            return Err(no_numbers(&[]));
        }
        condemn_short_rows(&mut all, rows, layout);
        all.blank_rows.retain(|&row| row < rows);
        table.blank_rows = all.blank_rows;
        let columns = all.parts.into_iter().zip(&layout.headings).zip(&layout.roles).enumerate();
        table.columns =
            columns.map(|(index, ((part, heading), &role))| column(index, part, heading, role, rows)).collect();
        for (column, first_day) in table.columns.iter_mut().zip(&layout.first_days) {
            if column.kind == ColumnKind::Date && first_day.is_none() {
                count_days(&mut column.values);
            }
        }
        if let Some(headers) = headers {
            labview::describe(&mut table, rows, headers);
        }

        if options.blank_rows.is_none() && !table.blank_rows.is_empty() && is_evenly_timed(&table) {
            all.blank_lines.add(table.blank_rows.len() as u64, table.line_of(table.blank_rows[0]).unwrap_or(0));
            remove_blank_rows(&mut table, rows);
        }
        let last_line = table.line_of(rows - 1).unwrap_or(0);
        for (Skipped { count, line }, what) in [
            (all.blank_lines, "skipped blank lines"),
            (all.comments, "skipped comment lines among the data"),
            (all.quoted_rows, "quoted cells hold a line that could be a row"),
        ] {
            if count > 0 && line <= last_line {
                table.notes.push(format!("{what}: {count}, the first at line {line}"));
            }
        }
        Ok(table.finish())
    }
}

/// A rare short row among full ones has lost a cell, and there is no telling which. Short rows at the end, or many
/// of them, only mean that the last columns have fewer values.
fn condemn_short_rows(all: &mut Chunk, rows: usize, layout: &Layout) {
    let mut short = &all.short_rows[..all.short_rows.partition_point(|&(row, _)| row < rows)];
    let mut end = rows;
    while let [before @ .., (row, _)] = short
        && row + 1 == end
    {
        short = before;
        end = *row;
    }
    if short.len() > 1 + rows / 20 {
        return;
    }
    for (part, _) in all.parts.iter_mut().zip(&layout.roles).filter(|(_, role)| **role != Role::Other) {
        for &(row, found) in short {
            let Some(value) = part.values.get_mut(row).filter(|value| !is_bad(**value)) else { continue };
            *value = BAD;
            part.report(row, || Problem::CellCount { found, expected: layout.required });
        }
    }
}

fn column(index: usize, mut part: ColumnPart, heading: &Heading, role: Role, rows: usize) -> Column {
    part.values.truncate(rows);
    if part.values.is_empty() {
        part.values.extend(heading.scalar);
    }
    part.bad_cells.retain(|cell| cell.row < rows);
    let last_used = part.values.iter().rposition(|&value| !value.is_nan() || is_bad(value));
    let kind = match last_used {
        None => ColumnKind::Empty,
        _ if role == Role::Date => ColumnKind::Date,
        _ if role == Role::Other && part.values.iter().all(|value| value.is_nan()) => ColumnKind::Text,
        Some(0) => ColumnKind::Scalar,
        Some(_) => ColumnKind::Signal,
    };
    // A signal keeps its empty cells at the end, so that it cannot pass for a shorter record.
    let length = match kind {
        ColumnKind::Signal | ColumnKind::Date | ColumnKind::Empty => rows,
        _ => usize::from(kind == ColumnKind::Scalar),
    };
    part.values.resize(length, f64::NAN);
    part.values.shrink_to_fit();

    let mut column = Column { kind, bad_cells: part.bad_cells, ..Column::new(heading.name.clone(), part.values) };
    let own_unit = split_unit(&heading.name);
    column.unit = heading.unit.clone().or(own_unit.map(|(_, unit)| unit.into()));
    column.aliases.extend(own_unit.map(|(name, _)| name.into()).into_iter().chain(heading.aliases.iter().cloned()));
    if heading.name.is_empty() {
        column.name = format!("column{}", index + 1);
    } else if is_number(heading.name.as_bytes()) {
        // A bare number selects by position, so it cannot also be a name.
        column.name = format!("ch{}", heading.name);
        column.aliases.push(heading.name.clone());
    }
    column
}

fn remove_blank_rows(table: &mut Table, rows: usize) {
    let blank = std::mem::take(&mut table.blank_rows);
    let moved = |row: usize| row - blank.partition_point(|&other| other < row);
    let is_kept = |row: &usize| blank.binary_search(row).is_err();
    let mut starts: Vec<usize> =
        table.lines.iter().map(|&(row, _)| row).chain(blank.iter().map(|row| row + 1)).collect();
    starts.sort_unstable();
    let starts = starts.into_iter().filter(|row| *row < rows && is_kept(row));
    table.lines = starts.filter_map(|row| Some((moved(row), table.line_of(row)?))).collect();
    for column in &mut table.columns {
        let mut rows = 0..;
        column.values.retain(|_| rows.next().is_some_and(|row| is_kept(&row)));
        column.bad_cells.iter_mut().for_each(|cell| cell.row = moved(cell.row));
    }
}
