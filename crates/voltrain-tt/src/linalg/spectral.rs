//! Singular values and eigenvalues.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::svd::{ComputeSvdVectors, svd_scratch};
use faer::{Mat, MatRef, Par};

use super::guard::{normalise, worthwhile};
use super::householder;
use crate::error::{check_equal, check_finite};
use crate::{Error, Result};

/// The thin `A = U diag(values) Vᵀ` of an m × n matrix, with k = min(m, n).
#[derive(Clone, Debug, PartialEq)]
pub struct Svd {
    /// m × k, with orthonormal columns.
    pub u: Mat<f64>,
    /// The k singular values, largest first.
    pub values: Vec<f64>,
    /// n × k, with orthonormal columns.
    pub v: Mat<f64>,
}

/// `A = vectors · diag(values) · vectorsᵀ`.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigen {
    /// The eigenvalues, largest first.
    pub values: Vec<f64>,
    /// The orthonormal eigenvectors, one to a column.
    pub vectors: Mat<f64>,
}

/// The thin singular value decomposition.
pub fn svd(a: MatRef<'_, f64>, par: Par) -> Result<Svd> {
    if a.nrows() < a.ncols() {
        return svd(a.transpose(), par).map(Svd::transposed);
    }
    let mut a = a.to_owned();
    let scale = normalise("the matrix of an SVD", &mut a)?;
    let mut svd = if 2 * a.nrows() > 3 * a.ncols() {
        // faer would start a tall matrix with its own QR, which loses the smallest singular values.
        let (reflections, r) = householder::factor(a, par);
        let small = squarish_svd(r.as_ref(), par)?;
        Svd { u: reflections.expand(small.u.as_ref(), par), ..small }
    } else {
        squarish_svd(a.as_ref(), par)?
    };
    svd.values.iter_mut().for_each(|value| *value *= scale);
    check_finite("the list of singular values", &svd.values)?;
    Ok(svd)
}

impl Svd {
    fn transposed(self) -> Self {
        Self { u: self.v, values: self.values, v: self.u }
    }
}

fn squarish_svd(a: MatRef<'_, f64>, par: Par) -> Result<Svd> {
    let (rows, columns) = a.shape();
    if a.norm_max() == 0.0 {
        let u = Mat::identity(rows, columns);
        let v = Mat::identity(columns, columns);
        return Ok(Svd { u, values: vec![0.0; columns], v });
    }
    // The transpose has another bidiagonal form, and so is a second chance.
    let svd = try_svd(a, par).or_else(|| try_svd(a.transpose(), par).map(Svd::transposed));
    svd.ok_or(Error::NoConvergence { what: "SVD", rows, columns })
}

fn try_svd(a: MatRef<'_, f64>, par: Par) -> Option<Svd> {
    let (m, n) = a.shape();
    let size = m.min(n);
    let thin = ComputeSvdVectors::Thin;
    let par = worthwhile(par, m, n, n / 32);
    let mut u = Mat::zeros(m, size);
    let mut s = Diag::zeros(size);
    let mut v = Mat::zeros(n, size);
    let mut scratch = MemBuffer::new(svd_scratch::<f64>(m, n, thin, thin, par, Default::default()));
    let stack = MemStack::new(&mut scratch);
    faer::linalg::svd::svd(a, s.as_mut(), Some(u.as_mut()), Some(v.as_mut()), par, stack, Default::default()).ok()?;
    let finite = u.is_all_finite() && v.is_all_finite() && s.column_vector().is_all_finite();
    finite.then(|| Svd { u, values: s.column_vector().iter().copied().collect(), v })
}

/// The eigendecomposition of the symmetric matrix whose lower triangle is in `a`.
pub fn symmetric_eigen(a: MatRef<'_, f64>, par: Par) -> Result<Eigen> {
    let n = a.nrows();
    check_equal("the number of columns of a symmetric matrix", a.ncols(), n)?;
    let mut lower = Mat::zeros(n, n);
    lower.copy_from_triangular_lower(a);
    let scale = normalise("the matrix of an eigendecomposition", &mut lower)?;
    if lower.norm_max() == 0.0 {
        return Ok(Eigen { values: vec![0.0; n], vectors: Mat::identity(n, n) });
    }
    let par = worthwhile(par, n, n, n / 32);
    let mut s = Diag::zeros(n);
    let mut vectors = Mat::zeros(n, n);
    let mut scratch =
        MemBuffer::new(self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, par, Default::default()));
    let stack = MemStack::new(&mut scratch);
    let outcome = self_adjoint_evd(lower.as_ref(), s.as_mut(), Some(vectors.as_mut()), par, stack, Default::default());
    if outcome.is_err() || !vectors.is_all_finite() {
        return Err(Error::NoConvergence { what: "eigendecomposition", rows: n, columns: n });
    }
    let values: Vec<f64> = s.column_vector().iter().rev().map(|value| value * scale).collect();
    check_finite("the list of eigenvalues", &values)?;
    Ok(Eigen { values, vectors: vectors.reverse_cols().to_owned() })
}
