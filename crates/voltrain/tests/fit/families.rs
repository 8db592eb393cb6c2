//! The race between state-space models and trains, and the settings that choose one.

use voltrain::{Effort, Error, Method, Model, Record, Volterra};

use crate::systems::*;

fn quick() -> Volterra {
    Volterra::new().effort(Effort::Quick)
}

/// The weight of the state-space members in the first output.
fn with_states(model: &Model) -> f64 {
    let shares = model.outputs()[0].shares().iter();
    shares.filter(|share| model.members()[share.member].as_state_space().is_some()).map(|share| share.weight).sum()
}

/// A damped mass on a hardening spring.
fn spring(u: &[f64]) -> Vec<f64> {
    let step = |(now, before): &mut (f64, f64), u: &f64| {
        (*now, *before) = (1.8 * *now - 0.9 * *before + 0.05 * u - 0.03 * now.powi(3), *now);
        Some(*before)
    };
    u.iter().scan((0.0, 0.0), step).collect()
}

#[test]
fn a_nonlinear_spring_goes_to_state_space() {
    let u = noise(1500, 1);
    let y = noisy(&spring(&u), 0.02, 2);
    let model = fit(&quick(), &u, &y).unwrap();
    let trains = fit(&quick().method(Method::Volterra), &u, &y).unwrap();
    assert!(with_states(&model) > 0.75 && with_states(&trains) == 0.0, "{model}");
    assert!(error(&model, spring) < 0.01 && error(&trains, spring) > 0.02, "{model}");
}

#[test]
fn a_product_of_distant_lags_goes_to_trains() {
    let system = |u: &[f64]| delayed(u, 2).iter().zip(delayed(u, 19)).map(|(a, b)| a + a * b).collect::<Vec<_>>();
    let u = noise(1500, 3);
    let model = fit(&quick(), &u, &noisy(&system(&u), 0.02, 4)).unwrap();
    assert!(with_states(&model) == 0.0 && error(&model, system) < 0.05, "{model}");
}

#[test]
fn an_integrator_is_followed_from_its_first_outputs() {
    let system = |u: &[f64]| filtered(&filtered(u, 0.3, &[0.7]), 0.1, &[1.0]);
    let u = noise(1500, 5);
    let model = fit(&quick(), &u, &noisy(&system(&u), 0.01, 6)).unwrap();
    assert_eq!(model.summary().warnings, []);
    let fresh = noise(600, 7);
    let truth: Vec<_> = system(&fresh).iter().map(|y| y + 1.0).collect();
    let simulation = model.simulate_from(columns(&[&fresh]).as_ref(), columns(&[&truth[..20]]).as_ref()).unwrap();
    assert!(distance(&values(simulation.mean(), 0), &truth, 20) < 0.05, "{model}");
}

/// Its voltage from full, under a load whose mean is about 1.
fn battery(load: &[f64]) -> Vec<f64> {
    let used = filtered(load, 1.0 / 3500.0, &[1.0]);
    let lagging = filtered(load, 0.004, &[0.9]);
    (0..load.len()).map(|n| 3.3 + 0.8 * (1.0 - used[n]).powi(2) - 0.03 * load[n] - lagging[n]).collect()
}

fn load(rows: usize, mean: f64, seed: u64) -> Vec<f64> {
    noise(rows / 10, seed).iter().flat_map(|level| [mean + level; 10]).collect()
}

#[test]
fn a_battery_is_taken_for_neither_a_drift_nor_a_clock() {
    for seed in 0..2 {
        let u = load(3000, 1.0, 50 + seed);
        let model = fit(&quick(), &u, &noisy(&battery(&u), 0.002, seed)).unwrap();
        let heavier = load(1400, 2.0, 60 + seed);
        let truth = battery(&heavier);
        let first = noisy(&truth[..20], 0.002, 70 + seed);
        let simulation = model.simulate_from(columns(&[&heavier]).as_ref(), columns(&[&first]).as_ref()).unwrap();
        assert!(distance(&values(simulation.mean(), 0), &truth, 20) < 0.02, "{model}");
    }
}

