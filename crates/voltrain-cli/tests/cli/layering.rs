//! The crates form a stack, and the lower ones are light to depend on.

use std::process::Command;

use serde_json::Value;

use crate::scratch::{finish, repository};

/// From the bottom up. `voltrain-io` and `voltrain-atomic` stand beside it.
const STACK: [&[&str]; 7] = [
    &["voltrain-tt"],
    &["voltrain-lift"],
    &["voltrain-mvals", "voltrain-statespace"],
    &["voltrain-bayes"],
    &["voltrain-model"],
    &["voltrain"],
    &["voltrain-cli", "voltrain-py", "voltrain-bench"],
];

fn cargo(line: &str) -> String {
    finish(Command::new(env!("CARGO")).args(line.split(' ')).current_dir(repository()), 0).stdout
}

fn may_depend(user: &str, used: &str) -> bool {
    let row = |name| STACK.iter().position(|row| row.contains(&name)).unwrap_or_else(|| panic!("{name} has no row"));
    match (user, used) {
        (_, "voltrain-atomic") => true,
        ("voltrain-io", _) => false,
        (_, "voltrain-io") => row(user) == STACK.len() - 1,
        _ => row(used) < row(user),
    }
}

#[test]
fn a_crate_depends_only_on_rows_below_its_own() {
    let metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    let mut edges = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        let ours = dependencies.filter(|dependency| dependency["path"].is_string() && dependency["kind"] != "dev");
        edges.extend(ours.map(|dependency| (package["name"].as_str().unwrap(), dependency["name"].as_str().unwrap())));
    }
    assert!(edges.contains(&("voltrain-cli", "voltrain-io")));
    edges.retain(|(user, used)| !may_depend(user, used));
    assert_eq!(edges, []);
}

#[test]
fn the_lower_crates_pull_in_no_command_line_plotting_or_file_format() {
    const HEAVY: [&str; 13] = [
        "clap",
        "indicatif",
        "plotters",
        "html-escape",
        "bincode",
        "serde_json",
        "csv",
        "encoding_rs",
        "zip",
        "flate2",
        "hdf5",
        "npy",
        "voltrain-io",
    ];
    for package in ["voltrain-tt", "voltrain-bayes", "voltrain-statespace"] {
        let tree = cargo(&format!("tree --offline --package {package} --edges normal --prefix none"));
        assert!(tree.lines().any(|line| line.starts_with("faer ")));
        let heavy: Vec<_> = tree.lines().filter(|line| HEAVY.iter().any(|name| line.starts_with(name))).collect();
        assert!(heavy.is_empty(), "{package} pulls in {heavy:?}");
    }
}
