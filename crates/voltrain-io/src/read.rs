//! The entry points: tell the format from the first bytes and hand over to its reader.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, ErrorKind, ReadOptions, Table, binary, limits, text};

const HDF5_MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";

/// The kind of file that a table came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CSV and its relatives.
    Text,
    /// LabVIEW `.lvm`.
    LabView,
    /// MATLAB v4 to v7.
    Matlab,
    /// MATLAB v7.3, netCDF-4 or plain HDF5.
    Hdf5,
    /// One NumPy array.
    Npy,
    /// An archive of NumPy arrays.
    Npz,
    /// WAV audio.
    Wav,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "delimited text",
            Self::LabView => "LabVIEW measurement",
            Self::Matlab => "MATLAB v4-v7",
            Self::Hdf5 => "MATLAB v7.3 or HDF5",
            Self::Npy => "NumPy .npy",
            Self::Npz => "NumPy .npz",
            Self::Wav => "WAV",
        })
    }
}

/// Reads the file at `path`, or standard input if `path` is `-`. Errors, now and from the table later, name the file.
pub fn read_path(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
    let path = path.as_ref();
    let (name, table) = if path == Path::new("-") {
        (Path::new("standard input"), read(&mut io::stdin().lock(), options))
    } else {
        (path, read_file(path, options))
    };
    table.map(|table| table.with_file(name)).map_err(|kind| Error::new(Some(name), kind))
}

/// Reads a stream to its end.
pub fn read_from(mut reader: impl Read, options: &ReadOptions) -> Result<Table, Error> {
    read(&mut reader, options).map_err(|kind| Error::new(None, kind))
}

/// Reads a file that is already in memory.
pub fn read_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Table, Error> {
    read_from(bytes, options)
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<Table, ErrorKind> {
    let mut file = File::open(path)?;
    limits::check("bytes", file.metadata()?.len(), limits::FILE_BYTES)?;
    read(&mut file, options)
}

fn read(reader: &mut dyn Read, options: &ReadOptions) -> Result<Table, ErrorKind> {
    let mut reader = reader.take(limits::FILE_BYTES + 1);
    let mut bytes = Vec::new();
    reader.by_ref().take((limits::USER_BLOCK_BYTES + HDF5_MAGIC.len()) as u64).read_to_end(&mut bytes)?;
    let table = match recognise(&bytes)? {
        Format::Text => text::read(&mut bytes.as_slice().chain(&mut reader), options),
        format => {
            reader.read_to_end(&mut bytes)?;
            binary::read(format, bytes, options)
        }
    };
    limits::check("bytes", limits::FILE_BYTES + 1 - reader.limit(), limits::FILE_BYTES)?;
    table
}

fn recognise(start: &[u8]) -> Result<Format, ErrorKind> {
    const EXPORT: &str = "export the signals as CSV";
    const NETCDF: &str = "a classic netCDF file";
    const TO_NETCDF4: &str = "convert it to netCDF-4 with `nccopy -k nc4`";
    const FOREIGN: [(&[u8], &str, &str); 12] = [
        (b"\x1f\x8b", "a gzip archive", "unpack it, or pipe it in: zcat FILE | voltrain ... -"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", EXPORT),
        (b"TDSm", "a LabVIEW TDMS file", EXPORT),
        (b"PAR1\x15", "a Parquet file", EXPORT),
        (b"CDF\x01", NETCDF, TO_NETCDF4),
        (b"CDF\x02", NETCDF, TO_NETCDF4),
        (b"CDF\x05", NETCDF, TO_NETCDF4),
        (b"%PDF-", "a PDF document", EXPORT),
        (b"fLaC", "FLAC audio", "convert it to WAV"),
        (b"OggS", "Ogg audio", "convert it to WAV"),
        (b"ID3\x03", "MP3 audio", "convert it to WAV"),
        (b"# Created by Octave", "Octave's own text format", "save it with `save -v7`"),
    ];
    let at = |offset: usize, magic: &[u8]| start.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    // An HDF5 file may start with a user block of any content, whose size is a power of two from 512.
    if (9..=limits::USER_BLOCK_BYTES.ilog2()).any(|power| at(1 << power, HDF5_MAGIC)) {
        return Ok(Format::Hdf5);
    }
    if let Some(&(_, what, remedy)) = FOREIGN.iter().find(|(magic, ..)| start.starts_with(magic)) {
        return Err(ErrorKind::Unsupported { what: what.into(), remedy });
    }
    Ok(if at(0, b"\x93NUMPY") {
        Format::Npy
    } else if at(0, b"PK\x03\x04") || at(0, b"PK\x05\x06") {
        Format::Npz
    } else if at(8, b"WAVE") && [b"RIFF", b"RIFX", b"RF64", b"BW64"].iter().any(|magic| at(0, *magic)) {
        Format::Wav
    } else if at(0, HDF5_MAGIC) || at(124, b"\0\x02IM") || at(124, b"\x02\0MI") {
        Format::Hdf5
    } else if at(124, b"\0\x01IM") || at(124, b"\x01\0MI") || at(0, b"MATLAB 5.0 MAT-file") || binary::is_matlab4(start)
    {
        Format::Matlab
    } else {
        Format::Text
    })
}
