//! Finds the names and units among the lines above the data.

use super::cursor::Cursor;
use super::number::{self, is_number, is_word};
use super::sample::{Record, Role};
use crate::error::{excerpt, printable};
use crate::write::FORMULA_STARTS;
use crate::{Delimiter, ErrorKind, Header, ReadOptions, limits};

/// How far above the data the names can be: units, a rule and a line of remarks may lie between.
const DEPTH: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Heading {
    /// Empty if the column has none.
    pub name: String,
    pub unit: Option<String>,
    pub aliases: Vec<String>,
    /// A number in the row of units, where some oscilloscopes put their time step.
    pub scalar: Option<f64>,
}

/// The headings, if there are any, and notes on the lines that were passed over.
pub(super) fn read(
    above: &[Record<'_>],
    data: &Record<'_>,
    roles: &[Role],
    delimiter: Delimiter,
    options: &ReadOptions,
) -> Result<(Vec<Heading>, Vec<String>), ErrorKind> {
    // `--data-row` may pass over samples, and those name nothing.
    let passed = above.iter().rev().take_while(|record| options.data_row.is_some() && is_sample(record, roles));
    let preamble = &above[..above.len() - passed.count()];
    // The lines that have a cell for each column, nearest to the data first.
    let rows: Vec<(u64, Vec<String>)> = (preamble.iter().rev().take(DEPTH))
        .filter_map(|record| Some((record.line, names(record, data, roles, delimiter)?)))
        .collect();
    let chosen = match options.header {
        Header::None => None,
        Header::Row(line) => {
            let record = above.iter().find(|record| record.line == line).ok_or_else(|| ErrorKind::Ambiguous {
                line,
                reason: "there are no names here".into(),
                remedy: "--header-row counts the file's lines from 1, blank ones included".into(),
            })?;
            Some((line, names(record, data, roles, delimiter).unwrap_or_else(|| texts(record))))
        }
        Header::Auto if rows.is_empty() => {
            refuse_too_few_names(preamble.last(), roles, delimiter)?;
            None
        }
        Header::Auto => {
            let is_units = |index: usize| rows[index + 1..].iter().any(|(_, upper)| are_units(&rows[index].1, upper));
            (0..rows.len()).find(|&index| !is_units(index)).map(|index| rows[index].clone())
        }
    };
    let Some((line, names)) = chosen else { return Ok((Vec::new(), skipped(above.iter()).into_iter().collect())) };

    let units = rows.iter().rfind(|(other, _)| *other > line);
    // If a neighbouring line also tells the columns apart, it may be the one that the user has in mind.
    let upper = rows.iter().find(|(other, cells)| *other + 1 == line && roles.len() > 1 && are_distinct(cells));
    let lower = units.filter(|(_, cells)| roles.len() > 1 && are_distinct(cells));
    let cell = |row: Option<&(u64, Vec<String>)>, column: usize| row?.1.get(column).filter(|c| !c.is_empty()).cloned();
    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let heading = |(column, name): (usize, &String)| Heading {
        name: name.clone(),
        unit: cell(units, column).filter(|unit| !is_number(unit.as_bytes())).map(|unit| unbracketed(&unit).into()),
        aliases: [upper, lower]
            .into_iter()
            .filter_map(|row| cell(row, column))
            .filter(|a| !is_number(a.as_bytes()))
            .collect(),
        scalar: cell(units, column)
            .and_then(|cell| number::parse(cell.as_bytes(), None))
            .filter(|value| value.is_finite()),
    };
    let mut notes =
        Vec::from_iter(skipped(above.iter().filter(|r| r.line != line && Some(r.line) != units.map(|u| u.0))));
    notes.extend(units.map(|(line, _)| format!("line {line} was read as units")));
    if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
        notes.push(format!("the names on line {line} are not UTF-8: set --encoding, for example to windows-1252"));
    }
    Ok((names[..width].iter().enumerate().map(heading).collect(), notes))
}

/// Whether the first column of numbers or dates holds one in `record`.
fn is_sample(record: &Record<'_>, roles: &[Role]) -> bool {
    roles.iter().position(|role| *role != Role::Other).is_some_and(|column| match roles[column] {
        Role::Date => record.cell(column).first().is_some_and(u8::is_ascii_digit),
        _ => is_number(record.cell(column)),
    })
}

