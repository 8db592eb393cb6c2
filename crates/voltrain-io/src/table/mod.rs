//! What every reader produces: named columns, and notes for the user.

mod column;
mod links;
mod sampling;
mod segments;
mod select;
mod summary;
mod take;
mod times;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub(crate) use column::{BAD, BadCell, Problem, Segment, is_bad};
pub use column::{Column, ColumnKind};
pub(crate) use links::Links;
pub(crate) use sampling::is_evenly_timed;
pub use select::Selection;
pub use summary::Summary;
pub use take::Signals;
pub(crate) use times::{DAY, seconds_in};
pub use times::{Times, seconds_in_column};

use crate::{Error, ErrorKind, Format, Place, Rows};

/// The columns of one file.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) format: Format,
    pub(crate) columns: Vec<Column>,
    pub(crate) notes: Vec<String>,
    pub(crate) sample_rate: Option<f64>,
    /// The variables that hold no signal, each with what it holds.
    pub(crate) skipped: Vec<(String, String)>,
    /// `(row, line)` wherever a row is not on the line after the row before it.
    pub(crate) lines: Vec<(usize, u64)>,
    /// The empty rows that were kept as missing samples, in order.
    pub(crate) blank_rows: Vec<usize>,
    pub(crate) links: Option<Links>,
    file: Option<PathBuf>,
}

impl Table {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            columns: Vec::new(),
            notes: Vec::new(),
            sample_rate: None,
            skipped: Vec::new(),
            lines: Vec::new(),
            blank_rows: Vec::new(),
            links: None,
            file: None,
        }
    }

    /// The last step of every reader: makes the names unique and looks at the time columns.
    pub(crate) fn finish(mut self) -> Self {
        let mut uses = HashMap::<String, usize>::new();
        for column in &mut self.columns {
            // Selection trims what it is given.
            column.name = column.name.trim().into();
            *uses.entry(column.name.clone()).or_default() += 1;
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            if uses[&column.name] > 1 {
                column.aliases.push(column.name.clone());
                while uses.contains_key(&column.name) {
                    column.name = format!("{}#{}", column.name, index + 1);
                }
            }
        }
        self.notes.extend(sampling::notes(&self));
        for column in self.columns.iter_mut().filter(|column| column.kind == ColumnKind::Text) {
            column.values = Vec::new();
        }
        self
    }

    pub(crate) fn with_file(self, file: &Path) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// The kind of file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Every column, in the file's order. Names are unique.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// What the user should be told: lines and variables that were skipped, and gaps in a time column.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Samples per second, if the format states it, as WAV and LabVIEW do, and all channels and rows share it.
    pub fn sample_rate(&self) -> Option<f64> {
        self.sample_rate.or_else(|| segments::common_rate(&Vec::from_iter(&self.columns), &(0..usize::MAX)))
    }

    /// The stated rate of some channels and rows, which a LabVIEW file may give even where its others differ.
    pub fn sample_rate_of(&self, selection: &Selection, rows: Rows) -> Option<f64> {
        let chosen: Vec<&Column> =
            self.columns.iter().filter(|column| selection.names.contains(&column.name)).collect();
        self.sample_rate.or_else(|| segments::common_rate(&chosen, &(rows.start..rows.end.unwrap_or(usize::MAX))))
    }

    /// The columns that `name` reaches through a link, unless it is exactly the name of something listed.
    fn linked(&self, name: &str) -> Vec<Column> {
        let is_listed = |column: &Column| column.name == name || column.variable.as_deref() == Some(name);
        let links = self.links.as_ref().filter(|_| !self.columns.iter().any(is_listed));
        links.map(|links| links.follow(name)).unwrap_or_default()
    }

    pub(crate) fn line_of(&self, row: usize) -> Option<u64> {
        let &(first, line) = self.lines[..self.lines.partition_point(|&(first, _)| first <= row)].last()?;
        Some(line + (row - first) as u64)
    }

    fn place(&self, index: usize, row: usize) -> Place {
        Place { line: self.line_of(row), row, column: index + 1, name: self.columns[index].name.clone() }
    }

    fn error(&self, kind: ErrorKind) -> Error {
        Error::new(self.file.as_deref(), kind)
    }
}
