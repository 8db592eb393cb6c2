//! Output paths, standard input and pipes.

use std::fs::{self, File};

use crate::scratch::{EXACT, Scratch, column, finish};

#[test]
fn no_command_overwrites_data_or_what_it_reads() {
    let scratch = Scratch::with_model();
    let contents = || ["a.csv", "b.csv", "m.vtm"].map(|name| scratch.bytes(name));
    let before = contents();
    let fit = "fit a.csv --input u --output y";
    let lines = [
        &format!("{fit} --model ./a.csv"),
        &format!("{fit} --model b.csv"),
        &format!("{fit} --output-data b.csv --model b.csv"),
        &format!("{fit} --basis b.csv --model b.csv"),
        &format!("{fit} --model new.vtm --report a.csv"),
        &format!("{fit} --model m.vtm --report ./m.vtm"),
        &format!("{fit} --model new.vtm --report ./new.vtm"),
        &format!("{fit} --method map --warm-start m.vtm --model new.vtm --report m.vtm"),
        "simulate m.vtm a.csv --out a.csv",
        "simulate m.vtm a.csv --out m.vtm",
        "validate m.vtm a.csv b.csv --report b.csv",
        "validate m.vtm a.csv --report m.vtm",
        "update m.vtm b.csv --model b.csv",
        "kernels m.vtm --order 1 --out m.vtm",
        "export m.vtm --format c --out m.vtm",
    ];
    lines.into_iter().for_each(|line| scratch.fails(line, 1, &["would overwrite"]));
    finish(scratch.command("simulate m.vtm - --out a.csv").stdin(File::open(scratch.path("a.csv")).unwrap()), 1);
    assert_eq!(contents(), before);
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 3, "something was left behind");
}

#[test]
fn a_bad_output_path_is_found_before_the_data_is_read() {
    let scratch = Scratch::with_model();
    let fit = "fit absent.csv --input u --output y";
    scratch.fails(&format!("{fit} --model nowhere/m.vtm"), 1, &["cannot write", "no folder nowhere"]);
    scratch.fails(&format!("{fit} --model m.vtm --report nowhere/r.html"), 1, &["no folder nowhere"]);
    scratch.fails(&format!("{fit} --model ."), 1, &["is a folder"]);
    let mut permissions = fs::metadata(scratch.path("m.vtm")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(scratch.path("m.vtm"), permissions).unwrap();
    scratch.fails(&format!("{fit} --model m.vtm"), 1, &["read-only"]);
}

#[test]
fn standard_input_reads_as_a_file_does() {
    let scratch = Scratch::with_model();
    let piped =
        |line: &str, status| finish(scratch.command(line).stdin(File::open(scratch.path("a.csv")).unwrap()), status);
    piped(&format!("fit - --input u --output y --model piped.vtm {EXACT}"), 0);
    assert_eq!(scratch.bytes("piped.vtm"), scratch.bytes("m.vtm"));
    assert_eq!(piped("simulate m.vtm -", 0).stdout, scratch.ok("simulate m.vtm a.csv").stdout);
    assert_eq!(piped("inspect - --json", 0).stdout, scratch.ok("inspect a.csv --json").stdout);
    assert!(piped("simulate m.vtm - --input v", 1).stderr.contains("standard input"));
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let scratch = Scratch::with_model();
    let lines = [
        ("fit a.csv --input u --output y --model new.vtm --method mvals --order 2 --memory 4 --rank 50", 0),
        ("simulate new.vtm b.csv", 0),
        ("validate m.vtm b.csv", 0),
        ("kernels m.vtm --order 2", 0),
        ("export m.vtm --format c", 0),
        ("inspect a.csv --json", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("inspect absent.csv", 1),
    ];
    for (line, status) in lines {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        finish(scratch.command(line).stdout(writer.try_clone().unwrap()).stderr(writer), status);
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let scratch = Scratch::new();
    scratch.write("odd.csv", scratch.text("a.csv").replacen("u,y", "\"@u,v\",=y", 1));
    scratch.ok(&format!("fit odd.csv --input 1 --output 2 --model m.vtm {EXACT}"));
    let csv = scratch.ok("simulate m.vtm odd.csv").stdout;
    assert!(csv.starts_with("'=y_mean,'=y_sd"), "{csv}");
    assert_eq!(column(&csv, "=y_mean").len(), 200);
    assert!(scratch.ok("kernels m.vtm --order 1").stdout.contains("\n'=y,\"'@u,v\",0,"));
}

#[test]
fn no_result_overwrites_another_model() {
    let scratch = Scratch::with_model();
    scratch.write("other.vtm", scratch.bytes("m.vtm"));
    for line in ["simulate m.vtm a.csv --out", "validate m.vtm a.csv --report", "export m.vtm --format c --out"] {
        scratch.fails(&format!("{line} other.vtm"), 1, &["other.vtm", "would overwrite a model"]);
    }
    assert_eq!(scratch.bytes("other.vtm"), scratch.bytes("m.vtm"));
}

#[cfg(unix)]
#[test]
fn updates_at_once_all_count() {
    let scratch = Scratch::with_model();
    scratch.write("serial.vtm", scratch.bytes("m.vtm"));
    let running: Vec<_> =
        (0..8).map(|_| scratch.command("update m.vtm b.csv --model m.vtm -q").spawn().unwrap()).collect();
    for mut update in running {
        assert!(update.wait().unwrap().success());
        scratch.ok("update serial.vtm b.csv --model serial.vtm");
    }
    assert_eq!(scratch.bytes("m.vtm"), scratch.bytes("serial.vtm"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_saved_model_is_a_success_even_if_nothing_can_be_printed() {
    let scratch = Scratch::with_model();
    let before = scratch.bytes("m.vtm");
    let full = File::create("/dev/full").unwrap();
    let printed = finish(scratch.command("update m.vtm b.csv --model m.vtm").stdout(full), 0);
    assert!(printed.stderr.contains("the file is saved, but cannot write"), "{}", printed.stderr);
    assert_ne!(scratch.bytes("m.vtm"), before);
}
