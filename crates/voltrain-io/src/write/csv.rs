//! Comma-separated output.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

/// A spreadsheet takes text that starts with one of these for a formula.
pub(crate) const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
const CELLS_PER_TASK: usize = 1 << 14;
const TASKS_PER_THREAD: usize = 4;

/// The cells of one column to write.
#[derive(Debug, Clone, Copy)]
pub enum Cells<'a> {
    /// Written with the fewest digits that read back to the same bits.
    Numbers(&'a [f64]),
    /// Written so that a spreadsheet keeps them as text.
    Text(&'a [&'a str]),
}

impl Cells<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }
}

/// Writes a header and a line per row, then flushes. It writes in large blocks, so `out` needs no buffer.
///
/// Text that a spreadsheet would run as a formula gets a leading `'`, which this crate's reader takes off again.
/// Columns that differ in length, or in number from `names`, are an [`io::ErrorKind::InvalidInput`].
pub fn write_csv(mut out: impl Write, names: &[impl AsRef<str>], columns: &[Cells<'_>]) -> io::Result<()> {
    let rows = columns.first().map_or(0, Cells::len);
    if columns.is_empty() || names.len() != columns.len() || columns.iter().any(|column| column.len() != rows) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a CSV file needs named columns of one length"));
    }
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut header = Vec::new();
    format_rows(&mut header, &names.chunks(1).map(Cells::Text).collect::<Vec<_>>(), 0..1);
    out.write_all(&header)?;

    let task_rows = CELLS_PER_TASK.div_ceil(columns.len());
    let mut buffers = vec![Vec::new(); (TASKS_PER_THREAD * rayon::current_num_threads()).min(rows / task_rows + 1)];
    for first in (0..rows).step_by(task_rows * buffers.len()) {
        buffers.par_iter_mut().enumerate().for_each(|(task, buffer)| {
            let start = first + task * task_rows;
            // On the stack, so that threads do not share a cache line for the lengths.
            let mut text = std::mem::take(buffer);
            text.clear();
            format_rows(&mut text, columns, start..rows.min(start + task_rows));
            *buffer = text;
        });
        buffers.iter().try_for_each(|buffer| out.write_all(buffer))?;
    }
    out.flush()
}

fn format_rows(out: &mut Vec<u8>, columns: &[Cells<'_>], rows: Range<usize>) {
    let mut digits = zmij::Buffer::new();
    for row in rows {
        for column in columns {
            match column {
                Cells::Numbers(cells) => {
                    let number = digits.format(cells[row]).as_bytes();
                    out.extend_from_slice(number.strip_suffix(b".0").unwrap_or(number));
                }
                Cells::Text(cells) => format_text(out, cells[row]),
            }
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
}

fn format_text(out: &mut Vec<u8>, text: &str) {
    const BREAKS: [char; 5] = [',', ';', '\t', '\r', '\n'];
    let quote: &[u8] = if text.contains(BREAKS) || text.contains('"') { b"\"" } else { b"" };
    out.extend_from_slice(quote);
    // A spreadsheet set to another delimiter starts a cell after any break, whatever the quotes say.
    for part in text.split_inclusive(BREAKS) {
        if part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS) {
            out.push(b'\'');
        }
        for byte in part.bytes() {
            out.extend((byte == b'"').then_some(b'"'));
            out.push(byte);
        }
    }
    out.extend_from_slice(quote);
}
