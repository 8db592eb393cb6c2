use voltrain::faer::{Mat, MatRef};
use voltrain::{Error, Stream};

use crate::feedback::with_feedback;
use crate::predict::{Signals, taught};
use crate::support::{DEFAULT, MIXED, assert_close, assorted, noise, record};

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

fn row(values: &Mat<f64>, row: usize) -> Vec<f64> {
    values.row(row).iter().copied().collect()
}

/// Steps through `rows`, and measures each step that has an output.
fn follow(stream: &mut Stream, (u, y): &Signals, rows: std::ops::Range<usize>) {
    for n in rows {
        stream.step(&row(u, n)).unwrap();
        if let Some(n) = n.checked_sub(stream.latency()) {
            stream.measure(&row(y, n)).unwrap();
        }
    }
}

#[test]
fn a_forecast_is_the_prediction_and_what_the_next_steps_return_and_changes_nothing() {
    for (model, signals) in taught() {
        let (u, y) = &signals;
        let mut stream = model.stream().unwrap();
        follow(&mut stream, &signals, 0..150);
        let saved = stream.save();
        let forecast = stream.forecast(u.get(150..170, ..)).unwrap();
        assert_eq!(stream.save(), saved);
        for horizon in [1, 2, 20] {
            let predicted = model.predict(record(u, y)[0], horizon).unwrap();
            let at = 149 + horizon - model.lead();
            assert_close(forecast.mean().subrows(horizon - 1, 1), predicted.mean().subrows(at, 1), 1e-9);
            assert_close(forecast.sd().unwrap().subrows(horizon - 1, 1), predicted.sd().unwrap().subrows(at, 1), 1e-3);
        }
        let mut stepped = Mat::zeros(20, y.ncols());
        stream.process(u.get(150..170, ..), stepped.as_mut()).unwrap();
        assert_close(stepped.as_ref(), forecast.mean(), 1e-12);
    }
}

fn assert_jacobian_is_the_difference_quotient(stream: &Stream, u: MatRef<'_, f64>) {
    let (_, jacobian) = stream.forecast_with_jacobian(u).unwrap();
    let mut quotients = Mat::zeros(jacobian.nrows(), jacobian.ncols());
    for column in 0..jacobian.ncols() {
        let [low, high] = [-1e-5, 1e-5].map(|change| {
            let mut moved = u.to_owned();
            moved[(column / u.ncols(), column % u.ncols())] += change;
            stream.forecast(moved.as_ref()).unwrap().into_parts().0
        });
        let slopes = (high - low) / 2e-5;
        quotients
            .col_mut(column)
            .iter_mut()
            .zip(slopes.row_iter().flat_map(|row| row.iter()))
            .for_each(|(to, from)| *to = *from);
    }
    assert!((&jacobian - &quotients).norm_max() <= 1e-5 * quotients.norm_max() + 1e-9, "{jacobian:?} {quotients:?}");
}

#[test]
fn the_jacobian_is_exact_at_the_start_in_a_simulation_and_after_measurements() {
    for model in assorted().into_iter().chain(with_feedback()) {
        let u = noise(20, model.inputs().len(), 1);
        let mut stream = model.stream().unwrap();
        assert_jacobian_is_the_difference_quotient(&stream, u.get(..8, ..));
        (0..10).for_each(|n| drop(stream.step(&row(&u, n)).unwrap().to_vec()));
        assert_jacobian_is_the_difference_quotient(&stream, u.get(10.., ..));
    }
    for (model, signals) in taught() {
        let mut stream = model.stream().unwrap();
        follow(&mut stream, &signals, 0..100);
        assert_jacobian_is_the_difference_quotient(&stream, signals.0.get(100..110, ..));
    }
}

#[test]
fn a_copy_and_a_restored_stream_go_on_exactly_and_alone() {
    for (model, signals) in taught() {
        for rows in [0, 3, 150] {
            let mut stream = model.stream().unwrap();
            follow(&mut stream, &signals, 0..rows);
            stream.step(&row(&signals.0, rows)).unwrap();
            let mut restored = model.stream().unwrap();
            follow(&mut restored, &signals, 0..7);
            restored.restore(&stream.save()).unwrap();
            let ends = [stream.clone(), restored, stream].map(|mut stream| {
                stream.measure(&row(&signals.1, 10)).unwrap();
                follow(&mut stream, &signals, 151..200);
                stream.forecast(signals.0.get(200..210, ..)).unwrap().into_parts()
            });
            assert!(ends[0] == ends[1] && ends[0] == ends[2]);
        }
    }
    let saved = MIXED.stream().unwrap().save();
    assert!(DEFAULT.stream().unwrap().restore(&saved).unwrap_err().to_string().contains("another model"));
    for length in [0, 12, saved.len() - 8] {
        assert!(matches!(MIXED.stream().unwrap().restore(&saved[..length]), Err(Error::SavedStream(_))));
    }
}

#[test]
fn measuring_never_allocates_and_scores_a_fault() {
    let (model, (u, y)) = taught().pop().unwrap();
    let mut stream = model.stream().unwrap();
    assert!(matches!(stream.measure(&[0.0]), Err(Error::NoStepToMeasure)));
    let mut scores = vec![0.0; 1000];
    let allocations = allocation_counter::measure(|| {
        for (n, score) in scores.iter_mut().enumerate() {
            stream.step(&[u[(n, 0)]]).unwrap();
            *score = stream.measure(&[y[(n, 0)] + 3.0 * f64::from(n == 999)]).unwrap()[0];
        }
    });
    assert_eq!(allocations.count_total, 0);
    assert!(scores[999] > 6.0 && (920..980).contains(&scores.iter().filter(|score| score.abs() < 1.96).count()));
    assert!(stream.measure(&[0.0]).is_err() && stream.step(&[0.0]).is_ok());
    assert!(
        stream.measure(&[f64::INFINITY]).is_err()
            && stream.measure(&[0.0, 0.0]).is_err()
            && stream.measure(&[1e300]).is_ok()
    );
    assert!((0..5000).all(|_| stream.step(&[0.0]).is_ok()));
}
