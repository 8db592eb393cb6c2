//! Stored numbers of every type, as `f64`.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
}

/// How one number is stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    class: Class,
    pub size: usize,
    big_endian: bool,
}

impl Element {
    /// `None` if there is no such type. A float of 12 or 16 bytes is the padded 80-bit type of x86.
    pub fn new(class: Class, size: usize, big_endian: bool) -> Option<Self> {
        let exists = match class {
            Class::Float => matches!(size, 2 | 4 | 8) || (matches!(size, 12 | 16) && !big_endian),
            _ => (1..=8).contains(&size),
        };
        exists.then_some(Self { class, size, big_endian })
    }

    /// The `count` numbers that lie `stride` bytes apart from the start of `bytes`, which must hold them.
    pub fn gather(self, bytes: &[u8], stride: usize, count: usize) -> Vec<f64> {
        let items = bytes.chunks(stride).take(count);
        let unused_bits = 64 - 8 * self.size.min(8) as u32;
        let bits = |item| self.bits(item);
        match (self.class, self.size) {
            (Class::Unsigned, _) => items.map(|item| bits(item) as f64).collect(),
            (Class::Signed, _) => {
                items.map(|item| ((bits(item) << unused_bits) as i64 >> unused_bits) as f64).collect()
            }
            (Class::Float, 2) => items.map(|item| half::f16::from_bits(bits(item) as u16).to_f64()).collect(),
            (Class::Float, 4) => items.map(|item| f64::from(f32::from_bits(bits(item) as u32))).collect(),
            (Class::Float, 8) => items.map(|item| f64::from_bits(bits(item))).collect(),
            (Class::Float, _) => items.map(extended).collect(),
        }
    }

    /// The first `size` bytes, at most 8, as an unsigned integer.
    #[inline]
    pub fn bits(self, item: &[u8]) -> u64 {
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        match (item.first_chunk(), self.size, self.big_endian) {
            (Some(word), 8, false) => u64::from_le_bytes(*word),
            (_, size, false) => item[..size].iter().rev().fold(0, push),
            (_, size, true) => item[..size].iter().fold(0, push),
        }
    }
}

/// An unsigned integer of all of `bytes`, at most 8.
pub(super) fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    Element { class: Class::Unsigned, size: bytes.len(), big_endian }.bits(bytes)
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
