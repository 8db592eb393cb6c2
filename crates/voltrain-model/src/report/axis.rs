//! The range of an axis and its round tick values.

/// A labelled range that is never empty.
pub(super) struct Axis {
    pub label: String,
    pub low: f64,
    pub high: f64,
    /// Values with their labels, where round numbers will not do.
    named: Option<Vec<(f64, String)>>,
    least_step: f64,
    /// What a value is multiplied by in the label of a tick.
    unit: f64,
}

/// The lowest and the highest finite value; (∞, −∞) if there is none.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// Where a frequency in cycles per sample lies on [`Axis::frequencies`].
pub(super) fn place(frequency: f64, rate: Option<f64>) -> f64 {
    (frequency * rate.unwrap_or(1.0)).log10()
}

impl Axis {
    pub fn new(label: impl Into<String>, (low, high): (f64, f64)) -> Self {
        let (low, high) = match high - low {
            width if width > 1e-12 * low.abs() && width.is_normal() => (low, high),
            _ if low.is_normal() => (low - 0.1 * low.abs(), low + 0.1 * low.abs()),
            _ => (-1.0, 1.0),
        };
        Self { label: label.into(), low, high, named: None, least_step: 0.0, unit: 1.0 }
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

    /// For the samples from `first` to `last`, labelled in time if their `rate` is known.
    pub fn samples(name: &str, first: f64, last: f64, rate: Option<f64>) -> Self {
        let Some(rate) = rate else { return Self::counting(format!("{name} (samples)"), first, last) };
        let (symbol, per_second) = match last.abs().max(first.abs()) / rate {
            ..1e-3 => ("µs", 1e6),
            ..0.5 => ("ms", 1e3),
            _ => ("s", 1.0),
        };
        Self { unit: per_second / rate, ..Self::new(format!("{name} ({symbol})"), (first - 0.5, last + 0.5)) }
    }

    /// For the decimal logarithms of values, with ticks at the decades, or also at 2 and 5 if there are few.
    pub fn logarithmic(label: impl Into<String>, range: (f64, f64)) -> Self {
        let axis = Self::new(label, range);
        let decades = axis.low.floor() as i32..=axis.high.ceil() as i32;
        let digits: &[i32] = if axis.high - axis.low < 2.2 { &[1, 2, 5] } else { &[1] };
        let tick = |power: i32, digit: i32| {
            let short = format!("{digit}e{power}");
            let label = if (-3..5).contains(&power) { short.parse().unwrap_or(0.0_f64).to_string() } else { short };
            (f64::from(power) + f64::from(digit).log10(), label)
        };
        let every = ((axis.high - axis.low) / 5.0).ceil() as usize;
        let ticks = decades.step_by(every.max(1)).flat_map(|power| digits.iter().map(move |&digit| tick(power, digit)));
        let ticks = ticks.filter(|(at, _)| (axis.low..=axis.high).contains(at)).collect();
        axis.with_ticks(ticks)
    }

    /// For [`place`]s of frequencies between these two, in cycles per sample.
    pub fn frequencies(low: f64, high: f64, rate: Option<f64>) -> Self {
        let unit = if rate.is_some() { "Hz" } else { "cycles per sample" };
        Self::logarithmic(format!("frequency ({unit})"), (place(low, rate), place(high, rate)))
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
        let [low, high] = [self.low, self.high].map(|end| end * self.unit);
        let rough = ((high - low) / count).max(self.least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0);
        let last_digit = (1.001 * step).log10().floor();
        let label = |value: f64| match low.abs().max(high.abs()) {
            _ if value == 0.0 => "0".into(),
            1e-3..1e7 => format!("{value:.*}", -last_digit as usize),
            _ => format!("{value:.*e}", ((1.001 * value.abs()).log10().floor() - last_digit) as usize),
        };
        let values = (0..=count as usize + 1).map(|index| ((low / step).ceil() + index as f64) * step);
        values.filter(|&value| value <= high).map(|value| (value / self.unit, label(value))).collect()
    }
}
