//! The records as CSV files, for other programs to fit.

use std::path::Path;

use anyhow::{Context, Result};
use voltrain_io::{Cells, write_atomic, write_csv};

use super::Case;
use crate::Signals;

/// Writes `NAME.csv` and `NAME-fresh.csv` for each case, with the columns `u1`, …, `y1`, … and `truth1`, ….
pub fn write_records(cases: &[Case], seed: u64, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    for case in cases {
        let records = case.records(seed);
        write(&folder.join(format!("{}.csv", case.name)), &records.training)?;
        write(&folder.join(format!("{}-fresh.csv", case.name)), &records.fresh)?;
    }
    Ok(())
}

fn write(path: &Path, signals: &Signals) -> Result<()> {
    let mut names = Vec::new();
    let mut columns = Vec::new();
    for (prefix, channels) in [("u", &signals.inputs), ("y", &signals.outputs), ("truth", &signals.truth)] {
        for channel in 0..channels.ncols() {
            names.push(format!("{prefix}{}", channel + 1));
            columns.push(Cells::Numbers(channels.col_as_slice(channel)));
        }
    }
    Ok(write_atomic(path, |out| write_csv(out, &names, &columns))?)
}
