//! State-space members, against the systems that made their data.

use std::f64::consts::TAU;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use voltrain::faer::{Mat, c64, mat};
use voltrain::statespace::{self as ss, Data, Fit, Identified, Parts, Penalty, Refinement, Spline};
use voltrain::{Error, Input, Member, Model, Noise, Output, Scaling, Share, StateSpaceMember, Summary, Tap};

use crate::support::{MIXED, assert_close, noise, record};

const INPUTS: [Scaling; 2] = [Scaling { offset: 0.5, scale: 2.0 }, Scaling { offset: -0.25, scale: 1.5 }];
const OUTPUT: Scaling = Scaling { offset: 10.0, scale: 3.0 };
/// Of a scaled output.
const NOISE: f64 = 0.01;

/// x⁺ = 0.8 x + 0.5 v, where v is the scaled second input three samples late, and y = x + 0.3 x² + 0.05 x³.
fn wiener() -> ss::Model {
    let curve = Spline::through(vec![-9.0, 9.0], |z| 0.3 * z * z + 0.05 * z.powi(3)).unwrap();
    let parts =
        Parts::linear(1, mat![[0.8, 0.5, 0.0], [1.0, 0.0, 0.0]]).with_branch(&[1.0, 0.0, 0.0], curve, &[0.0, 1.0]);
    ss::Model::new(Parts { delays: vec![3], settling: 1000, ..parts.unwrap() }).unwrap()
}

/// A position and a speed, with friction.
pub fn mass() -> ss::Model {
    let curve = Spline::through(vec![-2.0, -0.5, 0.5, 2.0], f64::tanh).unwrap();
    let parts = Parts::linear(2, mat![[1.0, 0.05, 0.0, 0.0], [0.0, 0.98, 0.2, 0.0], [1.0, 0.0, 0.0, 0.0]]);
    ss::Model::new(parts.with_branch(&[0.0, 1.0, 0.0, 0.0], curve, &[0.0, -0.05, 0.0]).unwrap()).unwrap()
}

/// Refines `truth` on a record of its own.
pub fn member(truth: &ss::Model, reads: &[usize], first_output: usize, rows: usize, steps: usize) -> Member {
    let u = noise(rows, truth.inputs(), 1);
    let y = truth.simulate(u.as_ref()).unwrap() + noise(rows, truth.outputs(), 2) * NOISE;
    let data = Data::whole(&record(&u, &y), &truth.parts().delays).unwrap();
    let mut fit = Fit::new(truth.clone(), &data);
    fit.first_states.col_as_slice_mut(0).copy_from_slice(&truth.held(&u.row(0).iter().copied().collect::<Vec<_>>()).x);
    let penalty = Penalty::none(truth);
    let refinement = Refinement { steps, ..Refinement::default() };
    let fit = refinement.run(&fit, &data, &penalty, &mut |_| ControlFlow::Continue(())).unwrap().fit;
    let identified = Identified::new(&fit, &data, Some(&penalty)).unwrap();
    let member = StateSpaceMember::new(identified, INPUTS.to_vec(), reads.to_vec()).unwrap();
    Member::of_state_space(first_output, vec![OUTPUT; truth.outputs()], member)
}

/// Each output is the mean of the members that predict it.
pub fn whole(members: Vec<Member>) -> Model {
    let inputs = (1..=2).map(|k| Input::new(format!("u{k}"), -9.0, 9.0)).collect();
    let output = |index: usize| {
        let own: Vec<_> = (0..members.len()).filter(|&member| members[member].outputs().contains(&index)).collect();
        let shares = own.iter().map(|&member| Share { member, weight: 1.0 / own.len() as f64 }).collect();
        Output::new(format!("y{}", index + 1), shares, Some(Noise::constant((NOISE * OUTPUT.scale).powi(2))))
    };
    let outputs: Vec<_> = (0..members.iter().map(|member| member.outputs().end).max().unwrap()).map(output).collect();
    let mut summary = Summary::default();
    summary.outputs.resize(outputs.len(), Default::default());
    Model::new(inputs, outputs, members, Vec::new(), summary).unwrap()
}

pub static WIENER: LazyLock<Model> = LazyLock::new(|| whole(vec![member(&wiener(), &[1], 0, 400, 50)]));
pub static MASS: LazyLock<Model> = LazyLock::new(|| whole(vec![member(&mass(), &[0], 0, 1500, 50)]));

