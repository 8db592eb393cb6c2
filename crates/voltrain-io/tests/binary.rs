//! MATLAB, NumPy and WAV. `fixtures/make.py` writes the files that other libraries can; the rest are built here.

use std::io::Write;

use voltrain_io::{ChannelsIn, Format, ReadOptions, Rows, read_bytes};

use crate::times::times;
use crate::{assert_notes, assert_says, names, read, take};

const MATRIX: [f64; 6] = [1.0, 2.0, 3.0, 10.0, 20.0, 30.0];
pub const FIXTURES: [&str; 12] = [
    "v4.mat",
    "v5.mat",
    "v7.mat",
    "v73.mat",
    "chunked.h5",
    "odd.h5",
    "packed.nc",
    "arrays.npz",
    "timed.npz",
    "matrix.npy",
    "records.npy",
    "i2.wav",
];

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn every_type_and_shape() {
    let files = [
        ("v5.mat", Format::Matlab),
        ("v7.mat", Format::Matlab),
        ("v73.mat", Format::Hdf5),
        ("arrays.npz", Format::Npz),
    ];
    for (file, format) in files {
        let table = read(fixture(file));
        assert_eq!(table.format(), format);
        let values = |name: &str| take(&table, name).unwrap();
        for name in ["int8", "int16", "int32", "int64", "float32", "float64"] {
            assert_eq!(values(name), [-3.0, 1.0, 100.0], "{name} in {file}");
        }
        assert_eq!(values("uint8,uint16,uint32,uint64"), [0.0, 1.0, 100.0].repeat(4));
        assert_eq!(values("tall,WIDE"), MATRIX.repeat(2), "{file}");
        assert_eq!(values("tall_2,flag"), [10.0, 20.0, 30.0, 1.0, 0.0, 1.0]);
        assert_eq!(values("z,z_im"), [1.0, 3.0, 2.0, -4.0, 2.0, -4.0]);
        assert_eq!(values("Ts"), [0.25]);
        assert_says(take(&table, "tall,z"), &["length 3", "length 2"]);
        assert_says(take(&table, "label"), &["text"]);
        assert_eq!(values("cube"), [0.0; 8]);
        assert_notes(&table, "`nothing`");
        if format != Format::Npz {
            assert_eq!(values("run.out.level,level"), MATRIX.repeat(2));
            assert_eq!(values("run.drive,trials_1"), [1.0, 2.0, 1.0, 2.0]);
        }
        let options = ReadOptions { channels_in: Some(ChannelsIn::Columns), ..Default::default() };
        assert_eq!(take(&read_bytes(&fixture(file), &options).unwrap(), "wide_3").unwrap(), [3.0, 30.0], "{file}");
    }
    assert_eq!(take(&read(fixture("chunked.h5")), "flag").unwrap(), [1.0, 0.0, 1.0]);
    assert_says(take(&read(fixture("v5.mat")), "thin"), &["sparse"]);
    assert!(take(&read(fixture("chunked.h5")), "x_2").unwrap().into_iter().eq((0..30).map(|n| f64::from(2 * n + 1))));
}

#[test]
fn numpy_orders_and_records() {
    let table = read(fixture("arrays.npz"));
    assert_eq!(take(&table, "fortran").unwrap(), MATRIX);
    assert_eq!(take(&table, "big,half,long").unwrap(), [-3.0, 1.0, 100.0].repeat(3));
    assert_says(take(&table, "pickled"), &["pickled"]);
    assert_eq!(take(&read(fixture("matrix.npy")), "data").unwrap(), MATRIX);
    assert_eq!(take(&read(fixture("records.npy")), "u,y").unwrap(), [1.0, 2.0, 0.5, 1.5]);
}

#[test]
fn wav_samples_are_scaled_to_one() {
    for file in ["u1.wav", "i2.wav", "i4.wav", "f4.wav", "f8.wav"] {
        let table = read(fixture(file));
        assert_eq!((names(&table), table.sample_rate()), (vec!["audio_1", "audio_2"], Some(8000.0)));
        assert_eq!(take(&table, "audio").unwrap(), [-1.0, 0.0, 0.5, 0.5, 0.25, -0.5], "{file}");
    }
}

