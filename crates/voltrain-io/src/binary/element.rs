//! Stored numbers of every type, as `f64`.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
    /// NumPy's dates and durations: 64-bit counts, read as the count since the first.
    Ticks,
}

/// How one number is stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    pub class: Class,
    pub size: usize,
    big_endian: bool,
    /// The bits of an integer's container that lie below and above its own.
    unused_low: u32,
    unused_high: u32,
}

impl Element {
    /// `None` if there is no such type. A float of 12 or 16 bytes is the padded 80-bit type of x86.
    pub fn new(class: Class, size: usize, big_endian: bool) -> Option<Self> {
        let exists = match class {
            Class::Float => matches!(size, 2 | 4 | 8) || (matches!(size, 12 | 16) && !big_endian),
            Class::Ticks => size == 8,
            _ => (1..=8).contains(&size),
        };
        exists.then_some(Self { class, size, big_endian, unused_low: 0, unused_high: 0 })
    }

    /// An integer that has only `precision` bits, from bit `offset` up. `None` if its container lacks them.
    pub fn with_bits(self, offset: u32, precision: u32) -> Option<Self> {
        let unused_high = (8 * self.size as u32).checked_sub(offset + precision)?;
        (precision > 0).then_some(Self { unused_low: offset, unused_high, ..self })
    }

    /// The `count` numbers that lie `stride` bytes apart from the start of `bytes`, which must hold them.
    pub fn gather(self, bytes: &[u8], stride: usize, count: usize) -> Vec<f64> {
        let items = bytes.chunks(stride).take(count);
        // Up to the top of a word and down again drops the unused bits, and extends a sign.
        let up = 64 - 8 * self.size.min(8) as u32 + self.unused_high;
        let down = up + self.unused_low;
        let bits = |item: &[u8]| unsigned(&item[..self.size], self.big_endian);
        match (self.class, self.size) {
            (Class::Unsigned, _) => items.map(|item| (bits(item) << up >> down) as f64).collect(),
            (Class::Signed, _) => items.map(|item| ((bits(item) << up) as i64 >> down) as f64).collect(),
            (Class::Ticks, _) => since_first(items.map(|item| bits(item) as i64)),
            (Class::Float, 2) => items.map(|item| half::f16::from_bits(bits(item) as u16).to_f64()).collect(),
            (Class::Float, 4) => items.map(|item| f64::from(f32::from_bits(bits(item) as u32))).collect(),
            (Class::Float, 8) => items.map(|item| f64::from_bits(bits(item))).collect(),
            (Class::Float, _) => items.map(extended).collect(),
        }
    }
}

/// An unsigned integer of all of `bytes`, at most 8.
#[inline]
pub(super) fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    match (bytes.first_chunk(), big_endian) {
        (Some(word), false) => u64::from_le_bytes(*word),
        (_, false) => bytes.iter().rev().fold(0, push),
        (_, true) => bytes.iter().fold(0, push),
    }
}

/// Subtracts before it converts, because nanoseconds since 1970 do not fit an `f64`.
fn since_first(ticks: impl Iterator<Item = i64>) -> Vec<f64> {
    const NOT_A_TIME: i64 = i64::MIN;
    let mut first = None;
    let since = |tick: i64| match tick {
        NOT_A_TIME => f64::NAN,
        _ => tick.saturating_sub(*first.get_or_insert(tick)) as f64,
    };
    ticks.map(since).collect()
}

fn extended(item: &[u8]) -> f64 {
    let mantissa = unsigned(&item[..8], false) as f64;
    let top = unsigned(&item[8..10], false) as i32;
    let magnitude = match top & 0x7fff {
        0x7fff => f64::NAN,
        exponent => mantissa / 2f64.powi(63) * f64::from(exponent - 16_383).exp2(),
    };
    if top >> 15 == 0 { magnitude } else { -magnitude }
}

/// Whether long doubles are those of x86, whose leading bit is stored, and not the 128-bit kind of other machines.
pub(super) fn are_extended<'a>(mut items: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    let has_exponent = |item: &[u8]| item[8] != 0 || item[9] & 0x7f != 0;
    items.clone().all(|item| has_exponent(item) == (item[7] >> 7 == 1)) && items.any(has_exponent)
}
