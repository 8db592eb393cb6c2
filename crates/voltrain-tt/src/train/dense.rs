//! Entries, and conversion to and from the dense tensor.
//!
//! Dense order is first index fastest: entry `(l, i₀, i₁, …)` is at `l + L (i₀ + I₀ (i₁ + …))`.

use faer::{Mat, MatRef, Par};

use super::round::TruncatingSweep;
use super::{Rounded, TensorTrain, Truncation};
use crate::error::{check_equal, check_finite, check_index};
use crate::{Core, Error, Result, linalg, size};

impl TensorTrain {
    /// The entry at leading index `leading` (0 for an ordinary train) and one `index` per core. O(R²) per core.
    pub fn entry(&self, leading: usize, index: &[usize]) -> Result<f64> {
        check_index("leading index", leading, self.leading_rank())?;
        check_equal("the number of indices", index.len(), self.order())?;
        let mut row = Mat::from_fn(1, self.leading_rank(), |_, l| f64::from(l == leading));
        for (core, &i) in self.cores.iter().zip(index) {
            check_index("index", i, core.mode())?;
            row = linalg::product(row.as_ref(), core.slice(i), Par::Seq);
        }
        check_finite("the entry", row.col_as_slice(0))?;
        Ok(row[(0, 0)])
    }

    /// All entries, with `(l, i₀, i₁, …)` at `l + L (i₀ + I₀ (i₁ + …))`.
    ///
    /// More than [`MAX_ENTRIES`](crate::MAX_ENTRIES) are refused.
    pub fn to_dense(&self) -> Result<Vec<f64>> {
        size::entries(&[vec![self.leading_rank()], self.modes()].concat())?;
        let mut dense = self.cores[0].clone();
        for core in &self.cores[1..] {
            dense = core.absorb_left(dense.left_unfolding(), linalg::threads())?;
        }
        Ok(dense.into_data())
    }

    /// Decomposes a dense tensor, in the order of [`to_dense`](Self::to_dense), by TT-SVD. The last core is the centre.
    pub fn from_dense(leading: usize, modes: &[usize], dense: &[f64], truncation: Truncation) -> Result<Rounded> {
        let (&last, others) = modes.split_last().ok_or(Error::NoCores)?;
        check_equal("the number of dense entries", dense.len(), size::entries(&[&[leading], modes].concat())?)?;
        check_finite("the dense tensor", dense)?;
        let mut sweep = TruncatingSweep::new(truncation, modes.len())?;
        let mut rest: Option<Core> = None;
        for &mode in others {
            let (rank, data) = rest.as_ref().map_or((leading, dense), |rest| (rest.left(), rest.data()));
            let rows = rank * mode;
            rest = Some(sweep.split(mode, MatRef::from_column_major_slice(data, rows, data.len() / rows))?);
        }
        sweep.finish(rest.map_or_else(|| Core::new(leading, last, 1, dense.to_vec()), Ok)?)
    }
}
