//! What each command gives for good input.

use crate::scratch::{EXACT, Scratch, assert_close, column, noise, response};

fn header(csv: &str) -> &str {
    csv.lines().next().unwrap()
}

#[test]
fn simulate_gives_the_response_and_every_digit() {
    let (scratch, u) = (Scratch::with_model(), noise(200, 2));
    assert_eq!(scratch.ok("simulate m.vtm b.csv --out sim.csv").stdout, "");
    let csv = scratch.text("sim.csv");
    assert_eq!(header(&csv), "y_mean,y_sd,y_model_sd,warm_up");
    assert_close(&column(&csv, "y_mean"), &response(&u), 1e-6);
    assert_eq!(column(&csv, "warm_up")[..5], [1.0, 1.0, 1.0, 0.0, 0.0]);

    let model = voltrain::Model::load(scratch.path("m.vtm")).unwrap();
    let expected = model.simulate(voltrain::faer::MatRef::from_column_major_slice(&u, 200, 1)).unwrap();
    for (name, values) in [("y_sd", expected.sd()), ("y_model_sd", expected.model_sd())] {
        assert!(column(&csv, name).iter().eq(values.unwrap().col(0).iter()), "{name}");
    }
    assert_eq!(scratch.ok("simulate m.vtm b.csv").stdout, csv);
    assert_eq!(scratch.ok("simulate m.vtm b.csv --out -").stdout, csv);
    let quick = scratch.ok("simulate m.vtm b.csv --mean-only").stdout;
    assert_eq!((header(&quick), column(&quick, "y_mean")), ("y_mean,warm_up", column(&csv, "y_mean")));
}

#[test]
fn every_method_fits() {
    let scratch = Scratch::new();
    let methods = [
        ("auto --effort quick --max-rank 5", true),
        ("map --rank 5", true),
        ("bamvals --rank 5 --precision 1e-3 --noise-variance 1e-6 --core 1", true),
        ("mvals --rank 5 --sweeps 3 --tolerance 0", false),
        ("mvmals --truncation 1e-9", false),
    ];
    for (method, bands) in methods {
        let fit = format!("fit a.csv --input u --output y --model m.vtm --order 2 --memory 4 --json --method {method}");
        assert!(method.starts_with(scratch.json(&fit)["method"].as_str().unwrap()));
        let csv = scratch.ok("simulate m.vtm b.csv").stdout;
        assert_eq!(header(&csv).contains("y_sd"), bands, "{method}");
        assert_close(&column(&csv, "y_mean")[3..], &response(&noise(200, 2))[3..], 0.1);
    }
}

#[test]
fn settings_reach_the_model() {
    let scratch = Scratch::new();
    let fit = "fit a.csv --input u --output y --model m.vtm --json --method map --precision 2 --noise-variance 0.5";
    let json = scratch.json(&format!("{fit} --rank 2,3 --memory 5 --delay 1 --seed 7 --sweeps 2 --tolerance 0"));
    let expected = serde_json::json!([3, [2, 3], 5, [1], 7, 2.0, 2.0, 0.5]);
    let member = ["order", "ranks", "memory", "delays"].map(|key| json["members"][0][key].clone());
    let fitted = ["seed", "sweeps", "precision", "noise_variance"].map(|key| json[key].clone());
    assert_eq!(serde_json::json!([member, fitted].concat()), expected);
    assert_eq!(scratch.json("inspect m.vtm --json"), json);

    let member = &scratch.json(&format!("{fit} --order 1 --memory 20 --laguerre -0.3,4"))["members"][0];
    assert_eq!((&member["memory"], &member["features"]), (&20.into(), &4.into()));
}

#[test]
fn a_basis_file_sets_the_memory_and_the_features() {
    let scratch = Scratch::new();
    scratch.write("basis.csv", "1,0\n0,0\n0,0\n0,1\n");
    let flags = "--method mvals --order 2 --rank 3 --basis basis.csv --delimiter comma --json";
    let json = scratch.json(&format!("fit a.csv --input u --output y --model m.vtm {flags}"));
    assert_eq!((&json["members"][0]["memory"], &json["members"][0]["features"]), (&4.into(), &2.into()));
    assert_close(&column(&scratch.ok("simulate m.vtm b.csv").stdout, "y_mean"), &response(&noise(200, 2)), 1e-8);
}

#[test]
fn a_warm_start_supplies_the_structure_and_the_columns() {
    let json =
        Scratch::with_model().json("fit b.csv --warm-start m.vtm --method mvals --memory 6 --model m.vtm --json");
    assert_eq!((&json["members"][0]["order"], &json["members"][0]["memory"]), (&2.into(), &6.into()));
    assert!(json["outputs"][0]["training_rmse"].as_f64().unwrap() < 1e-6);
}

