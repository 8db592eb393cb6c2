//! Blocks of [`BLOCK`] samples, and the vectorised arithmetic that every pass over a record is made of.
//!
//! A block is a slice of [`Column`]s, one per variable, so samples run along the vector lanes. A block of a typical
//! fit stays in the L2 cache through all the work done on it. These are the building blocks of the crates above;
//! like slice indexing, they panic on shapes that do not agree.

mod contract;
mod products;
mod reduce;
mod rowwise;

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use faer::{MatMut, MatRef};

pub use contract::{Slices, identity};
pub use products::{combine, correlate};
pub use reduce::fold_blocks;
pub use rowwise::{multiply, row_kron, sum_products};

/// Samples per block: seven register tiles of 32, and no power of two, so that columns do not collide in the cache.
pub const BLOCK: usize = 224;

/// One variable over one block of samples.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Column(pub [f64; BLOCK]);

impl Column {
    /// All zeros.
    pub const ZERO: Self = Self([0.0; BLOCK]);
    /// All ones.
    pub const ONE: Self = Self([1.0; BLOCK]);
}

impl Deref for Column {
    type Target = [f64; BLOCK];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Column {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The length of each lifted row of a block without its constant.
pub fn lengths(lifted: &[Column]) -> Column {
    let mut squares = Column::ZERO;
    sum_products(&mut squares, &lifted[1..], 1, &lifted[1..]);
    Column(squares.map(f64::sqrt))
}

/// A block as a `BLOCK` × columns matrix.
pub fn view(columns: &[Column]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(bytemuck::cast_slice(columns), BLOCK, columns.len())
}

/// A block as a writable `BLOCK` × columns matrix.
pub fn view_mut(columns: &mut [Column]) -> MatMut<'_, f64> {
    let width = columns.len();
    MatMut::from_column_major_slice_mut(bytemuck::cast_slice_mut(columns), BLOCK, width)
}

/// The first `width` columns of a scratch buffer, which only ever grows. Their contents are stale.
pub fn resized(scratch: &mut Vec<Column>, width: usize) -> &mut [Column] {
    if scratch.len() < width {
        scratch.resize(width, Column::ZERO);
    }
    &mut scratch[..width]
}
