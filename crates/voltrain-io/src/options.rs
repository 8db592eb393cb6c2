//! The settings that settle an ambiguous file. Each parses from the text of its command-line flag.

use std::fmt;
use std::str::FromStr;

use crate::{Error, ErrorKind, limits};

/// How to read a file. The default works everything out from the content.
#[derive(Debug, Clone, PartialEq)]
pub struct ReadOptions {
    /// `--delimiter`: what separates the cells of a text file.
    pub delimiter: Option<Delimiter>,
    /// `--decimal`: the decimal mark of a text file.
    pub decimal: Option<Decimal>,
    /// `--header-row LINE` or `--no-header`: where the column names are.
    pub header: Header,
    /// `--data-row LINE`: the 1-based line of the first sample.
    pub data_row: Option<u64>,
    /// `--blank-rows`: what an empty row among the data means.
    pub blank_rows: Option<BlankRows>,
    /// `--encoding`: the encoding of a text file that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// `--channels-in`: how a stored array lies. By default its longest side is time.
    pub channels_in: Option<ChannelsIn>,
    /// `--max-values`: the most values that a file may hold, at 8 bytes of memory each.
    pub max_values: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            delimiter: None,
            decimal: None,
            header: Header::Auto,
            data_row: None,
            blank_rows: None,
            encoding: None,
            channels_in: None,
            max_values: limits::DEFAULT_VALUES,
        }
    }
}

/// What separates cells. Parses from `comma`, `semicolon`, `tab`, `space`, `pipe` or the character itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Space,
}

/// The decimal mark. Parses from `point`, `comma` or the character itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Where the column names of a text file are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// Look for them above the data.
    Auto,
    /// On this 1-based line.
    Row(u64),
    /// There are none.
    None,
}

/// What an empty row among the data means. Parses from `skip` or `missing`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlankRows {
    /// It is only spacing.
    Skip,
    /// It is a sample whose values are missing.
    Missing,
}

/// How the channels of a matrix lie. Parses from `columns` or `rows`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChannelsIn {
    /// Samples × channels: the first side is time.
    Columns,
    /// Channels × samples: the last side is time.
    Rows,
}

/// A text encoding. Parses from a WHATWG label such as `windows-1252`, `shift_jis` or `utf-16le`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

/// A 0-based, half-open range of rows. Parses from `A:B`, `A:` or `:B`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rows {
    /// The first row.
    pub start: usize,
    /// One past the last row, or the end of the data.
    pub end: Option<usize>,
}

impl Rows {
    /// Every row.
    pub const ALL: Self = Self { start: 0, end: None };
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.start, self.end.map(|end| end.to_string()).unwrap_or_default())
    }
}

fn bad_option(value: &str, expected: &'static str) -> Error {
    Error::new(None, ErrorKind::BadOption { value: value.into(), expected })
}

impl FromStr for Delimiter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "comma" | "," => Ok(Self::Comma),
            "semicolon" | ";" => Ok(Self::Semicolon),
            "tab" | "\t" | "\\t" => Ok(Self::Tab),
            "pipe" | "|" => Ok(Self::Pipe),
            "space" | " " => Ok(Self::Space),
            _ => Err(bad_option(text, "one of comma, semicolon, tab, space and pipe")),
        }
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(bad_option(text, "point or comma")),
        }
    }
}

impl FromStr for BlankRows {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "skip" => Ok(Self::Skip),
            "missing" => Ok(Self::Missing),
            _ => Err(bad_option(text, "skip or missing")),
        }
    }
}

impl FromStr for ChannelsIn {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "columns" => Ok(Self::Columns),
            "rows" => Ok(Self::Rows),
            _ => Err(bad_option(text, "columns or rows")),
        }
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        encoding_rs::Encoding::for_label_no_replacement(text.as_bytes())
            .map(Self)
            .ok_or_else(|| bad_option(text, "an encoding such as windows-1252 or utf-16le"))
    }
}

impl FromStr for Rows {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bound = |part: &str| if part.trim().is_empty() { Some(None) } else { part.trim().parse().ok().map(Some) };
        text.split_once(':')
            .and_then(|(start, end)| Some(Self { start: bound(start)?.unwrap_or(0), end: bound(end)? }))
            .filter(|rows| rows.end.is_none_or(|end| rows.start < end))
            .ok_or_else(|| bad_option(text, "a range of rows A:B with A below B, such as 0:1000 or 100:"))
    }
}
