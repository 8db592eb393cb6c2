//! Real files, which are not part of the repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use voltrain_io::{ReadOptions, read_path};

/// `expected.json` gives, for each file, the count, mean and first value of one of its columns.
#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn real_files_read_correctly() {
    let folder = PathBuf::from(std::env::var_os("VOLTRAIN_DATA").expect("set VOLTRAIN_DATA"));
    let expected: BTreeMap<String, (usize, f64, f64)> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());
    let close =
        |found: Option<f64>, wanted: f64| found.is_some_and(|found| (found - wanted).abs() <= 1e-6 * wanted.abs());
    for (file, (rows, mean, first)) in expected {
        let summaries = read_path(folder.join(&file), &ReadOptions::default()).unwrap().summaries();
        let found = summaries.iter().any(|s| s.rows == rows && close(s.mean, mean) && close(s.first, first));
        assert!(found, "{file}: {summaries:?}");
    }
}
