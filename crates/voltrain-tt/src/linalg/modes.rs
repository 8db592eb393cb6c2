//! Eigenvalues of a matrix that need not be symmetric, in real arithmetic.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, evd_real, evd_scratch};
use faer::{Mat, MatRef, Par, c64};

use super::guard::normalise;
use crate::error::check_equal;
use crate::{Error, Result};

/// `A · vectors = vectors · blocks()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Modes {
    /// The eigenvalues: first the complex ones, each followed by its conjugate, then the real ones, largest first.
    pub values: Vec<c64>,
    /// The eigenvectors, one to a column. A complex pair has the real and imaginary parts of its first one's.
    pub vectors: Mat<f64>,
}

impl Modes {
    /// The eigenvalues as a real matrix, with `[a b; −b a]` on the diagonal for each pair a ± bi.
    pub fn blocks(&self) -> Mat<f64> {
        Mat::from_fn(self.values.len(), self.values.len(), |i, j| match i ^ j {
            0 => self.values[i].re,
            1 => self.values[i].im,
            _ => 0.0,
        })
    }
}

/// The eigendecomposition of a square matrix, on one thread.
pub fn eigen(a: MatRef<'_, f64>) -> Result<Modes> {
    let n = a.nrows();
    check_equal("the number of columns of a square matrix", a.ncols(), n)?;
    let mut a = a.to_owned();
    let scale = normalise("the matrix of an eigendecomposition", &mut a)?;
    if a.norm_max() == 0.0 {
        return Ok(Modes { values: vec![c64::ZERO; n], vectors: Mat::identity(n, n) });
    }
    let mut real = Diag::zeros(n);
    let mut imaginary = Diag::zeros(n);
    let mut vectors = Mat::zeros(n, n);
    let size = evd_scratch::<f64>(n, ComputeEigenvectors::No, ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(size);
    let stack = MemStack::new(&mut scratch);
    let right = Some(vectors.as_mut());
    let outcome =
        evd_real(a.as_ref(), real.as_mut(), imaginary.as_mut(), None, right, Par::Seq, stack, Default::default());
    if outcome.is_err() || !real.column_vector().is_all_finite() {
        return Err(Error::NoConvergence { what: "eigendecomposition", rows: n, columns: n });
    }
    let (mut order, mut singles): (Vec<usize>, Vec<usize>) = (0..n).partition(|&k| imaginary[k] != 0.0);
    singles.sort_by(|&j, &k| real[k].total_cmp(&real[j]));
    order.extend(singles);
    Ok(Modes {
        values: order.iter().map(|&k| c64::new(real[k] * scale, imaginary[k] * scale)).collect(),
        vectors: Mat::from_fn(n, n, |i, j| vectors[(i, order[j])]),
    })
}
