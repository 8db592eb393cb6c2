//! Choosing columns and rows, and remembering the columns.

use crate::scratch::{EXACT, Scratch, assert_close, column, noise, response};

/// Fits with the flags `fit`, then expects a near-exact score on `later`, which names no columns.
#[track_caller]
fn remembers(scratch: &Scratch, fit: &str, later: &str) {
    scratch.ok(&format!("fit {fit} --model m.vtm {EXACT}"));
    let json = scratch.json(&format!("validate m.vtm {later} --json"));
    for output in json["outputs"].as_array().unwrap() {
        assert!(output["rmse"].as_f64().unwrap() < 1e-3, "{later}: {}", output["rmse"]);
    }
    scratch.ok(&format!("update m.vtm {later} --model new.vtm"));
}

#[test]
fn a_column_chosen_by_number_is_remembered_by_name() {
    let (scratch, u) = (Scratch::new(), noise(100, 5));
    scratch.csv("swapped.csv", "Y,U", &[&response(&u), &u]);
    remembers(&scratch, "a.csv --input 1 --output 2", "swapped.csv");
    let warning = scratch.ok(&format!("fit a.csv swapped.csv --input 1 --output 2 --model m.vtm {EXACT}")).stderr;
    assert!(warning.contains("swapped.csv gives `Y` where a.csv gives `u`"), "{warning}");
}

#[test]
fn files_without_a_header() {
    let (scratch, u) = (Scratch::new(), noise(100, 5));
    scratch.csv("bare.csv", "", &[&response(&u), &u]);
    scratch.csv("lone.csv", "", &[&u]);
    remembers(&scratch, "bare.csv --input 2 --output 1", "bare.csv");
    assert_close(&column(&scratch.ok("simulate m.vtm lone.csv").stdout, "column1_mean"), &response(&u), 1e-5);
    scratch.fails("simulate m.vtm a.csv", 1, &["`column2`", "--input"]);
}

#[test]
fn a_lone_column_with_another_name_is_not_taken_for_the_input() {
    let scratch = Scratch::with_model();
    scratch.csv("lone.csv", "y", &[&noise(100, 5)]);
    scratch.fails("simulate m.vtm lone.csv", 1, &["lone.csv", "no column `u`", "--input"]);
}

#[test]
fn an_output_may_go_unmeasured_in_a_whole_experiment() {
    let (scratch, u) = (Scratch::new(), noise(100, 6));
    scratch.csv("unmeasured.csv", "u,y", &[&u, &[f64::NAN; 100]]);
    remembers(&scratch, "a.csv unmeasured.csv --input u --output y", "a.csv");
    scratch.fails(
        &format!("fit unmeasured.csv --input y --output u --model m.vtm {EXACT}"),
        1,
        &["missing in every row"],
    );
}

#[test]
fn wav_files() {
    let (scratch, u) = (Scratch::new(), noise(100, 5));
    let y = response(&u);
    scratch.wav("both.wav", 8000, &[&u, &y]);
    scratch.wav("in.wav", 8000, &[&u]);
    scratch.wav("out.wav", 8000, &[&y]);
    scratch.wav("fast.wav", 16000, &[&y]);
    scratch.wav("short.wav", 8000, &[&y[..90]]);
    remembers(&scratch, "both.wav --input 1 --output 2", "both.wav");
    remembers(&scratch, "both.wav --input 1 --output 2", "in.wav --output-data out.wav");
    remembers(&scratch, "a.csv --input u --output y", "in.wav --output-data out.wav");
    remembers(&scratch, "in.wav --output-data short.wav --rows :90", "in.wav in.wav --output-data out.wav out.wav");
    assert_close(&column(&scratch.ok("simulate m.vtm in.wav").stdout, "audio_mean"), &y, 1e-5);

    scratch.fails("validate m.vtm in.wav", 1, &["both an input and an output", "--output-data"]);
    scratch.fails("validate m.vtm in.wav --output-data fast.wav", 1, &["8000 Hz", "16000 Hz"]);
    scratch.fails("simulate m.vtm fast.wav", 1, &["16000 Hz", "fitted at 8000 Hz"]);
    scratch.fails("validate m.vtm in.wav fast.wav --output-data out.wav fast.wav", 1, &["8000 Hz", "16000 Hz"]);
    scratch.fails("validate m.vtm in.wav --output-data short.wav", 1, &["100 rows", "has 90", "--rows 0:90"]);
    scratch.fails("validate m.vtm in.wav in.wav --output-data out.wav", 2, &["one file per DATA"]);
    scratch.fails("fit both.wav --model m.vtm", 2, &["--input", "`audio_1`, `audio_2`"]);
}

