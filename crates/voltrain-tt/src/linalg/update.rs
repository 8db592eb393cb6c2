//! Adding rows to a Cholesky factor without squaring it.

use faer::linalg::cholesky::llt::update::rank_r_update_clobber;
use faer::{Col, Mat};

use crate::error::{check_equal, check_finite};
use crate::{Error, Result};

/// Replaces the factor L by that of L Lᵀ + W Wᵀ, where W is `columns`. 2n² operations per column.
pub fn cholesky_update(lower: &mut Mat<f64>, mut columns: Mat<f64>) -> Result<()> {
    let size = lower.nrows();
    check_equal("the number of columns of a Cholesky factor", lower.ncols(), size)?;
    check_equal("the number of rows of a Cholesky update", columns.nrows(), size)?;
    (0..columns.ncols()).try_for_each(|j| check_finite("a Cholesky update", columns.col_as_slice(j)))?;
    let mut weights = Col::<f64>::ones(columns.ncols());
    rank_r_update_clobber(lower.as_mut(), columns.as_mut(), weights.as_diagonal_mut())
        .map_err(|_| Error::NotPositiveDefinite { size, jitter: 0.0 })
}
