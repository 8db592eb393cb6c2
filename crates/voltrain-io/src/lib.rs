#![doc = include_str!("../README.md")]

mod binary;
mod error;
mod limits;
mod options;
mod read;
mod table;
mod text;
mod write;

pub use error::{Error, ErrorKind, Place};
pub use options::{BlankRows, ChannelsIn, Decimal, Delimiter, Encoding, Header, ReadOptions, Rows};
pub use read::{Format, read_bytes, read_from, read_path};
pub use table::{Column, ColumnKind, Selection, Signals, Summary, Table, Times, seconds_in_column};
pub use write::{Cells, ensure_not_input, ensure_writable, write_atomic, write_csv, write_npy, write_wav};
