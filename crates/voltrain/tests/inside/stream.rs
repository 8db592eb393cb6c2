use voltrain::faer::Mat;

use crate::feedback::with_feedback;
use crate::support::{MIXED, assert_close, assorted, noise};

#[test]
fn a_stream_equals_the_simulation_however_the_input_is_cut_and_never_allocates() {
    for model in assorted().into_iter().chain(with_feedback()) {
        let u = noise(300, model.inputs().len(), 1);
        let (expected, mut stream) = (model.simulate_mean(u.as_ref()).unwrap(), model.stream().unwrap());
        let results = [1, 7, 300].map(|cut| {
            let mut y = Mat::zeros(300, model.outputs().len());
            let allocations = allocation_counter::measure(|| {
                stream.reset();
                for rows in (0..300).step_by(cut).map(|at| at..300.min(at + cut)) {
                    stream.process(u.get(rows.clone(), ..), y.get_mut(rows, ..)).unwrap();
                }
            });
            assert_eq!(allocations.count_total, 0);
            y
        });
        assert_close(results[0].as_ref(), expected.as_ref(), 1e-12);
        assert!(results.iter().all(|y| *y == results[0]));
    }
}

#[test]
fn a_refused_sample_leaves_the_stream_as_it_was() {
    let (u, mut stream) = (noise(20, 2, 1), MIXED.stream().unwrap());
    let mut y = Mat::zeros(20, 3);
    let allocations = allocation_counter::measure(|| {
        for n in 0..20 {
            assert!(stream.step(&[0.0, f64::NAN]).is_err() && stream.step(&[0.0]).is_err());
            stream.step(&[u[(n, 0)], u[(n, 1)]]).unwrap().iter().enumerate().for_each(|(l, &value)| y[(n, l)] = value);
        }
    });
    assert_eq!(allocations.count_total, 0);
    assert_close(y.as_ref(), MIXED.simulate_mean(u.as_ref()).unwrap().as_ref(), 1e-12);
    assert!(stream.step(&[1e300, 1e300]).is_err());
}
