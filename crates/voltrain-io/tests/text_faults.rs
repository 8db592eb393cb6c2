//! Bad and ambiguous text: each gets a message with the place and the remedy, and no row is lost.

use std::io::Read;

use voltrain_io::{BlankRows, Decimal, Delimiter, Error, Header, ReadOptions, Table, read_bytes, read_from};

use crate::{assert_notes, assert_says, read, take};

fn with(file: &str, set: impl FnOnce(&mut ReadOptions)) -> Result<Table, Error> {
    let mut options = ReadOptions::default();
    set(&mut options);
    read_bytes(file.as_bytes(), &options)
}

#[test]
fn a_bad_cell_matters_only_in_a_used_column() {
    for row in 0..4 {
        for (cell, says) in
            [("#DIV/0!", "`#DIV/0!`"), ("1.5x", "`1.5x`"), ("inf", "infinite"), ("", "missing"), ("NaN", "missing")]
        {
            let line = |index| if index == row { format!("{cell},{index}.5\n") } else { format!("7.5,{index}.5\n") };
            let table = read(format!("u,y\n{}", (0..4).map(line).collect::<String>()));
            assert_eq!(take(&table, "y").unwrap(), [0.5, 1.5, 2.5, 3.5], "{cell} in row {row}");
            assert_says(take(&table, "u"), &[&format!("line {} (row {row}), column 1", row + 2), says]);
        }
    }
    assert_says(take(&read("u\n#DIV/0!\n1.5\n2.5\n"), "u"), &["line 2", "#DIV/0!"]);
}

#[test]
fn rows_whose_cells_cannot_be_placed_are_errors() {
    assert_says(take(&read("u,y\n1.5,2\n1,234.5,2\n3.5,4\n5.5,6\n7.5,8\n"), "u"), &["line 3", "this row has 3"]);
    assert_says(take(&read("u y\n1 2\n3\n5 6\n7 8\n"), "u"), &["line 3", "this row has 1"]);
    assert_says(take(&read("t,u,y\n0,1,2\n1,4\n2,5,6\n3,7,8\n"), "u"), &["line 3", "this row has 2"]);
    assert_says(take(&read("u,y\n1.5,2\n# 3.5,4\n5.5,6\n"), "u"), &["line 3"]);
    assert_says(take(&read("u,y\n1.5,2\nu,y\n5.5,6\n"), "u"), &["line 3", "--rows"]);
    assert_says(with("u,y,c\n1,2,\"\n3,4,x\n5,6,\"\n7,8,y\n", |_| ()), &["line 2", "stray quote"]);
    assert_says(with("u,y\n1,5,2,5\n3,5,4,5\n", |_| ()), &["2 names for 4 columns", "--no-header"]);
}

#[test]
fn a_column_that_ends_early_is_not_a_shorter_record() {
    let table = read("u,y\n1.5,2\n3.5,4\n5.5,6\n7.5,8\n9.5\n");
    assert_eq!(take(&table, "u").unwrap().len(), 5);
    assert_says(take(&table, "y"), &["line 6", "--rows :4"]);
}

