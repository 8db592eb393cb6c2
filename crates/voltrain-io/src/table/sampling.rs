//! Finds time columns and says where they are not evenly spaced: a lost row corrupts every lag across it.

use super::{Column, ColumnKind, Table};
use crate::Format;
use crate::error::locate;

/// A step within this share of the usual one is even, which allows for times printed with few digits.
const TOLERANCE: f64 = 0.1;
/// How many steps decide whether a column is time and what its usual step is.
const STEPS_SAMPLED: usize = 1001;

/// `(row, step)`: the time since the last row that had one, per row.
fn steps(column: &Column) -> impl Iterator<Item = (usize, f64)> {
    let mut times = column.values.iter().copied().enumerate().filter(|(_, time)| time.is_finite());
    let first = times.next().unwrap_or_default();
    times.scan(first, |(last_row, last), (row, time)| {
        let step = (time - *last) / (row - *last_row) as f64;
        *last_row = row;
        *last = time;
        Some((row, step))
    })
}

fn is_even(step: f64, usual: f64) -> bool {
    (step / usual - 1.0).abs() <= TOLERANCE
}

/// The name without the structs around it.
pub(super) fn bare_name(column: &Column) -> &str {
    let field = column.name.rsplit_once('.').map(|(_, field)| field);
    field.filter(|field| column.aliases.iter().any(|alias| alias == field)).unwrap_or(&column.name)
}

fn first_word(column: &Column) -> String {
    bare_name(column).split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase()
}

fn is_named_time(column: &Column) -> bool {
    column.kind == ColumnKind::Date || matches!(&*first_word(column), "time" | "timestamp" | "tout" | "zeit")
}

/// The median step, if the column is time. The less its name says, the more its values must look the part.
fn usual_step(column: &Column, is_first: bool) -> Option<f64> {
    let named_time = is_named_time(column);
    let maybe_time = matches!(&*first_word(column), "t" | "ts" | "sec" | "seconds" | "sample" | "index")
        || column.name.eq_ignore_ascii_case("x_value");
    if !(named_time || maybe_time || is_first) {
        return None;
    }
    let mut sample: Vec<f64> = steps(column).map(|(_, step)| step).take(STEPS_SAMPLED).collect();
    sample.sort_unstable_by(f64::total_cmp);
    let usual = *sample.get(sample.len().checked_sub(1)? / 2).filter(|usual| usual.is_normal())?;
    let mostly =
        |test: &dyn Fn(f64) -> bool| sample.iter().filter(|&&step| test(step)).count() * 10 >= sample.len() * 9;
    let rises = sample[0] >= 0.0;
    let counts = sample.len() >= 8 && mostly(&|step| (step / usual - 1.0).abs() < 1e-3);
    (named_time || (maybe_time && mostly(&|step| step > 0.0)) || (counts && (rises || maybe_time))).then_some(usual)
}

fn time_columns(table: &Table) -> impl Iterator<Item = (&Column, f64)> {
    let is_first = |index| index == 0 && table.format == Format::Text;
    let columns = table.columns.iter().enumerate();
    columns.filter_map(move |(index, column)| Some((column, usual_step(column, is_first(index))?)))
}

/// The time columns sure enough to time the rows by. A rising `T` may be a temperature, unless its steps are even.
pub(super) fn clocks(table: &Table) -> impl Iterator<Item = &Column> {
    let is_sure = |&(column, usual): &(&Column, f64)| {
        let uneven = || steps(column).filter(|&(_, step)| !is_even(step, usual)).count();
        is_named_time(column) || uneven() <= 1 + column.values.len() / 10
    };
    time_columns(table).filter(is_sure).map(|(column, _)| column)
}

/// Whether a time column shows that no sample is lost at the empty rows, because it runs on evenly without them.
pub(crate) fn is_evenly_timed(table: &Table) -> bool {
    time_columns(table).any(|(column, usual)| {
        let mut last_row = column.values.iter().position(|time| time.is_finite()).unwrap_or(0);
        steps(column).all(|(row, step)| {
            let rows = row - std::mem::replace(&mut last_row, row);
            rows == 1 || is_even(step * rows as f64, usual)
        })
    })
}

pub(super) fn notes(table: &Table) -> Vec<String> {
    let mut notes = Vec::new();
    for (column, usual) in time_columns(table) {
        let name = &column.name;
        if usual < 0.0 {
            notes.push(format!(
                "time column `{name}` runs backwards: rows are used in the file's order, so reverse them"
            ));
        }
        let is_gap = |step: f64| step / usual > 1.5;
        let is_stall = |step: f64| step / usual <= 0.0;
        let faults: [(&str, &dyn Fn(f64) -> bool); 3] = [
            ("has gaps", &is_gap),
            ("repeats or jumps back", &is_stall),
            ("is unevenly sampled", &|step| !is_gap(step) && !is_stall(step)),
        ];
        let mut found = [None; 3];
        for (row, step) in steps(column).filter(|&(_, step)| !is_even(step, usual)) {
            if let Some(fault) = faults.iter().position(|(_, test)| test(step)) {
                found[fault].get_or_insert((0, row, step)).0 += 1;
            }
        }
        for ((fault, _), found) in faults.iter().zip(found) {
            notes.extend(found.map(|(count, row, step): (usize, _, _)| {
                let place = locate(table.line_of(row), row);
                let step = rounded(step);
                let usual = rounded(usual);
                format!(
                    "time column `{name}` {fault} ({count} in all): the step to {place} is {step} where {usual} is usual"
                )
            }));
        }
    }
    notes
}

/// Four significant digits, which hides the rounding error of a difference.
fn rounded(value: f64) -> String {
    let value = format!("{value:.3e}").parse().unwrap_or(value);
    zmij::Buffer::new().format(value).trim_end_matches(".0").into()
}
