use proptest::prelude::*;
use voltrain_tt::faer::{Accum, Mat, Par};
use voltrain_tt::{Error, linalg};

use crate::support::*;

fn check_qr_and_svd(a: &Mat<f64>, par: Par) {
    let (q, r) = linalg::qr(a.as_ref(), par).unwrap();
    assert_orthonormal(q.as_ref());
    assert_near(&times(q.as_ref(), r.as_ref()), a, 1e-13);
    assert!((0..r.nrows()).all(|i| r[(i, i)] >= 0.0 && (0..i).all(|j| r[(i, j)] == 0.0)));
    assert_eq!(linalg::triangular_factor(a.clone(), par).unwrap(), r);

    let svd = linalg::svd(a.as_ref(), par).unwrap();
    assert_orthonormal(svd.u.as_ref());
    assert_orthonormal(svd.v.as_ref());
    assert!(svd.values.is_sorted_by(|a, b| a >= b) && svd.values.iter().all(|&value| value >= 0.0));
    assert_near(&compose(&svd.u, &svd.values, &svd.v), a, 1e-13);
}

/// NaN above the diagonal shows whether that part is read.
fn lower_only(a: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| if i < j { f64::NAN } else { a[(i, j)] })
}

fn check_eigen(a: &Mat<f64>) {
    let eigen = linalg::symmetric_eigen(lower_only(a).as_ref(), Par::Seq).unwrap();
    assert_orthonormal(eigen.vectors.as_ref());
    assert!(eigen.values.is_sorted_by(|a, b| a >= b));
    assert_near(&compose(&eigen.vectors, &eigen.values, &eigen.vectors), a, 1e-13);
}

fn gram(size: usize, rank: usize, seed: u64) -> Mat<f64> {
    let factor = gaussian(size, rank, seed);
    times(factor.as_ref(), factor.transpose())
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn factors_multiply_back(m in 0..170_usize, n in 0..170_usize, rank in 0..200_usize, seed: u64) {
        check_qr_and_svd(&times(gaussian(m, rank, seed).as_ref(), gaussian(rank, n, !seed).as_ref()), Par::Seq);
        check_eigen(&gram(n, rank, seed));
    }

    #[test]
    fn cholesky_solves(n in 0..200_usize, seed: u64) {
        let (a, x) = (gram(n, 2 * n, seed), gaussian(n, 3, seed));
        let factor = linalg::cholesky(lower_only(&a), Par::Seq).unwrap();
        prop_assert_eq!(factor.jitter, 0.0);
        assert_near(&times(factor.lower.as_ref(), factor.lower.transpose()), &a, 1e-14);
        let mut solution = times(a.as_ref(), x.as_ref());
        factor.solve(solution.as_mut(), Par::Seq);
        assert_near(&solution, &x, 1e-11);
    }

    #[test]
    fn products_match_the_definition(n in 0..40_usize, k in 0..40_usize, seed: u64) {
        let (lhs, rhs, start) = (gaussian(n, k, seed), gaussian(k, n, !seed), gaussian(n, n, 0));
        let product = times(lhs.as_ref(), rhs.as_ref());
        for (accum, kept) in [(Accum::Replace, 0.0), (Accum::Add, 1.0)] {
            let (mut full, mut lower, expected) = (start.clone(), start.clone(), &start * kept + &product * 2.0);
            linalg::matmul(full.as_mut(), accum, lhs.as_ref(), rhs.as_ref(), 2.0, Par::Seq);
            linalg::matmul_lower(lower.as_mut(), accum, lhs.as_ref(), rhs.as_ref(), 2.0, Par::Seq);
            assert_near(&full, &expected, 1e-13);
            assert_near(&lower, &Mat::from_fn(n, n, |i, j| if i < j { start[(i, j)] } else { expected[(i, j)] }), 1e-13);
        }
    }
}

/// Above 128 rows faer changes algorithm, to one whose accuracy depends on the scale.
#[test]
fn decompositions_ignore_the_scale() {
    for scale in [1e-280, 1e-100, 1e-14, 1e10, 1e100, 1e280] {
        check_eigen(&(gram(160, 200, 1) * scale));
        check_qr_and_svd(&(gaussian(170, 150, 2) * scale), Par::Seq);
    }
}

#[test]
fn structured_and_empty_matrices_decompose() {
    for (m, n) in [(0, 0), (0, 3), (3, 0), (1, 1), (5, 9), (140, 140), (300, 135)] {
        for a in [
            Mat::zeros(m, n),
            Mat::identity(m, n),
            Mat::ones(m, n),
            Mat::from_fn(m, n, |i, j| f64::from(i == 2 * j + 1)),
        ] {
            check_qr_and_svd(&a, Par::Seq);
            check_eigen(&times(a.transpose(), a.as_ref()));
        }
    }
}

#[test]
fn threads_give_valid_factors() {
    check_qr_and_svd(&gaussian(900, 200, 3), Par::rayon(2));
    let pool = |count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
    assert_eq!(pool(1).install(linalg::threads), Par::Seq);
    assert_eq!(pool(3).install(linalg::threads), Par::rayon(3));
}

#[test]
fn the_svd_of_a_tall_matrix_keeps_its_smallest_values() {
    let values = [1.0, 1e-6, 1e-12, 1e-13];
    let a = compose(&basis(5000, 4, 1), &values, &basis(4, 4, 2));
    let found = linalg::svd(a.as_ref(), Par::Seq).unwrap().values;
    assert!(found.iter().zip(values).all(|(found, value)| (found / value - 1.0).abs() < 0.01), "{found:?}");
}

#[test]
fn jitter_is_relative_and_reported() {
    for (n, scale) in [(7, 1.0), (64, 1e-30), (151, 1e30), (300, 1.0)] {
        let mut a = gram(n, 3, 4) * scale;
        let mean = (0..n).map(|i| a[(i, i)]).sum::<f64>() / n as f64;
        (0..n).for_each(|i| a[(i, i)] -= 1e-9 * mean);
        let factor = linalg::cholesky(lower_only(&a), Par::Seq).unwrap();
        assert!((1e-9..1.1e-8).contains(&factor.jitter), "{}", factor.jitter);
        (0..n).for_each(|i| a[(i, i)] += factor.jitter * mean);
        assert_near(&times(factor.lower.as_ref(), factor.lower.transpose()), &a, 1e-14);
    }
    for hopeless in [Mat::zeros(3, 3), Mat::from_fn(3, 3, |i, j| if i == j { 1.0 } else { 2.0 })] {
        assert!(matches!(linalg::cholesky(hopeless, Par::Seq), Err(Error::NotPositiveDefinite { size: 3, .. })));
    }
}
