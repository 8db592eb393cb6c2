//! Checking the chosen columns and moving them out of the table.

use std::mem;
use std::ops::Range;

use super::segments::check_alike;
use super::{Selection, Table};
use crate::{ColumnKind, Error, ErrorKind, Rows};

/// Columns of one length, as a column-major matrix of samples × channels.
#[derive(Debug, Clone, PartialEq)]
pub struct Signals {
    /// The name of each channel.
    pub names: Vec<String>,
    /// The unit of each channel, if the file gives one.
    pub units: Vec<Option<String>>,
    /// The number of samples.
    pub rows: usize,
    /// One channel after another. All are finite, unless [`Selection::allow_missing`] let NaN through.
    pub values: Vec<f64>,
}

impl Signals {
    /// The samples of one channel.
    ///
    /// # Panics
    /// If there is no such channel.
    pub fn column(&self, channel: usize) -> &[f64] {
        &self.values[channel * self.rows..][..self.rows]
    }
}

impl Table {
    /// Turns the table into one matrix per selection, all with the same `rows`.
    ///
    /// Other columns are freed first and each chosen one as it is moved, so memory grows by one column at most.
    /// Unequal lengths, unlike rates or units, and cells that are missing, unreadable or infinite are errors.
    pub fn take<const N: usize>(mut self, selections: [&Selection; N], rows: Rows) -> Result<[Signals; N], Error> {
        for name in selections.iter().flat_map(|selection| &selection.names) {
            self.columns.extend(self.linked(name));
        }
        self.links = None;
        let (indices, range) = self.check(&selections, rows).map_err(|kind| self.error(kind))?;
        let mut uses = vec![0; self.columns.len()];
        indices.iter().flatten().for_each(|&index| uses[index] += 1);
        for (column, _) in self.columns.iter_mut().zip(&uses).filter(|(_, uses)| **uses == 0) {
            column.values = Vec::new();
        }
        Ok(std::array::from_fn(|selection| {
            let indices = &indices[selection];
            let mut values = Vec::new();
            for &index in indices {
                uses[index] -= 1;
                let source = &mut self.columns[index].values;
                if uses[index] == 0 && indices.len() == 1 {
                    values = mem::take(source);
                    values.truncate(range.end);
                    values.drain(..range.start);
                    values.shrink_to_fit();
                } else {
                    values.reserve_exact(range.len() * indices.len() - values.len());
                    values.extend_from_slice(&source[range.clone()]);
                    if uses[index] == 0 {
                        *source = Vec::new();
                    }
                }
            }
            let units = indices.iter().map(|&index| self.columns[index].unit_in(&range)).collect();
            Signals { names: selections[selection].names.clone(), units, rows: range.len(), values }
        }))
    }

    fn check(&self, selections: &[&Selection], rows: Rows) -> Result<(Vec<Vec<usize>>, Range<usize>), ErrorKind> {
        let index = |name: &String| self.columns.iter().position(|c| c.name == *name).ok_or_else(|| self.unknown(name));
        let indices: Vec<Vec<usize>> =
            selections.iter().map(|selection| selection.names.iter().map(index).collect()).collect::<Result<_, _>>()?;
        let columns: Vec<_> = indices.iter().flatten().map(|&index| &self.columns[index]).collect();
        let first = *columns.first().ok_or(ErrorKind::NothingSelected)?;
        let range = rows.start..rows.end.unwrap_or(first.values.len());
        check_alike(&columns, &range)?;
        for column in columns {
            let name = column.name.clone();
            let length = column.values.len();
            if rows.end.is_none() && length != range.end {
                let names = [first.name.clone(), name];
                return Err(ErrorKind::UnequalLengths { names, lengths: [range.end, length] });
            }
            if range.is_empty() || range.end > length {
                return Err(ErrorKind::RowsOutOfRange { rows, name, length });
            }
        }
        for (selection, indices) in selections.iter().zip(&indices) {
            for &index in indices {
                self.check_cells(index, range.clone(), selection.allow_missing)?;
            }
        }
        Ok((indices, range))
    }

    fn check_cells(&self, index: usize, range: Range<usize>, allow_missing: bool) -> Result<(), ErrorKind> {
        let column = &self.columns[index];
        // An output may go unmeasured in a whole experiment; anything else needs values.
        if column.kind == ColumnKind::Empty && !allow_missing {
            return Err(ErrorKind::NotASignal { name: column.name.clone(), reason: "it has no values".into() });
        }
        for row in range.filter(|&row| !column.values[row].is_finite()) {
            if let Some(problem) = column.problem(row) {
                return Err(ErrorKind::BadCell { place: self.place(index, row), problem });
            }
            if !allow_missing {
                let remedy = if self.blank_rows.binary_search(&row).is_ok() {
                    "the whole row is empty: if no sample is lost there, pass --blank-rows skip".into()
                } else if column.values[row..].iter().all(|value| value.is_nan()) {
                    format!("the column ends here: pass --rows :{row} to stop at its end")
                } else {
                    "fill it in, or choose rows without a gap with --rows".into()
                };
                return Err(ErrorKind::Missing { place: self.place(index, row), remedy });
            }
        }
        Ok(())
    }
}