#[test]
fn wav_extensible_24_bit_from_a_pipe() {
    let mut file = b"RIFF\xff\xff\xff\xffWAVEodd \x01\0\0\0x\0fmt \x28\0\0\0".to_vec();
    let fields: [u16; 20] = [0xfffe, 1, 8000, 0, 24_000, 0, 3, 24, 22, 24, 4, 0, 1, 0, 0, 0, 0, 0, 0, 0];
    file.extend(fields.into_iter().flat_map(u16::to_le_bytes));
    file.extend(b"data\xff\xff\xff\xff\0\0\x80\0\0\x40\xff\xff\xff");
    assert_eq!(take(&read(file), "1").unwrap(), [-1.0, 0.5, -0.5f64.powi(23)]);
}

#[test]
fn a_streamed_wav_ends_before_its_padding_and_trailing_chunks() {
    let samples = |bits: u16, data: &[u8]| {
        let fields = [1, 1, 8000, 0, 1000 * bits, 0, bits / 8, bits].map(u16::to_le_bytes).concat();
        let file = [b"RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0", &fields[..], b"data\0\xf0\xff\x7f", data].concat();
        take(&read(file), "audio").unwrap()
    };
    for trailer in [&b""[..], b"LIST\x04\0\0\0INFO", b"LIST\x04\0\0\0INFOid3 \x01\0\0\0x\0"] {
        assert_eq!(samples(8, &[b"\x80\xc0\x40\0", trailer].concat()), [0.0, 0.5, -0.5]);
        assert_eq!(samples(8, &[b"\x80\xc0", trailer].concat()), [0.0, 0.5]);
        assert_eq!(samples(16, &[b"\0\x40\0\0", trailer].concat()), [0.5, 0.0]);
        assert_eq!(samples(24, &[b"\0\0\x40\0", trailer].concat()), [0.5]);
    }
}

#[test]
fn wav_in_big_endian_and_64_bit_containers() {
    let fields: [u16; 8] = [1, 1, 0, 8000, 0, 16_000, 2, 16];
    let rifx = [
        b"RIFX\0\0\0\x28WAVEfmt \0\0\0\x10",
        &fields.map(u16::to_be_bytes).concat()[..],
        b"data\0\0\0\x04\x40\0\xc0\0",
    ];
    assert_eq!(take(&read(rifx.concat()), "audio").unwrap(), [0.5, -0.5]);
    // A program that writes to a pipe leaves the long sizes at zero.
    for size in [4u64, 0] {
        let sizes = [0, size, 0].map(u64::to_le_bytes).concat();
        let fields = [1u16, 1, 8000, 0, 16_000, 0, 2, 16].map(u16::to_le_bytes).concat();
        let rf64 = [
            b"RF64\xff\xff\xff\xffWAVEds64\x18\0\0\0",
            &sizes[..],
            b"fmt \x10\0\0\0",
            &fields,
            b"data\xff\xff\xff\xff\0\x40\0\xc0",
        ];
        assert_eq!(take(&read(rf64.concat()), "audio").unwrap(), [0.5, -0.5]);
    }
}

#[test]
fn the_longest_side_of_any_array_is_time() {
    for (file, name) in [("log.mat", "block"), ("timed.npz", "block"), ("timed.npz", "fortran")] {
        let table = read(fixture(file));
        assert_eq!(take(&table, &format!("{name}_2_3")).unwrap(), [17.0, 20.0, 23.0, 26.0, 29.0]);
        assert_eq!(table.select(&[name]).unwrap().names().len(), 6);
        let options = ReadOptions { channels_in: Some(ChannelsIn::Rows), ..Default::default() };
        let table = read_bytes(&fixture(file), &options).unwrap();
        assert_eq!(take(&table, &format!("{name}_2_1")).unwrap(), [15.0, 16.0, 17.0]);
    }
}

#[test]
fn numpy_dates_and_durations_give_times() {
    let table = read(fixture("timed.npz"));
    assert_notes(&table, "`when` has gaps");
    let seconds = times(&table, "block", Rows::ALL).unwrap().values;
    assert!(seconds[2].is_nan() && (seconds[1] - 1e-6).abs() < 1e-18 && (seconds[4] - 7e-6).abs() < 1e-18);
    // NumPy writes this name in Latin-1.
    assert_eq!(times(&read(fixture("durations.npy")), "µ", Rows::ALL).unwrap().values, [0.0, 0.01, 0.02]);
}

