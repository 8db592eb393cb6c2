//! The numbers in exported C, in single or double precision.

use crate::{Error, Result};

/// The floating-point type of exported C.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    /// `float` throughout, for processors whose hardware has no other.
    Single,
    /// `double`.
    #[default]
    Double,
}

impl Precision {
    /// From 32 or 64.
    pub fn from_bits(bits: usize) -> Result<Self> {
        match bits {
            32 => Ok(Self::Single),
            64 => Ok(Self::Double),
            _ => Err(Error::bad_setting("float", bits, "32 or 64")),
        }
    }

    pub(super) fn name(self) -> &'static str {
        if self == Self::Single { "float" } else { "double" }
    }

    pub(super) fn bytes(self) -> usize {
        if self == Self::Single { size_of::<f32>() } else { size_of::<f64>() }
    }
}

/// Writes literals and tables, and keeps count of them.
#[derive(Default)]
pub(super) struct Numbers<'a> {
    pub precision: Precision,
    prefix: &'a str,
    pub tables: Vec<String>,
    pub table_bytes: usize,
    /// One that the precision cannot hold.
    too_large: Option<f64>,
}

impl<'a> Numbers<'a> {
    pub fn new(prefix: &'a str, precision: Precision) -> Self {
        Self { precision, prefix, ..Self::default() }
    }

    /// A `float` has its suffix, or C would do the arithmetic around it in double precision.
    pub fn literal(&mut self, value: f64) -> String {
        if self.precision == Precision::Double {
            return format!("{value:e}");
        }
        if (value as f32).is_infinite() {
            self.too_large = Some(value);
        }
        format!("{:e}f", value as f32)
    }

    /// Defines a constant array, and returns its name.
    pub fn table(&mut self, values: impl IntoIterator<Item = f64>) -> String {
        let name = format!("{}_table{}", self.prefix, self.tables.len());
        let mut values: Vec<_> = values.into_iter().map(|value| self.literal(value) + ",").collect();
        // C has no empty arrays.
        values.resize(values.len().max(1), "0".into());
        let lines: String = values.chunks(4).map(|line| format!("    {}\n", line.join(" "))).collect();
        self.tables.push(format!(
            "\nstatic const {} {name}[{}] = {{\n{lines}}};\n",
            self.precision.name(),
            values.len()
        ));
        self.table_bytes += values.len() * self.precision.bytes();
        name
    }

    pub fn check(&self) -> Result<()> {
        self.too_large.map_or(Ok(()), |value| Err(Error::BeyondSingle(value)))
    }
}
