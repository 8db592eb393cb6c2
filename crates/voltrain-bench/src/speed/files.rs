//! Reading each file format, and writing text.

use std::io::{Cursor, Write};

use anyhow::{Result, ensure};
use voltrain_io::{Cells, ReadOptions, Rows, read_path, write_csv, write_npy};

use super::{Job, Workload};
use crate::System;

const NAMES: [&str; 2] = ["u", "y"];
type Channels = [Vec<f64>; 2];
type Encoder = fn(&Channels) -> Result<Vec<u8>>;

/// Workloads on files of two channels and this many rows.
pub(super) fn file_workloads(size: &str, rows: usize) -> Vec<Workload> {
    let formats: [(&str, Encoder); 7] = [
        ("CSV", csv),
        ("LabVIEW", labview),
        ("MAT v5", matlab),
        ("HDF5", hdf5),
        ("NPY", npy),
        ("NPZ", npz),
        ("WAV", wav),
    ];
    let channels = move || {
        let signals = System::Wiener.simulate(rows, 0.05, 1);
        [signals.inputs, signals.outputs].map(|signal| signal.col_as_slice(0).to_vec())
    };
    let read = |(format, encode): (&str, Encoder)| {
        Workload::new(format!("read {format}/{size}"), move || {
            let bytes = encode(&channels())?;
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, &bytes)?;
            Ok(Job::of_bytes(bytes.len(), move || {
                let table = read_path(&file, &ReadOptions::default())?;
                let both = table.select(&["1", "2"])?;
                let [signals] = table.take([&both], Rows::ALL)?;
                ensure!(signals.rows == rows, "read {} rows of {rows}", signals.rows);
                Ok(signals)
            }))
        })
    };
    let write = Workload::new(format!("write CSV/{size}"), move || {
        let channels = channels();
        Ok(Job::of_bytes(csv(&channels)?.len(), move || csv(&channels)))
    });
    formats.into_iter().map(read).chain([write]).collect()
}

fn csv(channels: &Channels) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_csv(&mut bytes, &NAMES, &channels.each_ref().map(|channel| Cells::Numbers(channel)))?;
    Ok(bytes)
}

fn labview([u, y]: &Channels) -> Result<Vec<u8>> {
    let mut bytes = b"LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\t\n\t\n".to_vec();
    bytes.extend(b"Channels\t2\t\n***End_of_Header***\t\nX_Value\tu\ty\tComment\n");
    u.iter().zip(y).enumerate().try_for_each(|(n, (u, y))| writeln!(bytes, "{n}\t{u:.6}\t{y:.6}"))?;
    Ok(bytes)
}

fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

/// Compressed, as MATLAB saves by default.
fn matlab(channels: &Channels) -> Result<Vec<u8>> {
    let mut bytes = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes();
    for (name, values) in NAMES.iter().zip(channels) {
        // A matrix element holds four others, each a type and a length first: flags, shape, name and values.
        let count = values.len();
        let name = name.as_bytes()[0].into();
        let header = words(&[14, 56 + 8 * count, 6, 8, 6, 0, 5, 8, count, 1, 1, 1, name, 0, 9, 8 * count]);
        let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        packer.write_all(&[header, doubles(values)].concat())?;
        let packed = packer.finish()?;
        bytes.extend([words(&[15, packed.len()]), packed].concat());
    }
    Ok(bytes)
}

fn hdf5(channels: &Channels) -> Result<Vec<u8>> {
    let mut builder = hdf5_pure::FileBuilder::new();
    for (name, values) in NAMES.iter().zip(channels) {
        builder.create_dataset(name).with_f64_data(values).with_shape(&[values.len() as u64]);
    }
    Ok(builder.finish()?)
}

fn interleaved([u, y]: &Channels) -> Vec<f64> {
    u.iter().zip(y).flat_map(|(&u, &y)| [u, y]).collect()
}

fn npy([u, y]: &Channels) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write_npy(&mut bytes, &[u, y])?;
    Ok(bytes)
}

fn npz(channels: &Channels) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file("signals.npy", stored)?;
    archive.write_all(&npy(channels)?)?;
    Ok(archive.finish()?.into_inner())
}

/// 16-bit stereo at 48 kHz.
fn wav(channels: &Channels) -> Result<Vec<u8>> {
    let samples: Vec<_> = interleaved(channels).iter().flat_map(|x| ((5000.0 * x) as i16).to_le_bytes()).collect();
    let riff_size = words(&[36 + samples.len()]);
    let data_size = words(&[samples.len()]);
    let format = words(&[16, 0x2_0001, 48_000, 192_000, 0x10_0004]);
    Ok([b"RIFF", &riff_size[..], b"WAVEfmt ", &format, b"data", &data_size, &samples].concat())
}
