//! Tests of the simulators and the harness. Those on public records need their folder in `VOLTRAIN_DATA`.

mod readme;
mod suite;

use std::path::{Path, PathBuf};

use faer::{Mat, MatRef, Par};
use voltrain::tt::linalg;
use voltrain::{Method, Volterra};
use voltrain_bench::accuracy::{Split, default_fit, paper_errors, paper_settings};
use voltrain_bench::speed::{feature_workloads, scaling_workloads, timings, train_workloads};
use voltrain_bench::{System, example_files};

#[test]
fn the_example_records_are_the_simulators() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for (name, text) in example_files() {
        let committed = std::fs::read_to_string(folder.join(name)).unwrap();
        assert!(committed.lines().eq(text.lines()), "{name} is stale: run `voltrain-bench examples`");
    }
}

#[test]
fn every_system_is_seeded_and_has_the_noise_asked_for() {
    use System::*;
    for system in [TwoTanks, Wiener, Hammerstein, WienerHammerstein, Resonant, Mimo { inputs: 3, outputs: 2 }] {
        let [first, again, other] = [1, 1, 2].map(|seed| system.simulate(5000, 0.1, seed));
        assert!(first.outputs == again.outputs && first.inputs != other.inputs && first.truth.is_all_finite());
        let noise = (&first.outputs - &first.truth).norm_l2() / (5000.0 * first.truth.ncols() as f64).sqrt();
        assert!((noise - 0.1).abs() < 0.005, "{system:?}: {noise}");
    }
}

#[test]
fn the_small_workloads_run() {
    for (workloads, smallest) in
        [(feature_workloads(), "/small"), (scaling_workloads(), "/rank 2"), (train_workloads(), "/rank 4")]
    {
        let chosen: Vec<_> = workloads.iter().filter(|workload| workload.name.ends_with(smallest)).collect();
        assert!(!chosen.is_empty(), "no workload's name ends in {smallest}");
        for workload in chosen {
            let outcome = (workload.prepare)().and_then(|mut job| job.run());
            outcome.unwrap_or_else(|error| panic!("{}: {error}", workload.name));
        }
    }
}

#[test]
fn timings_of_no_feature_are_refused() {
    assert!(timings("no such feature").unwrap_err().to_string().contains("no feature has"));
}

#[test]
fn a_folder_without_records_is_refused() {
    let empty = tempfile::tempdir().unwrap();
    assert!(default_fit(empty.path()).unwrap_err().to_string().contains("no known record"));
    assert!(Split::paper(empty.path()).unwrap_err().to_string().contains("dataBenchmark.mat"));
}

fn data() -> PathBuf {
    std::env::var_os("VOLTRAIN_DATA").expect("set VOLTRAIN_DATA").into()
}

/// At full rank the model is Gaussian-process regression with the kernel (1 + x·x′)² / λ.
#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn rank_96_is_the_closed_form() {
    let tanks = Split::paper(&data()).unwrap();
    let precision = 20_000.0;
    let noise = 0.0165;
    let kernel = |a: &Mat<f64>, i: usize, b: &Mat<f64>, j: usize| {
        let product: f64 = (0..=i.min(j).min(94)).map(|lag| a[(i - lag, 0)] * b[(j - lag, 0)]).sum();
        (1.0 + product).powi(2) / precision
    };
    let [u, y] = &tanks.train;
    let new = &tanks.test[0];
    let gram = Mat::from_fn(1024, 1024, |i, j| kernel(u, i, u, j) + noise * f64::from(i == j));
    let cross = Mat::from_fn(1024, 1024, |i, j| kernel(u, i, new, j));
    let mut gains = cross.clone();
    linalg::cholesky(gram, Par::Seq).unwrap().solve(gains.as_mut(), Par::Seq);
    let along = |n: usize, other: &[f64]| gains.col_as_slice(n).iter().zip(other).map(|(a, b)| a * b).sum::<f64>();

    let simulation = tanks.fit(&paper_settings(Method::Bamvals, 96)).unwrap().simulate(new.as_ref()).unwrap();
    for n in 0..1024 {
        let model_sd = (kernel(new, n, new, n) - along(n, cross.col_as_slice(n))).sqrt();
        assert!((simulation.mean()[(n, 0)] - along(n, y.col_as_slice(0))).abs() < 1e-5, "row {n}");
        assert!((simulation.model_sd().unwrap()[(n, 0)] / model_sd - 1.0).abs() < 1e-5, "row {n}");
    }
    assert!((tanks.rmse(simulation.mean()) - 0.6347).abs() < 1e-4);
}

#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn rank_48_is_the_row_in_table_1() {
    let tanks = Split::paper(&data()).unwrap();
    for (method, range) in [(Method::Mvals, 1000.0..5000.0), (Method::Bamvals, 0.62..0.65), (Method::Map, 0.6..0.68)] {
        let errors = paper_errors(&tanks, method, 48).unwrap();
        assert!(errors.iter().all(|error| range.contains(error)), "{method}: {errors:?}");
    }
}

#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn the_synthetic_records_are_recovered() {
    let settings = |method, order, memory| Volterra::new().method(method).order(order).memory(memory);
    let size = |signal: MatRef<'_, f64>| signal.norm_l2() / ((signal.nrows() * signal.ncols()) as f64).sqrt();
    for (name, settings, tolerance) in [
        ("decexp", settings(Method::Mvmals, 10, 7), 1e-4),
        ("simdata", settings(Method::Mvmals, 3, 3), 1e-10),
        ("simdata", settings(Method::Mvals, 3, 3).ranks(vec![11, 10]), 1e-10),
    ] {
        let split = Split::load(&data(), name).unwrap();
        let error = split.error_of(&split.fit(&settings).unwrap()).unwrap() / size(split.test[1].as_ref());
        assert!(error < tolerance, "{name}, {:?}: {error}", settings.method);
    }
}
