//! Decides, from the first lines, how a text file is laid out and where its data starts.

use super::header::{self, Heading};
use super::layout::Layout;
use super::sample::{self, Record, Role, no_numbers};
use super::{date, dialect, labview, number};
use crate::error::excerpt;
use crate::{Delimiter, ErrorKind, Format, Header, ReadOptions};

pub(super) fn layout(text: &[u8], options: &ReadOptions) -> Result<Layout, ErrorKind> {
    if text.iter().take(4096).any(|&byte| byte == 0) {
        return Err(ErrorKind::Unsupported {
            what: "not UTF-8 text, nor a MATLAB, HDF5, NumPy or WAV file".into(),
            remedy: "export the signals as CSV in UTF-8",
        });
    }
    if text.trim_ascii().is_empty() {
        return Err(ErrorKind::NoData { reason: "the file is empty".into() });
    }
    if labview::is_labview(text) {
        return labview::layout(text);
    }
    let header_line = if let Header::Row(line) = options.header { line } else { 0 };
    let first_line = options.data_row.unwrap_or(0).max(header_line.saturating_add(1));
    let last_line = first_line.saturating_add(sample::LINES);
    let delimiter = options.delimiter.map_or_else(|| dialect::delimiter(text, last_line, options.decimal), Ok)?;
    let records = sample::records(text, delimiter, last_line)?;
    let first = records.partition_point(|record| record.line < first_line);
    let mut roles = sample::roles(&records[first..]);
    if !roles.contains(&Role::Number) {
        return Err(no_numbers(&records[first..]));
    }
    let start = match options.data_row {
        Some(_) => first,
        None => first + data_start(&records[first..], &roles, delimiter, options.header)?,
    };
    let (above, data) = records.split_at(start);
    let (mut headings, mut notes) = header::read(above, &data[0], &roles, delimiter, options)?;
    let gap = above.last().map_or(0, |record| record.offset + record.text.len())..data[0].offset;
    if text[gap].iter().any(|byte| !b" \r\n".contains(byte)) {
        notes.push(format!("skipped rows of empty cells above line {}, where the data starts", data[0].line));
    }
    if headings.is_empty()
        && options.header == Header::Auto
        && options.data_row.is_none()
        && header::counts(&data[0], 0, 0)
    {
        let line = data[0].line;
        notes.push(format!("line {line} was read as a sample; if it numbers the columns, pass --header-row {line}"));
    }

    let required = roles.len();
    // Without names, the first row tells how wide the table is: it holds the scalars too.
    let width = required.max(if headings.is_empty() { data[0].filled() } else { headings.len() });
    headings.resize(width, Heading::default());
    roles.resize(width, Role::Other);
    let decimals = match options.decimal {
        Some(decimal) => vec![Some(decimal); width],
        None => dialect::decimals(data, width, delimiter)?,
    };
    let mut counts: Vec<usize> = data.iter().map(|record| record.cells.len()).collect();
    let usual_cells = *counts.select_nth_unstable((data.len() - 1) / 2).1;
    let first_day = |column: usize| match roles[column] {
        Role::Date => data.iter().find_map(|record| date::parse(record.cell(column))?.day),
        _ => None,
    };
    let first_days = (0..width).map(first_day).collect();
    Ok(Layout {
        format: Format::Text,
        delimiter,
        data_offset: data[0].offset,
        data_line: data[0].line,
        headings,
        roles,
        decimals,
        required,
        usual_cells,
        first_days,
        notes,
    })
}

/// How a record compares with the rows of data.
#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    /// Numbers wherever the data has them.
    Data,
    /// Words: a title, names or units.
    Label,
    /// A word and then numbers: a setting, or a row whose first cell is bad.
    Keyed,
    /// Numbers, with some cells bad.
    Flawed,
    /// Numbers, but too few.
    Short,
}

