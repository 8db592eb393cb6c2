//! Limits, the held start, streams and refusals.

use proptest::prelude::*;
use voltrain_statespace::faer::{Mat, mat};
use voltrain_statespace::lift::Record;
use voltrain_statespace::{Data, Error, Fit, Limit, Model, Parts, Spline, Stream};

use crate::support::{config, gaussian, random_parts};

/// The model with the limits and start that a fit to its own response to `inputs` would give it.
fn finished(model: &Model, inputs: &Mat<f64>) -> Model {
    let outputs = model.simulate(inputs.as_ref()).unwrap();
    let data = Data::whole(&[Record::new(inputs.as_ref(), outputs.as_ref()).unwrap()], &model.parts().delays).unwrap();
    Fit::new(model.clone(), &data).finish(&data).unwrap()
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn an_unstable_model_grows_only_with_the_input_and_time(
        sizes in (1..6usize, 1..3usize, 1..3usize, 0..4usize), exponent in -3..308i32, seed in 0..1000u64,
    ) {
        let limits = vec![Limit { level: 5.0, rate: 0.01 }; sizes.0];
        let model = Model::new(Parts { limits, settling: 100, ..random_parts(sizes, false, 3.0, seed) }).unwrap();
        let inputs = gaussian(2000, sizes.1, seed) * (0.1 * 10f64.powi(exponent));
        let outputs = model.simulate(inputs.as_ref()).unwrap();
        prop_assert!(outputs.is_all_finite());
        prop_assert!(outputs.norm_max() < 1e3 * (5.0 + 0.01 * 2000.0) * inputs.norm_max().max(1.0));
    }

    #[test]
    fn a_stream_gives_the_simulation(sizes in (0..5usize, 1..4usize, 1..3usize, 0..3usize), seed in 0..1000u64) {
        let inputs = gaussian(50, sizes.1, seed);
        let model = finished(&Model::new(random_parts(sizes, false, 0.3, seed)).unwrap(), &inputs);
        let expected = model.simulate(inputs.as_ref()).unwrap();
        let mut stream = Stream::new(model);
        for (sample, expected) in inputs.row_iter().zip(expected.row_iter()) {
            let sample: Vec<f64> = sample.iter().copied().collect();
            prop_assert!(stream.step(&sample).unwrap().iter().eq(expected.iter()));
        }
    }
}

#[test]
fn limits_leave_a_resonance_and_an_integrator_alone() {
    let (sin, cos) = 0.3f64.sin_cos();
    let resonance =
        mat![[0.998 * cos, 0.998 * sin, 1.0, 0.0], [-0.998 * sin, 0.998 * cos, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    let integrator = mat![[1.0, 0.01, 0.0, 0.0], [0.0, 0.9, 0.1, 0.0], [1.0, 0.0, 0.0, 0.0]];
    for (matrix, frequency) in [(resonance, 0.3), (integrator, 0.0)] {
        let free = Model::new(Parts::linear(2, matrix)).unwrap();
        let limited = finished(&free, &gaussian(3000, 1, 0));
        let worst = Mat::from_fn(50_000, 1, |row, _| 20.0 * (frequency * row as f64).cos());
        let run = |model: &Model| model.run(&mut model.state(&[0.0, 0.0]).unwrap(), worst.as_ref());
        assert_eq!(run(&limited), run(&free));
        assert_eq!(limited.parts().settling == 0, frequency == 0.0);
    }
}

#[test]
fn a_model_that_is_stable_only_on_its_data_stays_near_it() {
    // x⁺ = 0.5 x + 0.1 u + 0.3 x³, which runs away from |x| > 1.3.
    let curve = Spline::through(vec![-3.0, 3.0], |z| z.powi(3)).unwrap();
    let parts =
        Parts::linear(1, mat![[0.5, 0.1, 0.0], [1.0, 0.0, 0.0]]).with_branch(&[1.0, 0.0, 0.0], curve, &[0.3, 0.0]);
    let model = finished(&Model::new(parts.unwrap()).unwrap(), &gaussian(2000, 1, 0));
    let outputs = model.simulate(Mat::full(2000, 1, 6.0).as_ref()).unwrap();
    assert!((1.3..10.0).contains(&outputs.norm_max()), "{}", outputs.norm_max());
}

#[test]
fn a_run_starts_as_if_its_first_input_had_been_held() {
    let model = finished(
        &Model::new(Parts::linear(1, mat![[0.99, 0.02, 0.01], [1.0, 0.0, 0.0]])).unwrap(),
        &gaussian(900, 1, 0),
    );
    let outputs = model.simulate(Mat::full(5, 1, 0.7).as_ref()).unwrap();
    assert!((outputs - Mat::<f64>::full(5, 1, 2.4)).norm_max() < 1e-9);
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let good = random_parts((4, 1, 1, 1), false, 0.3, 0);
    assert!(matches!(Model::new(Parts { paired: true, ..good.clone() }), Err(Error::NotPaired { row: 0, column: 2 })));
    let spoilers: [fn(&mut Parts); 6] = [
        |parts| parts.matrix[(0, 0)] = f64::NAN,
        |parts| parts.curves.clear(),
        |parts| parts.start.push(0.0),
        |parts| parts.limits[0].level = f64::INFINITY,
        |parts| parts.input_ranges[0] = 0.0,
        |parts| parts.delays[0] = usize::MAX,
    ];
    for spoil in spoilers {
        let mut parts = good.clone();
        spoil(&mut parts);
        assert!(Model::new(parts).is_err());
    }
    assert!(matches!(Spline::new(vec![1.0, 1.0], vec![0.0; 4]), Err(Error::Knots(_))));
}
