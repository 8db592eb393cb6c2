//! The figures that show a user what was read.

use rayon::prelude::*;
use serde::Serialize;

use super::{ColumnKind, Table};
use crate::error::locate;

/// One column in figures. Serialises to an entry of `columns` in `voltrain inspect DATA --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    /// The column's name.
    pub name: String,
    /// How many finite numbers it holds.
    pub rows: usize,
    /// The first of them.
    pub first: Option<f64>,
    /// Their mean.
    pub mean: Option<f64>,
    /// The least.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// How many cells are empty, unreadable or not finite.
    pub missing: usize,
    /// What the column holds.
    pub kind: ColumnKind,
    /// The unit, if the file gives one.
    pub unit: Option<String>,
    /// The first cell that is unreadable or infinite: where it is and what is wrong.
    pub problem: Option<String>,
}

impl Table {
    /// A summary of each column.
    pub fn summaries(&self) -> Vec<Summary> {
        let summarise = |column: &super::Column| {
            let finite = || column.values().iter().copied().filter(|value| value.is_finite());
            let rows = finite().count();
            let first = finite().next();
            let problem = |row| Some(format!("{1}: {0}", column.problem(row)?, locate(self.line_of(row), row)));
            let min = finite().reduce(f64::min);
            let max = finite().reduce(f64::max);
            // Dividing first cannot overflow; the clamp makes the mean of a constant exact.
            let mean = finite().map(|value| value / rows as f64).sum::<f64>();
            Summary {
                name: column.name.clone(),
                rows,
                first,
                mean: min.zip(max).map(|(min, max)| mean.clamp(min, max)),
                min,
                max,
                missing: column.values().len() - rows,
                kind: column.kind,
                unit: column.unit.clone(),
                problem: (0..column.values().len()).find_map(problem),
            }
        };
        self.columns.par_iter().map(summarise).collect()
    }
}
