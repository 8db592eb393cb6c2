//! The default fit on systems that it should identify.

use std::ops::ControlFlow;

use voltrain::{Effort, Error, LagBasis, Method, Outcome, Prior, Record, StopReason, Volterra};

use crate::systems::*;

fn wiener_record(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let u = noise(rows, seed);
    let y = noisy(&wiener(&u), 0.1, seed + 100);
    (u, y)
}

#[test]
fn finds_a_wiener_system_with_bands_that_hold() {
    // The spread between state-space members makes the band of the model alone err on the wide side.
    let [truths, measurements] = wiener_scores(&Volterra::new());
    assert!(inside(&truths) > 0.88 && (0.93..0.975).contains(&inside(&measurements)));
    let size = distance(&truths, &vec![0.0; truths.len()], 0);
    assert!(size > 0.35, "{size}");
}

#[test]
fn the_bands_of_trains_are_neither_narrow_nor_wide() {
    let [truths, measurements] = wiener_scores(&Volterra::new().method(Method::Volterra)).map(|z| inside(&z));
    assert!((0.88..0.998).contains(&truths) && (0.93..0.975).contains(&measurements), "{truths} {measurements}");
}

fn inside(scores: &[f64]) -> f64 {
    scores.iter().filter(|z| z.abs() < 1.96).count() as f64 / scores.len() as f64
}

/// The errors over their predicted deviations: against the noise-free output, and against measurements.
fn wiener_scores(settings: &Volterra) -> [Vec<f64>; 2] {
    let (mut truths, mut measurements) = (Vec::new(), Vec::new());
    for seed in 0..5 {
        let ((u, y), (u_new, y_new)) = (wiener_record(1000, seed), wiener_record(1100, seed + 10));
        let model = fit(settings, &u, &y).unwrap();
        assert!(error(&model, wiener) < 0.05 && error(&model.linear().unwrap(), wiener) > 0.2);
        assert_eq!(model.summary().warnings, []);
        let simulation = model.simulate(columns(&[&u_new]).as_ref()).unwrap();
        let scores = |target: &[f64], sd: Vec<f64>| {
            (100..1100).map(|n| (simulation.mean()[(n, 0)] - target[n]) / sd[n]).collect::<Vec<_>>()
        };
        truths.extend(scores(&wiener(&u_new), values(simulation.model_sd().unwrap(), 0)));
        measurements.extend(scores(&y_new, values(simulation.sd().unwrap(), 0)));
    }
    [truths, measurements]
}

#[test]
fn bands_widen_away_from_the_data_and_before_the_history_is_known() {
    let (u, y) = wiener_record(800, 1);
    let model = fit(&Volterra::new(), &u, &y).unwrap();
    let width = |gain: f64| values(model.simulate((columns(&[&u]) * gain).as_ref()).unwrap().model_sd().unwrap(), 0);
    let (usual, far) = (width(1.0), width(4.0));
    assert!(far[100..].iter().sum::<f64>() > 5.0 * usual[100..].iter().sum::<f64>());
    assert!(usual[0] > 0.2 && usual[100] < 0.1);
}

/// A loud input passes through the same output levels as a quiet one, with far larger errors.
#[test]
fn bands_hold_in_loud_and_in_quiet_passages() {
    let loud = |n: usize| (n / 150).is_multiple_of(2);
    let record = |seed| {
        let u: Vec<_> =
            noise(3000, seed).iter().enumerate().map(|(n, u)| u * if loud(n) { 1.0 } else { 0.1 }).collect();
        let y = filtered(&u, 0.5, &[0.7]).into_iter().zip(noise(3000, seed + 1)).enumerate();
        let y: Vec<_> = y.map(|(n, (x, e))| x + e * if loud(n) { 0.2 } else { 0.02 }).collect();
        (u, y)
    };
    let ((u, y), (u_new, y_new)) = (record(20), record(22));
    let simulation = fit(&Volterra::new(), &u, &y).unwrap().simulate(columns(&[&u_new]).as_ref()).unwrap();
    for passage in [true, false] {
        let rows = (0..3000).filter(|&n| loud(n) == passage && n % 150 >= 50);
        let squares = rows.map(|n| ((simulation.mean()[(n, 0)] - y_new[n]) / simulation.sd().unwrap()[(n, 0)]).powi(2));
        let ratio = (squares.sum::<f64>() / 1000.0).sqrt();
        assert!((0.5..1.4).contains(&ratio), "{passage}: {ratio}");
    }
}

