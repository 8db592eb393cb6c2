//! The limits on input. `docs/data-files.md` states them.

use crate::ErrorKind;

pub(crate) const FILE_BYTES: u64 = 16 << 30;
pub(crate) const DEFAULT_VALUES: u64 = 1_000_000_000;
pub(crate) const COLUMNS: usize = 16_384;
/// An array with more channels than this is an image or an operator, not a record.
pub(crate) const CHANNELS: usize = 1024;
/// How far into a file HDF5's signature is looked for.
pub(crate) const USER_BLOCK_BYTES: usize = 1 << 20;
pub(crate) const LINE_BYTES: usize = 1 << 20;
pub(crate) const QUOTED_CELL_BYTES: usize = 1 << 16;
pub(crate) const NESTING: usize = 16;
/// A cell or struct array with more parts than this has one per sample, not one per signal.
pub(crate) const CELLS: u64 = 16_384;
pub(crate) const VARIABLES: usize = 500_000;
pub(crate) const NAME_CHARS: usize = 256;

/// Refuses an `amount` of `what` above `limit`.
pub(crate) fn check(what: &'static str, amount: u64, limit: u64) -> Result<(), ErrorKind> {
    if amount > limit { Err(ErrorKind::TooLarge { what, limit }) } else { Ok(()) }
}

pub(crate) fn check_values(amount: u64, limit: u64) -> Result<(), ErrorKind> {
    check("values (--max-values raises this limit)", amount, limit)
}
