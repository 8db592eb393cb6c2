//! Dates and times of day, read only far enough to tell how far apart rows are.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

use crate::table::DAY;

/// What a cell says of when its row was.
pub(super) struct Moment {
    /// Days from some fixed one. Only a date that starts with its year has them: 01/02/2024 is ambiguous.
    pub day: Option<i64>,
    /// From that day's midnight, in UTC if the cell gives its offset.
    pub seconds: f64,
}

impl Moment {
    /// Seconds from the start of `first_day`. Counting from a day nearby keeps the microseconds.
    pub fn since(&self, first_day: Option<i64>) -> f64 {
        self.day.zip(first_day).map_or(0.0, |(day, first)| (day - first) as f64 * DAY) + self.seconds
    }
}

/// Reads a cell that holds a date, a time of day or both.
pub(super) fn parse(text: &[u8]) -> Option<Moment> {
    // `Time (UTC+01:00)` is a name, and `Jan 5 2024 10:00` a date.
    if !text.first()?.is_ascii_digit() && text.iter().filter(|byte| byte.is_ascii_digit()).count() < 6 {
        return None;
    }
    iso_8601(text).or_else(|| {
        let date = |format| BrokenDownTime::parse_prefix(format, text).ok().map(|(date, _)| date);
        let has_year = text.get(..4).is_some_and(|year| year.iter().all(u8::is_ascii_digit));
        let day = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"].into_iter().filter(|_| has_year).find_map(date);
        let day = day.and_then(|date| date.to_date().ok()).map(day_number);
        let is_date = || day.is_some() || ["%d/%d/%y", "%d.%d.%y", "%d-%d-%y"].into_iter().find_map(date).is_some();
        Some(Moment { day, seconds: time_of_day(text).or_else(|| is_date().then_some(0.0))? })
    })
}

fn iso_8601(text: &[u8]) -> Option<Moment> {
    // The standard's form without dashes is a number.
    let pieces = Pieces::parse(text.get(4).filter(|byte| **byte == b'-').map(|_| text)?).ok()?;
    let time = pieces.time().unwrap_or_default().duration_since(Time::midnight());
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    Some(Moment { day: Some(day_number(pieces.date())), seconds: time.as_secs_f64() - f64::from(offset) })
}

fn day_number(date: Date) -> i64 {
    date.duration_since(Date::ZERO).as_hours() / 24
}

/// Makes times of day go on rising past midnight.
pub(super) fn count_days(times: &mut [f64]) {
    let mut days = 0.0;
    let mut last = f64::NAN;
    for time in times.iter_mut().filter(|time| time.is_finite()) {
        if last < DAY && *time - last < -DAY / 2.0 {
            days += DAY;
        }
        last = *time;
        *time += days;
    }
}

/// Takes one to four digits off the front.
fn integer(text: &mut &[u8]) -> Option<u32> {
    let digits = text.split_off(..text.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    (1..=4).contains(&digits.len()).then(|| digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
}

/// Loggers write what jiff refuses: hours past 23, minutes and seconds alone, and fractions of 19 digits.
fn time_of_day(text: &[u8]) -> Option<f64> {
    let colon = text.iter().position(|&byte| byte == b':')?;
    let mut rest = &text[colon - text[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count()..];
    let mut parts = [0.0; 3];
    let mut count = 0;
    while count < 3 {
        parts[count] = f64::from(integer(&mut rest)?);
        count += 1;
        match rest {
            [b':', tail @ ..] if count < 3 => rest = tail,
            _ => break,
        }
    }
    if let [b'.' | b',' | b':', tail @ ..] = rest {
        let digits = tail.iter().take_while(|byte| byte.is_ascii_digit());
        parts[count - 1] +=
            digits.zip(1..16).map(|(digit, place)| f64::from(digit - b'0') / 10f64.powi(place)).sum::<f64>();
        // Two parts with a fraction are minutes and seconds.
        parts.rotate_right(3 - count);
    }
    if let [.., half, b'M' | b'm'] = text {
        parts[0] = parts[0] % 12.0 + if half.eq_ignore_ascii_case(&b'p') { 12.0 } else { 0.0 };
    }
    Some(parts[0] * 3600.0 + parts[1] * 60.0 + parts[2])
}
