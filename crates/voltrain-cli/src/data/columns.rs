//! Which columns of a file are the inputs, or the outputs.

use std::path::Path;

use voltrain::{Model, check_names};
use voltrain_io::{ColumnKind, ErrorKind, Selection, Table};

use super::quoted;
use crate::{Failure, Result, files};

/// What is known about the columns of one side: what the user typed, and what a model remembers.
pub struct Columns<'a> {
    /// `input` or `output`, which is also the name of the flag.
    side: &'static str,
    typed: &'a [String],
    /// Empty if there is no model yet.
    remembered: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    pub fn inputs(typed: &'a [String], model: Option<&'a Model>) -> Self {
        let remembered = model.into_iter().flat_map(Model::inputs).map(|input| input.name.as_str()).collect();
        Self { side: "input", typed, remembered }
    }

    pub fn outputs(typed: &'a [String], model: Option<&'a Model>) -> Self {
        let remembered = model.into_iter().flat_map(Model::outputs).map(|output| output.name.as_str()).collect();
        Self { side: "output", typed, remembered }
    }

    pub fn select(&self, table: &Table, path: &Path) -> Result<Selection> {
        let side = self.side;
        let selection = match (self.typed, &self.remembered[..]) {
            ([], []) => self.only_signal(table, path)?,
            ([], _) => self.recall(table)?,
            (typed, _) => table.select(typed)?,
        };
        let names = selection.names();
        let failure = |message: String| Err(Failure::data(message).in_file(files::name(path)));
        let signals = if side == "input" { "inputs" } else { "outputs" };
        check_names(signals, names).map_err(|error| Failure::from(error).in_file(files::name(path)))?;
        if !self.remembered.is_empty() && names.len() != self.remembered.len() {
            return failure(format!(
                "the model's {side}s are {}, but the chosen columns are {}; give one column for each with --{side}",
                quoted(self.remembered.iter().copied()),
                quoted(names.iter().map(String::as_str)),
            ));
        }
        Ok(selection)
    }

    fn only_signal(&self, table: &Table, path: &Path) -> Result<Selection> {
        match signals(table)[..] {
            [only] => Ok(table.select(&[only])?),
            ref several => {
                let side = self.side;
                let several = quoted(several.iter().copied());
                let message = format!("choose the {side} columns with --{side}; the signals are {several}");
                Err(Failure::usage(message).in_file(files::name(path)))
            }
        }
    }

    /// By name. A lone signal also serves, unless its name and the model's are both real ones, and so disagree.
    fn recall(&self, table: &Table) -> Result<Selection> {
        table.select(&self.remembered).or_else(|error| {
            match (error.kind(), &self.remembered[..], &signals(table)[..]) {
                (ErrorKind::UnknownColumn { .. }, [wanted], [only])
                    if is_placeholder(wanted) || is_placeholder(only) =>
                {
                    Ok(table.select(&[only])?)
                }
                _ => Err(Failure::from(error).hint(format_args!(
                    "the model was fitted with the {0} {1}; choose other columns with --{0}{2}",
                    self.side,
                    quoted(self.remembered.iter().copied()),
                    if self.side == "output" { ", or another file with --output-data" } else { "" },
                ))),
            }
        })
    }
}

fn signals(table: &Table) -> Vec<&str> {
    table.columns().iter().filter(|column| column.kind() == ColumnKind::Signal).map(|column| column.name()).collect()
}

/// Whether the reader made the name up for a column that had none.
fn is_placeholder(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(stem, "column" | "audio" | "audio_" | "data" | "data_")
}
