//! Dates and times of day, read only far enough to check that rows are evenly spaced.

/// Seconds from some fixed moment, if the cell holds a date or a time of day.
///
/// Only a date that starts with its year counts: 01/02/2024 is ambiguous, so it adds nothing to the time of day.
pub(super) fn seconds(text: &[u8]) -> Option<f64> {
    // `Time (UTC+01:00)` is a name, and `Jan 5 2024 10:00` a date.
    if !text.first()?.is_ascii_digit() && text.iter().filter(|byte| byte.is_ascii_digit()).count() < 6 {
        return None;
    }
    match (days(text), time_of_day(text)) {
        (None, None) => None,
        (days, time) => Some(days.unwrap_or(0.0) * 86_400.0 + time.unwrap_or(0.0)),
    }
}

/// Takes one to four digits off the front.
fn integer(text: &mut &[u8]) -> Option<u32> {
    let digits = text.split_off(..text.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    (1..=4).contains(&digits.len()).then(|| digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
}

fn days(mut text: &[u8]) -> Option<f64> {
    let year = integer(&mut text)?;
    let separator = *text.split_off_first().filter(|byte| b"-/.".contains(byte))?;
    let month = integer(&mut text).filter(|month| *month <= 31)?;
    text = text.strip_prefix(&[separator])?;
    let day = integer(&mut text)?;
    if year < 1000 {
        return Some(0.0);
    }
    // Counting from March puts the leap day at the end of the year.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    Some(f64::from(365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day))
}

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
