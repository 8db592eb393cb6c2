//! Runs the examples in the documentation and in `--help`, in a shell.

use std::fs;
use std::process::Command;

use crate::scratch::{BINARY, Scratch, assert_close, column, finish, noise, repository, response};

const COMMANDS: [&str; 11] = [
    "fit",
    "inspect",
    "simulate",
    "predict",
    "linearize",
    "resample",
    "validate",
    "update",
    "kernels",
    "export",
    "completions",
];

fn page(path: &str) -> String {
    fs::read_to_string(repository().join(path)).expect(path)
}

/// The language and the content of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The lines of `text` that call the program, directly or through Cargo.
fn calls(text: &str) -> Vec<String> {
    let starts = ["voltrain ", "cargo run --release -- ", "cargo run --release -p voltrain-cli -- "];
    let call = |line: &str| {
        let line = line.trim_start_matches([' ', '$']);
        starts.iter().find_map(|start| line.strip_prefix(start)).map(|arguments| format!("voltrain {arguments}"))
    };
    text.replace("\\\n", " ").lines().filter_map(call).collect()
}

/// Stands in for the top of the repository.
fn checkout() -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("examples")).unwrap();
    for record in ["examples/two_tanks.csv", "examples/two_tanks_test.csv"] {
        scratch.write(record, page(record));
    }
    scratch
}

#[track_caller]
fn shell(scratch: &Scratch, script: &str) {
    let script = format!("voltrain() {{ \"$BINARY\" \"$@\"; }}\n{script}");
    let mut bash = Command::new("bash");
    finish(bash.args(["-e", "-o", "pipefail", "-c", &script]).env("BINARY", BINARY).current_dir(scratch.path("")), 0);
}

fn run_calls(path: &str) {
    let (scratch, page) = (checkout(), page(path));
    let calls: Vec<_> = blocks(&page).flat_map(|(_, block)| calls(block)).collect();
    assert!(!calls.is_empty(), "{path} has no commands");
    calls.iter().for_each(|call| shell(&scratch, call));
}

#[test]
fn the_readme() {
    run_calls("README.md");
}

#[test]
fn the_crates_readme() {
    run_calls("crates/voltrain-cli/README.md");
}

#[test]
fn the_reference() {
    run_calls("docs/command-line.md");
}

#[test]
fn the_page_on_control() {
    run_calls("docs/control.md");
}

#[test]
fn the_tutorial_ends_with_c_that_equals_simulate() {
    let (scratch, page) = (checkout(), page("docs/tutorial.md"));
    for (language, block) in blocks(&page) {
        match language {
            "sh" => shell(&scratch, block),
            "c" => scratch.write("main.c", block),
            _ => assert_eq!(block, scratch.ok("inspect examples/two_tanks.csv").stdout),
        }
    }
    assert!(scratch.text("report.html").contains("<svg"));
    assert_close(
        &column(&scratch.text("from_c.csv"), "level"),
        &column(&scratch.text("from_voltrain.csv"), "level_mean"),
        1e-8,
    );
}

#[test]
fn the_examples_in_the_help() {
    let (scratch, u) = (Scratch::new(), noise(300, 3));
    scratch.write("run1.csv", page("examples/two_tanks.csv"));
    scratch.write("run2.csv", page("examples/two_tanks_test.csv"));
    scratch.wav("dry.wav", 8000, &[&u]);
    scratch.wav("wet.wav", 8000, &[&response(&u)]);
    for command in [""].into_iter().chain(COMMANDS) {
        let calls = calls(&scratch.ok(&format!("{command} --help")).stdout);
        assert!(!calls.is_empty(), "{command} has no example");
        calls.iter().for_each(|call| shell(&scratch, call));
    }
}

#[test]
fn every_flag_is_documented() {
    let (scratch, pages) = (Scratch::new(), page("docs/command-line.md") + &page("docs/data-files.md"));
    let flags = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
        words.filter(|word| word.starts_with("--")).map(String::from).collect::<Vec<_>>()
    };
    let documented = flags(&pages);
    for command in COMMANDS {
        let mut missing = flags(&scratch.ok(&format!("{command} --help")).stdout);
        missing.retain(|flag| !documented.contains(flag));
        assert!(missing.is_empty(), "{command}: {missing:?}");
    }
}
