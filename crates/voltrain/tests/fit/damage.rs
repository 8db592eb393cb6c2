//! Records as loggers and plants really give them. Each fits nearly as a clean one does, and the fit says what it found.

use voltrain::{Effort, Method, Model, Record, Volterra, Warning};

use crate::systems::*;

const NOISE: f64 = 0.03;
/// About twice the error of a clean fit.
const GOOD: f64 = 0.03;

fn quick() -> Volterra {
    Volterra::new().effort(Effort::Quick)
}

fn record(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let u = noise(rows, seed);
    let y = noisy(&wiener(&u), NOISE, seed + 100);
    (u, y)
}

/// The share of `y` inside the 95% band, from row `from` on.
fn coverage(model: &Model, u: &[f64], y: &[f64], from: usize) -> f64 {
    let simulation = model.simulate(columns(&[u]).as_ref()).unwrap();
    let inside = |&n: &usize| (simulation.mean()[(n, 0)] - y[n]).abs() < 1.96 * simulation.sd().unwrap()[(n, 0)];
    (from..y.len()).filter(inside).count() as f64 / (y.len() - from) as f64
}

#[track_caller]
fn only_finding(model: &Model) -> &Warning {
    let [only] = &model.summary().warnings[..] else { panic!("{:?}", model.summary().warnings) };
    only
}

#[test]
fn spikes_of_any_size_and_number_are_left_out_unless_all_rows_are_kept() {
    let (u, mut y) = record(1500, 1);
    (40..1500).step_by(29).for_each(|n| y[n] += if n % 2 == 0 { 1.5 } else { -6.0 });
    y[700..704].fill(-999.0);
    let model = fit(&quick(), &u, &y).unwrap();
    assert!(error(&model, wiener) < GOOD, "{model}");
    assert!(
        matches!(only_finding(&model), Warning::SpikesLeftOut { row: 40, count: 53..=57, .. }),
        "{:?}",
        only_finding(&model)
    );
    assert!(error(&fit(&quick().keep_all_rows(true), &u, &y).unwrap(), wiener) > 10.0 * GOOD);
}

#[test]
fn a_glitch_in_an_input_is_left_out_but_an_impact_is_not() {
    let (mut u, y) = record(1500, 2);
    u[600] = -999.0;
    let model = fit(&quick(), &u, &y).unwrap();
    assert!(error(&model, wiener) < GOOD && model.inputs()[0].min > -5.0);
    assert_eq!(only_finding(&model), &Warning::SpikesLeftOut { signal: "u1".into(), row: 600, count: 1 });

    let mut hammer: Vec<_> = noise(1500, 3).iter().map(|u| 0.01 * u).collect();
    (50..1500).step_by(97).for_each(|n| hammer[n] = 1.0 + (n as f64).sin() / 2.0);
    let model = fit(&quick(), &hammer, &noisy(&filtered(&hammer, 1.0, &[1.2, -0.7]), 0.01, 4)).unwrap();
    assert!(!warns(&model, "spike") && (model.kernels().table(1).unwrap().mean()[(1, 0)] - 1.2).abs() < 0.1);
}

#[test]
fn rare_sharp_responses_are_not_spikes() {
    let u = noise(2000, 5);
    let knocks: Vec<_> = u.iter().map(|&u| 0.3 * u + if u > 2.2 { 3.0 } else { 0.0 }).collect();
    let clipped: Vec<_> = filtered(&u, 1.0, &[0.5]).into_iter().map(|y| y.clamp(-2.0, 2.0)).collect();
    for y in [knocks, clipped] {
        let model = fit(&quick(), &u, &noisy(&y, 0.01, 6)).unwrap();
        assert!(!warns(&model, "spike"), "{:?}", model.summary().warnings);
    }
}

#[test]
fn a_frozen_logger_is_left_out() {
    let (mut u, mut y) = record(1500, 7);
    for rows in [300..330, 900..1100] {
        let held = (u[rows.start - 1], y[rows.start - 1]);
        rows.for_each(|n| (u[n], y[n]) = held);
    }
    let model = fit(&quick(), &u, &y).unwrap();
    assert!(error(&model, wiener) < GOOD);
    assert_eq!(only_finding(&model), &Warning::Frozen { output: "y1".into(), row: 300, count: 2, rows: 230 });
}

