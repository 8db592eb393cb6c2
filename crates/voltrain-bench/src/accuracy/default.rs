//! The default fit on every known record.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use voltrain::Volterra;

use super::records::{RECORDS, Split};
use crate::table::{Table, percent, short};

/// One row for each known record in `folder`.
pub fn default_fit(folder: &Path) -> Result<Table> {
    let present: Vec<_> = RECORDS.into_iter().filter(|(_, file)| folder.join(file).exists()).collect();
    ensure!(!present.is_empty(), "{} holds no known record; see docs/benchmarks.md", folder.display());
    let mut table =
        Table::new("record | rows × inputs × outputs | RMSE | linear RMSE | NLL | in 95% band | warnings | seconds");
    for (name, _) in present {
        table.push(format!("{name} | {}", row(&Split::load(folder, name)?).context(name)?));
    }
    Ok(table)
}

fn row(split: &Split) -> Result<String> {
    let start = Instant::now();
    let model = split.fit(&Volterra::new())?;
    let seconds = start.elapsed().as_secs_f64();
    let simulation = split.simulate(&model)?;
    let mean = simulation.mean();
    let sd = simulation.sd().context("the model has no bands")?;
    Ok(format!(
        "{} × {} × {} | {} | {} | {:.2} | {} | {} | {seconds:.1}",
        split.train[0].nrows(),
        model.inputs().len(),
        model.outputs().len(),
        short(split.rmse(mean)),
        short(split.error_of(&model.linear().context("there is no linear model")?)?),
        split.nll(mean, sd),
        percent(split.coverage(mean, sd)),
        model.summary().warnings.len(),
    ))
}
