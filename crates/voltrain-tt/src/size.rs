//! Checked size arithmetic.

use crate::{Error, Result};

/// The most numbers that one core or one dense tensor may hold: 2²⁸, which is 2 GiB.
pub const MAX_ENTRIES: usize = 1 << 28;

/// The number of entries of an array of this shape, if it is between 1 and [`MAX_ENTRIES`].
pub(crate) fn entries(shape: &[usize]) -> Result<usize> {
    if shape.contains(&0) {
        return Err(Error::ZeroSize { shape: shape.to_vec() });
    }
    let count = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
    if count > MAX_ENTRIES { Err(Error::TooLarge { shape: shape.to_vec() }) } else { Ok(count) }
}