#[test]
fn an_empty_row_is_a_gap_unless_time_or_the_user_says_otherwise() {
    for file in ["u,y\n1.5,2\n,\n3.5,4\n", "u\n1.5\n\n3.5\n"] {
        assert_says(take(&read(file), "u"), &["line 3", "--blank-rows skip"]);
        assert_eq!(take(&with(file, |o| o.blank_rows = Some(BlankRows::Skip)).unwrap(), "u").unwrap(), [1.5, 3.5]);
    }
    let spaced = "u,y\n1.5,2\n\n3.5,4\n";
    assert_notes(&read(spaced), "blank lines: 1, the first at line 3");
    assert_says(take(&with(spaced, |o| o.blank_rows = Some(BlankRows::Missing)).unwrap(), "u"), &["line 3"]);

    assert_notes(&read("u,y\n,\n1.5,2\n3.5,4\n"), "empty cells above line 3");

    let timed = read("time,u,y\n0,1,1\n1,2,2\n,,\n2,3,x\n3,4,4\n4,5,5\n");
    assert_eq!(take(&timed, "u").unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_says(take(&timed, "y"), &["line 5 (row 2)", "`x`"]);
    assert_says(take(&read("time,u\n0,1.5\n1,2\n,\n3,3\n4,4\n"), "u"), &["line 4", "missing"]);
}

#[test]
fn each_ambiguity_names_the_option_that_settles_it() {
    let first = |table: Result<Table, Error>| take(&table.unwrap(), "1").unwrap();

    let pairs = "1,5\n2,5\n";
    assert_says(with(pairs, |_| ()), &["--delimiter comma", "--decimal comma"]);
    assert_eq!(first(with(pairs, |o| o.delimiter = Some(Delimiter::Comma))), [1.0, 2.0]);
    assert_eq!(first(with(pairs, |o| o.decimal = Some(Decimal::Comma))), [1.5, 2.5]);

    let thousands = "u;y\n1.234;5\n987;6\n";
    assert_says(with(thousands, |_| ()), &["line 2", "`1.234`", "--decimal"]);
    assert_eq!(first(with(thousands, |o| o.decimal = Some(Decimal::Comma))), [1234.0, 987.0]);
    assert_eq!(first(with(thousands, |o| o.decimal = Some(Decimal::Point))), [1.234, 987.0]);

    let keyed = "u,y\nGain,10\n1.5,2\n3.5,4\n";
    assert_says(with(keyed, |_| ()), &["line 2", "--data-row 3"]);
    assert_eq!(first(with(keyed, |o| o.data_row = Some(3))), [1.5, 3.5]);

    let numbered = format!("0,1\n{}", "0.5,1.5\n".repeat(20));
    assert_says(with(&numbered, |_| ()), &["--header-row 1", "--no-header"]);
    assert_eq!(take(&with(&numbered, |o| o.header = Header::Row(1)).unwrap(), "ch0").unwrap().len(), 20);
    assert_eq!(first(with(&numbered, |o| o.header = Header::None)).len(), 21);
}

#[test]
fn the_default_header_of_pandas_is_never_silently_a_sample() {
    for rows in ["0.5\n", "0.5\n\"\"\n"] {
        let series = format!("0\n{}", rows.repeat(20));
        assert_says(with(&series, |_| ()), &["line 1", "--header-row 1", "--no-header"]);
        assert_eq!(with(&series, |o| o.header = Header::Row(1)).unwrap().summaries()[0].rows, 20);
    }
    for unclear in ["0\n0.5\n1.5\n", "0\n7\n3\n", "0;1\n7;0.5\n"] {
        assert_notes(&read(unclear), "line 1 was read as a sample");
    }
    assert!(read("0.0\n0.5\n1.5\n").notes().is_empty());
}

#[test]
fn a_quoted_remark_may_hold_a_line_of_numbers() {
    let table = read("u,y,note\r\n1.5,2,ok\r\n3.5,4,\"gains:\r\n1, 2, 3\"\r\n5.5,6,ok\r\n");
    assert_eq!(take(&table, "u").unwrap(), [1.5, 3.5, 5.5]);
    assert_notes(&table, "could be a row: 1, the first at line 3");
}

#[test]
fn foreign_and_empty_files_are_named() {
    assert_says(with("", |_| ()), &["empty"]);
    assert_says(with("u,y\n", |_| ()), &["no rows of numbers"]);
    let binary = with("\x7fELF\x02\x01\0\0", |_| ()).unwrap_err().to_string();
    assert!(binary.contains("not UTF-8 text") && !binary.contains("--encoding"), "{binary}");
    assert_says(with("CDF\x01\0\0", |_| ()), &["nccopy"]);
    assert_says(with("# Created by Octave 9\n1\n", |_| ()), &["save -v7"]);
    assert_says(read_bytes(b"\x1f\x8b\x08", &ReadOptions::default()), &["gzip"]);
}

#[test]
fn limits_stop_an_endless_stream() {
    let options = ReadOptions { max_values: 1000, ..Default::default() };
    let endless = |start: &'static str, byte| read_from(start.as_bytes().chain(std::io::repeat(byte)), &options);
    assert_says(endless("", b'7'), &["bytes on one line"]);
    assert_says(endless("", b','), &["columns"]);
    assert_says(endless("u\n1.5\n", b'\n'), &["1000 values", "--max-values"]);
}

#[test]
fn lines_and_rows_stay_right_across_blocks() {
    let rows = 400_000;
    let line = |row: usize| {
        let remark = if row.is_multiple_of(1000) { "\"two\r\nlines\"" } else { "an ordinary remark" };
        format!("{row},{},{remark}\r\n", if row == rows - 2 { "oops" } else { "0.25" })
    };
    let file = format!("n,u,remark\r\n{}", (0..rows).map(line).collect::<String>());
    assert!(file.len() > 10 << 20);
    let table = read(file);
    assert!(take(&table, "n").unwrap().into_iter().eq((0..rows).map(|row| row as f64)));
    assert_says(take(&table, "u"), &[&format!("line {} (row {})", rows + rows / 1000, rows - 2), "`oops`"]);
}