#[test]
fn inputs_and_outputs_of_the_same_names_in_two_files() {
    let (scratch, i, q) = (Scratch::new(), noise(200, 5), noise(200, 6));
    scratch.csv("in.csv", "I,Q", &[&i, &q]);
    scratch.csv("out.csv", "I,Q", &[&response(&q), &response(&i)]);
    remembers(&scratch, "in.csv --output-data out.csv --input I,Q --output I,Q", "in.csv --output-data out.csv");
    scratch.fails("update m.vtm in.csv --model new.vtm", 1, &["`I`", "--output-data"]);
}

#[test]
fn the_chosen_rows_are_the_record() {
    let (scratch, u) = (Scratch::with_model(), noise(200, 2));
    for (rows, range) in [("50:80", 50..80), (":30", 0..30), ("170:", 170..200)] {
        let csv = scratch.ok(&format!("simulate m.vtm b.csv --rows {rows}")).stdout;
        assert_close(&column(&csv, "y_mean"), &response(&u[range]), 1e-6);
    }
}

#[test]
fn missing_outputs_are_left_out_without_shifting_a_row() {
    let (scratch, u) = (Scratch::new(), noise(200, 5));
    let mut y = response(&u);
    y[40..45].fill(f64::NAN);
    scratch.csv("gaps.csv", "u,y", &[&u, &y]);
    remembers(&scratch, "gaps.csv --input u --output y", "gaps.csv");
    assert!(scratch.ok("inspect m.vtm").stderr.contains("y is missing in 5"));
}

#[test]
fn each_reading_flag_changes_what_is_read() {
    let scratch = Scratch::new();
    let cases: [(&[u8], &str, &str, usize, f64); 9] = [
        (b"1,5\n2,5\n3,5\n", "--delimiter semicolon", "column1", 3, 1.5),
        (b"u;y\n1.500;2\n2.500;3\n", "--decimal comma", "u", 2, 1500.0),
        (b"1;2\n3;4\n5;6\n", "--header-row 1", "ch1", 2, 3.0),
        (b"u,y\n3,4\n5,6\n", "--no-header --data-row 2", "column1", 2, 3.0),
        (b"u,y\n1,2\n3,4\n5,6\n", "--data-row 3", "u", 2, 3.0),
        (b"u,y\n1,2\n1,oops\n1,2\n1,2\n1,2\n3,4\n5,6\n", "--data-row 7", "u", 2, 3.0),
        (b"1;2\n3;4\n5;6\n", "--data-row 2", "column1", 2, 3.0),
        (b"\xb5,y\n1,2\n3,4\n", "--encoding windows-1252", "\u{b5}", 2, 1.0),
        (b"u,y\n1,2\n\n3,4\n", "--blank-rows missing", "u", 3, 1.0),
    ];
    for (content, flags, name, length, first) in cases {
        scratch.write("d.csv", content);
        let found = &scratch.json(&format!("inspect d.csv --json {flags}"))["columns"][0];
        let cells = found["rows"].as_u64().unwrap() + found["missing"].as_u64().unwrap();
        assert_eq!((&found["name"], cells as usize, &found["first"]), (&name.into(), length, &first.into()), "{flags}");
    }
    let header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (3, 2), }\n";
    scratch.write("d.npy", [&b"\x93NUMPY\x01\0"[..], &[header.len() as u8, 0], header, &[1, 2, 3, 4, 5, 6]].concat());
    assert_eq!(scratch.json("inspect d.npy --json --channels-in rows")["columns"][2]["first"], 5.0);
    scratch.fails("inspect a.csv --max-values 10", 1, &["a.csv", "more than 10"]);
}

#[test]
fn the_readers_notes_reach_the_user() {
    let scratch = Scratch::with_model();
    scratch.write("gap.csv", "time,u\n0,0.1\n1,0.2\n2,0.3\n3,0.1\n9,0.2\n10,0.3\n11,0.1\n");
    let stderr = scratch.ok("simulate m.vtm gap.csv").stderr;
    assert!(stderr.starts_with("note: gap.csv: ") && stderr.contains("time"), "{stderr}");
}