#[test]
fn numpy_shapes_from_python_2() {
    let header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2L,), }\n";
    let file = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header, &[7, 9]].concat();
    assert_eq!(take(&read(file), "data").unwrap(), [7.0, 9.0]);
}

#[test]
fn long_cell_and_struct_arrays_are_skipped_whole() {
    let table = read(fixture("log.mat"));
    assert_eq!(take(&table, "u").unwrap(), [1.0, -2.0, 3.0]);
    assert_notes(&table, "skipped `log.stamps`, `log.events`; the first is a cell or struct array");
}

#[test]
fn matlab_v4_in_either_byte_order() {
    let table = read(fixture("v4.mat"));
    assert_eq!(take(&table, "tall").unwrap(), MATRIX);
    assert_eq!(take(&table, "z").unwrap(), [1.0, 3.0, 2.0, -4.0]);
    assert_eq!(take(&table, "int16,float32").unwrap(), [-3.0, 1.0, 100.0].repeat(2));
    assert_says(take(&table, "label"), &["text"]);
    assert_says(take(&table, "thin"), &["sparse"]);
    let header = [1030, 2, 1, 0, 2].map(u32::to_be_bytes).concat();
    assert_eq!(take(&read([&header[..], b"x\0\xff\xfe\x01\0"].concat()), "x").unwrap(), [-2.0, 256.0]);
}

/// A big-endian MATLAB element.
fn element(kind: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = [&kind.to_be_bytes(), &(content.len() as u32).to_be_bytes(), content].concat();
    bytes.resize(if kind == 15 { bytes.len() } else { bytes.len().next_multiple_of(8) }, 0);
    bytes
}

/// A 1 × `length` array named `x`.
fn array(class: u8, length: u8, content: &[u8]) -> Vec<u8> {
    let flags = element(6, &[0, 0, 0, class, 0, 0, 0, 0]);
    let shape = element(5, &[0, 0, 0, 1, 0, 0, 0, length]);
    element(14, &[&flags, &shape, &element(1, b"x"), content].concat())
}

fn matlab_file(content: &[u8]) -> Vec<u8> {
    [format!("{:124}\x01\0MI", "MATLAB 5.0 MAT-file").as_bytes(), content].concat()
}

#[test]
fn matlab_big_endian_doubles_stored_as_shorts_in_a_struct_array() {
    let numbers = array(6, 2, &element(3, &[0xff, 0xfe, 1, 0]));
    let fields = [element(5, &[0, 0, 0, 2]), element(1, b"u\0"), numbers.clone(), numbers].concat();
    let table = read(matlab_file(&array(2, 2, &fields)));
    assert_eq!(names(&table), ["x_1.u", "x_2.u"]);
    assert_eq!(take(&table, "x_2.u").unwrap(), [-2.0, 256.0]);
    assert_says(take(&table, "u"), &["could mean"]);
}

#[test]
fn limits_on_nesting_and_unpacked_size() {
    let nested = (0..40).fold(array(6, 1, &element(2, &[1])), |inner, _| array(1, 1, &inner));
    assert_says(read_bytes(&matlab_file(&nested), &ReadOptions::default()), &["16 levels"]);

    let options = ReadOptions { max_values: 10, ..Default::default() };
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&[0, 0, 0, 14, 0xff, 0, 0, 0]).unwrap();
    assert_says(read_bytes(&matlab_file(&element(15, &packer.finish().unwrap())), &options), &["once unpacked"]);
    for file in ["v7.mat", "v73.mat", "arrays.npz"] {
        assert_says(read_bytes(&fixture(file), &options), &["10 values", "--max-values"]);
    }
}

#[test]
fn cut_and_corrupted_files_are_refused() {
    for file in FIXTURES {
        let bytes = fixture(file);
        assert_says(read_bytes(&bytes[..bytes.len() - 12], &ReadOptions::default()), &["cut short or damaged"]);
    }
    let mut bytes = fixture("v7.mat");
    *bytes.last_mut().unwrap() ^= 1;
    assert_says(read_bytes(&bytes, &ReadOptions::default()), &["damaged"]);
}
