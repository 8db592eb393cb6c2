//! Bad flags and bad data: the status, a message with the cause, and the old model untouched.

use crate::scratch::{EXACT, Scratch, noise, response};

#[test]
fn bad_settings_are_usage_errors_before_any_data_is_read() {
    let scratch = Scratch::with_model();
    let model = scratch.bytes("m.vtm");
    let cases = [
        ("--order 0", "order is 0"),
        ("--order -1", "cannot be negative"),
        ("--order 2.5", "whole number"),
        ("--memory 0", "memory is 0"),
        ("--rank 2,0", "rank is 0"),
        ("--rank -1,2", "cannot be negative"),
        ("--delay -1.5", "whole number"),
        ("--noise-variance -1", "noise-variance is -1"),
        ("--noise-variance -1e-3", "noise-variance is -0.001"),
        ("--precision nan", "precision is NaN"),
        ("--laguerre 1.5,3", "pole is 1.5"),
        ("--laguerre 0.5", "such as 0.8,6"),
        ("--method best", "bamvals"),
        ("--method map", "order"),
        ("--truncation 0.1", "no effect"),
        ("--rows 9:3", "A below B"),
        ("--rows -5:", "A:B"),
        ("--threads 0", "from 1 to"),
        ("--delimiter colon", "semicolon"),
        ("--colour", "unexpected argument"),
    ];
    for (flags, cause) in cases {
        scratch.fails(&format!("fit absent.csv --input u --output y --model m.vtm {flags}"), 2, &[cause]);
    }
    scratch.fails("", 2, &["Usage"]);
    scratch.fails("fit a.csv --input u --output y", 2, &["--model"]);
    scratch.fails("fit a.csv --input u --model m.vtm", 2, &["--output", "`u`, `y`"]);
    scratch.fails("fit a.csv --input u --output y --model -", 2, &["standard output"]);
    scratch.fails("fit - - --input u --output y --model m.vtm", 2, &["only once"]);
    scratch.fails("update m.vtm b.csv --model m.vtm --forgetting -0.5", 2, &["forgetting is -0.5"]);
    scratch.fails("kernels m.vtm --order 1 --slice 1,2", 2, &["at most the order"]);
    scratch.fails("kernels m.vtm --order 1 --about 1,2", 2, &["one level for each of `u`"]);
    scratch.fails("kernels m.vtm --order 1 --lags 0", 2, &["leaves nothing"]);
    scratch.fails("export m.vtm --format c --prefix 1x", 2, &["prefix"]);
    scratch.fails("export m.vtm --format json --prefix x", 2, &["no effect"]);
    assert_eq!(scratch.bytes("m.vtm"), model);
}

#[test]
fn bad_data_is_named_by_file_column_and_row() {
    let (scratch, u) = (Scratch::with_model(), noise(200, 1));
    let (y, model) = (response(&u), scratch.bytes("m.vtm"));
    let spoilt = |signal: &[f64], value| [&signal[..120], &[value], &signal[121..]].concat();
    scratch.csv("nan.csv", "u,y", &[&spoilt(&u, f64::NAN), &y]);
    scratch.csv("inf.csv", "u,y", &[&u, &spoilt(&y, f64::INFINITY)]);
    scratch.write("word.csv", scratch.text("nan.csv").replace("NaN", "oops"));
    scratch.csv("short.csv", "y", &[&y[..150]]);
    scratch.csv("tiny.csv", "u,y", &[&u[..3], &y[..3]]);
    scratch.csv("flat.csv", "u,y", &[&[1.0; 200], &y]);
    scratch.write("empty.csv", "");
    let cases: [(&str, &[&str]); 13] = [
        ("a.csv --input v --output y", &["a.csv", "no column `v`", "`u`, `y`"]),
        ("a.csv --input u --output 3", &["no column `3`"]),
        ("a.csv --input u,1 --output y", &["`u` occurs twice"]),
        ("a.csv --input y --output y", &["both an input and an output"]),
        ("a.csv --input u --output-data short.csv", &["a.csv has 200 rows", "short.csv has 150"]),
        ("a.csv --input u --output y --rows 100:300", &["200 rows"]),
        ("nan.csv --input u --output y --method mvals --order 1 --memory 2", &["row 120", "gaps"]),
        ("inf.csv --input u --output y", &["inf.csv", "row 120", "`y`", "infinite"]),
        ("word.csv --input u --output y", &["word.csv", "line 122", "`oops`"]),
        ("tiny.csv --input u --output y", &["rows"]),
        ("flat.csv --input u --output y", &["constant"]),
        ("empty.csv --input u --output y", &["empty.csv"]),
        ("absent.csv --input u --output y", &["absent.csv"]),
    ];
    for (data, words) in cases {
        scratch.fails(&format!("fit {data} --model m.vtm"), 1, words);
    }
    scratch.fails("simulate m.vtm nan.csv --rows 100:", 1, &["nan.csv", "line 122 (row 120)", "`u`", "missing"]);
    scratch.fails("update m.vtm word.csv --model m.vtm", 1, &["word.csv", "row 120"]);
    scratch.fails("validate m.vtm a.csv --skip 200", 1, &["skip"]);
    assert_eq!(scratch.bytes("m.vtm"), model);
    scratch.ok(&format!("fit nan.csv --input u --output y --rows :120 --model m.vtm {EXACT}"));

    scratch.csv("huge.csv", "u,y", &[&spoilt(&u, 1e200), &y]);
    scratch.fails("fit huge.csv --input u --output y --model new.vtm --keep-all-rows", 1, &["`u` reaches 1.0e200"]);
    for line in ["simulate m.vtm huge.csv", "validate m.vtm a.csv huge.csv", "validate m.vtm huge.csv --report r.html"]
    {
        scratch.fails(&format!("{line} --rows 100:"), 1, &["huge.csv: the simulation overflows in row 120"]);
    }
}

#[test]
fn bad_models_are_refused_with_the_reason() {
    let scratch = Scratch::with_model();
    let mut bytes = scratch.bytes("m.vtm");
    scratch.write("cut.vtm", &bytes[..100]);
    bytes[100] ^= 1;
    scratch.write("flipped.vtm", &bytes);
    scratch.fails("simulate cut.vtm a.csv", 1, &["cut.vtm", "100 bytes"]);
    scratch.fails("inspect flipped.vtm", 1, &["flipped.vtm", "checksum"]);
    scratch.fails("simulate a.csv m.vtm", 1, &["a.csv", "not a voltrain model"]);
    scratch.fails("simulate m.vtm m.vtm", 1, &["this is a model"]);
    scratch.fails("kernels absent.vtm --order 1", 1, &["absent.vtm"]);
    scratch.ok("fit a.csv --input u --output y --model plain.vtm --method mvals --order 1 --memory 2");
    scratch.fails("update plain.vtm b.csv --model new.vtm", 1, &["no posterior"]);
    assert!(!scratch.path("new.vtm").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_fit_past_the_address_limit_is_refused() {
    let (scratch, u) = (Scratch::new(), noise(30_000, 1));
    scratch.csv("long.csv", "u,y", &[&u, &response(&u)]);
    let fit = "fit long.csv --input u --output y --model m.vtm --memory 6000 --threads 2";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("ulimit -v 2000000 && exec \"$0\" {fit}"), crate::scratch::BINARY]);
    let stderr = crate::scratch::finish(shell.current_dir(scratch.path("")), 1).stderr;
    assert!(stderr.contains("2.0 GB are available"), "{stderr}");
}
