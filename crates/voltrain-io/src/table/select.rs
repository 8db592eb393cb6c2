//! From the names and numbers that a user types to columns.

use super::{Column, ColumnKind, Table};
use crate::{Error, ErrorKind};

/// Some columns of a table, in order, ready for [`Table::take`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    pub(super) names: Vec<String>,
    pub(super) allow_missing: bool,
}

impl Selection {
    /// The columns' own names, one per channel.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Lets missing values through as NaN. Unreadable and infinite cells stay errors.
    #[must_use]
    pub fn allow_missing(self) -> Self {
        Self { allow_missing: true, ..self }
    }
}

impl Table {
    /// Finds columns by name or 1-based number.
    ///
    /// Case, spaces, underscores, a unit in brackets and the struct around a field may be left out where that is
    /// unambiguous. The name of a matrix or complex variable stands for all its channels.
    pub fn select(&self, wanted: &[impl AsRef<str>]) -> Result<Selection, Error> {
        let mut names = Vec::new();
        for name in wanted {
            let linked = self.linked(name.as_ref().trim());
            if !linked.is_empty() {
                names.extend(linked.into_iter().map(|column| column.name));
                continue;
            }
            for column in self.find(name.as_ref().trim()).map_err(|kind| self.error(kind))? {
                let reason = match (column.kind, column.bad_cells.first()) {
                    (ColumnKind::Date, _) => "it holds dates or times".into(),
                    (ColumnKind::Signal | ColumnKind::Scalar | ColumnKind::Empty, _) => {
                        names.push(column.name.clone());
                        continue;
                    }
                    (_, None) => "it holds text".into(),
                    (_, Some(cell)) => {
                        format!("it holds text (line {}: {})", self.line_of(cell.row).unwrap_or(1), cell.problem)
                    }
                };
                return Err(self.error(ErrorKind::NotASignal { name: column.name.clone(), reason }));
            }
        }
        if names.is_empty() {
            return Err(self.error(ErrorKind::NothingSelected));
        }
        Ok(Selection { names, allow_missing: false })
    }

    fn find(&self, name: &str) -> Result<Vec<&Column>, ErrorKind> {
        let lower = name.to_lowercase();
        let like = |other: &String| other.to_lowercase() == lower;
        let squeezed = |name: &str| name.to_lowercase().replace([' ', '_'], "");
        let is_alias = |column: &Column| column.aliases.iter().any(|alias| alias == name);
        let number = name.parse::<usize>().ok();
        let numbered = number.and_then(|number| self.columns.get(number.checked_sub(1)?));
        // From the most literal reading to the least. The first that matches anything decides.
        let readings: [&dyn Fn(&Column) -> bool; 7] = [
            &|column| column.name == name,
            &|column| column.variable.as_deref() == Some(name),
            &|column| number.is_some() && (is_alias(column) || numbered.is_some_and(|n| n.name == column.name)),
            &|column| like(&column.name) || column.variable.as_ref().is_some_and(like),
            &is_alias,
            &|column| column.aliases.iter().any(like),
            &|column| squeezed(&column.name) == squeezed(name),
        ];
        for (rank, reading) in readings.iter().enumerate() {
            let found: Vec<&Column> = self.columns.iter().filter(|column| reading(column)).collect();
            let one_variable = |first: &Column| {
                first.variable.is_some() && found.iter().all(|column| column.variable == first.variable)
            };
            match found[..] {
                // A skipped `U` must not fall through to `u`.
                [] if rank == 1 => self.refuse_skipped(|skipped| skipped == name)?,
                [] => {}
                [_] => return Ok(found),
                [first, ..] if one_variable(first) => return Ok(found),
                _ => {
                    let candidates = found.iter().map(|column| column.name.clone()).collect();
                    return Err(ErrorKind::AmbiguousColumn { name: name.into(), candidates });
                }
            }
        }
        self.refuse_skipped(like)?;
        Err(self.unknown(name))
    }

    fn refuse_skipped(&self, matches: impl Fn(&String) -> bool) -> Result<(), ErrorKind> {
        match self.skipped.iter().find(|(name, _)| matches(name)) {
            Some((name, what)) => Err(ErrorKind::NotASignal { name: name.clone(), reason: format!("it is {what}") }),
            None => Ok(()),
        }
    }

    pub(super) fn unknown(&self, name: &str) -> ErrorKind {
        let available = self.columns.iter().map(|column| column.name.clone()).collect();
        ErrorKind::UnknownColumn { name: name.into(), available }
    }
}
