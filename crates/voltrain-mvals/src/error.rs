//! Why a fit cannot start or go on.

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A cause, the offending value and the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the order is {0}; it must be from 1 to {max}", max = crate::MAX_ORDER)]
    Order(usize),
    #[error("a rank is 0; ranks must be at least 1")]
    ZeroRank,
    #[error("{found} ranks were given for order {order}; give one for all bonds, or {}", order - 1)]
    RankCount { order: usize, found: usize },
    #[error("there is no core {} in a train of order {order}; cores are counted from 1", core.saturating_add(1))]
    NoSuchCore { core: usize, order: usize },
    #[error("the {what} cannot go down from {from} to {to} without changing the model; fit from scratch instead")]
    Shrinks { what: &'static str, from: usize, to: usize },
    #[error(
        "the fit overflowed: powers of the input are too large for this order; scale the signals or lower the order"
    )]
    Overflow,
    #[error(transparent)]
    Lift(#[from] voltrain_lift::Error),
    #[error(transparent)]
    Train(#[from] voltrain_tt::Error),
}

pub(crate) fn check_not_negative(what: &'static str, value: f64) -> Result<()> {
    if value >= 0.0 && value.is_finite() {
        return Ok(());
    }
    Err(voltrain_lift::Error::BadValue { what, value, expected: "finite and not negative" }.into())
}
