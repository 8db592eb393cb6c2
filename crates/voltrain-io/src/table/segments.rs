//! Stretches of a column that the file describes one by one, as LabVIEW does, and whether chosen ones go together.

use std::ops::Range;

use super::column::{Column, Segment};
use crate::ErrorKind;

impl Segment {
    /// In hertz. A step is printed with seven digits, so the seventh of its inverse is noise.
    fn rate(&self) -> Option<f64> {
        format!("{:.5e}", self.step?.recip()).parse().ok()
    }
}

impl Column {
    pub(super) fn segments_in(&self, rows: &Range<usize>) -> impl Iterator<Item = &Segment> {
        let first = self.segments.partition_point(|segment| segment.rows.end <= rows.start);
        self.segments[first..].iter().take_while(|segment| segment.rows.start < rows.end)
    }

    pub(super) fn unit_in(&self, rows: &Range<usize>) -> Option<String> {
        self.segments_in(rows).next().map_or(&self.unit, |segment| &segment.unit).clone()
    }
}

/// Each rate that is stated within `rows`, with its column and segment.
fn rates<'a>(columns: &[&'a Column], rows: &Range<usize>) -> Vec<(f64, &'a Column, &'a Segment)> {
    let of = |column: &'a Column| column.segments_in(rows).filter_map(move |s| Some((s.rate()?, column, s)));
    columns.iter().copied().flat_map(of).collect()
}

/// The rate that all of `columns` have in `rows`.
pub(super) fn common_rate(columns: &[&Column], rows: &Range<usize>) -> Option<f64> {
    let rates = rates(columns, rows);
    let (rate, ..) = *rates.first()?;
    rates.iter().all(|(other, ..)| *other == rate).then_some(rate)
}

/// Refuses to pair or to join samples that differ in rate, unit or starting time.
pub(super) fn check_alike(columns: &[&Column], rows: &Range<usize>) -> Result<(), ErrorKind> {
    for column in columns {
        check_unchanged(column, rows)?;
    }
    let rates = rates(columns, rows);
    if let Some((rate, column, _)) = rates.first()
        && let Some((other_rate, other, _)) = rates.iter().find(|(other, ..)| other != rate)
    {
        return Err(ErrorKind::UnlikeSignals {
            reason: format!("`{}` has a sample rate of {rate} Hz but `{}` of {other_rate} Hz", column.name, other.name),
            remedy: "choose channels of one rate, or resample them to one".into(),
        });
    }
    for pair in columns.windows(2) {
        for (ours, theirs) in pair[0].segments_in(rows).zip(pair[1].segments_in(rows)) {
            // A converter that serves its channels in turn staggers them by less than a step.
            if let (Some(step), Some(origin), Some(other)) = (ours.step, ours.origin, theirs.origin)
                && (origin - other).abs() > 0.99 * step
            {
                return Err(ErrorKind::UnlikeSignals {
                    reason: format!("`{}` starts at {origin} s but `{}` at {other} s", pair[0].name, pair[1].name),
                    remedy: "their rows are not simultaneous, so align them and save them again".into(),
                });
            }
        }
    }
    Ok(())
}

fn check_unchanged(column: &Column, rows: &Range<usize>) -> Result<(), ErrorKind> {
    let refuse = |what: &str, from: String, to: String, row: usize| {
        Err(ErrorKind::UnlikeSignals {
            reason: format!("the {what} of `{}` changes from {from} to {to} at row {row}", column.name),
            remedy: format!("keep to one side with --rows {}:{row} or --rows {row}:", rows.start),
        })
    };
    let mut rate = None;
    let mut unit = None;
    for segment in column.segments_in(rows) {
        if let Some(new) = segment.rate()
            && let Some(old) = rate.replace(new).filter(|old| *old != new)
        {
            return refuse("sample rate", format!("{old} Hz"), format!("{new} Hz"), segment.rows.start);
        }
        if let Some(new) = &segment.unit
            && let Some(old) = unit.replace(new).filter(|old| *old != new)
        {
            return refuse("unit", old.clone(), new.clone(), segment.rows.start);
        }
    }
    Ok(())
}
