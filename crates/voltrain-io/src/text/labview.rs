//! LabVIEW measurement files: delimited text under a header that states its own layout.

use super::header::{Heading, texts};
use super::layout::Layout;
use super::sample::{self, Role};
use crate::{Decimal, Delimiter, ErrorKind, Format};

pub(super) const MAGIC: &[u8] = b"LabVIEW Measurement";
/// The first cell of the line of names, which ends the header of each segment.
pub(super) const NAMES_KEY: &[u8] = b"X_Value";

pub(super) fn layout(text: &[u8]) -> Result<Layout, ErrorKind> {
    let delimiter = if text.get(MAGIC.len()) == Some(&b',') { Delimiter::Comma } else { Delimiter::Tab };
    let records = sample::records(text, delimiter, sample::LINES)?;
    let names = records
        .iter()
        .position(|record| record.cell(0) == NAMES_KEY)
        .ok_or_else(|| ErrorKind::Damaged { format: Format::LabView, reason: "no line starts with X_Value".into() })?;
    let header = &records[..names];
    let data = &records[names + 1..];
    let first = data.first().ok_or_else(|| sample::no_numbers(data))?;
    let setting = |key: &[u8]| header.iter().rfind(|record| record.cell(0) == key);
    let decimal = setting(b"Decimal_Separator").map(|record| match record.cell(1) {
        b"," => Decimal::Comma,
        _ => Decimal::Point,
    });
    let units = setting(b"Y_Unit_Label").map(texts).unwrap_or_default();
    let heading = |(column, name)| {
        let unit = units.get(column).filter(|unit: &&String| column > 0 && !unit.is_empty()).cloned();
        Heading { name, unit, ..Heading::default() }
    };
    let headings: Vec<Heading> = texts(&records[names]).into_iter().enumerate().map(heading).collect();
    let role = |heading: &Heading| if heading.name == "Comment" { Role::Other } else { Role::Number };
    Ok(Layout {
        delimiter,
        data_offset: first.offset,
        data_line: first.line,
        roles: headings.iter().map(role).collect(),
        decimals: match decimal {
            Some(_) => vec![decimal; headings.len()],
            None => super::dialect::decimals(data, headings.len(), delimiter)?,
        },
        required: headings.len(),
        usual_cells: headings.len(),
        headings,
        labview_names: Some(records[names].text.trim_ascii().to_vec()),
        notes: Vec::new(),
    })
}

/// Whether a line with this first cell belongs to the header of a later segment.
pub(super) fn is_header_key(cell: &[u8]) -> bool {
    const KEYS: &str = "Channels Samples Date Time X0 Delta_X Notes";
    [&b"***"[..], b"X_", b"Y_", b"Test_", b"UUT_"].iter().any(|prefix| cell.starts_with(prefix))
        || KEYS.split(' ').any(|key| key.as_bytes() == cell)
}
