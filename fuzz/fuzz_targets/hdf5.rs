//! MATLAB v7.3, netCDF-4 and plain HDF5 files.
#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !voltrain_fuzz::is_hdf5(bytes) {
        return Corpus::Reject;
    }
    voltrain_fuzz::check_data_file(bytes, Default::default());
    Corpus::Keep
});
