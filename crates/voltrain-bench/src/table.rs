//! Markdown tables.

use std::fmt;

/// A header and rows, which display as Markdown.
#[derive(Debug, Clone)]
pub struct Table {
    header: &'static str,
    rows: Vec<String>,
}

impl Table {
    /// Cells are separated by " | ", here and in the rows.
    pub(crate) fn new(header: &'static str) -> Self {
        Self { header, rows: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: String) {
        self.rows.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| {} |\n|{}", self.header, " --- |".repeat(self.header.split(" | ").count()))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {row} |"))
    }
}

/// Three significant digits, and all those before the point.
pub(crate) fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
