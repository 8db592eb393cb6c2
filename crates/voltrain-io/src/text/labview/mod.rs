//! LabVIEW measurement files: delimited text under a header that states its own layout, in segments that each have
//! a header of their own.

mod headers;
mod timing;

pub(super) use self::headers::Headers;
use self::headers::{Line, MAGIC, Scanner};
pub(super) use self::timing::describe;
use super::header::{Heading, texts};
use super::layout::Layout;
use super::sample::{self, Role};
use crate::{Decimal, Delimiter, ErrorKind, Format};

pub(super) fn is_labview(text: &[u8]) -> bool {
    text.starts_with(MAGIC)
}

/// The data is taken to start on the first line, since [`Headers::remove`] blanks every header.
pub(super) fn layout(text: &[u8]) -> Result<Layout, ErrorKind> {
    let delimiter = if text.get(MAGIC.len()) == Some(&b',') { Delimiter::Comma } else { Delimiter::Tab };
    let mut scanner = Scanner::default();
    let mut names = None;
    let mut decimal = None;
    let mut data = Vec::new();
    for record in sample::records(text, delimiter, sample::LINES)? {
        match scanner.classify(record.cell(0)) {
            Line::Names => _ = names.get_or_insert(record),
            Line::Setting if record.cell(0) == b"Decimal_Separator" => {
                decimal = Some(if record.cell(1) == b"," { Decimal::Comma } else { Decimal::Point });
            }
            Line::Data => data.push(record),
            Line::Setting | Line::Special => {}
        }
    }
    let names = names
        .ok_or_else(|| ErrorKind::Damaged { format: Format::LabView, reason: "no line starts with X_Value".into() })?;
    let headings: Vec<Heading> = texts(&names).into_iter().map(|name| Heading { name, ..Heading::default() }).collect();
    let role = |heading: &Heading| if heading.name == "Comment" { Role::Other } else { Role::Number };
    Ok(Layout {
        format: Format::LabView,
        delimiter,
        data_offset: 0,
        data_line: 1,
        roles: headings.iter().map(role).collect(),
        decimals: match decimal {
            Some(_) => vec![decimal; headings.len()],
            None => super::dialect::decimals(&data, headings.len(), delimiter)?,
        },
        first_days: Vec::new(),
        required: headings.len(),
        usual_cells: headings.len(),
        headings,
        notes: Vec::new(),
    })
}
