//! Bad arguments and stored values get an error that names the cause.

use faer::Mat;
use proptest::prelude::*;
use serde_json::json;
use voltrain_lift::basis::{laguerre, principal_axes};
use voltrain_lift::{Lifted, Lifting, MAX_LAGS, Record, Span, Stream, lag_moments, simulate};

use crate::oracle::*;
use crate::support::liftings;

#[test]
fn bad_records() {
    assert_refused(Record::from_slices(&[1.0, 2.0], &[1.0]), "2 rows and the outputs 1");
    assert_refused(Record::from_slices(&[], &[]), "no rows");
    assert_refused(Record::new(Mat::zeros(3, 0).as_ref(), Mat::zeros(3, 1).as_ref()), "no inputs");
    assert_refused(Record::from_slices(&[1.0, f64::NAN], &[1.0; 2]), "input 1 is NaN in row 1");
    assert_refused(Record::from_slices(&[1.0; 2], &[f64::INFINITY, 1.0]), "output 1 is inf in row 0");
    assert!(Record::from_slices(&[1.0], &[f64::NAN]).unwrap().select_outputs(0..2).is_none());
}

#[test]
fn bad_liftings() {
    let lifting = || Lifting::new(2, 3).unwrap();
    assert_refused(Lifting::new(1, 0), "memory is 0");
    assert_refused(Lifting::new(0, 1), "no inputs");
    assert_refused(Lifting::new(usize::MAX, usize::MAX), "limit");
    assert_refused(lifting().with_delays(&[1]), "expected 2 delays");
    assert_refused(lifting().with_delays(&[0, usize::MAX]), "limit");
    assert_refused(lifting().with_scaling(&[0.0; 2], &[1.0, 0.0]), "scale is 0");
    assert_refused(lifting().with_scaling(&[0.0, f64::NAN], &[1.0; 2]), "offset is NaN");
    assert_refused(lifting().with_basis(Mat::zeros(5, 1)), "rows in the lag basis");
    assert_refused(lifting().with_basis(Mat::full(6, 1, f64::INFINITY)), "finite");
    assert_refused(lifting().with_more_memory(2), "do not shorten");
    assert_refused(lifting().embed(&random_train(1, 7, 2, 2, 0), &Lifting::new(2, 2).unwrap()), "cannot express");
    assert_refused(lifting().embed(&random_train(1, 6, 2, 2, 0), &lifting()), "features per core");
    assert_eq!(lifting().slope(9, usize::MAX), [0.0; 7]);
    assert_ne!(lifting().with_basis(Mat::zeros(6, 1)), lifting().with_basis(Mat::zeros(6, 2)));
}

#[test]
fn bad_bases() {
    assert_refused(laguerre(10, 1.0, 2), "pole is 1");
    assert_refused(laguerre(10, f64::NAN, 2), "pole is NaN");
    assert_refused(laguerre(10, 0.5, 11), "Laguerre functions is 11");
    assert_refused(principal_axes(Mat::ones(3, 2).as_ref(), Mat::ones(4, 4).as_ref(), 2), "lag moments");
    assert!(principal_axes(Mat::ones(3, 2).as_ref(), Mat::full(3, 3, f64::NAN).as_ref(), 2).is_err());
    for (columns, most, kept) in [(0, 2, 0), (30, 0, 0), (30, 2, 2)] {
        let axes = principal_axes(Mat::ones(3, columns).as_ref(), Mat::zeros(3, 3).as_ref(), most).unwrap();
        assert_eq!(axes.strengths, vec![0.0; kept]);
    }
}

#[test]
fn matrices_too_large_for_memory() {
    let (long, records) = (Lifting::new(1, MAX_LAGS).unwrap(), [Record::from_slices(&[1.0], &[1.0]).unwrap()]);
    let projected = Lifting::new(1, 1).unwrap().with_basis(Mat::ones(1, 1)).unwrap();
    assert_refused(laguerre(usize::MAX, 0.5, 2), "lower the memory");
    assert_refused(lag_moments(&long, &records, &[], |_, y| y), "lower the memory");
    assert_refused(projected.with_more_memory(MAX_LAGS), "lower the memory");
    assert_refused(projected.embed(&random_train(1, 2, 1, 1, 0), &long), "lower the memory");
}

#[test]
fn parts_that_do_not_belong_together() {
    let (lifting, records) = (Lifting::new(1, 2).unwrap(), [Record::from_slices(&[1.0; 4], &[1.0; 4]).unwrap()]);
    for span in [Span { record: 1, rows: 0..1 }, Span { record: 0, rows: 2..5 }] {
        assert_refused(Lifted::new(&lifting, &records, std::slice::from_ref(&span)), "do not exist");
        assert_refused(lag_moments(&lifting, &records, &[span], |_, y| y), "do not exist");
    }
    assert_refused(Lifted::whole(&lifting, Mat::zeros(4, 2).as_ref()), "expected 1 inputs");
    let rows = Lifted::whole(&lifting, records[0].inputs()).unwrap();
    assert_refused(rows.targets(&[], |_, y| y), "do not exist");
    assert_refused(simulate(&random_train(1, 4, 2, 2, 0), &rows), "features per core");
    assert_refused(Stream::new(&lifting, &[]), "no trains");
    assert_refused(Stream::new(&lifting, &[random_train(1, 3, 1, 1, 0), random_train(2, 3, 1, 1, 0)]), "outputs");
}

#[test]
fn inconsistent_stored_liftings() {
    let stored = serde_json::to_value(Lifting::new(2, 3).unwrap().with_basis(Mat::ones(6, 2)).unwrap()).unwrap();
    for (field, value, words) in [
        ("memory", json!(0), "memory is 0"),
        ("memory", json!(4), "rows in the lag basis"),
        ("delays", json!([0]), "offsets"),
        ("delays", json!([0, u64::MAX]), "limit"),
        ("scales", json!([1.0, -1.0]), "scale is -1"),
    ] {
        let mut changed = stored.clone();
        changed[field] = value;
        assert_refused(serde_json::from_value::<Lifting>(changed), words);
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn a_lifting_survives_storage(lifting in liftings()) {
        prop_assert_eq!(serde_json::from_str::<Lifting>(&serde_json::to_string(&lifting).unwrap()).unwrap(), lifting);
    }
}