#[test]
fn lost_rows_and_missing_inputs_are_gaps_to_every_command() {
    let (u, y) = record(2000, 8);
    let kept: Vec<_> = (0..2000).filter(|n| !(50..54).contains(&(n % 150)) && !(1230..1330).contains(n)).collect();
    let [mut u, y, times] =
        [u, y, (0..2000).map(f64::from).collect()].map(|all| kept.iter().map(|&n| all[n]).collect::<Vec<_>>());
    u[0] = f64::NAN;
    u[700] = f64::NAN;
    let [u, y] = [u, y].map(|signal| columns(&[&signal]));
    let records = [Record::with_gaps(u.as_ref(), y.as_ref()).unwrap().with_times(&times).unwrap()];
    let mut model = quick().fit(&records).unwrap();
    assert_eq!(only_finding(&model), &Warning::Gaps { row: 0, count: 15 });
    assert!(model.validate(&records, Some(20)).unwrap().outputs[0].scores.rmse < 1.5 * NOISE);
    model.update(&records, 1.0).unwrap();
    assert!(error(&model, wiener) < GOOD);
    assert!(quick().method(Method::Bamvals).order(2).memory(3).rank(2).fit(&records).is_err());
}

#[test]
fn an_idle_record_fits_as_its_busy_rows_do() {
    let u = [vec![0.5; 5000], noise(500, 9), vec![0.5; 5000]].concat();
    let y = noisy(&wiener(&u), NOISE, 10);
    let whole = fit(&quick(), &u, &y).unwrap();
    assert!(matches!(only_finding(&whole), Warning::Idle { rows: 9000.. }));
    assert!(error(&whole, wiener) < 2.0 * error(&fit(&quick(), &u[4950..5550], &y[4950..5550]).unwrap(), wiener));
}

#[test]
fn repeated_periods_do_not_flatter_the_fit() {
    let system =
        |u: &[f64]| filtered(&filtered(u, 0.8, &[0.6]).iter().map(|x| x.tanh()).collect::<Vec<_>>(), 0.3, &[0.7]);
    let u = noise(200, 11).repeat(10);
    let model = fit(&quick(), &u, &noisy(&system(&u), 0.005, 12)).unwrap();
    let fresh = noise(3000, 13);
    assert!(coverage(&model, &fresh, &noisy(&system(&fresh), 0.005, 14), 100) > 0.85);
    assert!(model.summary().outputs[0].held_out_rmse.unwrap() > 0.5 * error(&model, system));
}

#[test]
fn an_early_or_very_late_output_is_found_or_can_be_given() {
    let (u, y) = record(3000, 15);
    let early = |u: &[f64]| (0..u.len()).map(|n| u[(n + 7).min(u.len() - 1)]).collect::<Vec<_>>();
    let found = fit(&quick(), &u[..1500], &y[7..1507]).unwrap();
    assert!(matches!(only_finding(&found), Warning::Leads { samples: 7, .. }) && found.lead() == 7);
    let given = fit(&quick().method(Method::Map).order(3).memory(15).rank(2).delays(vec![-7]), &u[..1500], &y[7..1507])
        .unwrap();
    assert!(error(&found, |u| wiener(&early(u))) < GOOD && error(&given, |u| wiener(&early(u))) < 0.1);

    let late = fit(&quick(), &u[600..2100], &y[..1500]).unwrap();
    assert!(warns(&late, "long delay") && error(&late, |u| wiener(&delayed(u, 600))) < 1.5 * GOOD);
}

#[test]
fn a_small_lead_is_found_under_a_stepped_input() {
    let u: Vec<_> = noise(170, 31).iter().flat_map(|&level| [level; 12]).collect();
    let y = noisy(&filtered(&filtered(&u, 0.4, &[0.6]), 0.3, &[0.7]), 0.02, 32);
    let model = fit(&quick(), &u[..2000], &y[3..2003]).unwrap();
    assert!(matches!(only_finding(&model), Warning::Leads { samples: 3, .. }), "{model}");
}