#[test]
fn finds_an_even_nonlinearity_that_the_linear_model_cannot_see() {
    let system = |u: &[f64]| delayed(u, 3).iter().zip(delayed(u, 7)).map(|(a, b)| a * a + a * b).collect::<Vec<_>>();
    let u = noise(1500, 2);
    assert!(error(&fit(&Volterra::new(), &u, &noisy(&system(&u), 0.02, 3)).unwrap(), system) < 0.05);
}

#[test]
fn finds_a_long_dead_time() {
    let (system, u) = (|u: &[f64]| wiener(&delayed(u, 150)), noise(2000, 4));
    let model = fit(&Volterra::new(), &u, &noisy(&system(&u), 0.05, 5)).unwrap();
    assert!(error(&model, system) < 0.04);
    assert!(model.members().iter().all(|member| (140..=150).contains(&member.structure().delays[0])));
}

#[test]
fn finds_late_effects_of_every_kind() {
    let plus = |a: &[f64], b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<_>>();
    let echo = |u: &[f64]| plus(u, delayed(u, 100));
    let late_square = |u: &[f64]| plus(u, delayed(u, 25).iter().map(|u| u * u).collect());
    let dead_time = |u: &[f64]| filtered(&delayed(u, 100), 0.3, &[0.7]);
    let u = noise(1500, 15);
    for system in [&echo as &dyn Fn(&[f64]) -> Vec<f64>, &late_square, &dead_time] {
        let model = fit(&Volterra::new(), &u, &noisy(&system(&u), 0.02, 16)).unwrap();
        assert!(error(&model, system) < 0.03 && model.summary().warnings.is_empty(), "{model}");
    }
}

#[test]
fn the_memory_may_be_most_of_each_short_experiment() {
    let (system, u) = (|u: &[f64]| filtered(u, 0.5, &[0.8]), noise(4000, 17));
    let y = noisy(&system(&u), 0.01, 18);
    let records: Vec<_> =
        (1..40).map(|k| Record::from_slices(&u[100 * k..][..30], &y[100 * k..][..30]).unwrap()).collect();
    assert!(error(&Volterra::new().fit(&records).unwrap(), system) < 0.02);
}

#[test]
fn finds_the_long_memory_of_a_resonance() {
    let system = |u: &[f64]| filtered(u, 0.06, &[1.88, -0.98]).into_iter().map(|x| x + 0.2 * x * x).collect::<Vec<_>>();
    let u = noise(6000, 6);
    let model = fit(&Volterra::new().effort(Effort::Quick), &u, &noisy(&system(&u), 0.02, 7)).unwrap();
    assert!(model.warm_up() > 250 && error(&model, system) < 0.5 * error(&model.linear().unwrap(), system));
}

#[test]
fn units_and_offsets_change_nothing_and_each_output_has_its_own_scale() {
    let (u, y) = wiener_record(600, 8);
    let plain = mean(&fit(&Volterra::new(), &u, &y).unwrap(), &u);
    let affine = |signal: &[f64], gain: f64, offset: f64| signal.iter().map(|x| gain * x + offset).collect::<Vec<_>>();
    let (inputs, outputs) =
        (columns(&[&affine(&u, 1e3, 5e4)]), columns(&[&affine(&y, 1e-4, -1.0), &affine(&y, 1e3, 0.0)]));
    let model = Volterra::new().fit(&[Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()]).unwrap();
    let simulated = model.simulate_mean(inputs.as_ref()).unwrap();
    assert!(distance(&affine(&values(simulated.as_ref(), 0), 1e4, 1e4), &plain, 0) < 0.01);
    assert!(distance(&affine(&values(simulated.as_ref(), 1), 1e-3, 0.0), &plain, 0) < 0.01);
}

