//! MATLAB v5 to v7: a 128-byte header, then tagged elements, each perhaps compressed and perhaps holding more.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::array::{Array, Numbers, element_count};
use super::collector::Collector;
use super::element::{Class, Element, unsigned};
use super::nesting::{Level, OBJECT, SPARSE, element_name};
use crate::error::printable;
use crate::{ErrorKind, Format, limits};

const HEADER_BYTES: usize = 128;
// Types of element.
const MATRIX: u64 = 14;
const COMPRESSED: u64 = 15;
// Classes of array.
const CELL: u64 = 1;
const STRUCT: u64 = 2;
const CHAR: u64 = 4;
const SPARSE_CLASS: u64 = 5;
const NUMERIC: std::ops::RangeInclusive<u64> = 6..=15;
const OPAQUE: u64 = 17;
const COMPLEX_FLAG: u64 = 0x800;

fn damaged(reason: &str) -> ErrorKind {
    super::damaged(Format::Matlab, reason)
}

/// A run of tagged elements.
#[derive(Clone, Copy)]
struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    /// The type and the content of the next element.
    fn next(&mut self) -> Result<(u64, &'a [u8]), ErrorKind> {
        let cut = || damaged("an element runs past the end");
        let tag = self.rest.split_off(..8).ok_or_else(cut)?;
        let kind = unsigned(&tag[..4], self.big_endian);
        // Up to four bytes of content fit in the tag itself.
        if kind >> 16 != 0 {
            return Ok((kind & 0xffff, tag[4..].get(..(kind >> 16) as usize).ok_or_else(cut)?));
        }
        let size = unsigned(&tag[4..], self.big_endian) as usize;
        let content = self.rest.split_off(..size).ok_or_else(cut)?;
        if kind != COMPRESSED {
            self.rest = self.rest.get(size.next_multiple_of(8) - size..).unwrap_or_default();
        }
        Ok((kind, content))
    }

    fn integers(&mut self) -> Result<Vec<u64>, ErrorKind> {
        let words = self.next()?.1.chunks_exact(4);
        limits::check("dimensions in one array", words.len() as u64, 64)?;
        Ok(words.map(|word| unsigned(word, self.big_endian)).collect())
    }

    /// MATLAB stores an array in the smallest type that holds its values, whatever its class.
    fn numbers(&mut self, count: u64) -> Result<Numbers<'a>, ErrorKind> {
        let (kind, bytes) = self.next()?;
        let (class, size) = match kind {
            1 | 3 | 5 => (Class::Signed, 1 << (kind / 2)),
            2 | 4 | 6 => (Class::Unsigned, 1 << (kind / 2 - 1)),
            7 => (Class::Float, 4),
            9 => (Class::Float, 8),
            12 => (Class::Signed, 8),
            13 => (Class::Unsigned, 8),
            _ => return Err(damaged("an array has an unknown type of number")),
        };
        Element::new(class, size, self.big_endian)
            .filter(|_| count.checked_mul(size as u64) == Some(bytes.len() as u64))
            .map(|element| Numbers::packed(element, bytes))
            .ok_or_else(|| damaged("an array's size does not match its shape"))
    }

    /// The names of a struct's fields, each behind a dot.
    fn field_suffixes(&mut self) -> Result<Vec<String>, ErrorKind> {
        let width = self.integers()?.first().map_or(1, |&width| width.max(1));
        let names = self.next()?.1.chunks(width as usize);
        limits::check("fields in one struct", names.len() as u64, limits::VARIABLES as u64)?;
        Ok(names.map(|name| format!(".{}", text(name))).collect())
    }

    fn matrix(&mut self) -> Result<Self, ErrorKind> {
        match self.next()? {
            (MATRIX, rest) => Ok(Self { rest, ..*self }),
            _ => Err(damaged("a field or cell is not an array")),
        }
    }
}

pub(super) fn read(bytes: &[u8], collector: &mut Collector) -> Result<(), ErrorKind> {
    let big_endian = match bytes.get(HEADER_BYTES - 2..HEADER_BYTES) {
        Some(b"IM") => false,
        Some(b"MI") => true,
        _ => return Err(damaged("the header is incomplete")),
    };
    let mut file = Elements { rest: &bytes[HEADER_BYTES..], big_endian };
    while !file.rest.is_empty() {
        match file.next()? {
            (MATRIX, rest) => variable(Elements { rest, big_endian }, None, Level::TOP, collector)?,
            (COMPRESSED, packed) => {
                let mut stream = ZlibDecoder::new(packed);
                let mut tag = [0; 8];
                if stream.read_exact(&mut tag).is_err() || unsigned(&tag[..4], big_endian) != MATRIX {
                    return Err(damaged("a compressed variable cannot be unpacked"));
                }
                let content = collector.unpack(stream, unsigned(&tag[4..], big_endian))?;
                variable(Elements { rest: &content, big_endian }, None, Level::TOP, collector)?;
            }
            _ => return Err(damaged("an element is not a variable")),
        }
    }
    Ok(())
}

fn text(bytes: &[u8]) -> String {
    printable(bytes.split(|&byte| byte == 0).next().unwrap_or_default(), limits::NAME_CHARS)
}

/// Reads one array. A field or a cell has no name of its own and gets its `path`.
fn variable(
    mut parts: Elements<'_>,
    path: Option<String>,
    level: Level,
    collector: &mut Collector,
) -> Result<(), ErrorKind> {
    collector.count_variables(1)?;
    if parts.rest.is_empty() {
        collector.skip(&path.unwrap_or_default(), "empty");
        return Ok(());
    }
    let flags = *parts.integers()?.first().ok_or_else(|| damaged("an array has no class"))?;
    let class = flags & 0xff;
    let shape = if class == OPAQUE { Vec::new() } else { parts.integers()? };
    let own_name = text(parts.next()?.1);
    let name = path.unwrap_or(own_name);
    let count = element_count(&shape);
    match class {
        // The nameless variable at the end holds the innards of the file's objects.
        _ if name.is_empty() => {}
        _ if count == 0 => collector.skip(&name, "empty"),
        class if NUMERIC.contains(&class) => {
            let real = parts.numbers(count)?;
            let imaginary = (flags & COMPLEX_FLAG != 0).then(|| parts.numbers(count)).transpose()?;
            collector.add(&name, &Array { shape: &shape, column_major: true, real, imaginary })?;
        }
        CELL | STRUCT => {
            // A cell array is read as a struct array with one field that has no name.
            let fields = if class == CELL { vec![String::new()] } else { parts.field_suffixes()? };
            let size = if count == 1 { 1 } else { count.saturating_mul(fields.len().max(1) as u64) };
            match level.inside(size) {
                Err(what) => collector.skip(&name, what),
                Ok(level) => {
                    for index in 0..count as usize {
                        for field in &fields {
                            let path = element_name(&name, index, count) + field;
                            variable(parts.matrix()?, Some(path), level, collector)?;
                        }
                    }
                }
            }
        }
        CHAR => collector.skip(&name, "text"),
        SPARSE_CLASS => collector.skip(&name, SPARSE),
        _ => collector.skip(&name, OBJECT),
    }
    Ok(())
}
