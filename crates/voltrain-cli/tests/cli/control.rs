//! Prediction, linearisation, sample rates, and results in other formats.

use serde_json::json;
use voltrain_io::{ReadOptions, Table, read_bytes};

use crate::scratch::{EXACT, Scratch, assert_close, column, finish, noise, response};

fn table(scratch: &Scratch, name: &str) -> Table {
    read_bytes(&scratch.bytes(name), &ReadOptions::default()).unwrap()
}

/// Writes `rows` of `u` and `y` under a time column with this `header` and `step`.
fn timed(scratch: &Scratch, name: &str, header: &str, step: f64) {
    let u = noise(400, 1);
    let times: Vec<_> = (0..400).map(|n| f64::from(n) * step).collect();
    scratch.csv(name, &format!("{header},u,y"), &[&times, &u, &response(&u)]);
}

#[test]
fn predict_follows_an_offset_and_validate_scores_the_same_rows() {
    let scratch = Scratch::with_model();
    let u = noise(200, 2);
    let y: Vec<_> = response(&u).iter().enumerate().map(|(n, y)| if n % 7 == 3 { f64::NAN } else { y + 1.0 }).collect();
    scratch.csv("c.csv", "u,y", &[&u, &y]);
    let printed = scratch.ok("predict m.vtm c.csv --horizon 5").stdout;
    assert!(printed.starts_with("y_mean,y_sd,y_model_sd,warm_up\n"));
    let errors: Vec<_> = column(&printed, "y_mean").iter().zip(response(&u)).map(|(found, y)| found - y).collect();
    assert_close(&errors[..5], &[0.0; 5], 1e-3);
    assert_close(&errors[100..], &[1.0; 100], 1e-2);
    let scores = scratch.json("validate m.vtm c.csv --horizon 5 --skip 100 --json");
    assert!(scores["horizon"] == 5 && scores["outputs"][0]["rmse"].as_f64().unwrap() < 1e-2);
    assert!(scratch.json("validate m.vtm c.csv --json")["horizon"].is_null());

    scratch.fails("predict m.vtm c.csv --horizon 0", 2, &["at least 1"]);
    scratch.fails("validate m.vtm c.csv --horizon 1 --initial-rows 5", 2, &["--initial-rows"]);
    scratch.csv("d.csv", "u,y", &[&u, &[f64::NAN; 200]]);
    scratch.fails("predict m.vtm d.csv --horizon 1", 1, &["no output is measured", "simulate"]);
    scratch.fails("validate m.vtm d.csv", 1, &["no output is measured", "output columns"]);
    scratch.fails("validate m.vtm c.csv --horizon 500", 1, &["horizon 500", "shorter horizon"]);
    scratch.csv("e.csv", "u,other", &[&u, &u]);
    scratch.fails("predict m.vtm e.csv --horizon 1", 1, &["no column `y`", "--output"]);
}

#[test]
fn predict_starts_anew_after_a_gap_in_time() {
    let scratch = Scratch::with_model();
    let u = noise(200, 2);
    let times: Vec<_> = (0..200).map(|n| f64::from(if n < 120 { n } else { n + 50 })).collect();
    scratch.csv("c.csv", "time,u,y", &[&times, &u, &response(&u)]);
    let printed = |flags: &str| scratch.ok(&format!("predict m.vtm c.csv --horizon 2 {flags}")).stdout;
    let later = printed("--rows 120:");
    assert_eq!(printed(""), printed("--rows :120") + later.split_once('\n').unwrap().1);
}

#[test]
fn linearize_writes_matrices_as_lists_of_rows() {
    // About 0.5 the response is 2 + z⁻³.
    let scratch = Scratch::with_model();
    let linear = scratch.json("linearize m.vtm --about 0.5");
    assert!(linear["A"].as_array().unwrap().len() == 3 && linear["dt"] == 1.0 && linear["input"] == json!([0.5]));
    assert_close(&[&linear["D"][0][0], &linear["output"][0]].map(|value| value.as_f64().unwrap()), &[2.0, 1.25], 1e-3);
    scratch.fails("linearize m.vtm --about 1,2", 2, &["one level for each of `u`"]);
    scratch.fails("linearize m.vtm --out linear.mat", 2, &[".mat", ".json"]);
}

