//! Laguerre functions and principal axes.

use faer::Mat;
use proptest::prelude::*;
use voltrain_lift::basis::{laguerre, per_input, principal_axes};

use crate::oracle::*;

fn diagonal(values: &[f64]) -> Mat<f64> {
    Mat::from_fn(values.len(), values.len(), |i, j| if i == j { values[i] } else { 0.0 })
}

#[test]
fn laguerre_functions_with_a_pole_at_zero_are_the_lags() {
    assert_eq!(laguerre(5, 0.0, 3).unwrap(), Mat::<f64>::identity(5, 3));
}

#[test]
fn bases_of_several_inputs_do_not_mix() {
    let joined = per_input(&[faer::mat![[1.0], [2.0]].as_ref(), faer::mat![[3.0, 4.0]].as_ref()]);
    assert_eq!(joined, faer::mat![[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 4.0]]);
}

#[test]
fn the_strongest_axes_of_a_wide_basis_are_found_at_any_scale() {
    for scale in [1e-14, 1.0, 1e10] {
        let strengths: Vec<_> = (0..150).map(|k| scale * 0.6_f64.powi(k * 7 % 150)).collect();
        let axes = principal_axes(Mat::identity(150, 150).as_ref(), diagonal(&strengths).as_ref(), 6).unwrap();
        let expected: Vec<_> = (0..6).map(|k| scale * 0.6_f64.powi(k)).collect();
        assert_near(&diagonal(&axes.strengths), &diagonal(&expected), 1e-8);
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn laguerre_functions_are_orthonormal(pole in -0.85..0.85, functions in 1..9_usize) {
        let basis = laguerre(600, pole, functions).unwrap();
        assert_near(&gram(&basis), &Mat::identity(functions, functions), 1e-11);
        prop_assert!((basis[(3, 0)] - pole * basis[(2, 0)]).abs() < 1e-15);
    }

    #[test]
    fn principal_axes_decorrelate_the_features_and_keep_the_prior(columns in 1..12_usize, seed: u64) {
        let (basis, lags) = (gaussian(14, columns, seed), gaussian(50, 14, !seed));
        let axes = principal_axes(basis.as_ref(), gram(&lags).as_ref(), usize::MAX).unwrap();
        prop_assert!(axes.strengths.is_sorted_by(|a, b| a >= b));
        assert_near(&gram(&times(&lags, &axes.basis)), &diagonal(&axes.strengths), 1e-11);
        assert_near(&gram(&transposed(&axes.basis)), &gram(&transposed(&basis)), 1e-11);
    }
}