#[test]
fn an_integrator_is_found_though_its_output_stays_about_one_level() {
    let system = |u: &[f64]| filtered(&filtered(u, 0.3, &[0.7]), 0.1, &[1.0]);
    // This input sums to the difference of a signal that forgets in 60 rows.
    let level = filtered(&noise(1501, 42), 1.0, &[0.983]);
    let u: Vec<_> = level.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let model = fit(&quick(), &u, &noisy(&system(&u), 0.01, 43)).unwrap();
    let fresh: Vec<_> = noise(600, 44).iter().map(|u| u + 0.1).collect();
    assert!(distance(&mean(&model, &fresh), &system(&fresh), 20) < 0.05, "{model}");
}

#[test]
fn outputs_share_states_and_what_is_given_stays_fixed() {
    let u = noise(800, 8);
    let x = spring(&u);
    let y = columns(&[&noisy(&x, 0.02, 9), &noisy(&filtered(&x, 100.0, &[]), 2.0, 10)]);
    let model =
        quick().states(2).branches(1).fit(&[Record::new(columns(&[&u]).as_ref(), y.as_ref()).unwrap()]).unwrap();
    for member in model.members() {
        let structure = member.structure();
        assert_eq!((member.outputs(), structure.states, structure.branches), (0..2, Some(2), Some(1)));
    }
    assert!(error(&model, spring) < 0.015, "{model}");
    let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(mean(&opened, &u), mean(&model, &u));
}

#[test]
fn settings_of_the_other_family_are_refused() {
    assert!(matches!(quick().states(2).order(2).check(), Err(Error::TwoFamilies { .. })));
    assert!(matches!(quick().method(Method::StateSpace).memory(9).check(), Err(Error::UnusedSetting { .. })));
    assert!(matches!(quick().method(Method::Volterra).branches(1).check(), Err(Error::UnusedSetting { .. })));
    assert!(matches!(quick().states(0).check(), Err(Error::BadSetting { .. })));
}

#[test]
fn a_random_walk_beside_an_even_curve_is_not_learnt_by_heart() {
    let system = |u: &[f64]| filtered(&u.iter().map(|u| u + u * u).collect::<Vec<_>>(), 0.4, &[0.8]);
    for seed in 0..3 {
        let u = noise(2000, 20 + seed);
        let walk = filtered(&noise(2000, 30 + seed), 0.02, &[1.0]);
        let y: Vec<_> = noisy(&system(&u), 0.05, seed).iter().zip(&walk).map(|(y, walk)| y + walk).collect();
        let model = fit(&quick(), &u, &y).unwrap();
        assert!(error(&model, system) < 2.0 * distance(&walk, &[0.0; 2000], 0), "{model}");
    }
}

#[test]
fn a_slow_system_keeps_its_model_though_the_first_input_is_far_out() {
    let system = |u: &[f64]| filtered(u, 0.2, &[0.98]).iter().map(|x| x + 0.2 * x * x).collect::<Vec<_>>();
    let mut u = noise(2000, 40);
    u[0] = 3.0;
    let model = fit(&quick(), &u, &noisy(&system(&u), 0.02, 41)).unwrap();
    assert!(with_states(&model) > 0.75, "{model}");
}

#[test]
fn a_short_record_of_an_integrator_gets_no_dead_time_unless_one_is_given() {
    let system = |u: &[f64]| filtered(u, 0.1, &[1.0]);
    let delay = |model: &Model| model.members()[0].structure().delays[0];
    for seed in 0..6 {
        let u = noise(500, 80 + seed);
        let y = noisy(&system(&u), 0.1, 90 + seed);
        let model = fit(&quick(), &u, &y).unwrap();
        assert!(model.summary().outputs[0].held_out_rmse.unwrap() < 0.125, "{model}");
        if seed == 0 {
            assert_eq!(delay(&fit(&quick().states(1).delays(vec![9]), &u, &y).unwrap()), 9);
        }
    }
}