/// Between them: delays, inputs left out or swapped, paired states, no state, no steady state, states at their limits,
/// and trains beside them.
pub fn with_feedback() -> Vec<Model> {
    let entries = noise(5, 6, 3) * 0.3;
    let matrix = Mat::from_fn(5, 6, |i, j| if i.max(j) < 3 && i / 2 != j / 2 { 0.0 } else { entries[(i, j)] });
    let curve = || Spline::through(vec![-1.0, 0.1, 0.4], f64::sin).unwrap();
    let parts =
        Parts::linear(3, matrix).with_branch(&[0.5, -0.4, 0.3, 0.2, 0.1, 0.0], curve(), &[0.1, 0.2, -0.1, 0.5, 0.3]);
    let paired = ss::Model::new(Parts { paired: true, delays: vec![2, 1], settling: 1000, ..parts.unwrap() }).unwrap();
    let fixed = Parts::linear(0, mat![[0.5, 0.1]]).with_branch(&[1.0, 0.0], curve(), &[1.0]).unwrap();
    let members = [
        MIXED.members()[0].clone(),
        WIENER.members()[0].clone(),
        member(&ss::Model::new(fixed).unwrap(), &[0], 0, 200, 0),
        member(&paired, &[1, 0], 1, 300, 0),
    ];

    let inside = MASS.members()[0].as_state_space().unwrap().identified();
    let limits = vec![ss::Limit { level: 0.05, rate: 0.001 }; 2];
    let tight = ss::Model::new(Parts { limits, input_ranges: vec![0.3], ..inside.model().parts().clone() }).unwrap();
    let tight = Identified::from_parts(tight, inside.training().clone(), inside.posterior().cloned()).unwrap();
    let tight =
        Member::of_state_space(0, vec![OUTPUT], StateSpaceMember::new(tight, INPUTS.to_vec(), vec![1]).unwrap());
    vec![WIENER.clone(), MASS.draw(1).unwrap(), whole(members.to_vec()), whole(vec![tight])]
}

/// Inputs and noise-free outputs in the user's units, for a system that reads `input` and starts in state `x`.
pub fn experiment(truth: &ss::Model, input: usize, x: &[f64], rows: usize, seed: u64) -> (Mat<f64>, Mat<f64>) {
    let v = noise(rows, 2, seed);
    let y = truth.run(&mut truth.state(x).unwrap(), truth.delayed(v.subcols(input, 1)).unwrap().as_ref());
    (Mat::from_fn(rows, 2, |n, p| INPUTS[p].undo(v[(n, p)])), Mat::from_fn(rows, 1, |n, _| OUTPUT.undo(y[(n, 0)])))
}

pub fn measured(y: &Mat<f64>) -> Mat<f64> {
    y + noise(y.nrows(), 1, 77) * (NOISE * OUTPUT.scale)
}

#[test]
fn a_long_simulation_follows_the_system_within_its_band() {
    let (u, y) = experiment(&wiener(), 1, &[2.0], 20_000, 4);
    let found = WIENER.simulate(u.as_ref()).unwrap();
    assert!((10..60).contains(&found.warm_up()), "{}", found.warm_up());
    assert_close(found.mean(), WIENER.simulate_mean(u.as_ref()).unwrap().as_ref(), 1e-14);
    let sd = found.model_sd().unwrap();
    assert!((0..20_000).all(|n| (found.mean()[(n, 0)] - y[(n, 0)]).abs() < 5.0 * sd[(n, 0)]));
    assert!(sd[(0, 0)] > 1.0 && sd.get(100.., ..).sum() / 19_900.0 < 0.01);
    assert_eq!(WIENER.simulate(u.get(..0, ..)).unwrap().mean().nrows(), 0);
}

#[test]
fn the_first_outputs_set_the_state_and_no_later_one_is_read() {
    let (u, y) = experiment(&mass(), 0, &[3.0, -1.0], 300, 5);
    let mut y = measured(&y);
    let rmse = |y: &Mat<f64>, rows| MASS.validate_from(&record(&u, y), rows, None).unwrap().outputs[0].scores.rmse;
    assert!(rmse(&y, 0) > 3.0 && rmse(&y, 20) < 0.1, "{} {}", rmse(&y, 0), rmse(&y, 20));
    let found = MASS.simulate_from(u.as_ref(), y.get(..20, ..)).unwrap();
    assert!(found.warm_up() == 0 && found.model_sd().unwrap().norm_max() < 0.2);
    (20..300).for_each(|row| y[(row, 0)] += 50.0);
    assert!((rmse(&y, 20) - (found.mean() - &y).norm_l2() / 300f64.sqrt()).abs() < 1e-9);

    assert!(matches!(
        MASS.simulate_from(u.as_ref(), Mat::full(5, 1, f64::NAN).as_ref()),
        Err(Error::NoInitialOutputs { .. })
    ));
    assert!(
        MASS.simulate_from(u.get(..10, ..), y.as_ref()).is_err() && MASS.simulate_from(u.as_ref(), u.as_ref()).is_err()
    );
    let ignored = MIXED.simulate_from(u.as_ref(), noise(20, 3, 6).as_ref()).unwrap();
    assert!(ignored.mean() == MIXED.simulate(u.as_ref()).unwrap().mean() && ignored.warm_up() == MIXED.warm_up());
}

