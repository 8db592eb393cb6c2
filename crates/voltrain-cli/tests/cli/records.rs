//! Public measured records, which are not in the repository.

use std::path::Path;

use crate::scratch::{Scratch, column};

fn scratch_with(record: &str, name: &str) -> Scratch {
    let (scratch, folder) = (Scratch::new(), std::env::var_os("VOLTRAIN_DATA").expect("set VOLTRAIN_DATA"));
    std::fs::copy(Path::new(&folder).join(record), scratch.path(name)).unwrap();
    scratch
}

#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn the_papers_fit_of_the_cascaded_tanks() {
    let scratch = scratch_with("cascaded_tanks/dataBenchmark.csv", "dataBenchmark.csv");
    scratch.ok("fit dataBenchmark.csv --input uEst --output yEst --method bamvals --order 2 --memory 95 --rank 48 \
        --prior tikhonov --precision 20000 --noise-variance 0.0165 --model tanks.vtm");
    scratch.ok("simulate tanks.vtm dataBenchmark.csv --input uVal --out sim.csv");
    let simulated = column(&scratch.text("sim.csv"), "yEst_mean");
    let measured = column(&scratch.text("dataBenchmark.csv"), "yVal");
    let squares: Vec<_> = simulated.iter().zip(&measured).skip(94).map(|(a, b)| (a - b).powi(2)).collect();
    let rmse = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
    assert!(squares.len() == 930 && (0.61..0.66).contains(&rmse), "{rmse}");
    let json = scratch.json("validate tanks.vtm dataBenchmark.csv --input uVal --output yVal --json");
    assert!((json["outputs"][0]["rmse"].as_f64().unwrap() - rmse).abs() < 1e-12);
}

#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn an_integrator_gets_a_model_with_states() {
    let scratch = scratch_with("emps/DATA_EMPS.mat", "emps.mat");
    let printed = scratch.ok("fit emps.mat --input vir --output qm --model emps.vtm");
    assert!(printed.stdout.starts_with("State-space"), "{}", printed.stdout);
    assert!(!printed.stderr.contains("no fading memory"), "{}", printed.stderr);
}
