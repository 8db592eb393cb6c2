//! NumPy's `.npy` (a Python dictionary, then the raw array) and `.npz` (a zip archive of those).

use std::io::Cursor;

use zip::result::ZipError;

use super::array::{Array, Numbers, element_count};
use super::collector::Collector;
use super::damaged;
use super::element::{Class, Element, are_extended, unsigned};
use super::literal::Literal;
use crate::table::{DAY, seconds_in};
use crate::{ColumnKind, ErrorKind, Format, limits};

const MAGIC: &[u8] = b"\x93NUMPY";
/// What the array of a `.npy` file is called, since the file does not say.
const LONE_NAME: &str = "data";

pub(super) fn read_archive(bytes: &[u8], collector: &mut Collector) -> Result<(), ErrorKind> {
    let damaged = |error| damaged(Format::Npz, error);
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut arrays = 0;
    for index in 0..archive.len() {
        collector.count_variables(1)?;
        let entry = match archive.by_index(index) {
            Err(ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_)) => {
                return Err(ErrorKind::Unsupported {
                    what: "a zip archive that is encrypted, or packed in a way that voltrain cannot read".into(),
                    remedy: "unpack it, or save it with numpy.savez_compressed",
                });
            }
            entry => entry.map_err(damaged)?,
        };
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let size = entry.size();
        if let Some(name) = name.strip_suffix(".npy") {
            arrays += 1;
            let content = collector.unpack(entry, size)?;
            read_array(&content, Some(name), collector)?;
        } else {
            collector.skip(&name, "not a NumPy array");
        }
    }
    if arrays == 0 {
        return Err(ErrorKind::Unsupported {
            what: "a spreadsheet or another zip archive without NumPy arrays".into(),
            remedy: "save the sheet as CSV, or unpack the archive",
        });
    }
    Ok(())
}

/// One field of the array's items, or the whole item.
struct Field {
    name: Option<String>,
    /// NumPy's letter for the type.
    code: char,
    big_endian: bool,
    size: usize,
    /// The shape of a field that is itself an array.
    shape: Vec<u64>,
    /// The seconds in one count of a date or a duration.
    tick: Option<f64>,
}

impl Field {
    fn new(name: Option<&String>, descr: &str, shape: Vec<u64>) -> Option<Self> {
        let mut chars = descr.chars();
        let order = chars.next()?;
        let code = chars.next()?;
        let (digits, unit) = chars.as_str().split_once('[').unwrap_or((chars.as_str(), ""));
        let size = if code == 'O' { 0 } else { digits.parse::<u32>().ok()? as usize * if code == 'U' { 4 } else { 1 } };
        Some(Self { name: name.cloned(), code, big_endian: order == '>', size, shape, tick: tick(unit) })
    }

    fn list(descr: &Literal) -> Option<Vec<Self>> {
        let field = |item: &Literal| match item.items()? {
            [Literal::Text(name), Literal::Text(descr)] => Self::new(Some(name), descr, Vec::new()),
            [Literal::Text(name), Literal::Text(descr), shape] => Self::new(Some(name), descr, shape.integers()?),
            _ => None,
        };
        match descr {
            Literal::Text(descr) => Some(vec![Self::new(None, descr, Vec::new())?]),
            _ => descr.items()?.iter().map(field).collect(),
        }
    }

    fn bytes(&self) -> u64 {
        element_count(&self.shape).saturating_mul(self.size as u64)
    }

    /// The type of the number or of its two parts, or else what the field holds.
    fn element(&self) -> Result<Element, &'static str> {
        let (class, size) = match self.code {
            _ if !self.shape.is_empty() => return Err("an array within each record"),
            'f' => (Class::Float, self.size),
            'c' => (Class::Float, self.size / 2),
            'i' => (Class::Signed, self.size),
            'u' | 'b' => (Class::Unsigned, self.size),
            'S' | 'U' => return Err("text"),
            'M' | 'm' if self.tick.is_some() => (Class::Ticks, self.size),
            _ => return Err("not numeric"),
        };
        Element::new(class, size, self.big_endian).ok_or("of an unknown type")
    }
}