fn skipped<'a>(records: impl Iterator<Item = &'a Record<'a>>) -> Option<String> {
    let records: Vec<_> = records.collect();
    let first = records.first()?;
    let last = records.last()?;
    let which = match records.len() {
        1 => format!("line {}", first.line),
        count => format!("{count} lines from line {} to line {}", first.line, last.line),
    };
    Some(format!("skipped {which} above the data: `{}`", excerpt(first.text)))
}

/// Names that do not reach the last column could belong to any of the columns.
fn refuse_too_few_names(record: Option<&Record<'_>>, roles: &[Role], delimiter: Delimiter) -> Result<(), ErrorKind> {
    let is_name = |text: &[u8]| !text.is_empty() && !is_number(text) && !text.ends_with(b":");
    match record {
        Some(record)
            if delimiter != Delimiter::Space
                && !record.is_comment()
                && (2..roles.len()).contains(&record.cells.len())
                && record.cells.iter().all(|cell| is_name(cell.text)) =>
        {
            Err(ErrorKind::Ambiguous {
                line: record.line,
                reason: format!(
                    "there are {} names for {} columns, as when numbers hold the delimiter",
                    record.cells.len(),
                    roles.len()
                ),
                remedy: format!("pass --header-row {} if they name the first columns, or --no-header", record.line),
            })
        }
        _ => Ok(()),
    }
}

pub(super) fn texts(record: &Record<'_>) -> Vec<String> {
    let text = |cell: &super::cursor::Cell<'_>| {
        let text = printable(cell.text, limits::NAME_CHARS);
        if cell.quoted { text.replace("\"\"", "\"") } else { text }
    };
    let unguarded = |name: String| match name.strip_prefix('\'') {
        Some(formula) if formula.starts_with(FORMULA_STARTS) => formula.into(),
        _ => name,
    };
    record.cells.iter().map(text).map(unguarded).collect()
}

/// The cells of `record`, if it has one for each column of `data`.
pub(super) fn names(
    record: &Record<'_>,
    data: &Record<'_>,
    roles: &[Role],
    delimiter: Delimiter,
) -> Option<Vec<String>> {
    let mut line = record.text.trim_ascii_end();
    if record.is_comment() && !(record.cell(0).len() == 1 && record.cells.len() == data.cells.len()) {
        line = &line[line.iter().take_while(|byte| b"#%/ \t".contains(byte)).count()..];
    }
    let split = |delimiter| texts(&Record { cells: Cursor::new(line, delimiter).record().collect(), ..*record });
    let mut cells = split(delimiter);
    // R leaves out the name of its quoted row labels.
    if cells.len() + 1 == data.filled() && data.cells[0].quoted && !data.cells[cells.len()].quoted {
        cells.insert(0, String::new());
    }
    if cells.iter().all(|cell| cell.chars().all(|c| "-=_*`+:".contains(c))) {
        return None;
    }
    if delimiter != Delimiter::Space && cells.len() >= roles.len() {
        let used = || cells.iter().zip(roles).filter(|(_, role)| **role != Role::Other);
        let named = used().filter(|(cell, _)| !cell.is_empty()).count();
        return (named * 2 > used().count() || (named > 0 && cells[0].is_empty())).then_some(cells);
    }
    // Names may hold spaces, or be separated otherwise than the numbers are.
    let wide_gaps = String::from_utf8_lossy(line).replace("  ", "\t");
    let wide_gaps = wide_gaps.split('\t').map(|name| printable(name.as_bytes(), limits::NAME_CHARS));
    let mut with_units = Vec::<String>::new();
    for word in split(Delimiter::Space) {
        match with_units.last_mut() {
            Some(name) if word.starts_with(['(', '[']) => *name = format!("{name} {word}"),
            _ => with_units.push(word),
        }
    }
    // A time stamp with a space in it fills two columns under one name.
    if roles.starts_with(&[Role::Date; 2]) && with_units.len() + 1 == roles.len() {
        with_units.insert(0, String::new());
    }
    let own = (delimiter == Delimiter::Space).then_some(cells.clone());
    let spaced = delimiter == Delimiter::Space || (cells.len() == 1 && record.is_comment());
    let others = [split(Delimiter::Comma), wide_gaps.filter(|name| !name.is_empty()).collect(), with_units];
    let fits = |cells: &Vec<String>| cells.len() == roles.len() || cells.len() == data.filled().max(roles.len());
    own.into_iter().chain(others.into_iter().filter(|_| spaced)).find(fits)
}

