//! Works out the delimiter and the decimal mark.

use super::cursor::{Cursor, lines};
use super::number::{is_number, starts_comment, with_mark};
use super::sample::{self, Record, later_half};
use crate::error::excerpt;
use crate::{Decimal, Delimiter, ErrorKind, limits};

/// How many lines vote on the delimiter.
const VOTERS: usize = 200;
/// This many cells that fit only one decimal mark settle a column.
const ENOUGH: usize = 32;

fn cells(line: &[u8], delimiter: Delimiter) -> Vec<&[u8]> {
    Cursor::new(line, delimiter).record().take(limits::COLUMNS + 1).map(|cell| cell.text).collect()
}

/// What follows the comma in a cell such as `-12,5`.
fn after_decimal_comma(cell: &[u8]) -> Option<&[u8]> {
    let comma = cell.iter().position(|&byte| byte == b',')?;
    let whole = &cell[..comma];
    let plain = whole.last()?.is_ascii_digit() && !whole.contains(&b'.');
    (plain && with_mark(cell, Decimal::Comma).is_some()).then(|| &cell[comma + 1..])
}

pub(super) fn delimiter(text: &[u8], last_line: u64, decimal: Option<Decimal>) -> Result<Delimiter, ErrorKind> {
    let all: Vec<&[u8]> = lines(&text[..text.len().min(sample::BYTES)]).take(last_line as usize).collect();
    let is_data = |line: &&[u8]| line.iter().any(u8::is_ascii_digit) && !starts_comment(line.trim_ascii());
    let candidates: Vec<&[u8]> = all.iter().copied().filter(is_data).collect();
    let voters = &later_half(&candidates)[..later_half(&candidates).len().min(VOTERS)];
    let splits = |delimiter| {
        let fits = |line: &&&[u8]| {
            let cells = cells(line, delimiter);
            // In `1,<tab>2` the tab is only padding.
            let padding = delimiter == Delimiter::Tab && matches!(cells[0].last(), Some(b',' | b';'));
            cells.len() > 1 && !padding && cells.iter().any(|cell| is_number(cell))
        };
        voters.iter().filter(fits).count() * 2 >= voters.len().max(1) + usize::from(delimiter == Delimiter::Tab)
    };
    // These are never part of a number or a date, so they are delimiters wherever they split one off.
    if let Some(found) = [Delimiter::Semicolon, Delimiter::Tab, Delimiter::Pipe].into_iter().find(|&d| splits(d)) {
        return Ok(found);
    }
    let words = || voters.iter().flat_map(|line| cells(line, Delimiter::Space));
    let spaced = splits(Delimiter::Space);
    let with_commas = || words().filter(|word| word.contains(&b','));
    let could_be_decimal = decimal != Some(Decimal::Point)
        && !voters.iter().any(|line| line.contains(&b'"') && !spaced)
        && with_commas().all(|word| after_decimal_comma(word).is_some())
        && (spaced || words().count() == voters.len());
    if !splits(Delimiter::Comma) {
        // A single column of decimal commas must not be split at them.
        let is_decimal = could_be_decimal && with_commas().next().is_some();
        return Ok(if spaced {
            Delimiter::Space
        } else if is_decimal {
            Delimiter::Semicolon
        } else {
            one_column(voters)
        });
    }
    if !could_be_decimal {
        return Ok(Delimiter::Comma);
    }
    // Every comma could be a decimal mark. Lines such as `12,5` are one column or two.
    let first = all.iter().position(|line| cells(line, Delimiter::Comma).iter().all(|cell| is_number(cell)));
    let header = all[..first.unwrap_or(0)].iter().rfind(|line| !line.trim_ascii().is_empty());
    if let Some(header) = header.filter(|_| decimal.is_none())
        && cells(header, Delimiter::Comma).len() == cells(voters[0], Delimiter::Comma).len()
    {
        return Ok(Delimiter::Comma);
    }
    if spaced {
        return Ok(Delimiter::Space);
    }
    let fraction_only = |word| after_decimal_comma(word).is_some_and(|digits| digits.len() > 1 && digits[0] == b'0');
    let is_whole = |word: &[u8]| !word.contains(&b',') && is_number(word);
    if decimal.is_some() || words().any(|word| fraction_only(word) || is_whole(word) || word.starts_with(b"-0,")) {
        return Ok(Delimiter::Semicolon);
    }
    Err(ErrorKind::Ambiguous {
        line: first.unwrap_or(0) as u64 + 1,
        reason: format!(
            "`{}` could be two whole numbers or one with a decimal comma",
            excerpt(all[first.unwrap_or(0)])
        ),
        remedy: "pass --delimiter comma or --decimal comma".into(),
    })
}

/// No delimiter splits off a number: the file has one column, or its numbers are in a form that will be reported.
fn one_column(voters: &[&[u8]]) -> Delimiter {
    let everywhere =
        |&delimiter: &Delimiter| !voters.is_empty() && voters.iter().all(|line| cells(line, delimiter).len() > 1);
    [Delimiter::Semicolon, Delimiter::Tab].into_iter().find(everywhere).unwrap_or(Delimiter::Comma)
}

/// The decimal mark of each column: from its own cells, or else from the other columns.
pub(super) fn decimals(
    data: &[Record<'_>],
    width: usize,
    delimiter: Delimiter,
) -> Result<Vec<Option<Decimal>>, ErrorKind> {
    // The cells that are numbers only with a point, and only with a comma.
    let mut votes = vec![(0, 0); width];
    let mut unclear = None;
    for record in data.iter().filter(|record| !record.is_comment()) {
        for (cell, (point, comma)) in record.cells.iter().zip(&mut votes).filter(|(_, (p, c))| p + c < ENOUGH) {
            match (with_mark(cell.text, Decimal::Point), with_mark(cell.text, Decimal::Comma)) {
                (Some(_), None) => *point += 1,
                (None, Some(_)) => *comma += 1,
                (Some(a), Some(b)) if a != b && !a.is_nan() => _ = unclear.get_or_insert((record.line, cell.text)),
                _ => {}
            }
        }
    }
    let winner =
        |(point, comma)| (point + comma > 0).then_some(if comma > point { Decimal::Comma } else { Decimal::Point });
    let mut overall = winner(votes.iter().fold((0, 0), |sum, votes| (sum.0 + votes.0, sum.1 + votes.1)));
    if let (None, Some((line, cell))) = (overall, unclear) {
        // Semicolons go with decimal commas, and the other delimiters with points. Anything else needs asking.
        let usual = if delimiter == Delimiter::Semicolon { Decimal::Comma } else { Decimal::Point };
        if cell.contains(&b',') != (usual == Decimal::Comma) {
            return Err(ErrorKind::Ambiguous {
                line,
                reason: format!("the mark in `{}` could be decimal or separate thousands", excerpt(cell)),
                remedy: "name the decimal mark with --decimal point or --decimal comma".into(),
            });
        }
        overall = (usual == Decimal::Comma).then_some(usual);
    }
    Ok(votes.into_iter().map(|votes| winner(votes).or(overall)).collect())
}