/// The seconds in the unit of `M8[10ms]`, from what follows its bracket. Months and years have their mean length.
fn tick(unit: &str) -> Option<f64> {
    let unit = unit.strip_suffix(']')?;
    let (multiple, unit) = unit.split_at(unit.find(|c: char| !c.is_ascii_digit())?);
    let seconds = match unit {
        "Y" => 365.2425 * DAY,
        "M" => 365.2425 * DAY / 12.0,
        "W" => 7.0 * DAY,
        "D" => DAY,
        "m" => 60.0,
        _ => seconds_in(unit)?,
    };
    Some(multiple.parse().unwrap_or(1.0) * seconds)
}

pub(super) fn read_array(bytes: &[u8], name: Option<&str>, collector: &mut Collector) -> Result<(), ErrorKind> {
    let format = collector.table.format;
    let array_name = name.unwrap_or(LONE_NAME);
    let bad_header = || damaged(format, format!("the header of `{array_name}` cannot be read"));
    let (header, data) = split_header(bytes).ok_or_else(bad_header)?;
    let shape = header.get("shape").and_then(Literal::integers).ok_or_else(bad_header)?;
    let Some(&Literal::Bool(column_major)) = header.get("fortran_order") else { return Err(bad_header()) };
    let Some(fields) = Field::list(header.get("descr").ok_or_else(bad_header)?) else {
        collector.skip(array_name, "of a nested or unknown type");
        return Ok(());
    };
    if fields.iter().any(|field| field.code == 'O') {
        collector.skip(array_name, "pickled Python objects; save plain arrays");
        return Ok(());
    }
    let stride = fields.iter().fold(0, |sum: u64, field| sum.saturating_add(field.bytes()));
    if element_count(&shape).saturating_mul(stride) != data.len() as u64 {
        let reason = format!("`{array_name}` has {} bytes of data, which does not match its shape", data.len());
        return Err(damaged(format, reason));
    }
    let stride = stride as usize;
    let mut rest = data;
    for field in &fields {
        collector.count_variables(1)?;
        let bytes = rest;
        rest = rest.get(field.bytes() as usize..).unwrap_or_default();
        let name = match (name, field.name.as_deref()) {
            // Padding between fields.
            (_, Some("")) => continue,
            (Some(array), Some(field)) => format!("{array}.{field}"),
            (_, field) => field.unwrap_or(array_name).into(),
        };
        match field.element() {
            Ok(element) if element.size > 8 && !are_extended(bytes.chunks(stride)) => {
                collector.skip(&name, "a long double of another machine; save it as float64");
            }
            Ok(element) => {
                let part = |offset: usize| Numbers { element, bytes: bytes.get(offset..).unwrap_or_default(), stride };
                let imaginary = (field.code == 'c').then(|| part(element.size));
                let columns = collector.add(&name, &Array { shape: &shape, column_major, real: part(0), imaginary })?;
                if let Some(tick) = field.tick.filter(|_| element.class == Class::Ticks) {
                    for column in columns {
                        column.kind = ColumnKind::Date;
                        column.values.iter_mut().for_each(|time| *time *= tick);
                    }
                }
            }
            Err(what) => collector.skip(&name, what),
        }
    }
    Ok(())
}

fn split_header(bytes: &[u8]) -> Option<(Literal, &[u8])> {
    let mut rest = bytes.strip_prefix(MAGIC)?;
    let major_version = rest.split_off(..2)?[0];
    let length = unsigned(rest.split_off(..if major_version == 1 { 2 } else { 4 })?, false) as usize;
    let header = rest.split_off(..length).filter(|_| length <= limits::LINE_BYTES)?;
    // The header is Latin-1 before version 3, and UTF-8 from then on.
    let header =
        if major_version < 3 { encoding_rs::mem::decode_latin1(header) } else { String::from_utf8_lossy(header) };
    Some((Literal::parse(&header)?, rest))
}
