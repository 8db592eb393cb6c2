//! Takes the headers out of the text, in the file's order, so that the rows between can be parsed in parallel.

use crate::error::printable;
use crate::text::cursor::{Cursor, lines};
use crate::text::{date, number};
use crate::{Decimal, Delimiter, ErrorKind, limits};

pub(super) const MAGIC: &[u8] = b"LabVIEW Measurement";
/// The first cell of the line of names, which ends the header of each segment.
pub(super) const NAMES_KEY: &str = "X_Value";

pub(super) enum Line {
    Data,
    Names,
    Setting,
    /// Part of a block of free content.
    Special,
}

/// Tells what each line is, from its first cell and the lines before.
#[derive(Default)]
pub(super) struct Scanner {
    has_names: bool,
    in_header: bool,
    in_special: bool,
}

impl Scanner {
    pub fn classify(&mut self, key: &[u8]) -> Line {
        if self.in_special || key == b"***Start_Special***" {
            self.in_special = key != b"***End_Special***";
            Line::Special
        } else if key == NAMES_KEY.as_bytes() {
            self.has_names = true;
            self.in_header = false;
            Line::Names
        } else if !self.has_names
            || (key.first().is_some_and(|first| *first == b'*' || first.is_ascii_uppercase()))
                && (self.in_header || opens_header(key))
        {
            self.in_header = true;
            Line::Setting
        } else {
            Line::Data
        }
    }
}

fn opens_header(key: &[u8]) -> bool {
    const KEYS: &str = "Channels Samples Date Time X0 Delta_X Notes";
    [MAGIC, b"***", b"X_", b"Y_", b"Test_", b"UUT_"].iter().any(|prefix| key.starts_with(prefix))
        || KEYS.split(' ').any(|known| known.as_bytes() == key)
}

/// What a segment's header says of one column.
#[derive(Clone, Default)]
pub(super) struct Channel {
    pub unit: Option<String>,
    pub samples: Option<f64>,
    pub delta_x: Option<f64>,
    pub x0: Option<f64>,
    pub day: Option<i64>,
    pub time_of_day: Option<f64>,
    /// X is a frequency or the like.
    pub is_untimed: bool,
}

impl Channel {
    fn set(&mut self, key: &[u8], cell: &[u8]) {
        // LabVIEW never separates thousands.
        let mark = if cell.contains(&b',') { Decimal::Comma } else { Decimal::Point };
        let number = || number::with_mark(cell, mark).filter(|number| number.is_finite());
        match key {
            b"Y_Unit_Label" => self.unit = Some(printable(cell, limits::NAME_CHARS)),
            b"Samples" => self.samples = number(),
            b"Delta_X" => self.delta_x = number().filter(|step| step.is_normal() && *step > 0.0),
            b"X0" => self.x0 = number(),
            b"Date" => self.day = date::parse(cell).and_then(|moment| moment.day),
            b"Time" => self.time_of_day = date::parse(cell).map(|moment| moment.seconds),
            b"X_Dimension" => self.is_untimed = !cell.eq_ignore_ascii_case(b"time"),
            _ => {}
        }
    }
}

/// The headers so far.
pub(in crate::text) struct Headers {
    /// For each segment, the line of its names and an entry per column.
    pub(super) segments: Vec<(u64, Vec<Channel>)>,
    /// The header being read. What it leaves out stays as it was in the one before.
    channels: Vec<Channel>,
    names: Option<Vec<u8>>,
    scanner: Scanner,
    delimiter: Delimiter,
    line: u64,
    max_values: u64,
}

impl Headers {
    pub fn new(delimiter: Delimiter, columns: usize, max_values: u64) -> Self {
        let channels = vec![Channel::default(); columns];
        Self {
            segments: Vec::new(),
            channels,
            names: None,
            scanner: Scanner::default(),
            delimiter,
            line: 0,
            max_values,
        }
    }

    /// Reads the headers in the next run of whole lines, and gives those lines back with the headers blank.
    pub fn remove(&mut self, text: &[u8]) -> Result<Vec<u8>, ErrorKind> {
        let mut rows = Vec::with_capacity(text.len());
        for line in lines(text) {
            self.line += 1;
            let mut cursor = Cursor::new(line, self.delimiter);
            let mut cells = cursor.record().map(|cell| cell.text);
            let key = cells.next().unwrap_or_default();
            match self.scanner.classify(key) {
                Line::Data => {
                    rows.extend_from_slice(line);
                    continue;
                }
                Line::Names => self.start_segment(line.trim_ascii())?,
                Line::Setting => {
                    let stated = self.channels.iter_mut().skip(1).zip(cells).filter(|(_, cell)| !cell.is_empty());
                    stated.for_each(|(channel, cell)| channel.set(key, cell));
                }
                Line::Special => {}
            }
            // The space keeps this line's end apart from a carriage return before it.
            rows.extend_from_slice(b" \n");
        }
        Ok(rows)
    }

    fn start_segment(&mut self, names: &[u8]) -> Result<(), ErrorKind> {
        if self.names.get_or_insert_with(|| names.into()) != names {
            return Err(ErrorKind::Ambiguous {
                line: self.line,
                reason: "this segment has other channels than the first".into(),
                remedy: "split the file".into(),
            });
        }
        // A header takes memory for each column, whether or not rows follow.
        limits::check_values(
            (self.segments.len() * self.channels.len() * size_of::<Channel>() / 8) as u64,
            self.max_values,
        )?;
        self.segments.push((self.line, self.channels.clone()));
        Ok(())
    }
}