#[test]
fn a_drift_harms_neither_the_dynamics_nor_the_band() {
    let (u, y) = record(4000, 16);
    let ramp: Vec<_> = (0..4000).map(|n| f64::from(n) / 2000.0).collect();
    for drift in [ramp, filtered(&noise(4000, 17), 0.01, &[1.0])] {
        let y: Vec<_> = y.iter().zip(drift).map(|(y, drift)| y + drift).collect();
        let model = fit(&quick(), &u[..2000], &y[..2000]).unwrap();
        assert!(matches!(only_finding(&model), Warning::Drift { .. }) && coverage(&model, &u, &y, 2000) > 0.85);
        let offset = mean(&model, &[0.0; 300])[299];
        assert!(error(&model, |u| wiener(u).iter().map(|y| y + offset).collect()) < 1.5 * GOOD, "{model}");
    }
}

#[test]
fn a_closed_loop_is_named_and_leaves_the_gain_unbiased() {
    let wanted: Vec<_> = noise(150, 18).iter().flat_map(|level| [0.3 * level; 20]).collect();
    let disturbance = filtered(&noise(3000, 19), 0.06, &[0.96]);
    let (mut u, mut y) = (vec![0.0; 3000], vec![0.0; 3000]);
    let (mut plant, mut integral) = (0.0, 0.0);
    for n in 1..3000 {
        y[n] = plant + disturbance[n];
        integral += wanted[n] - y[n - 1];
        u[n] = 0.4 * (wanted[n] - y[n - 1]) + 0.08 * integral;
        plant = 0.7 * plant + 0.6 * u[n];
    }
    let model = fit(&quick(), &u, &y).unwrap();
    let gain = (mean(&model, &[0.1; 500])[499] - mean(&model, &[-0.1; 500])[499]) / 0.2;
    assert!(warns(&model, "closed loop") && (gain - 2.0).abs() < 0.25, "{gain}");
}

#[test]
fn inputs_without_effect_are_dropped_and_those_with_any_are_not() {
    let system = |u: &[Vec<f64>]| -> Vec<f64> {
        let linear = filtered(&u[1], 0.6, &[0.5]);
        (0..linear.len()).map(|n| linear[n] + 0.15 * u[4][n].powi(2) + 0.03 * u[6][n]).collect()
    };
    let inputs = |seed: u64| (0..10).map(|k| noise(800, seed + k)).collect::<Vec<_>>();
    let matrix = |u: &[Vec<f64>]| columns(&u.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let (u, fresh) = (inputs(20), inputs(40));
    let y = columns(&[&noisy(&system(&u), 0.01, 60)]);
    let model = quick().fit(&[Record::new(matrix(&u).as_ref(), y.as_ref()).unwrap()]).unwrap();
    let Warning::NoEffect { inputs: dropped, .. } = only_finding(&model) else { panic!() };
    assert!(dropped.len() >= 6 && !dropped.iter().any(|name| ["u2", "u5", "u7"].contains(&name.as_str())));
    assert!(
        distance(&values(model.simulate_mean(matrix(&fresh).as_ref()).unwrap().as_ref(), 0), &system(&fresh), 50)
            < 0.015
    );
}

#[test]
fn an_input_that_is_only_summed_is_not_dropped() {
    let held = |seed: u64| noise(200, seed).iter().flat_map(|&level| [level; 20]).collect::<Vec<_>>();
    for seed in 0..3 {
        let (prompt, summed) = (held(70 + seed), held(80 + seed));
        let y: Vec<_> = filtered(&summed, 0.002, &[1.0]).iter().zip(&prompt).map(|(sum, u)| sum + 0.2 * u).collect();
        let (u, y) = (columns(&[&prompt, &summed]), columns(&[&noisy(&y, 0.05, seed)]));
        let model = quick().fit(&[Record::new(u.as_ref(), y.as_ref()).unwrap()]).unwrap();
        assert!(model.summary().outputs[0].held_out_rmse.unwrap() < 0.06, "{model}");
    }
}
