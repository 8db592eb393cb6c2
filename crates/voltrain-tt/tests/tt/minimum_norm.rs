use proptest::prelude::*;
use voltrain_tt::faer::{Mat, Par};
use voltrain_tt::linalg;

use crate::support::*;

fn solve(a: &Mat<f64>, b: &Mat<f64>, cutoff: f64) -> Mat<f64> {
    linalg::minimum_norm(a.clone(), b.as_ref(), cutoff, Par::Seq).unwrap()
}

/// The truncated solution from an SVD, and the relative error that rounding alone may cause in it.
fn truncated(svd: &linalg::Svd, b: &Mat<f64>, cutoff: f64) -> (Mat<f64>, f64) {
    let kept = svd.values.iter().filter(|&&value| value > cutoff * svd.values[0]);
    let reciprocals: Vec<f64> = kept.map(|value| value.recip()).collect();
    let x = times(compose(&svd.v, &reciprocals, &svd.u).as_ref(), b.as_ref());
    // A change E in the matrix moves x by about ‖E‖ ‖b‖ / (σ · gap), where σ is the last value kept.
    let dropped = svd.values.get(reciprocals.len()).unwrap_or(&0.0);
    let sensitivity = reciprocals.last().map_or(0.0, |r| b.norm_l2() * r / (r.recip() - dropped));
    let error = 4.0 * f64::EPSILON * norm(&svd.values) * sensitivity;
    let tolerance = 1e-12 + error / x.norm_l2().max(f64::MIN_POSITIVE);
    (x, tolerance)
}

#[track_caller]
fn check_against_svd(a: &Mat<f64>, cutoff: f64) {
    let b = gaussian(a.nrows(), 2, 9);
    let (expected, tolerance) = truncated(&linalg::svd(a.as_ref(), Par::Seq).unwrap(), &b, cutoff);
    assert_near(&solve(a, &b, cutoff), &expected, tolerance);
}

#[track_caller]
fn check_spectrum(m: usize, n: usize, values: Vec<f64>, cutoff: f64) {
    let svd = linalg::Svd { u: basis(m, values.len(), 1), v: basis(n, values.len(), 2), values };
    let b = gaussian(m, 3, 3);
    let (expected, tolerance) = truncated(&svd, &b, cutoff);
    assert_near(&solve(&compose(&svd.u, &svd.values, &svd.v), &b, cutoff), &expected, tolerance);
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn exact_rank_deficiency(m in 0..220_usize, n in 0..130_usize, rank in 0..150_usize, wide: bool, seed: u64) {
        let (m, n) = if wide { (n, m) } else { (m, n) };
        check_against_svd(&times(gaussian(m, rank, seed).as_ref(), gaussian(rank, n, !seed).as_ref()), 1e-13);
    }

    /// A plateau, then a steady fall through the cutoff, which lies midway between two values.
    #[test]
    fn graded_spectra(m in 2..260_usize, n in 2..160_usize, plateau in 0.0..1.0_f64, digits in 1..13_i32, steps in 1..30) {
        let plateau = (plateau * m.min(n) as f64) as usize;
        let fall = f64::from(digits) / (f64::from(steps) - 0.5);
        let values = (0..m.min(n)).map(|k| 10_f64.powf(-fall * k.saturating_sub(plateau) as f64));
        check_spectrum(m, n, values.collect(), 10_f64.powi(-digits));
    }
}

#[test]
fn values_just_either_side_of_the_cutoff() {
    for cutoff in [1e-4, 1e-8, 1e-10] {
        for (m, n) in [(300, 200), (200, 500), (700, 130)] {
            // The power method settles on the first of these spectra and not on the second.
            for decay in [0.5, 0.999] {
                let mut values: Vec<f64> = (0..120).map(|k| f64::powi(decay, k).max(0.2)).collect();
                values.extend([30.0, 1.02, 0.98, 0.3, 0.01].map(|factor| factor * cutoff));
                check_spectrum(m, n, values, cutoff);
            }
        }
    }
}

/// Pivoting leaves Kahan's matrix as it is, and its diagonal hides the one tiny singular value.
#[test]
fn a_diagonal_that_hides_the_rank() {
    for n in [40, 70, 90, 120] {
        let (sine, cosine) = 1.2_f64.sin_cos();
        let entry = |i: usize, j: usize| sine.powi(i as i32) * if i < j { -cosine } else { f64::from(i == j) };
        check_against_svd(&Mat::from_fn(n, n, entry), 1e-6);
    }
}

#[test]
fn zero_repeated_and_sparse_columns() {
    let source = gaussian(150, 60, 1);
    for (m, n) in [(150, 200), (150, 100), (150, 20), (1, 7), (7, 1)] {
        check_against_svd(&Mat::zeros(m, n), 1e-13);
        check_against_svd(&Mat::ones(m, n), 1e-13);
        check_against_svd(&Mat::from_fn(m, n, |i, j| f64::from(i == 2 * j)), 0.0);
        check_against_svd(&Mat::from_fn(m, n, |i, j| if j % 5 == 0 { 0.0 } else { source[(i, j / 4)] }), 1e-13);
    }
}

#[test]
fn scale_threads_and_repetition_change_nothing() {
    let (a, b) = (times(gaussian(500, 70, 1).as_ref(), gaussian(70, 400, 2).as_ref()), gaussian(500, 1, 3));
    let x = solve(&a, &b, 1e-13);
    assert_eq!(solve(&a, &b, 1e-13), x);
    assert_near(&linalg::minimum_norm(a.clone(), b.as_ref(), 1e-13, Par::rayon(2)).unwrap(), &x, 1e-12);
    for scale in [1e-250, 1e250] {
        assert_near(&(solve(&(&a * scale), &b, 1e-13) * scale), &x, 1e-12);
    }
    assert_eq!(solve(&(&a * 1e-300), &Mat::zeros(500, 1), 1e-13), Mat::<f64>::zeros(400, 1));
    assert_eq!(solve(&Mat::zeros(500, 400), &(&b * 1e300), 1e-13), Mat::<f64>::zeros(400, 1));
}
