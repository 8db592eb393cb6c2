//! Whole searches on small systems that each need one part of it.

use faer::Mat;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain_statespace::Model;
use voltrain_statespace::lift::{Record, Span};

use super::{Outcome, Problem, Search, Stop, Tuning};

const ROWS: usize = 800;

/// From two states and an input to the output, and the next states.
type System = fn([f64; 2], f64) -> (f64, [f64; 2]);

const SPRING: System = |[a, b], u| (a, [1.6 * a - 0.8 * b + 0.15 * (u - a.powi(3)), a]);

fn gaussian(rows: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, 1, |_, _| StandardNormal.sample(&mut rng))
}

fn respond(system: System, inputs: &Mat<f64>) -> Mat<f64> {
    let mut x = [0.0; 2];
    Mat::from_fn(inputs.nrows(), 1, |row, _| {
        let (y, next) = system(x, inputs[(row, 0)]);
        x = next;
        y
    })
}

/// Searches a record of `system` with 1% of noise. `then` also gets the unit of the outputs.
fn searched<T>(system: System, adjust: impl Fn(&mut Problem<'_>), then: impl Fn(&Search<'_>, f64) -> T) -> T {
    let inputs = gaussian(ROWS, 1);
    let outputs = respond(system, &inputs);
    let unit = outputs.norm_l2() / (ROWS as f64).sqrt();
    let outputs = outputs / unit + gaussian(ROWS, 2) * 0.01;
    let records = [Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()];
    let folds: Vec<_> = (1..5).map(|k| vec![Span { record: 0, rows: k * ROWS / 5..(k + 1) * ROWS / 5 }]).collect();
    let mut problem = Problem {
        records: &records,
        folds: &folds,
        delays: &[0],
        sure_delays: &[0],
        zeros: &[0.0],
        states: None,
        branches: None,
        budget: 0.2 * Problem::usual_budget(&records),
        most_multiply_adds: usize::MAX,
        rival: None,
        seed: 0,
        cancelled: &|| false,
        tuning: &Tuning::default(),
    };
    adjust(&mut problem);
    then(&Search::run(&problem).unwrap(), unit)
}

/// The best trial's error on a new input ten times as long, as a share of the output.
fn fresh_error(system: System) -> f64 {
    let error = |search: &Search<'_>, unit: f64| {
        let identified = search.refit(search.trials[search.eligible[0]].judged().unwrap()).unwrap();
        let inputs = gaussian(10 * ROWS, 3) * 0.8;
        let truth = respond(system, &inputs) / unit;
        (identified.model().simulate(inputs.as_ref()).unwrap() - &truth).get(50.., ..).norm_l2() / truth.norm_l2()
    };
    searched(system, |_| (), error)
}

#[test]
fn a_hardening_spring_is_found() {
    assert!(fresh_error(SPRING) < 0.01);
}

#[test]
fn a_rectifier_is_found_though_no_linear_model_sees_it() {
    assert!(fresh_error(|[a, b], u| (a.abs() - 1.5, [1.2 * a - 0.6 * b + u, a])) < 0.02);
}

#[test]
fn an_integrator_stays_one_far_beyond_the_record() {
    assert!(fresh_error(|[position, speed], u| (position, [position + speed, 0.7 * speed + u])) < 0.05);
}

#[test]
fn a_given_structure_is_kept() {
    let structures = searched(
        SPRING,
        |problem| (problem.states, problem.branches) = (Some(3), Some(2)),
        |search, _| {
            search.eligible.iter().map(|&k| (search.trials[k].states, search.trials[k].knots.len())).collect::<Vec<_>>()
        },
    );
    assert!(!structures.is_empty() && structures.iter().all(|&structure| structure == (3, 2)), "{structures:?}");
}

#[test]
fn each_reason_to_stop_is_given() {
    let stop = |adjust: fn(&mut Problem<'_>)| searched(SPRING, adjust, |search, _| search.stop);
    assert_eq!(stop(|problem| problem.cancelled = &|| true), Stop::Cancelled);
    assert_eq!(stop(|problem| problem.budget = 1e6), Stop::Budget);
    assert_eq!(stop(|problem| (problem.rival, problem.budget) = (Some(1e-12), 1e12)), Stop::Outclassed);
    assert_eq!(stop(|problem| problem.budget = 1e12), Stop::Stalled);
}

#[test]
fn threads_change_nothing() {
    let log = |threads: usize| {
        let scores = |search: &Search<'_>, _| {
            search
                .trials
                .iter()
                .map(|trial| (trial.flops, trial.judged().map(|judged| judged.score)))
                .collect::<Vec<_>>()
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| searched(SPRING, |_| (), scores))
    };
    assert_eq!(log(1), log(3));
}

#[test]
fn a_model_that_explodes_is_no_member_however_far_it_leads() {
    let is_member = |search: &Search<'_>, growth: f64| {
        let mut trials = search.trials.clone();
        let mut leader = trials[search.eligible[0]].clone();
        let Outcome::Judged(judged) = &mut leader.outcome else { unreachable!() };
        let mut parts = judged.model().parts().clone();
        parts.matrix[(0, 0)] += growth;
        judged.candidate.fit.model = Model::new(parts).unwrap();
        judged.score -= 5.0;
        trials.push(leader);
        let eligible = search.bench.eligible(&trials);
        assert!(!eligible.is_empty());
        eligible.contains(&(trials.len() - 1))
    };
    let found = searched(SPRING, |_| (), |search, _| [0.0, 50.0].map(|growth| is_member(search, growth)));
    assert_eq!(found, [true, false]);
}
