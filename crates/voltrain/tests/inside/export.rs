//! The exports, run by the programs that `docs/export.md` prints.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use voltrain::faer::Mat;
use voltrain::lift::Lifting;
use voltrain::{DEFAULT_C_PREFIX, Model};

use crate::feedback::with_feedback;
use crate::support::{DEFAULT, MIXED, assert_close, assorted, mixture, noise, paper, record};

const STRICT: [&str; 6] = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2"];

fn example(language: &str) -> String {
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/export.md")).unwrap();
    page.split("```").find_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).unwrap().to_owned()
}

fn run(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// `evaluate` gets a folder with the inputs in `u.txt`, and returns the outputs row by row.
fn assert_equals_simulation(model: &Model, evaluate: impl Fn(&Path) -> String) {
    let (folder, u) = (tempfile::tempdir().unwrap(), noise(60, model.inputs().len(), 1));
    let lines = u.row_iter().map(|row| row.iter().map(|value| format!("{value} ")).collect::<String>() + "\n");
    fs::write(folder.path().join("u.txt"), lines.collect::<String>()).unwrap();
    let values: Vec<f64> = evaluate(folder.path()).split_whitespace().map(|word| word.parse().unwrap()).collect();
    let found = Mat::from_fn(60, model.outputs().len(), |n, l| values[n * model.outputs().len() + l]);
    assert_close(found.as_ref(), model.simulate_mean(u.as_ref()).unwrap().as_ref(), 1e-12);
}

fn with_awkward_names() -> Model {
    let names = ["*/ #error out /*", "ends in \\", "??/\n#error \"µΩ\" \u{202e}\0"].map(String::from);
    let settings = paper(2, 2, 2).input_names(names[..2].to_vec()).output_names(names[2..].to_vec());
    settings.fit(&record(&noise(50, 2, 1), &noise(50, 1, 2))).unwrap()
}

#[test]
fn the_c_compiles_without_warnings_and_equals_the_simulation() {
    for model in assorted().into_iter().chain(with_feedback()).chain([with_awkward_names()]) {
        assert_equals_simulation(&model, |folder| {
            fs::write(folder.join("model.c"), model.to_c(DEFAULT_C_PREFIX).unwrap()).unwrap();
            fs::write(folder.join("main.c"), example("c")).unwrap();
            run(folder, Command::new("cc").args(STRICT).args(["main.c", "model.c", "-o", "run"]));
            run(folder, Command::new(folder.join("run")).stdin(File::open(folder.join("u.txt")).unwrap()))
        });
    }
}

#[test]
fn prefixes_keep_two_models_apart_and_must_be_names() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("both.c"), MIXED.to_c("left").unwrap() + &MIXED.to_c("Right_2").unwrap()).unwrap();
    run(folder.path(), Command::new("cc").args(STRICT).args(["-c", "both.c"]));
    for prefix in ["", "2nd", "a b", "a;", "é", "_x"] {
        assert!(MIXED.to_c(prefix).unwrap_err().is_usage());
    }
}

#[test]
fn the_documented_python_evaluates_the_json() {
    let main = "import json
u = [[float(word) for word in line.split()] for line in open('u.txt')]
for row in simulate(json.load(open('model.json', encoding='utf-8')), u): print(*row)";
    for model in assorted().into_iter().chain(with_feedback()).chain([with_awkward_names()]) {
        assert_equals_simulation(&model, |folder| {
            fs::write(folder.join("model.json"), model.to_json().unwrap()).unwrap();
            run(folder, Command::new("python3").arg("-c").arg(example("python") + main))
        });
    }
}

#[test]
#[ignore = "needs GNU Octave 7 or later"]
fn the_documented_matlab_evaluates_the_json() {
    let main = "fprintf('%.17g ', simulate(jsondecode(fileread('model.json')), load('u.txt'))')";
    for model in assorted().into_iter().chain(with_feedback()) {
        assert_equals_simulation(&model, |folder| {
            fs::write(folder.join("model.json"), model.to_json().unwrap()).unwrap();
            fs::write(folder.join("simulate.m"), example("matlab")).unwrap();
            run(folder, Command::new("octave-cli").args(["--eval", main]))
        });
    }
}

/// What an evaluator of version 1 says as it fails on a new export. `call` runs it from a file of this `name`.
fn refusal(name: &str, source: &str, call: &mut Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model.json"), DEFAULT.to_json().unwrap()).unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    let output = call.current_dir(folder.path()).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_released_python_fails_on_the_json() {
    let main = "import json, released; released.simulate(json.load(open('model.json')), [[0.0]])";
    let source = include_str!("released/simulate.py.txt");
    assert!(refusal("released.py", source, Command::new("python3").args(["-c", main])).contains("KeyError: 'parts'"));
}

#[test]
#[ignore = "needs GNU Octave 7 or later"]
fn the_released_matlab_fails_on_the_json() {
    let main = "simulate(jsondecode(fileread('model.json')), 0)";
    let said =
        refusal("simulate.m", include_str!("released/simulate.m"), Command::new("octave-cli").args(["--eval", main]));
    assert!(said.contains("invalid use of") || said.contains("parts"), "{said}");
}

#[test]
fn members_are_folded_only_where_that_is_smaller() {
    let trains_per_part = |shapes: &[(usize, f64, usize)]| {
        let shapes = shapes.iter().map(|&(features, factor, order)| {
            let lifting = Lifting::new(1, 30).unwrap().with_basis(noise(30, features, 1) * factor).unwrap();
            (1.0 / shapes.len() as f64, 0..1, lifting, (order, 3), (10, true))
        });
        let json: Value = serde_json::from_str(&mixture(&shapes.collect::<Vec<_>>()).to_json().unwrap()).unwrap();
        json["blocks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|part| part["trains"].as_array().unwrap().len())
            .collect::<Vec<_>>()
    };
    assert_eq!(trains_per_part(&[(3, 0.1, 2), (3, 0.3, 2), (2, 0.2, 2), (3, 0.1, 1)]), [1]);
    assert_eq!(trains_per_part(&[(8, 0.1, 5), (6, 0.3, 5)]), [2]);
}