#[test]
fn an_unknown_past_does_not_bias_many_short_experiments() {
    let (u, y) = (noise(4000, 9), |u: &[f64]| noisy(&wiener(u), 0.01, 10));
    let y = y(&u);
    let records: Vec<_> =
        (1..40).map(|k| Record::from_slices(&u[100 * k..][..60], &y[100 * k..][..60]).unwrap()).collect();
    assert!(error(&Volterra::new().fit(&records).unwrap(), wiener) < 0.015);
}

#[test]
fn the_seed_and_not_the_threads_decides_the_model() {
    let (u, y) = wiener_record(400, 11);
    let bytes = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&Volterra::new().seed(seed), &u, &y)).unwrap()
    };
    let (one, three) = (bytes(1, 5), bytes(3, 5));
    assert!(three.to_bytes().unwrap() == bytes(3, 5).to_bytes().unwrap());
    assert!(distance(&mean(&one, &u), &mean(&three, &u), 0) < 1e-8);
    assert!(distance(&mean(&bytes(3, 6), &u), &mean(&three, &u), 0) > 1e-6);
}

#[test]
fn what_is_given_stays_fixed() {
    let (u, y) = wiener_record(600, 12);
    let model = fit(&Volterra::new().order(4).rank(2).memory(9).delays(vec![1]).noise_variance(0.25), &u, &y).unwrap();
    for member in trains(&model) {
        assert_eq!(
            (member.train().ranks(), member.lifting().memory(), member.lifting().delays()),
            (vec![2; 3], 9, &[1][..])
        );
    }
    let simulation = model.simulate(columns(&[&u]).as_ref()).unwrap();
    assert!(
        (simulation.sd().unwrap()[(50, 0)].powi(2) - simulation.model_sd().unwrap()[(50, 0)].powi(2) - 0.25).abs()
            < 1e-12
    );
    let capped = fit(&Volterra::new().max_rank(2), &u, &y).unwrap();
    assert!(trains(&capped).all(|member| member.train().ranks().iter().all(|&rank| rank <= 2)));
    assert!(error(&fit(&Volterra::new().precision(1e9).noise_variance(1.0), &u, &y).unwrap(), wiener) > 0.4);
}

#[test]
fn other_priors_and_bases_fit_too() {
    let (u, y) = wiener_record(800, 13);
    let laguerre = Volterra::new().basis(LagBasis::Laguerre { pole: 0.6, functions: 2 });
    let custom =
        Volterra::new().basis(LagBasis::Custom(columns(&[&(0..25).map(|lag| 0.6f64.powi(lag)).collect::<Vec<_>>()])));
    for (settings, width, bound) in
        [(laguerre, Some(3), 0.03), (custom, Some(2), 0.03), (Volterra::new().prior(Prior::Tikhonov), None, 0.1)]
    {
        let model = fit(&settings, &u, &y).unwrap();
        assert!(error(&model, wiener) < bound, "{model}");
        assert!(trains(&model).all(|member| width.is_none_or(|width| member.lifting().width() == width)));
    }
}

#[test]
fn an_observer_can_stop_the_fit() {
    let (u, y) = wiener_record(400, 14);
    let stop = |progress: voltrain::Progress| {
        if progress.fraction > 0.05 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(matches!(
        Volterra::new().fit_observed(&[Record::from_slices(&u, &y).unwrap()], &stop),
        Err(Error::Cancelled)
    ));
}

#[test]
fn the_log_has_every_trial_and_says_why_the_search_ended() {
    let (u, y) = wiener_record(400, 14);
    let stop = |settings: Volterra| {
        let model = fit(&settings, &u, &y).unwrap();
        let (log, fit) = (&model.summary().searches[0], &model.summary().outputs[0]);
        assert_eq!(log.trials.len(), fit.candidates);
        let linear = fit.linear_held_out_rmse.unwrap() / fit.deviation;
        assert!(matches!(log.trials[0].outcome, Outcome::Error(error) if (error - linear).abs() < 1e-12));
        log.stop
    };
    assert_eq!(stop(Volterra::new().order(1)), StopReason::Fixed);
    assert_eq!(stop(Volterra::new().order(2).memory(2).effort(Effort::Thorough)), StopReason::Converged);
    assert_eq!(stop(Volterra::new().order(16).rank(9).effort(Effort::Quick)), StopReason::Budget);
}