#[test]
fn the_summary_goes_to_stdout_and_warnings_to_stderr_unless_quiet() {
    let scratch = Scratch::new();
    let fit = "fit a.csv --input u --output y --model m.vtm --method mvals --order 2 --memory 4 --rank 50 --threads 1";
    let (printed, model) = (scratch.ok(fit), scratch.bytes("m.vtm"));
    assert!(printed.stdout.contains("order 2, rank 5, memory 4"), "{}", printed.stdout);
    assert!(printed.stderr.starts_with("warning: rank 50"), "{}", printed.stderr);
    let printed = scratch.ok(&format!("{fit} --quiet"));
    assert_eq!(printed.stdout + &printed.stderr, "");
    assert_eq!(scratch.bytes("m.vtm"), model);
    assert!(scratch.ok("inspect m.vtm").stdout.contains("order 2, rank 5, memory 4"));
}

#[test]
fn no_lag_reaches_from_one_experiment_into_the_next() {
    let scratch = Scratch::new();
    let json = scratch.json(&format!("fit a.csv b.csv --input u --output y --model m.vtm --json {EXACT}"));
    assert_eq!(json["outputs"][0]["rows"], 400);
    assert!(json["outputs"][0]["training_rmse"].as_f64().unwrap() < 1e-6);
    assert_eq!(scratch.json("validate m.vtm a.csv b.csv --json")["outputs"][0]["rows"], 394);
}

#[test]
fn several_inputs_and_outputs() {
    let (scratch, p, q) = (Scratch::new(), noise(300, 3), noise(300, 4));
    let product: Vec<_> = p.iter().zip(&q).map(|(p, q)| p * q).collect();
    scratch.csv("mimo.csv", "z,q,y,p", &[&product, &q, &response(&p), &p]);
    let flags = EXACT.replace("--rank 5", "--rank 9");
    scratch.ok(&format!("fit mimo.csv --input p,q --output y,z --model m.vtm {flags}"));
    let csv = scratch.ok("simulate m.vtm mimo.csv").stdout;
    assert_eq!(header(&csv), "y_mean,y_sd,y_model_sd,z_mean,z_sd,z_model_sd,warm_up");
    assert_close(&column(&csv, "y_mean"), &response(&p), 1e-4);
    assert_close(&column(&csv, "z_mean"), &product, 1e-4);

    let csv = scratch.ok("kernels m.vtm --order 2 --slice q:0 --lags 1").stdout;
    let labels: Vec<_> = csv.lines().skip(1).map(|line| &line[..9]).collect();
    assert_eq!(labels, ["y,q,0,p,0", "y,q,0,q,0", "z,q,0,p,0", "z,q,0,q,0"]);
    assert_close(&column(&csv, "mean"), &[0.0, 0.0, 0.5, 0.0], 1e-4);
    assert_eq!(scratch.ok("kernels m.vtm --order 2 --slice 2:0 --lags 1").stdout, csv);
    scratch.fails("kernels m.vtm --order 2 --slice 0", 2, &["INPUT:LAG", "`p`, `q`"]);
    scratch.fails("simulate m.vtm mimo.csv --input p", 1, &["`p`, `q`", "--input"]);
}

#[test]
fn kernels_are_those_of_the_system() {
    let scratch = Scratch::with_model();
    let cases: [(&str, &[f64]); 6] = [
        ("--order 1", &[2.0, 0.0, 0.0, 0.0]),
        ("--order 1 --about -0.5", &[2.0, 0.0, 0.0, -1.0]),
        ("--order 2 --diagonal", &[0.0, 0.0, 0.0, 1.0]),
        ("--order 2 --slice 3", &[0.0, 0.0, 0.0, 1.0]),
        ("--order 2 --lags 2", &[0.0; 4]),
        ("--order 3", &[0.0; 64]),
    ];
    for (flags, expected) in cases {
        assert_close(&column(&scratch.ok(&format!("kernels m.vtm {flags}")).stdout, "mean"), expected, 1e-6);
    }
    assert_eq!(header(&scratch.ok("kernels m.vtm --order 2").stdout), "output,input1,lag1,input2,lag2,mean,sd");
    assert_eq!(header(&scratch.ok("kernels m.vtm --order 0 --mean-only").stdout), "output,mean");
    assert!(scratch.ok("kernels m.vtm --order 1 --about 5").stderr.contains("about u = 5, outside the range"));
    assert_eq!(scratch.ok("kernels m.vtm --order 1").stderr, "");
    scratch.fails("kernels m.vtm --order 12", 1, &["--slice", "--diagonal"]);
}

#[test]
fn an_update_equals_a_fit_to_all_the_data() {
    let scratch = Scratch::new();
    let flags =
        "--input u --output y --method map --order 1 --memory 4 --prior tikhonov --precision 1 --noise-variance 1";
    scratch.ok(&format!("fit a.csv b.csv --model both.vtm {flags}"));
    scratch.ok(&format!("fit a.csv --model m.vtm {flags}"));
    scratch.ok("update m.vtm b.csv --model forgetful.vtm --forgetting 0.9");
    assert!(scratch.ok("update m.vtm b.csv --model m.vtm").stdout.contains("200 new rows"));
    let sd = |model| column(&scratch.ok(&format!("kernels {model} --order 1")).stdout, "sd");
    let mean = |model| column(&scratch.ok(&format!("kernels {model} --order 1")).stdout, "mean");
    assert_close(&mean("m.vtm"), &mean("both.vtm"), 1e-9);
    assert_close(&sd("m.vtm"), &sd("both.vtm"), 1e-9);
    assert!(sd("forgetful.vtm")[0] > 2.0 * sd("m.vtm")[0]);
}

