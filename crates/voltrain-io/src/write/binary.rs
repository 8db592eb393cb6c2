//! WAV and NumPy output.

use std::io::{self, BufWriter, Write};

const WAV_HEADER: u32 = 58;
const FLOAT: u16 = 3;
/// The data of a NumPy file starts at a multiple of this.
const NPY_ALIGNMENT: usize = 64;

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

fn common_length(columns: &[&[f64]]) -> io::Result<usize> {
    let rows = columns.first().map(|first| first.len());
    rows.filter(|&rows| columns.iter().all(|column| column.len() == rows))
        .ok_or_else(|| invalid("the file needs columns of one length"))
}

/// Writes the `columns` interleaved, one row after another, then flushes.
fn write_rows<const N: usize>(out: impl Write, columns: &[&[f64]], bytes: fn(f64) -> [u8; N]) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    for row in 0..common_length(columns)? {
        columns.iter().try_for_each(|column| out.write_all(&bytes(column[row])))?;
    }
    out.flush()
}

/// Writes `channels` as a WAV file of 32-bit floats, unscaled and unclipped. `out` need not be able to seek.
///
/// Channels that differ in length, or exceed the 4 GB of the format, are an [`io::ErrorKind::InvalidInput`].
pub fn write_wav(mut out: impl Write, rate: u32, channels: &[&[f64]]) -> io::Result<()> {
    let too_large = || invalid("a WAV file holds at most 4 GB; write a .npy file, or fewer rows");
    let rows = u32::try_from(common_length(channels)?).map_err(|_| too_large())?;
    let frame = u16::try_from(4 * channels.len()).map_err(|_| too_large())?;
    let size = rows.checked_mul(frame.into()).filter(|&size| size <= u32::MAX - WAV_HEADER).ok_or_else(too_large)?;
    let header: [&[u8]; 16] = [
        b"RIFF",
        &(WAV_HEADER - 8 + size).to_le_bytes(),
        b"WAVEfmt ",
        &18_u32.to_le_bytes(),
        &FLOAT.to_le_bytes(),
        &(frame / 4).to_le_bytes(),
        &rate.to_le_bytes(),
        &rate.saturating_mul(frame.into()).to_le_bytes(),
        &frame.to_le_bytes(),
        &32_u16.to_le_bytes(),
        &0_u16.to_le_bytes(),
        b"fact",
        &4_u32.to_le_bytes(),
        &rows.to_le_bytes(),
        b"data",
        &size.to_le_bytes(),
    ];
    out.write_all(&header.concat())?;
    write_rows(out, channels, |value| (value as f32).to_le_bytes())
}

/// Writes `columns` as a NumPy file of rows × columns doubles.
///
/// Columns that differ in length are an [`io::ErrorKind::InvalidInput`].
pub fn write_npy(mut out: impl Write, columns: &[&[f64]]) -> io::Result<()> {
    const START: &[u8] = b"\x93NUMPY\x01\x00";
    let shape = (common_length(columns)?, columns.len());
    let fields = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape:?}, }}");
    let before = START.len() + size_of::<u16>();
    let length = (before + fields.len() + 1).next_multiple_of(NPY_ALIGNMENT) - before;
    let padded = format!("{fields:0$}\n", length - 1);
    out.write_all(&[START, &(length as u16).to_le_bytes(), padded.as_bytes()].concat())?;
    write_rows(out, columns, f64::to_le_bytes)
}
