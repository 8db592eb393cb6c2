//! HDF5 as programs other than MATLAB write it, and netCDF-4.

use voltrain_io::{ReadOptions, Rows, read_bytes};

use crate::binary::fixture;
use crate::times::times;
use crate::{assert_says, names, read, take};

#[test]
fn tables_and_narrow_integers_behind_a_user_block() {
    let table = read(fixture("odd.h5"));
    assert_eq!(take(&table, "volts,log.z").unwrap(), [5.0, -6.0, 0.0, 2.0, 1.0, 0.0]);
    assert_eq!(times(&table, "volts", Rows::ALL).unwrap().values, [0.0, 0.5]);
    assert_eq!(take(&table, "low_bits,high_bits").unwrap(), [-2048.0, -1.0, 2047.0].repeat(2));
}

#[test]
fn soft_links_are_followed_before_a_name_is_matched_loosely() {
    let table = read(fixture("odd.h5"));
    assert_eq!(take(&table, "u,latest.a,u").unwrap(), [1.0, -2.0, 3.0].repeat(3));
    assert_eq!(table.select(&["both"]).unwrap().names(), ["both_1", "both_2"]);
    assert_eq!(take(&table, "both_2").unwrap(), [10.0, 20.0, 30.0]);
    assert_says(take(&table, "dangling"), &["no column"]);
}

#[test]
fn a_dataset_that_cannot_be_read_blocks_only_itself() {
    let table = read(fixture("odd.h5"));
    for (name, reason) in [
        ("references", "references"),
        ("unwritten", "never written"),
        ("unwritten_chunks", "never written"),
        ("vast", "far larger"),
        ("filtered", "library cannot read"),
        ("virtual", "virtual"),
        ("log.id", "not numeric"),
    ] {
        assert_says(take(&table, name), &["not a signal", reason]);
    }
    let [note] = table.notes() else { panic!("{:?}", table.notes()) };
    assert!(note.contains("and 4 more") && note.len() < 200, "{note}");
}

#[test]
fn an_intact_file_is_not_called_damaged() {
    let message = read_bytes(&fixture("newest.h5"), &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains("library cannot read") && !message.contains("damaged"), "{message}");
}

#[test]
fn netcdf_values_are_unpacked_and_masked() {
    let table = read(fixture("packed.nc"));
    let values = |name: &str| {
        let [signal] = table.clone().take([&table.select(&[name]).unwrap().allow_missing()], Rows::ALL).unwrap();
        format!("{:?} {:?}", signal.values, signal.units[0])
    };
    assert_eq!(values("level"), "[19.0, NaN, 20.0, 22.5] Some(\"m\")");
    assert_eq!(values("partial"), "[1.0, 2.0, NaN, NaN] None");
    assert_eq!(values("ranged"), "[NaN, NaN, 9.0, NaN] None");
    assert_eq!(values("byte"), "[0.0, 127.0, 128.0, 255.0] None");
    assert_eq!(times(&table, "level", Rows::ALL).unwrap().values, [0.0, 60.0, 120.0, 180.0]);
    assert!(!names(&table).contains(&"spare") && table.notes().is_empty());
}