fn row_kind(record: &Record<'_>, roles: &[Role]) -> RowKind {
    let mut values = 0;
    let mut words = 0;
    let mut marked_missing = 0;
    for (cell, role) in
        record.cells.iter().zip(roles).filter(|(cell, role)| **role != Role::Other && !cell.text.is_empty())
    {
        if number::is_number(cell.text) || (*role == Role::Date && date::parse(cell.text).is_some()) {
            values += 1;
        } else if number::is_missing(cell.text) {
            marked_missing += usize::from(cell.text[0] != b'-');
        } else {
            words += 1;
        }
    }
    let first = record.cell(0);
    let keyed = roles[0] != Role::Other && number::is_word(first);
    let only_numbers = || record.cells.iter().all(|cell| cell.text.is_empty() || number::is_number(cell.text));
    if record.is_comment() || (values == 0 && (words > 0 || (marked_missing == 0 && !only_numbers()))) {
        RowKind::Label
    } else if keyed && words > 0 {
        if words > values || first.ends_with(b":") || first.ends_with(b"=") { RowKind::Label } else { RowKind::Keyed }
    } else if words > 0 {
        RowKind::Flawed
    } else if record.cells.len() < roles.len() {
        RowKind::Short
    } else {
        RowKind::Data
    }
}

/// The index of the first row of data. A row with a bad cell is still data, or it would be lost.
fn data_start(
    records: &[Record<'_>],
    roles: &[Role],
    delimiter: Delimiter,
    header: Header,
) -> Result<usize, ErrorKind> {
    let kinds: Vec<RowKind> = records.iter().map(|record| row_kind(record, roles)).collect();
    let first_of = |wanted: &[RowKind]| kinds.iter().position(|kind| wanted.contains(kind));
    let clean = first_of(&[RowKind::Data]).or_else(|| first_of(&[RowKind::Flawed, RowKind::Short, RowKind::Keyed]));
    let mut clean = clean.ok_or_else(|| no_numbers(records))?;
    let is_names = |record: &Record<'_>, data| header::names(record, data, roles, delimiter).is_some();
    // A spreadsheet pads a date or a count above the names with empty cells, so that it looks like a row with gaps.
    let is_full = |index: &usize| kinds[*index] == RowKind::Data && records[*index].filled() >= roles.len();
    if let Some(full) = (clean..records.len()).take(8).find(is_full)
        && full > clean
        && kinds[full - 1] == RowKind::Label
        && !records[full - 1].is_comment()
        && is_names(&records[full - 1], &records[full])
    {
        clean = full;
    }
    let mut start = kinds[..clean].iter().rposition(|&kind| kind == RowKind::Label).map_or(0, |label| label + 1);
    // Under a line of names, a line of nothing but `#DIV/0!` is a bad row and not another heading.
    let is_flawed =
        |record: &Record<'_>| record.cells[..record.filled()].iter().all(|cell| number::is_flawed(cell.text));
    while start > usize::from(header == Header::Auto) && is_flawed(&records[start - 1]) {
        start -= 1;
    }
    let named = matches!(header, Header::Row(_))
        || records[..start].last().is_some_and(|record| is_names(record, &records[clean]));
    if !named && header == Header::Auto && header::is_numbered(&records[start..])? {
        return Ok(start + 1);
    }
    // Above a table without names, short lines are settings: `Rate,1000`, or a count of rows.
    let is_setting = |index: usize| match kinds[index] {
        RowKind::Short => index + 1 == clean && kinds[..index].last() != Some(&RowKind::Short),
        _ => !number::is_number(records[index].cell(0)) && records[index].filled() < roles.len(),
    };
    while !named && start < clean && is_setting(start) {
        start += 1;
    }
    match (start..clean).find(|&index| kinds[index] == RowKind::Keyed) {
        Some(index) if index == start => Err(ErrorKind::Ambiguous {
            line: records[index].line,
            reason: format!("`{}` could be a row of data with a bad cell, or a heading", excerpt(records[index].text)),
            remedy: format!(
                "pass --data-row {0} if it is data, --header-row {0} if it has the names, or else --data-row {1}",
                records[index].line, records[clean].line
            ),
        }),
        _ => Ok(start),
    }
}
