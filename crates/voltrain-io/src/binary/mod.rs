//! Binary formats. Each reader finds the arrays in its file and hands them to a [`Collector`].

mod array;
mod collector;
mod element;
mod hdf5;
mod literal;
mod matlab;
mod matlab4;
mod nesting;
mod numpy;
mod wav;

use self::collector::Collector;
pub(crate) use self::matlab4::is_matlab4;
use crate::{ErrorKind, Format, ReadOptions, Table};

pub(crate) fn read(format: Format, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table, ErrorKind> {
    let mut collector = Collector::new(format, options);
    match format {
        Format::Matlab if is_matlab4(&bytes) => matlab4::read(&bytes, &mut collector),
        Format::Matlab => matlab::read(&bytes, &mut collector),
        Format::Hdf5 => hdf5::read(bytes, &mut collector, options),
        Format::Npz => numpy::read_archive(&bytes, &mut collector),
        Format::Wav => wav::read(&bytes, &mut collector),
        _ => numpy::read_array(&bytes, None, &mut collector),
    }?;
    collector.into_table()
}

fn damaged(format: Format, reason: impl ToString) -> ErrorKind {
    ErrorKind::Damaged { format, reason: crate::error::printable(reason.to_string().as_bytes(), 200) }
}
