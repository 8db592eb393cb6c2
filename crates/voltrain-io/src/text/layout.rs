//! How a text file is laid out, and where its data starts.

use super::header::Heading;
use super::sample::Role;
use crate::{Decimal, Delimiter, Format};

pub(super) struct Layout {
    pub format: Format,
    pub delimiter: Delimiter,
    pub data_offset: usize,
    /// The 1-based line at `data_offset`.
    pub data_line: u64,
    /// These three have an entry per column.
    pub headings: Vec<Heading>,
    pub roles: Vec<Role>,
    pub decimals: Vec<Option<Decimal>>,
    /// The number of cells up to the last column that is usually filled.
    pub required: usize,
    /// How many cells most rows have, empty ones included.
    pub usual_cells: usize,
    /// For each column of dates, the day that its times count from. Times of day alone have none.
    pub first_days: Vec<Option<i64>>,
    pub notes: Vec<String>,
}
