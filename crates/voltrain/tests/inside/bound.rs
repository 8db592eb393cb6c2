//! A default model outside its data, and at the start of a record.

use voltrain::faer::Mat;
use voltrain::{Method, Model, Volterra};

use crate::support::{QUIET, assert_close, input, measured, noise, record, saturating};

fn error(model: &Model, u: &Mat<f64>, truth: &Mat<f64>) -> f64 {
    (model.simulate_mean(u.as_ref()).unwrap() - truth).norm_l2() / (u.nrows() as f64).sqrt()
}

/// The share of the first `rows` in which the 95% band holds `truth`.
fn coverage(model: &Model, u: &Mat<f64>, truth: &Mat<f64>, rows: usize) -> f64 {
    let found = model.simulate(u.as_ref()).unwrap();
    let inside = |&n: &usize| (found.mean()[(n, 0)] - truth[(n, 0)]).abs() < 1.96 * found.sd().unwrap()[(n, 0)];
    (0..rows).filter(inside).count() as f64 / rows as f64
}

#[test]
fn a_louder_input_is_followed_about_as_a_linear_model_would_with_a_band_of_use() {
    let (u, y) = measured(1000, 0.6, 1);
    let steep = Volterra::new().order(9).fit(&record(&u, &y)).unwrap();
    let loud = input(2000, 3.0, 2);
    let truth = saturating(&loud);
    for model in [&QUIET, &steep] {
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let linear = error(&model.linear().unwrap(), &loud, &truth);
        assert!(error(&model, &loud, &truth) < linear);
        assert!(error(&model.draw(1).unwrap(), &loud, &truth) < 1.5 * linear);
        assert!(coverage(&model, &loud, &truth, 2000) > 0.9);
        let simulation = model.simulate(loud.as_ref()).unwrap();
        assert!(simulation.sd().unwrap().col(0).iter().filter(|&&sd| sd < 5.0 * linear).count() > 1000);
        assert!(model.order_contributions(loud.as_ref()).unwrap().norm_max() < 3.0);
    }
}

#[test]
fn a_nearly_linear_system_is_followed_far_out() {
    let system = |u: &Mat<f64>| Mat::from_fn(u.nrows(), 1, |n, _| u[(n, 0)] + 0.05 * (3.0 * u[(n, 0)]).tanh());
    let u = input(1000, 1.0, 1);
    let model = Volterra::new().order(5).fit(&record(&u, &(system(&u) + noise(1000, 1, 2) * 0.002))).unwrap();
    let loud = input(1000, 100.0, 3);
    assert!(error(&model, &loud, &system(&loud)) < 0.07 * loud.norm_l2() / 1000f64.sqrt());
}

#[test]
fn noise_does_not_flatten_a_linear_system() {
    for seed in 0..4 {
        let u = input(400, 1.0, seed);
        let model =
            Volterra::new().order(3).memory(2).fit(&record(&u, &(&u + noise(400, 1, 9 + seed) * 0.02))).unwrap();
        let loud = input(1000, 5.0, 5);
        assert!(error(&model, &loud, &loud) < 0.04);
    }
}

#[test]
fn within_its_data_a_member_is_its_polynomial() {
    let u = input(1000, 0.6, 7);
    for train in QUIET.members().iter().filter_map(|member| member.as_train()).filter(|train| train.train().order() > 1)
    {
        let rows = voltrain::lift::Lifted::whole(train.lifting(), u.as_ref()).unwrap();
        let bare = voltrain::lift::simulate(train.train(), &rows).unwrap();
        let bounded = train.bound().unwrap().simulate(train.train(), &rows).unwrap();
        assert_eq!(bounded[50..], bare.col_as_slice(0)[50..]);
    }
}

#[test]
fn a_held_input_gives_the_steady_state_from_the_first_row() {
    let (u, y) = measured(500, 0.6, 1);
    let fixed = Volterra::new().method(Method::Map).order(3).rank(2).memory(20).fit(&record(&u, &y)).unwrap();
    for (model, level) in [(&*QUIET, 0.2), (&*QUIET, -4.0), (&fixed, 0.2)] {
        let held = Mat::full(100, 1, level);
        let settled = model.steady_state(held.as_ref()).unwrap();
        let simulation = model.simulate(held.as_ref()).unwrap();
        assert_close(simulation.mean(), Mat::full(100, 1, settled.mean()[(0, 0)]).as_ref(), 1e-10);
    }
}

#[test]
fn the_band_holds_in_the_first_rows_of_a_record_cut_from_a_longer_one() {
    let shares = (0..200).map(|seed| {
        let (u, y) = measured(60, 0.6, 10 + seed);
        coverage(&QUIET, &u.get(50.., ..).to_owned(), &y.get(50.., ..).to_owned(), 8)
    });
    let share = shares.sum::<f64>() / 200.0;
    assert!((0.9..0.995).contains(&share), "{share}");
}
