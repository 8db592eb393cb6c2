//! Numbers as people read them.

use std::fmt;

/// Displays a number to four significant digits, or as many as the precision says: `{:.6}`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Figure(pub f64);

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(4).saturating_sub(1);
        let rounded: f64 = format!("{:.decimals$e}", self.0).parse().map_err(|_| fmt::Error)?;
        if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
            write!(f, "{rounded}")
        } else {
            write!(f, "{rounded:e}")
        }
    }
}
