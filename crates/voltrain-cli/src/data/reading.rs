//! The flags that settle how an ambiguous file is read.

use std::path::Path;

use clap::Args;
use voltrain_io::{BlankRows, ChannelsIn, Decimal, Delimiter, Encoding, Header, ReadOptions, Table};

use crate::console::Console;
use crate::{Failure, Result, files, parse};

const ANY: usize = u32::MAX as usize;

#[derive(Args)]
#[command(next_help_heading = "Reading (worked out from the file unless given)")]
pub struct ReadFlags {
    /// What separates cells: comma, semicolon, tab, space or pipe
    #[arg(long, value_name = "NAME")]
    delimiter: Option<Delimiter>,

    /// The decimal mark: point or comma
    #[arg(long, value_name = "NAME")]
    decimal: Option<Decimal>,

    /// The line with the column names, counted from 1
    #[arg(long, value_name = "LINE", value_parser = parse::within::<1, ANY>, allow_hyphen_values = true)]
    header_row: Option<usize>,

    /// No line has column names
    #[arg(long, conflicts_with = "header_row")]
    no_header: bool,

    /// The line of the first sample, counted from 1
    #[arg(long, value_name = "LINE", value_parser = parse::within::<1, ANY>, allow_hyphen_values = true)]
    data_row: Option<usize>,

    /// What an empty row among the data is: skip (only spacing) or missing (a lost sample)
    #[arg(long, value_name = "MEANING")]
    blank_rows: Option<BlankRows>,

    /// The encoding of text that is not Unicode, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,

    /// Where the channels of a MATLAB or NumPy matrix lie: columns or rows
    #[arg(long, value_name = "SIDE")]
    channels_in: Option<ChannelsIn>,

    /// Refuse a file with more values than this, at 8 bytes of memory each
    #[arg(long, value_name = "N", default_value_t = ReadOptions::default().max_values)]
    #[arg(value_parser = parse::whole::<u64>, allow_hyphen_values = true)]
    max_values: u64,
}

impl ReadFlags {
    pub fn read(&self, path: &Path) -> Result<Table> {
        if files::is_model(path) {
            return Err(Failure::data("this is a model, where a data file is expected").in_file(path.display()));
        }
        let header = match self.header_row {
            Some(line) => Header::Row(line as u64),
            None if self.no_header => Header::None,
            None => Header::Auto,
        };
        let options = ReadOptions {
            delimiter: self.delimiter,
            decimal: self.decimal,
            header,
            data_row: self.data_row.map(|line| line as u64),
            blank_rows: self.blank_rows,
            encoding: self.encoding,
            channels_in: self.channels_in,
            max_values: self.max_values,
        };
        Ok(voltrain_io::read_path(path, &options)?)
    }

    /// Reads, and passes on what the reader skipped or noticed.
    pub fn read_aloud(&self, path: &Path, console: Console) -> Result<Table> {
        let table = self.read(path)?;
        table.notes().iter().for_each(|note| console.note(format_args!("{}: {note}", files::name(path))));
        Ok(table)
    }
}
