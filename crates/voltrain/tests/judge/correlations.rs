use proptest::prelude::*;
use voltrain::{FindingKind, Model};

use crate::systems::{Data, finds};

#[test]
fn a_missing_lag_is_named() {
    for (lag, colour) in [(8, 0.0), (8, 0.8), (70, 0.0)] {
        let model = Data::echo(2000, lag, colour, 1).fit(4);
        let validation = model.validate(&[Data::echo(2000, lag, colour, 2).record()], None).unwrap();
        assert_eq!(validation.outputs[0].input_correlations[0].correlation.peak_lag, lag as isize);
        let text = validation.to_string();
        assert!(text.contains(&format!("input u1 at lag {lag} ")) && text.contains("longer memory"), "{text}");
    }
}

#[test]
fn an_output_that_leads_its_input_is_named() {
    let mut data = Data::echo(2000, 5, 0.0, 1);
    data.y.rotate_left(3);
    let output = data.judge(&data.fit(4));
    assert_eq!(output.input_correlations[0].correlation.peak_lag, -3);
    assert!(output.findings.iter().any(|finding| finding.message.contains("alignment")));
}

#[test]
fn an_early_or_very_late_output_is_the_only_cause_named() {
    for colour in [0.0, 0.9] {
        let model = Data::echo(2000, 2, colour, 1).fit(4);
        let whole = Data::echo(5000, 2, colour, 2);
        for (start, words) in
            [(1013, "leads the simulation by 13 rows"), (1400, "by 400 rows"), (100, "delay of 900 rows")]
        {
            let shifted = Data { u: whole.u[1000..4000].to_vec(), y: whole.y[start..][..3000].to_vec() };
            let findings = shifted.judge(&model).findings;
            assert!(findings[0].message.contains(words), "{findings:?}");
            assert!(findings[1..].iter().all(|finding| finding.kind == FindingKind::PoorFit));
        }
        let unrelated = Data { y: Data::echo(5000, 2, colour, 3).y, ..whole };
        assert!(!finds(&unrelated.judge(&model), FindingKind::Misaligned));
    }
}

#[test]
fn a_model_that_learnt_nothing_from_a_late_output_names_the_delay() {
    let u = crate::systems::noise(3900, 0.0, 1);
    let late = Data { u: u[900..].to_vec(), y: u[..3000].to_vec() };
    let finding = late.judge(&late.fit(4)).findings.remove(0);
    assert!(finding.message.contains("follows input u1 with a delay of 900 rows"), "{finding}");
}

#[test]
fn a_correct_model_is_rarely_accused() {
    for (colour, training, rows) in [(0.0, 2000, 1000), (0.95, 2000, 1000), (0.0, 300, 10_000)] {
        let outputs = (0..60).map(|seed| {
            Data::echo(rows, 2, colour, 2 * seed).judge(&Data::echo(training, 2, colour, 2 * seed + 1).fit(4))
        });
        let outputs: Vec<_> = outputs.collect();
        let accused = outputs.iter().filter(|output| output.input_correlations[0].correlation.significant).count();
        assert!(accused <= 3, "{accused} of 60 at colour {colour}");
        let coloured = outputs.iter().filter(|output| finds(output, FindingKind::ColouredResidual)).count();
        assert!(if colour > 0.0 { coloured == 60 } else { coloured <= 3 }, "{coloured} at colour {colour}");
    }
}

#[test]
fn the_bound_for_white_noise_is_the_normal_quantile() {
    let output = Data::echo(10_003 + 3, 2, 0.0, 1).judge(&Data::echo(500, 2, 0.0, 2).fit(4));
    let test = output.autocorrelation.unwrap();
    // The standard normal exceeds 3.905 with probability 0.01 / (2 · 106).
    assert_eq!(test.values.len(), 106);
    assert!((100.0 * test.bound.atanh() - 3.905).abs() < 0.005, "{}", test.bound);
}

#[test]
fn a_constant_input_is_not_tested() {
    let mut data = Data::echo(300, 2, 0.0, 1);
    let model = data.fit(4);
    data.u.fill(0.1);
    assert!(data.judge(&model).input_correlations.is_empty());
}

fn centred(values: &[f64]) -> Vec<f64> {
    let present: Vec<_> = values.iter().filter(|value| !value.is_nan()).collect();
    values.iter().map(|value| value - present.iter().copied().sum::<f64>() / present.len() as f64).collect()
}

fn residual(model: &Model, data: &Data) -> Vec<f64> {
    let mean = model.simulate_mean(data.record().inputs()).unwrap();
    (0..data.y.len()).map(|n| if n < model.warm_up() { f64::NAN } else { data.y[n] - mean[(n, 0)] }).collect()
}

fn plain_correlation(e: &[Vec<f64>], x: &[Vec<f64>], lag: isize) -> f64 {
    let present = |signal: &[Vec<f64>]| signal.concat().into_iter().filter(|v| !v.is_nan()).collect::<Vec<_>>();
    let rms = |values: Vec<f64>| (values.iter().map(|v| v * v).sum::<f64>() / values.len() as f64).sqrt();
    let products = e.iter().zip(x).flat_map(|(e, x)| {
        (0..e.len()).filter_map(move |n| Some(e[n] * x.get(n.checked_add_signed(-lag)?)?)).filter(|p| !p.is_nan())
    });
    products.sum::<f64>() / (present(e).len() as f64 * rms(present(e)) * rms(present(x)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_lag_crosses_a_join_or_shifts_at_a_gap(lengths in prop::collection::vec(1..300usize, 0..3), gap in 2..40usize) {
        let model = Data::echo(300, 8, 0.0, 9).fit(4);
        let mut data: Vec<_> = lengths.iter().chain(&[128]).zip(0..).map(|(&rows, seed)| Data::echo(rows, 8, 0.5, seed)).collect();
        data.iter_mut().for_each(|data| data.y.iter_mut().step_by(gap).for_each(|y| *y = f64::NAN));
        let output = model.validate(&data.iter().map(Data::record).collect::<Vec<_>>(), None).unwrap().outputs.remove(0);
        let e: Vec<_> = data.iter().map(|data| centred(&residual(&model, data))).collect();
        let u: Vec<_> = data.iter().map(|data| centred(&data.u)).collect();
        for (test, x) in [(&output.autocorrelation.unwrap(), &e), (&output.input_correlations[0].correlation, &u)] {
            for (lag, value) in (test.first_lag..).zip(&test.values) {
                prop_assert!((value - plain_correlation(&e, x, lag).clamp(-1.0, 1.0)).abs() < 1e-12, "lag {lag}");
            }
        }
    }
}
