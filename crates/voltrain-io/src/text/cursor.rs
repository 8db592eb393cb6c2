//! Splits text into records and cells, without allocating.

use memchr::{memchr, memchr2};

use crate::{Delimiter, ErrorKind, limits};

#[derive(Clone, Copy, Default)]
pub(super) struct Cell<'a> {
    /// Without quotes and padding. A doubled quote inside is still doubled.
    pub text: &'a [u8],
    pub quoted: bool,
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
    /// The line ends passed so far, those inside quotes included.
    pub lines: u64,
    /// Whether the last cell read was the last of its record.
    pub record_ended: bool,
    delimiter: u8,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], delimiter: Delimiter) -> Self {
        let delimiter = match delimiter {
            Delimiter::Comma => b',',
            Delimiter::Semicolon => b';',
            Delimiter::Tab => b'\t',
            Delimiter::Pipe => b'|',
            Delimiter::Space => b' ',
        };
        Self { rest: text, lines: 0, record_ended: false, delimiter }
    }

    /// The fast path: reads the next cell if it is a plain number with a decimal point, in one pass over its bytes.
    #[inline]
    pub fn plain_number(&mut self) -> Option<f64> {
        let text = self.unpadded(self.rest);
        let (value, length) = fast_float2::parse_partial(text).ok()?;
        self.end_cell(&text[length..]).then_some(value)
    }

    pub fn cell(&mut self) -> Cell<'a> {
        let text = self.unpadded(self.rest);
        // A quote that is not closed at the end of a cell is an ordinary character, so it cannot swallow the file.
        if let Some(inside) = quoted(text)
            && self.end_cell(&text[inside.len() + 2..])
        {
            self.lines += count_line_ends(inside);
            return Cell { text: inside.trim_ascii(), quoted: true };
        }
        let ends = |&byte: &u8| {
            byte == self.delimiter || byte == b'\n' || byte == b'\r' || (byte == b'\t' && self.delimiter == b' ')
        };
        let (cell, rest) = text.split_at(text.iter().position(ends).unwrap_or(text.len()));
        self.end_cell(rest);
        // Old DOS programs end a file with Ctrl-Z.
        Cell { text: cell.strip_suffix(b"\x1a").unwrap_or(cell).trim_ascii(), quoted: false }
    }

    /// The cells of the next record.
    pub fn record(&mut self) -> impl Iterator<Item = Cell<'a>> {
        self.record_ended = false;
        std::iter::from_fn(|| (!self.record_ended).then(|| self.cell()))
    }

    #[inline]
    fn unpadded(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let [byte, rest @ ..] = text
            && (*byte == b' ' || (*byte == b'\t' && self.delimiter != b'\t'))
        {
            text = rest;
        }
        text
    }

    /// Moves past the delimiter or line end that `text` starts with, if it does.
    #[inline]
    fn end_cell(&mut self, text: &'a [u8]) -> bool {
        let after = self.unpadded(text);
        (self.rest, self.record_ended) = match after {
            [byte, rest @ ..] if *byte == self.delimiter => (rest, false),
            [] => (after, true),
            [b'\n' | b'\r', ..] => {
                self.lines += 1;
                (&after[line_end_length(after)..], true)
            }
            _ if self.delimiter == b' ' && after.len() < text.len() => (after, false),
            _ => return false,
        };
        true
    }
}

/// What lies between the quote that `text` starts with and the one that closes it.
fn quoted(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_prefix(b"\"")?;
    let window = &text[..text.len().min(limits::QUOTED_CELL_BYTES)];
    let mut length = 0;
    loop {
        length += memchr(b'"', window.get(length..)?)?;
        if text.get(length + 1) != Some(&b'"') {
            return Some(&text[..length]);
        }
        length += 2;
    }
}

/// `\r\r\n` is what a CSV writer leaves in a file that was opened in text mode on Windows.
#[inline]
fn line_end_length(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r', b'\r', b'\n', ..] => 3,
        _ => 1,
    }
}

/// The length of the first line with its end.
pub(super) fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).map_or(text.len(), |end| end + line_end_length(&text[end..]))
}

/// Each line with its end.
pub(super) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..line_length(text)).filter(|line| !line.is_empty()))
}

fn count_line_ends(text: &[u8]) -> u64 {
    lines(text).filter(|line| matches!(line.last(), Some(b'\n' | b'\r'))).count() as u64
}

/// The first offset past `target` at which a record starts, or the end of `text`.
pub(super) fn record_boundary(text: &[u8], target: usize, delimiter: Delimiter) -> usize {
    let Some(tail) = text.get(target..) else { return text.len() };
    let line_end = target + line_length(tail);
    if memchr(b'"', &text[..line_end]).is_none() {
        return line_end;
    }
    // A line end may be inside quotes, and only a walk from a known boundary can tell.
    let mut cursor = Cursor::new(text, delimiter);
    while text.len() - cursor.rest.len() < line_end {
        cursor.record().for_each(drop);
    }
    text.len() - cursor.rest.len()
}

pub(super) fn check_line_length(length: usize) -> Result<(), ErrorKind> {
    limits::check("bytes on one line", length as u64, limits::LINE_BYTES as u64)
}
