//! Updates of a default model with data that could harm it.

use voltrain::faer::Mat;
use voltrain::{Error, Model, Volterra};

use crate::support::{QUIET, input, measured, noise, record, saturating};

fn error(model: &Model, system: impl Fn(&Mat<f64>) -> Mat<f64>, amplitude: f64) -> f64 {
    let u = input(1100, amplitude, 99);
    (model.simulate_mean(u.as_ref()).unwrap() - system(&u)).get(100.., ..).norm_l2() / 1000f64.sqrt()
}

#[test]
fn clean_data_is_all_learnt() {
    for seed in 2..8 {
        let (u, y) = measured(2000, 0.6, seed);
        let mut model = QUIET.clone();
        assert_eq!(model.update(&record(&u, &y), 1.0).unwrap(), []);
        assert!(model.summary().updated_rows >= 2000 - QUIET.warm_up());
        assert!(error(&model, saturating, 0.6) < error(&QUIET, saturating, 0.6));
    }
}

#[test]
fn glitches_are_left_out_and_named_however_often_the_learner_is_read() {
    for (signal, rows, value) in
        [("y1", 1, -999.0), ("y1", 3, 2.0), ("y1", 40, -999.0), ("u1", 1, -999.0), ("u1", 2, 1e30), ("u1", 1, 2.0)]
    {
        let (mut u, mut y) = measured(300, 0.6, 2);
        if signal == "u1" { &mut u } else { &mut y }.get_mut(150..150 + rows, ..).fill(value);
        let mut model = QUIET.clone();
        let spikes = model.update(&record(&u, &y), 1.0).unwrap();
        let found: Vec<_> =
            spikes.iter().map(|spikes| (&*spikes.signal, spikes.row, spikes.count, spikes.value)).collect();
        assert_eq!(found, [(signal, 150, rows, value)]);
        assert!(spikes[0].to_string().contains("spike"));
        assert!(error(&model, saturating, 0.6) < 1.1 * error(&QUIET, saturating, 0.6));
        assert!(model.inputs()[0].min >= -0.6 && model.inputs()[0].max <= 0.6);

        let mut learner = QUIET.clone().learner(1.0).unwrap();
        for n in 0..300 {
            learner.step(&[u[(n, 0)]], &[y[(n, 0)]]).unwrap();
            if (140..200).contains(&n) {
                learner.model().unwrap();
            }
        }
        let [stepped, whole] =
            [learner.model().unwrap(), &model].map(|model| model.simulate_mean(u.get(..150, ..)).unwrap());
        // Reading it moves a Kronecker-approximate covariance, but by far less than the noise of 0.02.
        assert!((stepped - whole).get(50.., ..).norm_max() < 0.002);
        assert_eq!(learner.take_spikes(), spikes);
    }
}

#[test]
fn a_change_in_the_system_is_no_glitch_and_forgetting_tracks_it() {
    let changed = |u: &Mat<f64>| saturating(u) * 2.0 + Mat::<f64>::full(u.nrows(), 1, 1.5);
    let (u, mut y) = measured(4000, 0.6, 2);
    y.get_mut(500.., ..).copy_from((changed(&u) + noise(4000, 1, 3) * 0.02).get(500.., ..));
    let mut learner = QUIET.clone().learner(0.997).unwrap();
    for n in 0..4000 {
        learner.step(&[u[(n, 0)]], &[y[(n, 0)]]).unwrap();
        if (490..540).contains(&n) {
            learner.model().unwrap();
        }
    }
    let error = error(learner.model().unwrap(), changed, 0.6);
    assert!(error < 0.08, "{error}");
    assert_eq!(learner.take_spikes(), []);
}

#[test]
fn louder_data_is_learnt_or_refused() {
    let (u, y) = measured(2000, 3.0, 2);
    let mut model = QUIET.clone();
    let refusal = model.update(&record(&u, &y), 1.0).unwrap_err();
    assert!(matches!(refusal, Error::BeyondUpdate { .. }) && refusal.to_string().contains("refit"));
    let mut learner = model.learner(1.0).unwrap();
    learner.process(u.as_ref(), y.as_ref()).unwrap();
    assert!(learner.model().is_err() && learner.finish().unwrap() == *QUIET);

    let square = |u: &Mat<f64>| Mat::from_fn(u.nrows(), 1, |n, _| u[(n, 0)] + u[(n, 0)].powi(2));
    let [quiet, loud] = [1.0, 3.0].map(|amplitude| input(1000, amplitude, 4));
    let mut model =
        Volterra::new().order(2).fit(&record(&quiet, &(square(&quiet) + noise(1000, 1, 5) * 0.02))).unwrap();
    model.update(&record(&loud, &(square(&loud) + noise(1000, 1, 6) * 0.02)), 1.0).unwrap();
    assert!(error(&model, square, 3.0) < 0.02 && model.inputs()[0].max > 2.9);
}

#[test]
fn a_real_impact_is_no_glitch() {
    let u = input(1000, 1.0, 1);
    let mut model = Volterra::new().order(1).fit(&record(&u, &(&u + noise(1000, 1, 2) * 0.02))).unwrap();
    let mut u = input(500, 1.0, 3);
    u[(250, 0)] = 10.0;
    assert_eq!(model.update(&record(&u, &(&u + noise(500, 1, 4) * 0.02)), 1.0).unwrap(), []);
    assert_eq!(model.inputs()[0].max, 10.0);
}
