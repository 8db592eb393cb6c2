//! Turns arrays into named columns, within the limits.

use std::io::Read;

use rayon::prelude::*;

use super::array::{Array, Numbers, element_count, orient};
use super::damaged;
use crate::error::{list_first, printable};
use crate::{ChannelsIn, Column, ErrorKind, Format, ReadOptions, Table, limits};

/// How many skipped variables the note names.
const NAMES_NOTED: usize = 3;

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

    /// Counts variables, fields, cells or channels.
    pub fn count_variables(&mut self, count: usize) -> Result<(), ErrorKind> {
        self.variables += count as u64;
        limits::check("variables, fields, cells and channels", self.variables, limits::VARIABLES as u64)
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

    /// Says what an array of this shape is, if it would be skipped, so that it need not be unpacked.
    pub fn check_shape(&self, shape: &[u64]) -> Result<(), String> {
        orient(shape, false, self.channels_in).map(drop)
    }

    /// Makes a column of each channel and gives those, or none if the array is skipped.
    pub fn add(&mut self, name: &str, array: &Array<'_>) -> Result<&mut [Column], ErrorKind> {
        let name = printable(name.as_bytes(), limits::NAME_CHARS);
        let parts: Vec<(Numbers<'_>, &str)> = match array.imaginary {
            Some(imaginary) => vec![(array.real, "_re"), (imaginary, "_im")],
            None => vec![(array.real, "")],
        };
        let (samples, channels) = match orient(array.shape, array.column_major, self.channels_in) {
            Ok(oriented) => oriented,
            Err(what) => {
                self.skip(&name, what);
                return Ok(&mut []);
            }
        };
        let count = element_count(array.shape);
        let end = |part: &Numbers<'_>| {
            (count - 1).saturating_mul(part.stride as u64).saturating_add(part.element.size as u64)
        };
        if parts.iter().any(|(part, _)| end(part) > part.bytes.len() as u64) {
            return Err(damaged(self.table.format, format!("`{name}` has fewer values than its shape needs")));
        }
        self.values += count * parts.len() as u64;
        limits::check_values(self.values, self.max_values)?;
        let columns = channels.len() * parts.len();
        self.count_variables(columns)?;

        // A field can be chosen without the structs around it.
        let tails: Vec<&str> = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]).collect();
        self.table.columns.par_extend((0..columns).into_par_iter().map(|index| {
            let channel = &channels[index / parts.len()];
            let (part, part_suffix) = parts[index % parts.len()];
            let bytes = &part.bytes[channel.start * part.stride..];
            let values = part.element.gather(bytes, samples.step * part.stride, samples.length);
            let suffix = format!("{}{part_suffix}", channel.suffix);
            let mut column = Column::new(format!("{name}{suffix}"), values);
            column.aliases.extend(tails.iter().map(|tail| tail.to_string()));
            if columns > 1 {
                column.variable = Some(name.clone());
                column.aliases.extend(tails.iter().map(|tail| format!("{tail}{suffix}")));
            }
            column
        }));
        let first = self.table.columns.len() - columns;
        Ok(&mut self.table.columns[first..])
    }

    pub fn into_table(mut self) -> Result<Table, ErrorKind> {
        let skipped = &self.table.skipped;
        let note = match &skipped[..] {
            [] => None,
            [(name, what)] => Some(format!("skipped `{name}`, which is {what}")),
            [(_, what), ..] => {
                let names: Vec<String> = skipped.iter().map(|(name, _)| name.clone()).collect();
                Some(format!("skipped {}; the first is {what}", list_first(&names, NAMES_NOTED)))
            }
        };
        if self.table.columns.is_empty() {
            return Err(ErrorKind::NoData { reason: note.unwrap_or_else(|| "the file has no variables".into()) });
        }
        self.table.notes.extend(note);
        Ok(self.table.finish())
    }
}
