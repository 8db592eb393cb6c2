//! Numbers as people and instruments spell them.

use crate::Decimal;

/// Reads a cell as a number. NaN means that the cell says its value is missing.
///
/// With no `decimal`, a point is a decimal mark, and so is a comma that cannot separate thousands.
pub(super) fn parse(text: &[u8], decimal: Option<Decimal>) -> Option<f64> {
    let value = match decimal {
        Some(decimal) => with_mark(text, decimal),
        None => match (with_mark(text, Decimal::Point), with_mark(text, Decimal::Comma)) {
            (Some(_), Some(_)) if text.contains(&b',') => None,
            (point, comma) => point.or(comma),
        },
    };
    let is = |word: &str| text.eq_ignore_ascii_case(word.as_bytes());
    value
        .or_else(|| is_missing(text).then_some(f64::NAN))
        .or_else(|| (is("true") || is("false")).then(|| f64::from(is("true"))))
}

/// Whether the cell is a number under either decimal mark.
pub(super) fn is_number(text: &[u8]) -> bool {
    with_mark(text, Decimal::Point).or_else(|| with_mark(text, Decimal::Comma)).is_some_and(|value| !value.is_nan())
}

pub(super) fn is_missing(text: &[u8]) -> bool {
    const SPELLINGS: [&str; 14] =
        ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "<na>", "-", "--", "?", "1.#qnan", "-1.#ind"];
    SPELLINGS.iter().any(|spelling| text.eq_ignore_ascii_case(spelling.as_bytes()))
}

/// Whether the first cell of a line starts a comment. `#DIV/0!` and its like, in any language, do not.
pub(super) fn starts_comment(text: &[u8]) -> bool {
    match text {
        [b'#'] | [b'%', ..] | [b'/', b'/', ..] => true,
        [b'#', rest @ ..] => !is_missing(text) && rest.iter().any(|byte| byte.is_ascii_lowercase() || *byte == b' '),
        _ => false,
    }
}

/// Rewrites the number in plain form on the stack and parses that. Thousands must come in groups of three.
pub(super) fn with_mark(text: &[u8], decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { (b'.', b',') } else { (b',', b'.') };
    if decimal == Decimal::Point
        && let Ok(value) = fast_float2::parse(text)
    {
        return Some(value);
    }
    let mut plain = [0; 64];
    let mut length = 0;
    let mut rest = text;
    // The digits since the start or the last thousands separator, while still before the mark.
    let mut digits = Some(0);
    let mut grouped = false;
    while let [first, tail @ ..] = rest {
        let byte;
        (byte, rest) = match rest {
            [0xe2, 0x88, 0x92, tail @ ..] => (b'-', tail),
            // No-break, thin and narrow spaces.
            [0xc2, 0xa0, tail @ ..] | [0xe2, 0x80, 0x89 | 0xaf, tail @ ..] => (other, tail),
            [b'\'', ..] => (other, tail),
            // Fortran's exponent.
            [b'D' | b'd', b'+' | b'-', ..] => (b'e', tail),
            _ => (*first, tail),
        };
        if byte == other {
            let count = digits?;
            let leads = (1..=3).contains(&count) && plain[length - count] != b'0';
            if if grouped { count != 3 } else { !leads } {
                return None;
            }
            digits = Some(0);
            grouped = true;
            continue;
        }
        if byte.is_ascii_digit() {
            digits = digits.map(|count| count + 1);
        } else if length > 0 || !matches!(byte, b'+' | b'-') {
            if grouped && (digits.is_some_and(|count| count != 3 || byte != mark)) {
                return None;
            }
            digits = None;
        }
        *plain.get_mut(length)? = if byte == mark { b'.' } else { byte };
        length += 1;
    }
    if (grouped && digits.is_some_and(|count| count != 3)) || text.ends_with(b",") {
        return None;
    }
    fast_float2::parse(&plain[..length]).ok()
}

/// Whether a cell that is not a number was meant as one, like `1.5 V`, `>10` or `#DIV/0!`.
pub(super) fn is_flawed(text: &[u8]) -> bool {
    let signs = text.iter().take_while(|byte| b"+-~<>(. ".contains(byte)).count();
    let starts_with_digit = text.get(signs).is_some_and(u8::is_ascii_digit) && !text.contains(&b'/');
    starts_with_digit || (text.starts_with(b"#") && !starts_comment(text))
}

/// Whether a cell is a word such as `Total`, and not a number gone wrong.
pub(super) fn is_word(text: &[u8]) -> bool {
    text.first().is_some_and(|first| first.is_ascii_alphabetic() || !first.is_ascii())
        && !String::from_utf8_lossy(text).contains(char::is_numeric)
        && parse(text, None).is_none()
}
