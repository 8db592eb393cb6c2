//! MATLAB v5 to v7, NumPy and WAV files.
#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let magics: [&[u8]; 5] = [b"MATLAB 5", b"\x93NUMPY", b"PK", b"RIF", b"RF64"];
    if voltrain_fuzz::is_hdf5(bytes) || !magics.iter().any(|magic| bytes.starts_with(magic)) {
        return Corpus::Reject;
    }
    voltrain_fuzz::check_data_file(bytes, Default::default());
    Corpus::Keep
});
