//! `voltrain inspect`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use voltrain::Model;
use voltrain_io::{Rows, Summary, Table};

use crate::console::{self, Console};
use crate::data::ReadFlags;
use crate::describe::{self, figure};
use crate::{Result, files};

#[derive(Args)]
#[command(after_help = "Example:\n  voltrain inspect run1.csv")]
pub struct Inspect {
    /// A data file or a model file; - is data on standard input
    #[arg(value_name = "DATA|MODEL")]
    file: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// For a model: also list every structure that its search tried
    #[arg(long)]
    trials: bool,

    #[command(flatten)]
    reading: ReadFlags,
}

impl Inspect {
    pub fn run(self, console: Console) -> Result {
        if files::is_model(&self.file) {
            self.show_model(&files::load_model(&self.file)?, console)
        } else {
            self.show_data(&self.reading.read(&self.file)?, console)
        }
    }

    fn show_model(&self, model: &Model, console: Console) -> Result {
        if self.json {
            return console::print_json(&describe::as_json(model));
        }
        let ranges = model.inputs().iter().map(|input| {
            format!("\ninput {} was seen from {} to {}", input.name, figure(input.min), figure(input.max))
        });
        console::print(format_args!("{model}{}", ranges.collect::<String>()))?;
        for search in model.summary().searches.iter().filter(|_| self.trials) {
            console::print(format_args!("\n{search}"))?;
        }
        describe::warn_of_fit(model, console);
        Ok(())
    }

    fn show_data(&self, table: &Table, console: Console) -> Result {
        let columns = table.summaries();
        let format = table.format().to_string();
        let sample_rate = table.sample_rate().or_else(|| voltrain::sample_rate(&table.seconds(Rows::ALL)?));
        if self.json {
            let notes = table.notes();
            let json = json!({ "format": format, "sample_rate": sample_rate, "columns": columns, "notes": notes });
            return console::print_json(&json);
        }
        let rate = sample_rate.map(|rate| format!(", {} Hz", figure(rate))).unwrap_or_default();
        console::print(format_args!("{}: {format}{rate}\n{}", files::name(&self.file), tabulate(&columns)))?;
        table.notes().iter().for_each(|note| console.note(note));
        for column in &columns {
            column.problem.iter().for_each(|problem| console.warn(format_args!("`{}`, {problem}", column.name)));
        }
        Ok(())
    }
}

fn tabulate(columns: &[Summary]) -> String {
    /// The columns of the table that hold words, and so are aligned to the left.
    const WORDS: [usize; 2] = [1, 2];
    let header = ["#", "name", "kind", "rows", "missing", "first", "mean", "min", "max"].map(String::from);
    let rows = columns.iter().enumerate().map(|(index, column)| {
        let name = match &column.unit {
            Some(unit)
                if !column.name.contains(&format!("({unit})")) && !column.name.contains(&format!("[{unit}]")) =>
            {
                format!("{} ({unit})", column.name)
            }
            _ => column.name.clone(),
        };
        let [number, rows, missing] = [index + 1, column.rows, column.missing].map(|count| count.to_string());
        let [first, mean, min, max] =
            [column.first, column.mean, column.min, column.max].map(|value| value.map(figure).unwrap_or_default());
        [number, name, column.kind.to_string(), rows, missing, first, mean, min, max]
    });
    let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
    let widths: [usize; 9] = std::array::from_fn(|k| rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 9]| {
        let cells = row.iter().zip(widths).enumerate().map(|(k, (cell, width))| {
            if WORDS.contains(&k) { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