/// Whether the first record numbers the channels in place of naming them: `x-axis,1,2`, or `,0,1` from pandas.
pub(super) fn is_numbered(records: &[Record<'_>]) -> Result<bool, ErrorKind> {
    let [first, second, ..] = records else { return Ok(false) };
    // pandas writes a decimal point in every float, so among those a whole number stands out.
    let is_whole = |text: &[u8]| !text.is_empty() && text.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
    let has_fractions = |column| records[1..].iter().all(|record| !is_whole(record.cell(column)));
    if counts(first, 0, 0) && (0..first.filled()).all(has_fractions) && records.len() > 16 {
        return Err(ErrorKind::Ambiguous {
            line: first.line,
            reason: format!("`{}` could number the columns or be the first sample", excerpt(first.text)),
            remedy: format!("pass --header-row {} or --no-header", first.line),
        });
    }
    Ok(match first.cell(0) {
        b"" => counts(first, 1, 0) && !second.cell(0).is_empty(),
        cell => is_word(cell) && (counts(first, 1, 0) || counts(first, 1, 1)),
    })
}

/// Whether the cells of `record`, after the first `skip`, count up from `from`.
pub(super) fn counts(record: &Record<'_>, skip: usize, from: usize) -> bool {
    let is_next = |column: usize| record.cell(column) == (column - skip + from).to_string().as_bytes();
    record.filled() > skip && (skip..record.filled()).all(is_next)
}

fn are_distinct(cells: &[String]) -> bool {
    let cells = &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)];
    cells.iter().filter(|cell| !cell.is_empty()).collect::<std::collections::HashSet<_>>().len() == cells.len()
}

/// Whether `cells` are units for the names in `upper`.
fn are_units(cells: &[String], upper: &[String]) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.is_empty() && !is_number(cell.as_bytes()));
    // One empty cell in front is the index of a pandas table.
    let unnamed = cells.iter().take_while(|cell| cell.is_empty()).count();
    let has_own_units = filled().any(|cell| split_unit(cell).is_some());
    filled().filter(|cell| is_unit(cell)).count() * 2 > filled().count()
        || (!are_distinct(cells) && are_distinct(upper) && !has_own_units && (!cells[0].is_empty() || unnamed > 1))
}

fn is_unit(cell: &str) -> bool {
    const SYMBOLS: &str = "s V A m g N Pa Hz W J K C F H Ω bar rad l L Nm - %";
    const WORDS: &str = "sec second seconds min h volt volts amp amps ampere ohm deg degc rpm psi db dbm count counts \
                         sequence unit units a.u.";
    let is_symbol = |text: &str| SYMBOLS.split(' ').any(|symbol| symbol == text);
    let base = cell.split(['/', '^', '²', '³']).next().unwrap_or(cell);
    unbracketed(cell) != cell
        || cell.starts_with('°')
        || is_symbol(base)
        || base.strip_prefix(['p', 'n', 'u', 'µ', 'μ', 'm', 'c', 'k', 'M', 'G']).is_some_and(is_symbol)
        || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(base))
}

fn unbracketed(cell: &str) -> &str {
    cell.strip_prefix(['(', '[']).and_then(|cell| cell.strip_suffix([')', ']'])).unwrap_or(cell)
}

/// `Level (m)` as `Level` and `m`. The brackets of `u[1]` hold an index, not a unit.
pub(super) fn split_unit(name: &str) -> Option<(&str, &str)> {
    let (base, unit) = name.strip_suffix([')', ']'])?.split_once(['(', '['])?;
    (!base.is_empty() && !is_number(unit.as_bytes())).then_some((base.trim_end(), unit.trim()))
}
