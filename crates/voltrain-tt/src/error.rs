//! What can go wrong.

use crate::MAX_ENTRIES;

/// The result of a fallible operation in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an operation was refused or failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A train needs at least one core.
    #[error("a tensor train needs at least one core")]
    NoCores,
    /// A rank or a mode is zero.
    #[error("the shape {shape:?} has a size of zero; every rank and mode must be at least 1")]
    ZeroSize {
        /// The sizes given.
        shape: Vec<usize>,
    },
    /// An array would hold more than [`MAX_ENTRIES`] numbers.
    #[error("an array of shape {shape:?} exceeds the limit of {MAX_ENTRIES} entries; use smaller ranks or modes")]
    TooLarge {
        /// The sizes whose product is too large.
        shape: Vec<usize>,
    },
    /// Two sizes that must agree do not.
    #[error("{what} is {found}, but must be {expected}")]
    Mismatch {
        /// The size in question.
        what: &'static str,
        /// What the other operands call for.
        expected: usize,
        /// What was given.
        found: usize,
    },
    /// Neighbouring cores disagree on the rank between them.
    #[error("core {core} has right rank {right}, but the next core has left rank {left}; the two must be equal")]
    Bond {
        /// The position of the first of the two cores.
        core: usize,
        /// Its right rank.
        right: usize,
        /// The left rank of the next core.
        left: usize,
    },
    /// A row mode of a TT matrix does not divide the mode of its core.
    #[error("core {core} has mode {mode}, which must be a multiple of its row mode {rows}")]
    RowMode {
        /// The position of the core.
        core: usize,
        /// The row mode given.
        rows: usize,
        /// The mode of the core.
        mode: usize,
    },
    /// An index is past the end.
    #[error("{what} {index} is out of range; it must be below {size}")]
    OutOfRange {
        /// What the index selects.
        what: &'static str,
        /// The index given, counted from 0.
        index: usize,
        /// How many there are.
        size: usize,
    },
    /// A pair of cores was replaced away from the orthogonality centre.
    #[error("the centre must be core {first} or the next one, but is {centre:?}; orthogonalise around one of the two")]
    CentreOutsidePair {
        /// The position of the first core of the pair.
        first: usize,
        /// The offending centre.
        centre: Option<usize>,
    },
    /// An input holds NaN or infinity, or a result overflowed.
    #[error("{what} holds NaN or infinity; check the data, and scale it down if it is very large")]
    NotFinite {
        /// Where the value was found.
        what: &'static str,
    },
    /// A relative tolerance or cutoff is negative or not finite.
    #[error("the relative tolerance is {0}, but must be finite and at least 0")]
    Tolerance(f64),
    /// A rank limit of zero.
    #[error("the largest rank is 0, but must be at least 1")]
    ZeroMaxRank,
    /// An iterative decomposition gave up.
    #[error("the {what} of a {rows} x {columns} matrix did not converge; try another start or more regularisation")]
    NoConvergence {
        /// The decomposition.
        what: &'static str,
        /// Rows of the matrix.
        rows: usize,
        /// Columns of the matrix.
        columns: usize,
    },
    /// A Cholesky factorisation failed at every jitter.
    #[error("a {size} x {size} matrix is not positive definite, even with relative jitter {jitter:.0e}; regularise it")]
    NotPositiveDefinite {
        /// Rows and columns of the matrix.
        size: usize,
        /// The largest jitter tried, relative to the mean of the diagonal.
        jitter: f64,
    },
}

pub(crate) fn check_equal(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Mismatch { what, expected, found }) }
}

pub(crate) fn check_index(what: &'static str, index: usize, size: usize) -> Result<()> {
    if index < size { Ok(()) } else { Err(Error::OutOfRange { what, index, size }) }
}

pub(crate) fn check_finite(what: &'static str, values: &[f64]) -> Result<()> {
    // Not stopping early lets the loop vectorise.
    if values.iter().fold(true, |all, x| all & x.is_finite()) { Ok(()) } else { Err(Error::NotFinite { what }) }
}

pub(crate) fn check_tolerance(tolerance: f64) -> Result<()> {
    if tolerance.is_finite() && tolerance >= 0.0 { Ok(()) } else { Err(Error::Tolerance(tolerance)) }
}
