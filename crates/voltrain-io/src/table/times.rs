//! When the samples of some columns were taken.

use std::ops::Range;

use super::sampling::{bare_name, clocks};
use super::{Column, ColumnKind, Selection, Table};
use crate::{Error, Rows};

/// In seconds.
pub(crate) const DAY: f64 = 86_400.0;

/// The time of each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Times {
    /// The column that the times come from.
    pub name: String,
    /// One per row, from an arbitrary origin. NaN where a time is missing or unreadable.
    pub values: Vec<f64>,
    /// Whether the values are seconds, so that they give a sample rate. Those of a row counter are not.
    pub in_seconds: bool,
}

impl Table {
    /// The times of the `rows` that [`Table::take`] gives for `selection`, if the file has a time column for them.
    ///
    /// Dates, and times with a unit such as `ms`, are converted to seconds. A time column without a unit is taken to
    /// be in seconds, and is preferred to a row counter. The times of a LabVIEW file come from its headers, and have a
    /// gap before each segment that does not follow on from the last.
    pub fn times(&self, selection: &Selection, rows: Rows) -> Option<Times> {
        let name = selection.names.first()?;
        let linked = self.linked(name);
        let signal = linked.iter().chain(&self.columns).find(|column| column.name == *name)?;
        let range = rows.start..rows.end.unwrap_or(signal.values.len());
        if !signal.segments.is_empty() {
            signal.values.get(range.clone())?;
            if let Some(values) = self.segment_times(signal, &range) {
                return Some(Times { name: "X_Value".into(), values, in_seconds: true });
            }
        }
        let clocks = clocks(self).filter(|clock| !selection.names.contains(&clock.name));
        let clocks = clocks.filter(|clock| clock.values.len() == signal.values.len());
        // In a file of several runs, each struct or group has a clock of its own.
        let clocks = clocks.filter(|clock| signal.name.starts_with(parent(clock)));
        let clock = clocks.min_by_key(|clock| seconds_per_unit(clock).is_none())?;
        let scale = seconds_per_unit(clock);
        let mut values: Vec<f64> = clock.values.get(range)?.iter().map(|time| time * scale.unwrap_or(1.0)).collect();
        values.iter_mut().filter(|time| !time.is_finite()).for_each(|time| *time = f64::NAN);
        Some(Times { name: clock.name.clone(), values, in_seconds: scale.is_some() })
    }

    /// Every series of numbers, except those that hold times in a known unit.
    pub fn signals(&self) -> Result<Selection, Error> {
        let listed = self.columns.iter().filter_map(|column| column.clock).map(|clock| &self.columns[clock]);
        let timed = clocks(self).filter(|clock| seconds_per_unit(clock).is_some());
        let clocks: Vec<_> = timed.chain(listed).map(Column::name).collect();
        let signals = self.columns.iter().filter(|column| column.kind == ColumnKind::Signal).map(Column::name);
        self.select(&signals.filter(|name| !clocks.contains(name)).collect::<Vec<_>>())
    }

    /// The times of those signals, if they are in seconds.
    pub fn seconds(&self, rows: Rows) -> Option<Vec<f64>> {
        Some(self.times(&self.signals().ok()?, rows).filter(|times| times.in_seconds)?.values)
    }

    fn segment_times(&self, signal: &Column, rows: &Range<usize>) -> Option<Vec<f64>> {
        let listed = signal.clock.map_or(&[][..], |clock| &self.columns[clock].values);
        let mut times = Vec::with_capacity(rows.len());
        for segment in signal.segments_in(rows) {
            let origin = segment.origin?;
            let counted = |row: usize| (row - segment.rows.start) as f64 * segment.step.unwrap_or(0.0);
            let since_start = |row: usize| listed.get(row).map_or_else(|| counted(row), |time| time - origin);
            let shared = segment.rows.start.max(rows.start)..segment.rows.end.min(rows.end);
            times.extend(shared.map(|row| segment.start + since_start(row)));
        }
        Some(times)
    }
}

/// `run.` of `run.time`.
fn parent(column: &Column) -> &str {
    &column.name[..column.name.len() - bare_name(column).len()]
}

/// `None` if the column counts something other than time.
fn seconds_per_unit(clock: &Column) -> Option<f64> {
    if clock.kind == ColumnKind::Date {
        return Some(1.0);
    }
    // netCDF's units go on, as in `hours since 2024-01-01`.
    if let Some(unit) = clock.unit.as_deref().and_then(|unit| unit.split_whitespace().next()) {
        return seconds_in(&unit.to_lowercase());
    }
    seconds_in_column(bare_name(clock))
}

/// The seconds in one unit of a column with this name, such as `time` or `t_ms`. `None` if it does not name a time.
pub fn seconds_in_column(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    let is_time = matches!(words.next()?, "time" | "timestamp" | "tout" | "zeit" | "t" | "ts" | "sec" | "seconds");
    let counts = words.clone().any(|word| matches!(word, "step" | "steps" | "index" | "sample" | "samples"));
    (is_time && !counts).then(|| words.find_map(seconds_in).unwrap_or(1.0))
}

pub(crate) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ps" => 1e-12,
        "ns" | "nanoseconds" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "microseconds" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => DAY,
        _ => return None,
    })
}
