//! MATLAB v4: one matrix after another, each behind five 32-bit integers and its name.

use super::array::{Array, Numbers, element_count};
use super::collector::Collector;
use super::damaged;
use super::element::{Class, Element, unsigned};
use super::nesting::SPARSE;
use crate::{ErrorKind, Format, limits};

const HEADER_BYTES: usize = 20;
const TEXT: u64 = 1;
const SPARSE_KIND: u64 = 2;

struct Header<'a> {
    name: &'a [u8],
    element: Element,
    /// Numbers, text or a sparse matrix.
    kind: u64,
    shape: [u64; 2],
    is_complex: bool,
}

impl<'a> Header<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (words, rest) = bytes.split_at_checked(HEADER_BYTES)?;
        // The decimal digits of the first word are the byte order, a zero, the type of number and the kind.
        let big_endian = unsigned(&words[..4], false) >= 100;
        let word = |index: usize| unsigned(&words[4 * index..][..4], big_endian);
        let code = word(0).checked_sub(if big_endian { 1000 } else { 0 })?;
        let (class, size) = match code / 10 {
            0 => (Class::Float, 8),
            1 => (Class::Float, 4),
            2 => (Class::Signed, 4),
            3 => (Class::Signed, 2),
            4 => (Class::Unsigned, 2),
            5 => (Class::Unsigned, 1),
            _ => return None,
        };
        let name = rest.get(..word(4) as usize)?.strip_suffix(b"\0")?;
        let is_name = name.first()?.is_ascii_graphic() && name.len() <= limits::NAME_CHARS;
        let element = Element::new(class, size, big_endian)?;
        let header = Self { name, element, kind: code % 10, shape: [word(1), word(2)], is_complex: word(3) == 1 };
        (is_name && header.kind <= SPARSE_KIND && word(3) <= 1).then_some(header)
    }
}

/// The format has no signature, but few other files start with a valid header.
pub(crate) fn is_matlab4(start: &[u8]) -> bool {
    Header::parse(start).is_some()
}

pub(super) fn read(mut rest: &[u8], collector: &mut Collector) -> Result<(), ErrorKind> {
    while !rest.is_empty() {
        collector.count_variables(1)?;
        let header = Header::parse(rest).ok_or_else(|| damaged(Format::Matlab, "a variable has no valid header"))?;
        let name = String::from_utf8_lossy(header.name);
        let name = name.trim_end_matches('\0');
        rest = &rest[HEADER_BYTES + header.name.len() + 1..];
        let size = element_count(&header.shape).saturating_mul(header.element.size as u64);
        let mut part = || match rest.split_off(..size as usize) {
            Some(bytes) => Ok(Numbers::packed(header.element, bytes)),
            None => Err(damaged(Format::Matlab, format!("`{name}` runs past the end"))),
        };
        let real = part()?;
        // A sparse matrix keeps its imaginary parts in a column.
        let imaginary = (header.is_complex && header.kind != SPARSE_KIND).then(part).transpose()?;
        match header.kind {
            TEXT => collector.skip(name, "text"),
            SPARSE_KIND => collector.skip(name, SPARSE),
            _ => _ = collector.add(name, &Array { shape: &header.shape, column_major: true, real, imaginary })?,
        }
    }
    Ok(())
}
