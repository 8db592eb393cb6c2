//! Why a model cannot be built, run or fitted.

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A cause, the offending value and the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the knots of a spline are {0:?}; give at least two, finite and increasing")]
    Knots(Vec<f64>),
    #[error("state {} reads state {}, which is not in its pair; zero that entry or do not pair the states", row + 1, column + 1)]
    NotPaired { row: usize, column: usize },
    #[error("the model delays its inputs by {model:?} and the data by {data:?}; give both the same delays")]
    Delays { model: Vec<usize>, data: Vec<usize> },
    #[error("only {found} stretches of {rows} measured rows exist and {needed} are needed; shorten the horizon")]
    TooShort { rows: usize, found: usize, needed: usize },
    #[error("the horizon shows at most {most} states and {states} were asked for; lengthen it")]
    TooManyStates { states: usize, most: usize },
    #[error("the model diverges on this data; refine it on shorter windows first")]
    Diverged,
    #[error(
        "the model does not settle while its inputs stay at these levels, as with an integrator; choose other levels, or ask for its frequency response or its first kernel"
    )]
    NoSteadyState,
    #[error(
        "this kernel entry of order {0} needs too long a power series; ask for a lower order or fewer distinct lags"
    )]
    OrderTooHigh(usize),
    #[error("this model has no posterior; give the penalty of its fit when identifying it")]
    NoPosterior,
    #[error("{0} holds values that no fit gives; fit the model again")]
    Invalid(&'static str),
    #[error(transparent)]
    Lift(#[from] voltrain_lift::Error),
    #[error(transparent)]
    Linear(#[from] voltrain_tt::Error),
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    Ok(voltrain_lift::Error::check_count(what, expected, found)?)
}

pub(crate) fn check_finite(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<()> {
    check(what, "finite", values, f64::is_finite)
}

pub(crate) fn check_not_negative(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<()> {
    check(what, "finite and not negative", values, |value| value.is_finite() && value >= 0.0)
}

fn check(
    what: &'static str,
    expected: &'static str,
    values: impl IntoIterator<Item = f64>,
    good: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.into_iter().find(|&value| !good(value)) {
        Some(value) => Err(voltrain_lift::Error::BadValue { what, value, expected }.into()),
        None => Ok(()),
    }
}
