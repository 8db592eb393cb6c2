//! The exports, run by the programs that `docs/export.md` prints.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use voltrain::faer::Mat;
use voltrain::lift::Lifting;
use voltrain::{DEFAULT_C_PREFIX, Error, FmuOptions, Model, Precision};

use crate::feedback::with_feedback;
use crate::support::{DEFAULT, MIXED, QUIET, assert_close, assorted, mixture, noise, paper, record};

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

/// Runs a model on 300 rows, with a NaN in row 0, a NaN in row 50 and an infinity in row 51. It prints the size of the
/// state, and then the last outputs.
const GLITCHY: &str = r#"#include <math.h>
#include <stdio.h>
#include "model.c"
int main(void) {
    static voltrain_state state;
    REAL u[VOLTRAIN_INPUTS], y[VOLTRAIN_OUTPUTS];
    voltrain_init(&state);
    printf("%zu\n", sizeof state);
    for (int n = 0; n < 300; n++) {
        for (int p = 0; p < VOLTRAIN_INPUTS; p++) u[p] = n == 0 || n == 50 ? NAN : n == 51 ? INFINITY : (REAL)((n * 7 + p * 3) % 11 - 5) / 8;
        voltrain_step(&state, u, y);
        for (int l = 0; l < VOLTRAIN_OUTPUTS; l++) printf("%.17g\n", (double)y[l]);
    }
    return 0;
}
"#;

#[test]
fn either_precision_reads_a_bad_input_as_the_last_good_one_and_states_its_sizes() {
    for model in [MIXED.clone(), QUIET.clone()].into_iter().chain(with_feedback()) {
        let levels = model.operating_point();
        let u = Mat::from_fn(300, levels.len(), |n, p| match if n == 50 || n == 51 { 49 } else { n } {
            0 => levels[p],
            n => (((n * 7 + p * 3) % 11) as f64 - 5.0) / 8.0,
        });
        let expected = model.simulate_mean(u.as_ref()).unwrap();
        for (precision, real, bytes, tolerance) in
            [(Precision::Single, "float", 4, 1e-4), (Precision::Double, "double", 8, 1e-12)]
        {
            let folder = tempfile::tempdir().unwrap();
            let source = model.to_c_in(DEFAULT_C_PREFIX, precision).unwrap();
            fs::write(folder.path().join("model.c"), &source).unwrap();
            fs::write(folder.path().join("main.c"), GLITCHY.replace("REAL", real)).unwrap();
            run(
                folder.path(),
                Command::new("cc").args(STRICT).args(["-Wdouble-promotion", "-Wfloat-conversion", "-c", "model.c"]),
            );
            run(folder.path(), Command::new("cc").args(["main.c", "-o", "run"]));
            let printed = run(folder.path(), &mut Command::new(folder.path().join("run")));
            let values: Vec<f64> = printed.lines().map(|line| line.parse().unwrap()).collect();
            let found = Mat::from_fn(300, expected.ncols(), |n, l| values[1 + n * expected.ncols() + l]);
            assert_close(found.as_ref(), expected.as_ref(), tolerance);

            let tables = source.lines().filter(|line| line.starts_with("static const"));
            let entries: usize =
                tables.map(|line| line.split(['[', ']']).nth(1).unwrap().parse::<usize>().unwrap()).sum();
            assert!(
                source.contains(&format!(" {} bytes of state", values[0]))
                    && source.contains(&format!(" {} bytes of constants", bytes * entries))
            );
            assert!(source.contains(&format!(" {} multiply-adds", model.multiply_adds().unwrap())));
            assert_eq!(source.contains("double"), real == "double");
        }
    }
    let huge = paper(1, 2, 1).fit(&record(&noise(50, 1, 1), &(noise(50, 1, 2) * 1e60))).unwrap();
    assert!(matches!(huge.to_c_in("huge", Precision::Single), Err(Error::BeyondSingle(_))));
}

#[test]
fn an_fmu_is_well_formed_whatever_the_names_and_its_source_compiles_without_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = FmuOptions::default();
    options.sources_only = true;
    fs::write(folder.path().join("unit.fmu"), with_awkward_names().to_fmu(&options).unwrap()).unwrap();
    let unpack = "import zipfile, xml.etree.ElementTree as xml
unit = zipfile.ZipFile('unit.fmu')
unit.extractall()
print(unit.namelist(), [v.get('name')[:9] for v in xml.parse('modelDescription.xml').iter('ScalarVariable')])";
    let listed = run(folder.path(), Command::new("python3").args(["-c", unpack]));
    assert_eq!(
        listed.trim(),
        r"['modelDescription.xml', 'sources/voltrain.c'] ['*/ #error', 'ends in \\', '??/ #erro']"
    );
    run(
        folder.path(),
        Command::new("cc").args(STRICT).args(["-DFMI2_FUNCTION_PREFIX=unit_", "-c", "sources/voltrain.c"]),
    );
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
