//! The default fit.
use super::{Fitted, Signals, Watch};
use crate::{Result, Volterra};
pub(super) const RELAXATION: f64 = 1.0;
pub(super) fn fit(_: &Volterra, _: &Signals<'_>, _: Watch<'_>) -> Result<Fitted> {
    Err(crate::Error::Cancelled)
}
pub(super) fn decaying_lifting(_: &Volterra, _: &Signals<'_>, _: Watch<'_>) -> Result<voltrain_lift::Lifting> {
    Err(crate::Error::Cancelled)
}
