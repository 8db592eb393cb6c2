//! Records that give a sensible model with a warning, or a clear refusal.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use voltrain::faer::Mat;
use voltrain::{Effort, Error, Method, Model, Record, Volterra};

use crate::systems::*;

fn quick() -> Volterra {
    Volterra::new().effort(Effort::Quick)
}

#[test]
fn a_missing_output_masks_its_row_and_keeps_the_time_axis() {
    let u = noise(1500, 1);
    let mut y = noisy(&wiener(&u), 0.05, 2);
    (0..1500).filter(|n| n % 3 == 0 || (700..800).contains(n)).for_each(|n| y[n] = f64::NAN);
    let model = fit(&quick(), &u, &y).unwrap();
    assert!(error(&model, wiener) < 0.04 && warns(&model, "missing in 567"));
}

#[test]
fn a_constant_output_is_that_constant() {
    let u = noise(300, 3);
    let model = fit(&quick(), &u, &[7.5; 300]).unwrap();
    assert!(warns(&model, "output y1 is constant") && error(&model, |u| vec![7.5; u.len()]) < 1e-9);
}

#[test]
fn constant_and_duplicated_inputs_are_named_and_do_no_harm() {
    let (u, new) = (noise(800, 4), noise(800, 5));
    let inputs = |u: &[f64]| columns(&[&[3.0; 800], u, &u.iter().map(|u| 1.0 - 2.0 * u).collect::<Vec<_>>()]);
    let y = columns(&[&noisy(&wiener(&u), 0.05, 6)]);
    let model = quick().fit(&[Record::new(inputs(&u).as_ref(), y.as_ref()).unwrap()]).unwrap();
    assert!(warns(&model, "input u1 is constant") && warns(&model, "input u3 duplicates"));
    assert!(
        distance(&values(model.simulate_mean(inputs(&new).as_ref()).unwrap().as_ref(), 0), &wiener(&new), 100) < 0.05
    );
    assert!(matches!(fit(&quick(), &[1.0; 800], &u), Err(Error::ConstantInputs)));
}

#[test]
fn an_unrelated_output_gives_its_mean() {
    let model = fit(&quick(), &noise(1000, 7), &noise(1000, 8)).unwrap();
    assert!(
        warns(&model, "poor fit")
            && warns(&model, "no effect")
            && !warns(&model, "fading")
            && error(&model, |u| vec![0.0; u.len()]) < 0.15,
        "{model}"
    );
}

#[test]
fn fifty_rows_give_a_rough_model_and_five_a_refusal() {
    let u = noise(50, 9);
    let y = noisy(&filtered(&u, 1.0, &[0.4]), 0.05, 10);
    let model = fit(&quick(), &u, &y).unwrap();
    assert!(warns(&model, "only 50 rows") && error(&model, |u| filtered(u, 1.0, &[0.4])) < 0.15);
    assert!(warns(&fit(&quick(), &u[..12], &y[..12]).unwrap(), "only 12 rows"));
    assert!(matches!(fit(&quick(), &u[..5], &y[..5]), Err(Error::TooFewRows { .. })));
    assert!(matches!(fit(&quick().memory(51), &u, &y), Err(Error::TooFewRows { found: 50, needed: 51, .. })));
}

#[test]
fn warns_when_to_distrust_the_model() {
    let u = noise(1000, 11);
    let sine: Vec<_> = (0..1000).map(|n| (0.3 * n as f64).sin()).collect();
    let binary: Vec<_> = u.iter().map(|u| u.signum()).collect();
    let clipped: Vec<_> = filtered(&u, 1.0, &[0.5]).into_iter().map(|y| y.min(1.5)).collect();
    let mut spiked = wiener(&u);
    spiked[500] = 20.0;
    assert!(warns(&fit(&quick().keep_all_rows(true), &u, &spiked).unwrap(), "in row 500"));
    let cases = [
        (&u, filtered(&u, 1.0, &[1.0]), "no fading memory"),
        (&sine, wiener(&sine), "weak excitation"),
        (&binary, wiener(&binary), "takes only 2 values"),
        (&u, clipped, "looks clipped"),
    ];
    for (u, y, words) in cases {
        assert!(warns(&fit(&quick().method(Method::Volterra), u, &y).unwrap(), words), "{words}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_small_record_is_too_short_or_gives_a_model_that_can_be_saved(
        values in prop::collection::vec(prop_oneof![4 => -2.0..2.0, 2 => Just(0.0), 1 => -1e9..1e9], 4..160),
        method in prop::sample::select(Method::NAMES),
        (inputs, outputs, order, memory) in (1..3usize, 1..3usize, 1..4usize, 1..4usize),
    ) {
        let rows = values.len() / 4;
        let signals = Mat::from_fn(rows, 4, |row, column| values[4 * row + column]);
        let record = Record::new(signals.subcols(0, inputs), signals.subcols(2, outputs)).unwrap();
        let settings = match method.parse().unwrap() {
            method if Method::searches(method) => quick().method(method),
            Method::Mvmals => Volterra::new().method(Method::Mvmals).order(order).memory(memory),
            method => Volterra::new().method(method).order(order).memory(memory).rank(2),
        };
        match settings.fit(&[record]) {
            Ok(model) => {
                let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
                prop_assert!(opened.simulate(record.inputs()).unwrap().mean() == model.simulate(record.inputs()).unwrap().mean());
            }
            Err(Error::TooFewRows { .. }) => prop_assert!(rows < 10 + memory, "{rows} rows were refused"),
            Err(Error::ConstantInputs) => prop_assert!(record.inputs().col_iter().all(|u| u.min() == u.max())),
            Err(Error::NoStateSpaceModel) => prop_assert_eq!(method, "statespace"),
            Err(error) => prop_assert!(false, "{error}"),
        }
    }
}
