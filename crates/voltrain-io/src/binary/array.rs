//! Turns arrays of any shape, order and type into named columns, within the limits.

use std::io::Read;

use rayon::prelude::*;

use super::damaged;
use super::element::Element;
use crate::error::{list, printable};
use crate::{ChannelsIn, Column, ErrorKind, Format, ReadOptions, Table, limits};

/// The real or the imaginary parts of an array: one number every `stride` bytes.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub element: Element,
    pub bytes: &'a [u8],
    pub stride: usize,
}

impl<'a> Numbers<'a> {
    pub fn packed(element: Element, bytes: &'a [u8]) -> Self {
        Self { element, bytes, stride: element.size }
    }
}

pub(super) struct Array<'a> {
    pub shape: &'a [u64],
    pub column_major: bool,
    pub real: Numbers<'a>,
    pub imaginary: Option<Numbers<'a>>,
}

/// The number of elements, which saturates so that it fails any limit.
pub(super) fn element_count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

pub(super) struct Collector {
    pub table: Table,
    pub channels_in: Option<ChannelsIn>,
    max_values: u64,
    values: u64,
    unpacked_bytes: u64,
    variables: u64,
}

impl Collector {
    pub fn new(format: Format, options: &ReadOptions) -> Self {
        let &ReadOptions { channels_in, max_values, .. } = options;
        Self { table: Table::new(format), channels_in, max_values, values: 0, unpacked_bytes: 0, variables: 0 }
    }

    /// Counts a variable, field or cell that lies `depth` levels down.
    pub fn enter(&mut self, depth: usize) -> Result<(), ErrorKind> {
        self.variables += 1;
        limits::check("levels of nesting", depth as u64, limits::NESTING as u64)?;
        limits::check("variables, fields and cells", self.variables, limits::VARIABLES as u64)
    }

    /// Counts `size` bytes before they are unpacked.
    pub fn will_unpack(&mut self, size: u64) -> Result<(), ErrorKind> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        let limit = self.max_values.saturating_mul(8).saturating_add(1 << 20);
        limits::check("bytes once unpacked (--max-values raises this limit)", self.unpacked_bytes, limit)
    }

    /// Unpacks a stream that claims to hold `size` bytes. Memory grows with what arrives, not with the claim.
    pub fn unpack(&mut self, stream: impl Read, size: u64) -> Result<Vec<u8>, ErrorKind> {
        self.will_unpack(size)?;
        let mut bytes = Vec::new();
        // Asking for one byte more reaches the end of the stream, where its checksum is verified.
        stream.take(size.saturating_add(1)).read_to_end(&mut bytes).map_err(|e| damaged(self.table.format, e))?;
        if bytes.len() as u64 != size {
            return Err(damaged(self.table.format, "compressed data does not have its stated size"));
        }
        Ok(bytes)
    }

    /// Records a variable that holds no signal; `what` completes "it is".
    pub fn skip(&mut self, name: &str, what: impl Into<String>) {
        self.table.skipped.push((printable(name.as_bytes(), limits::NAME_CHARS), what.into()));
    }

    pub fn add(&mut self, name: &str, array: &Array<'_>) -> Result<(), ErrorKind> {
        let name = printable(name.as_bytes(), limits::NAME_CHARS);
        let parts: Vec<(Numbers<'_>, &str)> = match array.imaginary {
            Some(imaginary) => vec![(array.real, "_re"), (imaginary, "_im")],
            None => vec![(array.real, "")],
        };
        let count = element_count(array.shape);
        if count == 0 {
            self.skip(&name, "empty");
            return Ok(());
        }
        let end = |part: &Numbers<'_>| {
            (count - 1).saturating_mul(part.stride as u64).saturating_add(part.element.size as u64)
        };
        if parts.iter().any(|(part, _)| end(part) > part.bytes.len() as u64) {
            return Err(damaged(self.table.format, format!("`{name}` has fewer values than its shape needs")));
        }
        let Some((samples, channels)) = self.orient(array) else {
            let shape = array.shape.iter().take(8).map(u64::to_string).collect::<Vec<_>>().join("×");
            self.skip(
                &name,
                format!("a {shape} array, not a vector or a matrix of up to {} channels", limits::CHANNELS),
            );
            return Ok(());
        };
        self.values += count * parts.len() as u64;
        limits::check_values(self.values, self.max_values)?;
        let columns = channels.length * parts.len();
        limits::check("columns", (self.table.columns.len() + columns) as u64, limits::COLUMNS as u64)?;

        // A field can be chosen without the structs around it.
        let tails: Vec<&str> = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]).collect();
        self.table.columns.par_extend((0..columns).into_par_iter().map(|index| {
            let channel = index / parts.len();
            let (part, part_suffix) = parts[index % parts.len()];
            let bytes = &part.bytes[channel * channels.step * part.stride..];
            let values = part.element.gather(bytes, samples.step * part.stride, samples.length);
            let number = if channels.length > 1 { format!("_{}", channel + 1) } else { String::new() };
            let mut column = Column::new(format!("{name}{number}{part_suffix}"), values);
            column.aliases.extend(tails.iter().map(|tail| tail.to_string()));
            if columns > 1 {
                column.variable = Some(name.clone());
                column.aliases.extend(tails.iter().map(|tail| format!("{tail}{number}{part_suffix}")));
            }
            column
        }));
        Ok(())
    }

    /// The axes of time and of channels, if the array is a vector or a matrix once axes of length 1 are dropped.
    fn orient(&self, array: &Array<'_>) -> Option<(Axis, Axis)> {
        let lengths: Vec<usize> = array.shape.iter().filter(|&&length| length != 1).map(|&n| n as usize).collect();
        let axis = |length, step| Axis { length, step };
        let (down, across) = match lengths[..] {
            [] => return Some((axis(1, 1), axis(1, 1))),
            [length] => return Some((axis(length, 1), axis(1, 1))),
            [rows, columns] if array.column_major => (axis(rows, 1), axis(columns, rows)),
            [rows, columns] => (axis(rows, columns), axis(columns, 1)),
            _ => return None,
        };
        let in_rows = self.channels_in.map_or(across.length > down.length, |lie| lie == ChannelsIn::Rows);
        Some(if in_rows { (across, down) } else { (down, across) }).filter(|(_, c)| c.length <= limits::CHANNELS)
    }

    pub fn into_table(mut self) -> Result<Table, ErrorKind> {
        let skipped = &self.table.skipped;
        let note = match &skipped[..] {
            [] => None,
            [(name, what)] => Some(format!("skipped `{name}`, which is {what}")),
            _ => {
                let names: Vec<String> = skipped.iter().map(|(name, _)| name.clone()).collect();
                Some(format!("skipped {}, which hold no signals (the first is {})", list(&names), skipped[0].1))
            }
        };
        if self.table.columns.is_empty() {
            return Err(ErrorKind::NoData { reason: note.unwrap_or_else(|| "the file has no variables".into()) });
        }
        self.table.notes.extend(note);
        Ok(self.table.finish())
    }
}

/// A direction through an array: how many elements it has, and how many elements apart they are stored.
struct Axis {
    length: usize,
    step: usize,
}

/// The name of element `index` of a struct array or a cell array of `count`.
pub(super) fn element_name(name: &str, index: usize, count: u64) -> String {
    if count == 1 { name.into() } else { format!("{name}_{}", index + 1) }
}

pub(super) const OBJECT: &str =
    "a MATLAB object, such as a table, a string or iddata; save its numbers as plain arrays";
pub(super) const SPARSE: &str = "a sparse matrix; save full() of it";
