//! The range of an axis and its round tick values.

/// A labelled range that is never empty.
pub(super) struct Axis {
    pub label: String,
    pub low: f64,
    pub high: f64,
    /// Values with their labels, where round numbers will not do.
    named: Option<Vec<(f64, String)>>,
    least_step: f64,
}

/// The lowest and the highest finite value; (∞, −∞) if there is none.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

impl Axis {
    pub fn new(label: impl Into<String>, (low, high): (f64, f64)) -> Self {
        let (low, high) = match high - low {
            width if width > 1e-12 * low.abs() && width.is_normal() => (low, high),
            _ if low.is_normal() => (low - 0.1 * low.abs(), low + 0.1 * low.abs()),
            _ => (-1.0, 1.0),
        };
        Self { label: label.into(), low, high, named: None, least_step: 0.0 }
    }

    /// With some room beyond the range.
    pub fn padded(label: impl Into<String>, range: (f64, f64)) -> Self {
        let axis = Self::new(label, range);
        let room = 0.06 * (axis.high - axis.low);
        Self { low: axis.low - room, high: axis.high + room, ..axis }
    }

    /// For rows, lags or orders from `first` to `last`, with ticks at whole numbers.
    pub fn counting(label: impl Into<String>, first: f64, last: f64) -> Self {
        Self { least_step: 1.0, ..Self::new(label, (first - 0.5, last + 0.5)) }
    }

    pub fn with_ticks(self, ticks: Vec<(f64, String)>) -> Self {
        Self { named: Some(ticks), ..self }
    }

    /// How far along `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// At most about `count` multiples of 1, 2 or 5 times a power of ten.
    pub fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        if let Some(ticks) = &self.named {
            return ticks.clone();
        }
        let rough = ((self.high - self.low) / count).max(self.least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let last_digit = (1.001 * step).log10().floor();
        let label = |value: f64| match self.low.abs().max(self.high.abs()) {
            _ if value == 0.0 => "0".into(),
            1e-3..1e7 => format!("{value:.*}", -last_digit as usize),
            _ => format!("{value:.*e}", ((1.001 * value.abs()).log10().floor() - last_digit) as usize),
        };
        let values = (0..=count as usize + 1).map(|index| ((self.low / step).ceil() + index as f64) * step);
        values.filter(|&value| value <= self.high).map(|value| (value, label(value))).collect()
    }
}
