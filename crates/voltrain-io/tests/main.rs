//! The crate's tests, through its public API.

mod binary;
mod hdf5;
mod labview;
mod properties;
mod records;
mod select;
mod text;
mod text_faults;
mod times;
mod write;

use voltrain_io::{Error, ReadOptions, Rows, Table, read_bytes};

fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_bytes(bytes.as_ref(), &ReadOptions::default()).unwrap()
}

fn names(table: &Table) -> Vec<&str> {
    table.columns().iter().map(|column| column.name()).collect()
}

/// The columns in the comma-separated list `wanted`, one after another.
fn take(table: &Table, wanted: &str) -> Result<Vec<f64>, Error> {
    let selection = table.select(&wanted.split(',').collect::<Vec<_>>())?;
    table.clone().take([&selection], Rows::ALL).map(|[signals]| signals.values)
}

/// Checks that `result` is an error whose message has each of `parts`.
#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}

#[track_caller]
fn assert_notes(table: &Table, part: &str) {
    assert!(table.notes().iter().any(|note| note.contains(part)), "{:?} lacks `{part}`", table.notes());
}
