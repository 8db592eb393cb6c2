//! Between a signal and its scaled form.

/// A signal is `offset + scale ·` its scaled form.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    /// The signal where its scaled form is 0.
    pub offset: f64,
    /// Above 0.
    pub scale: f64,
}

impl Scaling {
    /// Changes nothing.
    pub const NONE: Self = Self { offset: 0.0, scale: 1.0 };

    /// The scaled form of `value`.
    pub fn apply(&self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    /// The same, but finite for any finite value.
    pub(crate) fn apply_within_limits(&self, value: f64) -> f64 {
        self.apply(value).clamp(-f64::MAX, f64::MAX)
    }

    /// The value whose scaled form this is.
    pub fn undo(&self, scaled: f64) -> f64 {
        self.offset + self.scale * scaled
    }

    pub(super) fn is_valid(&self) -> bool {
        self.offset.is_finite() && self.scale.is_finite() && self.scale > 0.0
    }
}
