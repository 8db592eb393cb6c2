//! A tall matrix seen one block of rows at a time: all that a solver knows about its data.

use faer::MatRef;
use rayon::prelude::*;

use crate::block::{BLOCK, Column};

/// A tall matrix, served in blocks of [`BLOCK`] rows. The last block is padded with zeros.
pub trait Rows: Sync {
    /// The number of rows, without the padding.
    fn count(&self) -> usize;

    /// The number of columns.
    fn width(&self) -> usize;

    /// The columns of block `index`, either borrowed or computed into `scratch`.
    fn block<'a>(&'a self, index: usize, scratch: &'a mut Vec<Column>) -> &'a [Column];

    /// The number of blocks.
    fn blocks(&self) -> usize {
        self.count().div_ceil(BLOCK)
    }

    /// The number of rows in block `index` that are not padding.
    fn rows_in(&self, index: usize) -> usize {
        self.count().saturating_sub(index * BLOCK).min(BLOCK)
    }
}

/// Rows held in memory, block after block.
#[derive(Debug, Clone)]
pub struct StoredRows {
    columns: Vec<Column>,
    count: usize,
    width: usize,
}

impl StoredRows {
    /// The matrix whose entry in a row and column is `entry(row, column)`.
    pub fn from_fn(count: usize, width: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut columns = vec![Column::ZERO; count.div_ceil(BLOCK) * width];
        for row in 0..count {
            for column in 0..width {
                columns[row / BLOCK * width + column][row % BLOCK] = entry(row, column);
            }
        }
        Self { columns, count, width }
    }

    /// A copy of a matrix.
    pub fn from_mat(matrix: MatRef<'_, f64>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
    }

    /// Computes `rows` once and keeps them.
    pub fn collect(rows: &dyn Rows) -> Self {
        let mut columns = vec![Column::ZERO; rows.blocks() * rows.width()];
        let blocks = columns.par_chunks_mut(rows.width().max(1)).enumerate().with_min_len(8);
        blocks.for_each_init(Vec::new, |scratch, (index, block)| block.copy_from_slice(rows.block(index, scratch)));
        Self { columns, count: rows.count(), width: rows.width() }
    }

    /// The columns of block `index`.
    pub fn columns(&self, index: usize) -> &[Column] {
        &self.columns[index * self.width..][..self.width]
    }

    /// One entry.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.columns(row / BLOCK)[column][row % BLOCK]
    }
}

impl Rows for StoredRows {
    fn count(&self) -> usize {
        self.count
    }

    fn width(&self) -> usize {
        self.width
    }

    fn block<'a>(&'a self, index: usize, _: &'a mut Vec<Column>) -> &'a [Column] {
        self.columns(index)
    }
}