#[test]
fn with_a_lead_the_first_outputs_belong_to_later_rows() {
    let (u, y) = experiment(&mass(), 0, &[3.0, -1.0], 102, 5);
    let found = MASS.clone().with_lead(2).unwrap().simulate_from(u.as_ref(), y.get(2..22, ..)).unwrap();
    assert_close(found.mean().get(..100, ..), y.get(2.., ..), 0.005);
}

#[test]
fn kernels_and_responses_are_in_the_units_of_the_user() {
    let within = |mean: f64, sd: f64, truth: f64| (mean - truth).abs() <= 4.0 * sd && sd <= 0.003 + 0.03 * truth.abs();
    let impulse =
        |tap: Tap| if tap.input == 1 && tap.lag > 3 { 0.5 * 0.8f64.powi(tap.lag as i32 - 4) / 1.5 } else { 0.0 };
    let taps: Vec<_> = (0..2).flat_map(|input| (-1..8).map(move |lag| Tap { input, lag })).collect();
    let kernels = WIENER.kernels().about(&WIENER.operating_point()).unwrap().over(&taps).unwrap();
    for (order, taylor) in [10.0, 3.0, 0.9, 0.15].into_iter().enumerate() {
        for kernel in [kernels.table(order).unwrap(), kernels.diagonal(order).unwrap()] {
            for entry in 0..kernel.entries() {
                let truth = taylor * kernel.taps(entry).map(impulse).product::<f64>();
                assert!(within(kernel.mean()[(entry, 0)], kernel.sd().unwrap()[(entry, 0)], truth), "{order} {entry}");
            }
        }
    }
    assert!(kernels.diagonal(usize::MAX).is_err());

    let z = c64::cis(TAU * 0.07);
    let truth = (z * z * z * (z - 0.8)).inv();
    let response = kernels.frequency_response(1, &[0.07]).unwrap();
    assert!(within(response.gain[(0, 0)], response.sd.unwrap()[(0, 0)], truth.norm()));
    assert!((response.phase[(0, 0)] - truth.arg()).abs() < 0.01);
    assert_eq!(kernels.frequency_response(0, &[0.07]).unwrap().gain[(0, 0)], 0.0);

    let levels = [7.0, INPUTS[1].undo(0.4)];
    let steady = WIENER.steady_state(mat![[levels[0], levels[1]]].as_ref()).unwrap();
    assert!(within(steady.mean()[(0, 0)], steady.sd().unwrap()[(0, 0)], OUTPUT.undo(1.35)));
    assert_close(WIENER.kernels().about(&levels).unwrap().table(0).unwrap().sd().unwrap(), steady.sd().unwrap(), 1e-4);

    // x is normal with variance 0.25 / 0.36, and its k-th power has the mean square (2k − 1)!! times that to the k.
    let orders = WIENER.order_contributions(experiment(&wiener(), 1, &[0.0], 100_000, 7).0.as_ref()).unwrap();
    let size = 0.5_f64 / 0.6;
    let truth = [10.0, 3.0 * size, 0.9 * 3f64.sqrt() * size.powi(2), 0.15 * 15f64.sqrt() * size.powi(3)];
    assert!((0..4).all(|order| (orders[(order, 0)] / truth[order] - 1.0).abs() < 0.08), "{orders:?}");
}