#[test]
fn validate_scores_a_known_error() {
    let (scratch, u) = (Scratch::with_model(), noise(200, 2));
    let shifted: Vec<_> = response(&u).iter().map(|y| y + 0.25).collect();
    scratch.csv("shifted.csv", "u,y", &[&u, &shifted]);
    let json = scratch.json("validate m.vtm shifted.csv --skip 50 --json");
    let output = &json["outputs"][0];
    assert_eq!((&output["name"], &output["rows"], &output["coverage95"]), (&"y".into(), &150.into(), &0.0.into()));
    assert_close(&[output["rmse"].as_f64().unwrap()], &[0.25], 1e-6);
    assert!(output["fit_percent"].is_f64() && output["nll"].is_f64());
    assert_eq!(scratch.json("validate m.vtm shifted.csv --skip 50 --json --report r.html"), json);
    assert!(scratch.text("r.html").contains("shifted.csv"));
    assert!(scratch.ok("validate m.vtm shifted.csv").stdout.contains("0.25"));
}

#[test]
fn the_report_of_a_fit_says_that_it_shows_the_training_data() {
    let scratch = Scratch::new();
    scratch.ok(&format!("fit a.csv --input u --output y --rows :150 --model m.vtm --report r.html {EXACT}"));
    let html = scratch.text("r.html");
    assert!(html.contains("training data") && html.contains("a.csv (rows 0:150)") && html.contains("<svg"));
}

#[test]
fn an_input_outside_the_training_range_is_reported() {
    let scratch = Scratch::with_model();
    let u: Vec<_> = noise(200, 2).iter().map(|u| 3.0 * u).collect();
    scratch.csv("loud.csv", "u,y", &[&u, &response(&u)]);
    for line in ["simulate m.vtm loud.csv", "validate m.vtm loud.csv --json"] {
        assert!(scratch.ok(line).stderr.starts_with("warning: input u leaves the training range"), "{line}");
    }
    assert!(scratch.ok("validate m.vtm loud.csv").stdout.contains("leaves the training range"));
    assert_eq!(scratch.ok("simulate m.vtm a.csv").stderr, "");
}

#[test]
fn export_writes_what_the_library_gives() {
    let scratch = Scratch::with_model();
    let model = voltrain::Model::load(scratch.path("m.vtm")).unwrap();
    scratch.ok("export m.vtm --format c --prefix plant --out m.c");
    assert_eq!(scratch.text("m.c"), model.to_c("plant").unwrap());
    assert_eq!(scratch.ok("export m.vtm --format json").stdout, model.to_json().unwrap());
}

#[test]
fn inspect_shows_what_was_read() {
    let scratch = Scratch::new();
    scratch.write("d.csv", "Run 7\nu;y\n1,5;2\n2,5;\n5;4\n");
    let json = scratch.json("inspect d.csv --json");
    let figures =
        |k: usize| ["name", "rows", "first", "mean", "min", "max", "missing"].map(|key| &json["columns"][k][key]);
    assert_eq!(serde_json::json!(figures(0)), serde_json::json!(["u", 3, 1.5, 3.0, 1.5, 5.0, 0]));
    assert_eq!(serde_json::json!(figures(1)), serde_json::json!(["y", 2, 2.0, 3.0, 2.0, 4.0, 1]));
    let stdout = scratch.ok("inspect d.csv").stdout;
    let row: Vec<_> = stdout.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(row, ["1", "u", "signal", "3", "0", "1.5", "3", "1.5", "5"]);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(Scratch::new().ok(&format!("completions {shell}")).stdout.contains("noise-variance"), "{shell}");
    }
}

#[test]
fn initial_rows_set_the_level_of_an_integrator() {
    let scratch = Scratch::new();
    let level = |u: &[f64], mut level: f64| {
        let filled = |flow: &f64| {
            level += 0.1 * flow;
            level
        };
        u.iter().map(filled).collect::<Vec<_>>()
    };
    let (u, fresh) = (noise(800, 3), noise(300, 4));
    let measured: Vec<_> = level(&u, 0.0).iter().zip(noise(800, 5)).map(|(y, noise)| y + 0.01 * noise).collect();
    let truth = level(&fresh, 1.0);
    scratch.csv("fit.csv", "u,y", &[&u, &measured]);
    scratch.csv("fresh.csv", "u,y", &[&fresh, &truth]);
    scratch.ok("fit fit.csv --input u --output y --model m.vtm --method statespace --states 1 --branches 0");

    let simulated = scratch.ok("simulate m.vtm fresh.csv --initial-rows 20").stdout;
    assert_close(&column(&simulated, "y_mean"), &truth, 0.05);
    let rmse = |flags| {
        scratch.json(&format!("validate m.vtm fresh.csv --json {flags}"))["outputs"][0]["rmse"].as_f64().unwrap()
    };
    assert!(rmse("--initial-rows 20") < 0.03 && rmse("--skip 20") > 0.3);
}