#[test]
fn a_model_takes_its_rate_from_the_data_and_refuses_another() {
    let scratch = Scratch::new();
    let fitted = |flags: &str| {
        scratch.json(&format!("fit {flags} --input u --output y --model m.vtm {EXACT} --json"))["sample_rate"].clone()
    };
    timed(&scratch, "counted.csv", "sample", 1.0);
    timed(&scratch, "fast.csv", "time (ms)", 10.0);
    timed(&scratch, "alike.csv", "time", 0.01003);
    timed(&scratch, "slow.csv", "time", 0.02);
    assert!(
        fitted("counted.csv").is_null()
            && fitted("slow.csv --sample-rate 7") == 7.0
            && fitted("a.csv fast.csv") == 100.0
    );
    for file in ["alike.csv", "counted.csv", "slow.csv --sample-rate 100"] {
        scratch.ok(&format!("simulate m.vtm {file}"));
    }
    for command in ["simulate m.vtm slow.csv", "validate m.vtm slow.csv", "predict m.vtm slow.csv --horizon 1"] {
        scratch.fails(command, 1, &["slow.csv", "50 Hz", "100 Hz", "resample", "--sample-rate"]);
    }
    scratch.fails("fit a.csv fast.csv slow.csv --input u --output y --model n.vtm", 1, &["100 Hz", "50 Hz"]);

    scratch.ok("resample slow.csv --rate 100 --out even.csv");
    let even = scratch.text("even.csv");
    assert!(even.starts_with("time,u,y\n0,"));
    assert_close(&column(&even, "u").into_iter().step_by(2).collect::<Vec<_>>(), &noise(400, 1), 1e-6);
    scratch.ok("simulate m.vtm even.csv");
    scratch.fails("resample a.csv --rate 100", 1, &["no time column", "--sample-rate"]);
    scratch.fails("resample slow.csv --rate 10 --columns time,u", 1, &["leave that out of --columns"]);
    scratch.fails("resample slow.csv --rate 0", 2, &["above 0"]);
}

#[test]
fn the_extension_chooses_the_format_of_a_result() {
    let scratch = Scratch::with_model();
    let text = scratch.ok("simulate m.vtm b.csv").stdout;
    scratch.ok("simulate m.vtm b.csv --out all.NPY");
    let arrays = table(&scratch, "all.NPY");
    assert!(arrays.columns().len() == 4 && arrays.columns()[1].values() == column(&text, "y_sd"));

    scratch.wav("dry.wav", 8000, &[&noise(200, 2)]);
    scratch.ok("simulate m.vtm dry.wav --out wet.wav");
    let wet = table(&scratch, "wet.wav");
    assert!(wet.sample_rate() == Some(8000.0) && wet.columns().len() == 1);
    assert_close(wet.columns()[0].values(), &column(&text, "y_mean"), 1e-6);
    scratch.ok("resample wet.wav --rate 4000 --out half.wav");
    assert_eq!(table(&scratch, "half.wav").columns()[0].values().len(), 100);

    scratch.fails("simulate m.vtm b.csv --out wet.wav", 1, &["needs a sample rate", "--sample-rate"]);
    scratch.fails("simulate m.vtm b.csv --sample-rate 2.5 --out wet.wav", 1, &["whole number of hertz"]);
    scratch.fails("simulate m.vtm b.csv --out result.xlsx", 2, &["cannot be written as .xlsx", ".csv or .wav or .npy"]);
    scratch.fails("kernels m.vtm --order 1 --out h.npy", 2, &["cannot be written as .npy"]);
    scratch.fails("simulate m.vtm b.csv --out result.tsv", 2, &["cannot be written as .tsv"]);
    scratch.fails("export m.vtm --format c --out m.csv", 2, &["cannot be written as .csv", ".c"]);
    scratch.fails("validate m.vtm b.csv --report r.pdf", 2, &["cannot be written as .pdf", ".html"]);
    scratch.ok("simulate m.vtm b.csv --out result.txt");
    assert_eq!(scratch.text("result.txt"), text);
}

#[test]
fn an_fmu_without_a_compiler_is_refused_with_the_remedy() {
    let scratch = Scratch::with_model();
    let without_compiler = |flags: &str, status| {
        finish(
            scratch.command(&format!("export m.vtm --format fmu --out m.fmu {flags}")).env("CC", scratch.path("no-cc")),
            status,
        )
    };
    let said = without_compiler("", 1).stderr;
    assert!(said.contains("needs a C compiler") && said.contains("--sources-only") && !scratch.path("m.fmu").exists());
    without_compiler("--sources-only", 0);
    assert!(scratch.bytes("m.fmu").starts_with(b"PK"));
    scratch.fails("export m.vtm --format c --float 16", 2, &["32 or 64"]);
    scratch.fails("export m.vtm --format json --float 32", 2, &["--float has no effect"]);
}