#[test]
fn an_update_learns_however_the_record_is_cut() {
    let (u, y) = experiment(&wiener(), 1, &[1.0], 8000, 8);
    let y = measured(&y);
    let (fresh, truth) = experiment(&wiener(), 1, &[0.0], 1000, 9);
    let error = |model: &Model| (model.simulate_mean(fresh.as_ref()).unwrap() - &truth).get(100.., ..).norm_l2();
    let mut at_once = WIENER.clone();
    at_once.update(&record(&u, &y), 1.0).unwrap();
    let mut learner = WIENER.clone().learner(1.0).unwrap();
    for rows in [0..1, 1..3, 3..500, 500..8000] {
        learner.process(u.get(rows.clone(), ..), y.get(rows, ..)).unwrap();
        learner.model().unwrap();
    }
    let in_parts = learner.finish().unwrap();
    assert!(error(&at_once) < 0.5 * error(&WIENER) && at_once.summary().updated_rows == 8000);
    assert!((error(&in_parts) / error(&at_once) - 1.0).abs() < 0.2, "{} {}", error(&in_parts), error(&at_once));

    let (u, y) = experiment(&mass(), 0, &[3.0, -1.0], 3000, 10);
    let y = measured(&y);
    let mut learnt = MASS.clone();
    learnt.update(&record(&u, &y), 1.0).unwrap();
    let rmse = |model: &Model| model.validate_from(&record(&u, &y), 200, None).unwrap().outputs[0].scores.rmse;
    assert!(rmse(&learnt) < rmse(&MASS) && rmse(&learnt) < 0.05, "{} {}", rmse(&learnt), rmse(&MASS));

    // Beyond the range an update must prove itself, and the unknown start is not held against it.
    let v = Mat::from_fn(600, 1, |n, _| 8.0 * (0.1 * n as f64).sin());
    let y = mass().run(&mut mass().state(&[30.0, 0.0]).unwrap(), v.as_ref());
    let u = Mat::from_fn(600, 2, |n, p| INPUTS[p].undo(v[(n, 0)] * f64::from(p == 0)));
    learnt.update(&record(&u, &measured(&Mat::from_fn(600, 1, |n, _| OUTPUT.undo(y[(n, 0)])))), 1.0).unwrap();
    assert!(learnt.inputs()[0].max > 16.0);
}

#[test]
fn a_file_holds_the_model_whole_and_no_wrong_byte_makes_a_panic() {
    for model in with_feedback() {
        assert!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap() == model);
    }
    let good = whole(vec![member(&wiener(), &[1], 0, 30, 0)]).to_bytes().unwrap();
    let u = noise(8, 2, 1);
    let y = noise(8, 1, 2);
    let mut refused = 0;
    for (at, value) in (24..good.len()).flat_map(|at| [0, 2, 0x7f, 0xff].map(|value| (at, value))) {
        let mut bytes = good.clone();
        bytes[at] = value;
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        let Ok(mut model) = Model::from_bytes(&bytes) else {
            refused += 1;
            continue;
        };
        if let Ok(found) = model.simulate_from(u.as_ref(), y.get(..2, ..)) {
            assert!(found.mean().is_all_finite());
        }
        // The last bytes of a number are its exponent.
        if value == 0x7f && model.lead() == 0 {
            let _ = (model.to_string(), model.draw(0), model.kernels().diagonal(2), model.stream());
            let _ = model.update(&record(&u, &y), 1.0);
        }
    }
    assert!(refused > 1000);
}

#[test]
fn the_summary_names_states_branches_and_poles() {
    // The pole at 0.8 has its corner at −ln 0.8 / 2π.
    let text = WIENER.to_string();
    assert!(
        text.starts_with("State-space model of u1, u2") && text.contains("states 1, branches 1, delay 0,3"),
        "{text}"
    );
    assert!(text.contains("in cycles per sample: 0.035") && text.contains("(real)"), "{text}");
    let json = serde_json::to_value(with_feedback()[2].description()).unwrap();
    let [train, feedback] = [0, 1].map(|member| &json["members"][member]);
    assert!(train["kind"] == "volterra" && train.get("states").unwrap().is_null());
    assert!(feedback["kind"] == "statespace" && feedback["states"] == 1 && feedback.get("order").unwrap().is_null());
}

#[cfg(feature = "report")]
#[test]
fn the_report_leaves_out_what_an_integrator_does_not_have() {
    let page = |model: &Model, (u, y): (Mat<f64>, Mat<f64>)| {
        let options = voltrain::ReportOptions { initial_rows: 20, ..Default::default() };
        model.report(&record(&u, &measured(&y)), &options).unwrap().html
    };
    let settling = page(&WIENER, experiment(&wiener(), 1, &[0.0], 500, 11));
    let drifting = page(&MASS, experiment(&mass(), 0, &[1.0, 0.0], 500, 12));
    for title in ["Poles", "Branch 1", "First kernel of", "Second kernel", "Steady state against", "Contribution of"] {
        let always = title.len() < 9 || title.starts_with("First");
        assert!(
            settling.contains(&format!("<h4>{title}")) && drifting.contains(&format!("<h4>{title}")) == always,
            "{title}"
        );
    }
    assert!(settling.contains("First kernel of u2") && !settling.contains("First kernel of u1"));
    assert!(!settling.contains("Volterra model") && drifting.contains("the first 20 rows set the state"));
    assert!(MASS.steady_state(Mat::zeros(1, 2).as_ref()).unwrap_err().to_string().contains("does not settle"));
    for model in with_feedback() {
        model.report(&record(&noise(200, 2, 1), &noise(200, model.outputs().len(), 2)), &Default::default()).unwrap();
    }
}
