//! From the headers of the segments to each channel's units, rates and times.

use std::ops::Range;

use super::headers::{Channel, Headers, NAMES_KEY};
use crate::table::{DAY, Segment};
use crate::{ColumnKind, Table};

/// Gives each channel of a table of `rows` its segments.
pub(in crate::text) fn describe(table: &mut Table, rows: usize, headers: &Headers) {
    let first_row = |line: u64| {
        let run = table.lines.partition_point(|&(_, first)| first <= line);
        table.lines.get(run).map_or(rows, |&(row, _)| row.min(rows))
    };
    let mut bounds: Vec<usize> = headers.segments.iter().map(|(line, _)| first_row(*line)).collect();
    bounds.push(rows);
    let ranges = bounds.windows(2).map(|pair| pair[0]..pair[1]);
    let parts: Vec<_> = ranges.zip(&headers.segments).filter(|(rows, _)| !rows.is_empty()).collect();

    let mut clock = None;
    let mut breaks = 0;
    for index in 0..table.columns.len() {
        let column = &table.columns[index];
        if column.name == NAMES_KEY {
            clock = (column.kind == ColumnKind::Signal).then_some(index);
        } else if matches!(column.kind, ColumnKind::Signal | ColumnKind::Scalar) {
            let x = clock.map_or(&[][..], |clock| &table.columns[clock].values);
            let mut timeline = Timeline::default();
            let place = |(rows, (_, channels)): &(Range<usize>, &(u64, Vec<Channel>))| {
                timeline.place(rows.clone(), &channels[index], x.get(rows.clone()).unwrap_or_default())
            };
            let segments: Vec<Segment> = parts.iter().map(place).collect();
            breaks = breaks.max(timeline.breaks);
            let column = &mut table.columns[index];
            column.unit = segments.first().and_then(|segment| segment.unit.clone()).or(column.unit.take());
            column.segments = segments;
            column.clock = clock;
        }
    }
    if let [_, (_, (line, _)), ..] = &parts[..] {
        let count = parts.len();
        table.notes.push(match breaks {
            0 => format!("joined {count} segments, the second from line {line}"),
            _ => format!("of {count} segments, {breaks} did not follow on in time from the one before"),
        });
    }
}

/// Lays one channel's segments end to end, with a gap wherever one does not follow on from the last.
#[derive(Default)]
struct Timeline {
    last: Option<Placed>,
    breaks: usize,
}

struct Placed {
    origin: f64,
    day: i64,
    time_of_day: f64,
    start: f64,
    samples: f64,
    /// Stated, or else the mean.
    step: Option<f64>,
}

impl Timeline {
    /// `x` holds the times that the file lists for these rows, if it does.
    fn place(&mut self, rows: Range<usize>, channel: &Channel, x: &[f64]) -> Segment {
        let x = &x[..x.iter().rposition(|time| time.is_finite()).map_or(0, |last| last + 1)];
        let step = stated_step(channel, x);
        let origin = x.first().copied().filter(|time| time.is_finite()).or(channel.x0);
        let mean_step = x.last().zip(origin).map(|(last, first)| (last - first) / (x.len() - 1) as f64);
        let mut placed = Placed {
            origin: origin.unwrap_or(0.0),
            day: channel.day.unwrap_or(0),
            time_of_day: channel.time_of_day.unwrap_or(0.0),
            start: origin.unwrap_or(0.0),
            samples: if x.is_empty() { rows.len() } else { x.len() } as f64,
            step: step.or(mean_step).filter(|step| *step > 0.0),
        };
        if let Some(last) = self.last.take() {
            placed.start = last.start + self.advance(&last, &placed);
        }
        let start = placed.start;
        self.last = Some(placed);
        let unit = channel.unit.clone();
        // A lone sample is timed by its header; several need a step or times of their own.
        let is_timed = step.is_some() || !x.is_empty() || (rows.len() == 1 && channel.time_of_day.is_some());
        let origin = origin.or(Some(0.0)).filter(|_| is_timed && !channel.is_untimed);
        Segment { rows, unit, step, origin, start }
    }

    /// The time from the start of one segment to the start of the next.
    fn advance(&mut self, last: &Placed, next: &Placed) -> f64 {
        // X either runs on through the file, or starts anew from each segment's date and time.
        let stated = if next.origin != last.origin {
            next.origin - last.origin
        } else {
            (next.day - last.day) as f64 * DAY + (next.time_of_day - last.time_of_day)
        };
        let Some(step) = last.step else { return stated };
        let duration = last.samples * step;
        if (stated - duration).abs() <= step / 2.0 + last.samples * rounding(step) {
            return duration;
        }
        self.breaks += 1;
        // A segment that overlaps or precedes the last is another experiment too, so it also goes behind a gap.
        if stated >= duration + step { stated } else { 2.0 * duration }
    }
}

/// How far off a printed step may be: it has six decimals, or else seven digits and an exponent.
fn rounding(step: f64) -> f64 {
    let microseconds = step * 1e6;
    if (microseconds - microseconds.round()).abs() < 1e-6 { 5e-7 } else { 5e-7 * step }
}

/// `Delta_X`, unless it is the placeholder of a loop that logs one sample at a time, or the listed times belie it.
fn stated_step(channel: &Channel, x: &[f64]) -> Option<f64> {
    let step = channel.delta_x.filter(|_| !channel.is_untimed)?;
    let agrees = |pair: &[f64]| ((pair[1] - pair[0]) - step).abs() <= 0.1 * step + 1e-6;
    let holds = match x.len() {
        0 | 1 => channel.samples != Some(1.0),
        count => x.windows(2).filter(|pair| agrees(pair)).count() * 2 >= count,
    };
    holds.then_some(step)
}
