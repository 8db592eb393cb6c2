//! The suite of simulated systems.

use std::collections::HashSet;
use std::mem::discriminant;

use voltrain::Volterra;
use voltrain_bench::suite::{Noise, Scores, matching, tables, write_records};
use voltrain_io::{ReadOptions, Rows, read_path};

#[test]
fn the_records_are_seeded_and_bounded_and_have_the_noise_asked_for() {
    for case in matching("").unwrap() {
        let [first, again, other] = [1, 1, 2].map(|seed| case.records(seed));
        assert!(first == again && first.training.inputs != other.training.inputs, "{}", case.name);
        let shared = ..case.rows.min(first.fresh.inputs.nrows());
        assert!(first.training.inputs.get(shared, ..) != first.fresh.inputs.get(shared, ..), "{}", case.name);
        for signals in [&first.training, &first.fresh] {
            assert!(signals.inputs.is_all_finite() && signals.outputs.is_all_finite(), "{}", case.name);
            assert!(signals.deviation(0) > 0.05 && signals.truth.norm_max() < 1e3, "{}", case.name);
        }

        let (level, correlation) = match case.noise {
            Noise::White(level) => (level, 0.0),
            Noise::Coloured(level) => (level, 0.9),
        };
        let noise = &first.fresh.outputs - &first.fresh.truth;
        let noise = noise.col_as_slice(0);
        let covariance = |lag: usize| noise.iter().zip(&noise[lag..]).map(|(a, b)| a * b).sum::<f64>();
        let deviation = (covariance(0) / noise.len() as f64).sqrt();
        assert!((deviation / (level * first.training.deviation(0)) - 1.0).abs() < 0.1, "{}", case.name);
        assert!((covariance(1) / covariance(0) - correlation).abs() < 0.05, "{}", case.name);
    }
}

#[test]
fn the_cases_span_the_kinds() {
    let cases = matching("").unwrap();
    let names: HashSet<_> = cases.iter().map(|case| case.name).collect();
    let systems: HashSet<_> = cases.iter().map(|case| discriminant(&case.system)).collect();
    let inputs: HashSet<_> = cases.iter().map(|case| discriminant(&case.excitation)).collect();
    let noises: HashSet<_> = cases.iter().map(|case| discriminant(&case.noise)).collect();
    assert!(cases.len() >= 36 && names.len() == cases.len());
    assert!(systems.len() >= 30 && inputs.len() >= 7 && noises.len() >= 2);
    assert!(cases.iter().any(|case| case.rows <= 300) && cases.iter().any(|case| case.rows >= 30_000));
}

#[test]
fn a_periodic_input_repeats_and_the_tanks_overflow() {
    let training = |name| matching(name).unwrap()[0].records(0).training;
    let periodic = training("wiener-periodic").truth;
    assert!((periodic.get(..256, ..) - periodic.get(256..512, ..)).norm_max() < 1e-12);
    let at_the_brim = training("tanks-overflow").truth.col_as_slice(0).iter().filter(|&&level| level == 10.0).count();
    assert!((10..500).contains(&at_the_brim), "{at_the_brim}");
}

#[test]
fn a_filter_that_matches_nothing_is_refused() {
    assert!(matching("no such case").unwrap_err().to_string().contains("linear-white"));
}

/// A linear system is learnt to well under its noise, so each score is near its ideal.
#[test]
fn a_linear_system_scores_as_theory_says() {
    let records = matching("linear-white").unwrap()[0].records(0);
    let scores = Scores::measure(&records, &Volterra::new().order(1)).unwrap();
    assert!((0.08..0.12).contains(&scores.noise) && scores.error < 0.6 * scores.noise, "{scores:?}");
    assert!((0.8..1.25).contains(&scores.held_out_over_fresh.unwrap()), "{scores:?}");
    assert!((0.88..0.995).contains(&scores.coverage.unwrap()) && scores.truth_coverage.unwrap() > 0.7, "{scores:?}");
}

/// A linear model of it has an error of 0.13.
#[test]
fn a_saturating_drive_is_found_behind_many_modes() {
    let records = matching("shaker").unwrap()[0].records(0);
    let scores = Scores::measure(&records, &Volterra::new()).unwrap();
    assert!(scores.error < 0.02 && scores.warnings.is_empty(), "{scores:?}");
}

#[test]
fn a_failed_fit_is_shown_and_counted() {
    let [rows, totals] = tables(&matching("static").unwrap(), 0, &Volterra::new().order(0));
    assert!(rows.to_string().contains("failed: ") && totals.to_string().contains("| 0 of 1 | - |"));
}

#[test]
fn written_records_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let cases = matching("mimo-2x3").unwrap();
    write_records(&cases, 3, folder.path()).unwrap();
    let records = cases[0].records(3);
    for (file, signals) in [("mimo-2x3-steps.csv", records.training), ("mimo-2x3-steps-fresh.csv", records.fresh)] {
        let table = read_path(folder.path().join(file), &ReadOptions::default()).unwrap();
        let selection = table.select(&["u2", "y1", "truth3"]).unwrap();
        let [read] = table.take([&selection], Rows::ALL).unwrap();
        let columns = [signals.inputs.col_as_slice(1), signals.outputs.col_as_slice(0), signals.truth.col_as_slice(2)];
        assert_eq!(read.values, columns.concat());
    }
}
