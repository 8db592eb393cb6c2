//! Lag bases for [`Lifting::with_basis`](crate::Lifting::with_basis).
//!
//! A basis B is also a prior: a Tikhonov prior on a train over (1, Bᵀx) is the prior diag(1, BBᵀ)^⊗D on all the
//! Volterra kernels at once.

use faer::{Mat, MatRef, Par};
use voltrain_tt::linalg;

use crate::{Error, Result};

/// The first `functions` discrete Laguerre functions with a real `pole` in (−1, 1), as memory × functions.
pub fn laguerre(memory: usize, pole: f64, functions: usize) -> Result<Mat<f64>> {
    if pole.is_nan() || pole.abs() >= 1.0 {
        return Err(Error::BadValue { what: "the Laguerre pole", value: pole, expected: "between -1 and 1" });
    }
    if !(1..=memory).contains(&functions) {
        let what = "the number of Laguerre functions";
        let expected = "from 1 up to the memory";
        return Err(Error::BadValue { what, value: functions as f64, expected });
    }
    Error::check_size(memory, functions)?;
    let mut basis = Mat::zeros(memory, functions);
    for lag in 0..memory {
        basis[(lag, 0)] = (1.0 - pole * pole).sqrt() * pole.powi(lag as i32);
        // Each function is the one before through the all-pass filter (z⁻¹ − a) / (1 − a·z⁻¹).
        for k in 1..functions {
            let past = lag.checked_sub(1).map_or(0.0, |before| pole * basis[(before, k)] + basis[(before, k - 1)]);
            basis[(lag, k)] = past - pole * basis[(lag, k - 1)];
        }
    }
    Ok(basis)
}

/// One basis per input as a single block-diagonal basis, so that no feature mixes two inputs.
pub fn per_input(bases: &[MatRef<'_, f64>]) -> Mat<f64> {
    let mut joined = Mat::zeros(bases.iter().map(MatRef::nrows).sum(), bases.iter().map(MatRef::ncols).sum());
    bases.iter().fold((0, 0), |(row, column), basis| {
        joined.submatrix_mut(row, column, basis.nrows(), basis.ncols()).copy_from(basis);
        (row + basis.nrows(), column + basis.ncols())
    });
    joined
}

/// A basis rotated so that its features are uncorrelated on the data, strongest first.
#[derive(Debug, Clone)]
pub struct PrincipalAxes {
    /// The rotated basis. A rotation leaves BBᵀ, and so the prior, as it was.
    pub basis: Mat<f64>,
    /// The second moment of each feature.
    pub strengths: Vec<f64>,
}

/// The `most` strongest axes of `basis` under the second `moments` of the lags.
pub fn principal_axes(basis: MatRef<'_, f64>, moments: MatRef<'_, f64>, most: usize) -> Result<PrincipalAxes> {
    Error::check_count("rows of lag moments", basis.nrows(), moments.nrows())?;
    Error::check_count("columns of lag moments", basis.nrows(), moments.ncols())?;
    let product = |a: MatRef<'_, f64>, b: MatRef<'_, f64>| linalg::product(a, b, linalg::threads());
    let covariance = |b: &Mat<f64>, c: MatRef<'_, f64>| product(c.transpose(), product(moments, b.as_ref()).as_ref());
    let columns = basis.ncols();
    let kept = most.saturating_add(most / 2 + 8);
    let mut narrowed = basis.to_owned();
    if columns > kept {
        // Subspace iteration costs O(M²·kept) where a full decomposition costs O(M³). The start is a fixed chirp,
        // which is as good as a random one and needs no seed.
        let mut span =
            Mat::from_fn(columns, kept, |i, k| (0.7 * ((i + 1) * (k + 1)) as f64 + 1.3 * (i * i) as f64).sin());
        for _ in 0..3 {
            span = linalg::qr(covariance(&product(basis, span.as_ref()), basis).as_ref(), Par::Seq)?.0;
        }
        narrowed = product(basis, span.as_ref());
    }
    let axes = linalg::symmetric_eigen(covariance(&narrowed, narrowed.as_ref()).as_ref(), Par::Seq)?;
    let count = most.min(axes.values.len());
    let mut rotated = product(narrowed.as_ref(), axes.vectors.subcols(0, count));
    // An axis has no sign of its own; fixing one keeps the features from flipping with rounding in the data.
    for mut axis in rotated.col_iter_mut() {
        let lean: f64 = (0..axis.nrows()).map(|i| axis[i] * axis[i].abs() / (1.0 + i as f64).sqrt()).sum();
        axis *= faer::Scale(lean.signum());
    }
    Ok(PrincipalAxes { basis: rotated, strengths: axes.values[..count].iter().map(|value| value.max(0.0)).collect() })
}
