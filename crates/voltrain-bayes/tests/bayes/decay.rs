//! The decaying prior against its formula.

use faer::Mat;
use proptest::prelude::*;
use voltrain_bayes::Decay;
use voltrain_lift::basis::per_input;

use crate::oracle::*;

fn formula(Decay { time, smoothness, gain }: Decay, memory: usize) -> Mat<f64> {
    Mat::from_fn(memory, memory, |i, j| {
        gain * gain * (-((i + j) as f64) / (2.0 * time)).exp() * (-(i.abs_diff(j) as f64) / smoothness).exp()
    })
}

fn decays() -> impl Strategy<Value = Decay> {
    (2.0..50.0, 0.1..50.0, 0.1..10.0).prop_map(|(time, smoothness, gain)| Decay { time, smoothness, gain })
}

#[test]
fn a_fast_decay_over_a_long_memory_stays_finite() {
    let decay = Decay { time: 0.1, smoothness: 0.01, gain: 1.0 };
    let (diagonal, below) = decay.inverse(500).unwrap();
    assert!(diagonal.iter().chain(&below).all(|entry| entry.is_finite()));
    assert!(Decay::basis(&[decay], 500).unwrap().is_all_finite());
}

#[test]
fn bad_decays() {
    let good = Decay { time: 5.0, smoothness: 5.0, gain: 1.0 };
    assert_refused(Decay::basis(&[good, Decay { time: 0.0, ..good }], 3), "decay time is 0");
    assert_refused(Decay::basis(&[good], usize::MAX), "lower the memory");
    assert_refused(good.inverse(usize::MAX), "lower the memory");
    assert_refused(Decay { smoothness: f64::NAN, ..good }.inverse(3), "smoothness is NaN");
    assert_refused(Decay { gain: -1.0, ..good }.output_variance(Mat::zeros(2, 2).as_ref()), "gain is -1");
    assert_refused(good.output_variance(Mat::zeros(2, 3).as_ref()), "lag moments");
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn the_basis_is_a_factor_of_the_covariance(first in decays(), second in decays(), memory in 1..20_usize) {
        let expected = per_input(&[formula(first, memory).as_ref(), formula(second, memory).as_ref()]);
        assert_near(&gram(&transposed(&Decay::basis(&[first, second], memory).unwrap())), &expected, 1e-12);
    }

    #[test]
    fn the_inverse_is_tridiagonal(decay in decays(), memory in 1..20_usize) {
        let (diagonal, below) = decay.inverse(memory).unwrap();
        let entry = |i: usize, j: usize| match i.abs_diff(j) {
            0 => diagonal[i],
            1 => below[i.min(j)],
            _ => 0.0,
        };
        assert_near(&times(&Mat::from_fn(memory, memory, entry), &formula(decay, memory)), &Mat::identity(memory, memory), 1e-9);
    }

    #[test]
    fn the_output_variance_is_a_trace(decay in decays(), memory in 1..20_usize, seed: u64) {
        let moments = gram(&gaussian(30, memory, seed));
        let expected = times(&formula(decay, memory), &moments).diagonal().column_vector().sum();
        prop_assert!((decay.output_variance(moments.as_ref()).unwrap() / expected - 1.0).abs() < 1e-12);
    }
}
