use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{from_str, from_value, json, to_string, to_value};
use voltrain_tt::faer::Mat;
use voltrain_tt::{Entries, TensorTrain, TtMatrix};

use crate::support::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Fields {
    #[serde(with = "voltrain_tt::mat_serde")]
    full: Mat<f64>,
    #[serde(with = "voltrain_tt::mat_serde::lower")]
    lower: Mat<f64>,
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn trains_round_trip_exactly(mut train in trains(), centre in 0..7_usize) {
        if centre < train.order() {
            train.orthogonalise(centre).unwrap();
        }
        prop_assert_eq!(from_str::<TensorTrain>(&to_string(&train).unwrap()).unwrap(), train);
    }

    #[test]
    fn matrices_round_trip_exactly(rows in 0..5_usize, columns in 0..5_usize) {
        let mut lower = Mat::zeros(rows, rows);
        lower.copy_from_triangular_lower(gaussian(rows, rows, 1));
        let fields = Fields { full: gaussian(rows, columns, 2), lower };
        prop_assert_eq!(from_str::<Fields>(&to_string(&fields).unwrap()).unwrap(), fields);
    }
}

#[test]
fn a_false_centre_is_dropped() {
    let train = TensorTrain::random(1, &[3; 3], &[2; 2], Entries::Normal, 0).unwrap();
    for centre in [0, 1, 2, 3, usize::MAX] {
        let mut stored = to_value(&train).unwrap();
        stored["centre"] = json!(centre);
        assert_eq!(from_value::<TensorTrain>(stored).unwrap(), train);
    }
}

#[test]
fn damaged_trains_are_refused() {
    let matrix = TtMatrix::new(TensorTrain::random(1, &[4; 2], &[2], Entries::Normal, 0).unwrap(), &[2, 2]).unwrap();
    assert_eq!(from_value::<TtMatrix>(to_value(&matrix).unwrap()).unwrap(), matrix);
    for (path, value, cause) in [
        ("/train/cores", json!([]), "at least one core"),
        ("/train/cores/0/left", json!(usize::MAX), "exceeds the limit"),
        ("/train/cores/0/data", json!([1.0]), "number of entries"),
        ("/train/cores/1", json!({"left": 1, "mode": 1, "right": 1, "data": [1.0]}), "left rank 1"),
        ("/row_modes/0", json!(0), "multiple"),
    ] {
        let mut stored = to_value(&matrix).unwrap();
        *stored.pointer_mut(path).unwrap() = value;
        let message = from_value::<TtMatrix>(stored).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_matrices_are_refused() {
    let fields = Fields { full: Mat::zeros(0, 2), lower: Mat::identity(3, 3) };
    assert_eq!(to_value(&fields).unwrap()["lower"]["data"], json!([1.0, 0.0, 0.0, 1.0, 0.0, 1.0]));
    for (path, size) in
        [("/full/rows", 1), ("/full/columns", usize::MAX), ("/lower/size", 2), ("/lower/size", usize::MAX)]
    {
        let mut stored = to_value(&fields).unwrap();
        *stored.pointer_mut(path).unwrap() = json!(size);
        assert!(from_value::<Fields>(stored).is_err(), "{path}");
    }
    assert!(to_value(Fields { lower: Mat::zeros(2, 3), ..fields }).is_err());
}
