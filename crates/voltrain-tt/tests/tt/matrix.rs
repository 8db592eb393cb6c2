use proptest::prelude::*;
use voltrain_tt::faer::{Mat, MatRef};
use voltrain_tt::{Entries, TensorTrain, Truncation, TtMatrix};

use crate::support::*;

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_matrix_acts_like_its_dense_form(vector in trains(), rows in prop::array::uniform5(1..4_usize), seed: u64) {
        let (rows, columns) = (&rows[..vector.order()], vector.modes());
        let full = gaussian(rows.iter().product(), columns.iter().product(), seed);
        let matrix = TtMatrix::from_dense(rows, &columns, full.as_ref(), Truncation::to_tolerance(0.0)).unwrap().train;
        prop_assert_eq!(&matrix.column_modes(), &columns);
        assert_near(&matrix.to_dense().unwrap(), &full, 1e-12);
        let (i, j) = (seed as usize % full.nrows(), seed as usize / 7 % full.ncols());
        prop_assert!((matrix.entry(&digits(i, rows), &digits(j, &columns)).unwrap() - full[(i, j)]).abs() < 1e-11);

        let leading = vector.leading_rank();
        let fibres = |train: &TensorTrain| {
            let entries = dense(train);
            MatRef::from_row_major_slice(&entries, entries.len() / leading, leading).to_owned()
        };
        assert_near(&fibres(&matrix.apply(&vector).unwrap()), &times(full.as_ref(), fibres(&vector).as_ref()), 1e-11);
    }
}

#[test]
fn a_kronecker_product_has_rank_one() {
    let (fast, slow) = (gaussian(2, 3, 1), gaussian(4, 5, 2));
    let full = Mat::from_fn(8, 15, |i, j| fast[(i % 2, j % 3)] * slow[(i / 2, j / 3)]);
    let matrix = TtMatrix::from_dense(&[2, 4], &[3, 5], full.as_ref(), Truncation::to_tolerance(1e-12)).unwrap().train;
    assert_eq!(matrix.train().ranks(), [1]);
}

#[test]
fn shapes_are_checked() {
    let train = |leading, modes: &[usize]| TensorTrain::random(leading, modes, &[2], Entries::Normal, 0).unwrap();
    for rows in [&[4, 2][..], &[0, 2], &[2]] {
        assert!(TtMatrix::new(train(1, &[6, 6]), rows).is_err());
    }
    assert!(TtMatrix::new(train(2, &[6, 6]), &[2, 2]).is_err());
    let matrix = TtMatrix::new(train(1, &[6, 6]), &[2, 2]).unwrap();
    assert!(matrix.apply(&train(1, &[3, 2])).is_err());
    assert!(matrix.entry(&[2, 0], &[0, 0]).is_err());
    assert!(TtMatrix::from_dense(&[2, 2], &[2, 2], gaussian(4, 5, 0).as_ref(), Truncation::to_rank(2)).is_err());
}
