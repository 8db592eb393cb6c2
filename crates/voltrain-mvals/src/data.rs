//! The rows to fit, and what every core update can share about them.

use std::sync::OnceLock;

use faer::{Mat, MatRef, Par};
use voltrain_lift::block::{BLOCK, correlate, fold_blocks};
use voltrain_lift::{Rows, StoredRows};
use voltrain_tt::TensorTrain;
use voltrain_tt::linalg::{self, Eigen};

use crate::design::added;
use crate::{Error, Result};

/// Lifted rows U (N × I) and the outputs Y (N × L) measured in them.
pub struct Data<'a> {
    rows: &'a dyn Rows,
    targets: &'a StoredRows,
    energy: f64,
    axes: OnceLock<Result<Eigen>>,
    kernel: OnceLock<Mat<f64>>,
}

impl<'a> Data<'a> {
    /// Pairs rows with their outputs.
    pub fn new(rows: &'a dyn Rows, targets: &'a StoredRows) -> Result<Self> {
        voltrain_lift::Error::check_count("rows of output", rows.count(), targets.count())?;
        if rows.count() == 0 || rows.width() == 0 || targets.width() == 0 {
            return Err(voltrain_lift::Error::Empty("rows to fit").into());
        }
        let columns = (0..targets.blocks()).flat_map(|index| targets.columns(index));
        let energy: f64 = columns.map(|column| column.iter().map(|y| y * y).sum::<f64>()).sum();
        if !energy.is_finite() {
            return Err(Error::Overflow);
        }
        Ok(Self { rows, targets, energy, axes: OnceLock::new(), kernel: OnceLock::new() })
    }

    /// U.
    pub fn rows(&self) -> &'a dyn Rows {
        self.rows
    }

    /// Y.
    pub fn targets(&self) -> &'a StoredRows {
        self.targets
    }

    /// ‖Y‖².
    pub fn energy(&self) -> f64 {
        self.energy
    }

    /// Refuses a train that does not map these rows to these outputs.
    pub fn check_train(&self, train: &TensorTrain) -> Result<()> {
        let check = voltrain_lift::Error::check_count;
        train.cores().iter().try_for_each(|core| check("features per core", self.rows.width(), core.mode()))?;
        Ok(check("outputs", train.leading_rank(), self.targets.width())?)
    }

    /// The eigendecomposition of UᵀU / N, computed on first use.
    pub fn axes(&self) -> Result<&Eigen> {
        let width = self.rows.width();
        let sum = |blocks| {
            let mut sum = vec![0.0; width * width];
            let mut scratch = Vec::new();
            for index in blocks {
                let lifted = self.rows.block(index, &mut scratch);
                correlate(&mut sum, lifted, lifted);
            }
            sum
        };
        let decompose = || {
            let sum = fold_blocks(self.rows.blocks(), (2 * BLOCK * width * width) as f64, &sum, &added);
            let moments = MatRef::from_column_major_slice(&sum, width, width) / self.rows.count() as f64;
            Ok(linalg::symmetric_eigen(moments.as_ref(), Par::Seq)?)
        };
        cached(&self.axes, decompose).as_ref().map_err(Error::clone)
    }

    /// The lower triangle of UUᵀ with a row per sample and output, which `compute` gives on first use.
    pub(crate) fn kernel(&self, compute: impl FnOnce() -> Mat<f64>) -> &Mat<f64> {
        cached(&self.kernel, compute)
    }
}

/// Computes outside the lock: a thread that waits for its own parallel work picks up other fits, and one of those
/// may ask for the same value.
fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}
