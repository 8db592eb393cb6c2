//! Why a posterior cannot be formed, used or read.

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A cause, the offending value and the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the forgetting factor is {0}; it must be above 0 and at most 1, where 1 forgets nothing")]
    Forgetting(f64),
    #[error("the prior covariance is not positive definite; add a little to its diagonal")]
    PriorNotPositive,
    #[error("the prior covariance is not symmetric; fill both of its triangles")]
    PriorNotSymmetric,
    #[error("a full covariance of {0} values is more than the limit of {max}; ask for fewer, or for variances only", max = crate::MAX_EXACT)]
    TooManyValues(usize),
    #[error("the stored posterior is inconsistent: {0}")]
    Inconsistent(&'static str),
    #[error(transparent)]
    Fit(#[from] voltrain_mvals::Error),
    #[error(transparent)]
    Lift(#[from] voltrain_lift::Error),
    #[error(transparent)]
    Train(#[from] voltrain_tt::Error),
}

pub(crate) fn consistent(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Inconsistent(otherwise)) }
}

pub(crate) fn positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}
