//! MATLAB v4 to v7, NumPy and WAV files.
#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let magics: [&[u8]; 5] = [b"MATLAB 5", b"\x93NUMPY", b"PK", b"RIF", b"RF64"];
    // MATLAB v4 has no signature, but its first word is small in either byte order.
    let is_matlab4 = matches!(bytes, [_, 0, 0, 0, ..] | [0, 0, 3 | 4, _, ..]);
    if voltrain_fuzz::is_hdf5(bytes) || !(is_matlab4 || magics.iter().any(|magic| bytes.starts_with(magic))) {
        return Corpus::Reject;
    }
    voltrain_fuzz::check_data_file(bytes, Default::default());
    Corpus::Keep
});
