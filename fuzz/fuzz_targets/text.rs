//! Delimited text and LabVIEW files. The last byte chooses the options.
#![no_main]

use voltrain_io::{BlankRows, Decimal, Delimiter, Header, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_last() else { return };
    let mut options = ReadOptions::default();
    let line = u64::from(choice & 7);
    match choice >> 3 {
        16 => options.header = Header::Row(line),
        17 => options.header = Header::None,
        18 => options.data_row = Some(line),
        19 => (options.header, options.data_row) = (Header::Row(2), Some(line)),
        20 => options.delimiter = Some(Delimiter::Space),
        21 => options.delimiter = Some(Delimiter::Comma),
        22 => options.decimal = Some(Decimal::Comma),
        23 => options.decimal = Some(Decimal::Point),
        24 => options.blank_rows = Some(BlankRows::Skip),
        25 => options.blank_rows = Some(BlankRows::Missing),
        _ => {}
    }
    voltrain_fuzz::check_data_file(file, options);
});
