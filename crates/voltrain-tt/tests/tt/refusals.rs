use voltrain_tt::faer::{Mat, Par};
use voltrain_tt::{Core, Entries, Error, TensorTrain, Truncation, linalg};

fn ones(left: usize, mode: usize, right: usize) -> Core {
    Core::from_fn(left, mode, right, |_, _, _| 1.0)
}

fn train(leading: usize, modes: &[usize]) -> TensorTrain {
    TensorTrain::random(leading, modes, &vec![2; modes.len() - 1], Entries::Normal, 0).unwrap()
}

#[test]
fn bad_cores() {
    assert!(matches!(Core::new(1, 0, 1, vec![]), Err(Error::ZeroSize { .. })));
    assert!(matches!(Core::new(1, 2, 1, vec![0.0]), Err(Error::Mismatch { expected: 2, found: 1, .. })));
    assert!(matches!(Core::new(1, 1, 1, vec![f64::NAN]), Err(Error::NotFinite { .. })));
    assert!(matches!(Core::new(usize::MAX, 2, 2, vec![]), Err(Error::TooLarge { .. })));
    assert_eq!(TensorTrain::new(vec![]), Err(Error::NoCores));
    assert_eq!(TensorTrain::new(vec![ones(1, 2, 2), ones(3, 2, 1)]), Err(Error::Bond { core: 0, right: 2, left: 3 }));
    assert!(matches!(TensorTrain::new(vec![ones(1, 2, 2)]), Err(Error::Mismatch { .. })));
    assert!(matches!(TensorTrain::new(vec![ones(1, 0, 1)]), Err(Error::ZeroSize { .. })));
}

#[test]
fn bad_operands() {
    let a = train(1, &[3, 3]);
    for b in [train(2, &[3, 3]), train(1, &[3, 4]), train(1, &[3])] {
        assert!(a.add(&b).is_err() && a.hadamard(&b).is_err() && a.inner(&b).is_err());
    }
    assert!(a.entry(1, &[0, 0]).is_err() && a.entry(0, &[0, 3]).is_err() && a.entry(0, &[0]).is_err());
    assert!(a.mode_product(2, Mat::zeros(3, 3).as_ref()).is_err());
    assert!(a.mode_product(0, Mat::zeros(3, 2).as_ref()).is_err());
    assert_eq!(a.round(Truncation::to_tolerance(-1.0)), Err(Error::Tolerance(-1.0)));
    assert_eq!(a.round(Truncation::to_rank(0)), Err(Error::ZeroMaxRank));
    assert!(matches!(a.scaled(1e200).inner(&a.scaled(1e200)), Err(Error::NotFinite { .. })));
}

#[test]
fn huge_shapes() {
    let dense = TensorTrain::from_dense(1, &[1 << 20; 5], &[], Truncation::to_rank(1));
    assert!(matches!(dense, Err(Error::TooLarge { .. })));
    let random = TensorTrain::random(1, &[4, 4], &[usize::MAX], Entries::Uniform, 0);
    assert!(matches!(random, Err(Error::TooLarge { .. })));
    let wide = TensorTrain::new(vec![ones(1, 1, 1 << 15), ones(1 << 15, 1, 1)]).unwrap();
    assert!(matches!(wide.hadamard(&wide), Err(Error::TooLarge { .. })));
}

#[test]
fn a_refused_replacement_changes_nothing() {
    let mut train = train(1, &[3, 3, 3]);
    train.orthogonalise(0).unwrap();
    let before = train.clone();
    assert!(train.orthogonalise(3).is_err());
    assert!(train.set_core(0, ones(1, 3, 3)).is_err());
    assert!(train.set_core(0, Core::from_fn(1, 3, 2, |_, _, _| f64::NAN)).is_err());
    assert!(matches!(train.set_pair(1, ones(2, 3, 2), ones(2, 3, 1), 1), Err(Error::CentreOutsidePair { .. })));
    assert!(matches!(train.set_pair(0, ones(1, 3, 2), ones(2, 3, 2), 2), Err(Error::CentreOutsidePair { .. })));
    assert!(matches!(train.set_pair(0, ones(1, 3, 2), ones(3, 3, 2), 1), Err(Error::Bond { .. })));
    assert_eq!(train, before);
}

#[test]
fn decompositions_refuse_nan_and_infinity() {
    for bad in [f64::NAN, f64::NEG_INFINITY] {
        let (good, par) = (Mat::<f64>::identity(20, 20), Par::Seq);
        let mut a = good.clone();
        a[(17, 3)] = bad;
        let errors = [
            linalg::qr(a.as_ref(), par).err(),
            linalg::triangular_factor(a.clone(), par).err(),
            linalg::svd(a.as_ref(), par).err(),
            linalg::symmetric_eigen(a.as_ref(), par).err(),
            linalg::cholesky(a.clone(), par).err(),
            linalg::minimum_norm(a.clone(), good.as_ref(), 1e-12, par).err(),
            linalg::minimum_norm(good, a.as_ref(), 1e-12, par).err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, Some(Error::NotFinite { .. }))), "{errors:?}");
    }
}
