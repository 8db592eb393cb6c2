//! Matrices in tensor-train form.

use faer::{Accum, Mat, MatMut, MatRef};
use serde::{Deserialize, Serialize};

use crate::error::{check_equal, check_index};
use crate::{Core, Error, Result, Rounded, TensorTrain, Truncation, linalg, size};

/// An `I₀ I₁ ⋯ × J₀ J₁ ⋯` matrix whose entry `([i₀ i₁ …], [j₀ j₁ …])` is `A₀[i₀, j₀] A₁[i₁, j₁] ⋯`.
///
/// ```text
///  i₀    i₁    i₂
///  │     │     │
///  A₀ ── A₁ ── A₂
///  │     │     │
///  j₀    j₁    j₂
/// ```
///
/// In a row or column number the first index runs fastest. The cores are held as a [`TensorTrain`] whose index at core
/// d is `i + I_d · j`. Sums, norms and rounding are those of that [`train`](Self::train).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct TtMatrix {
    train: TensorTrain,
    row_modes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename = "TtMatrix")]
struct Unchecked {
    train: TensorTrain,
    row_modes: Vec<usize>,
}

impl TryFrom<Unchecked> for TtMatrix {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::new(stored.train, &stored.row_modes)
    }
}

impl TtMatrix {
    /// Reads each mode of `train` as a row mode times a column mode. The leading rank must be 1.
    pub fn new(train: TensorTrain, row_modes: &[usize]) -> Result<Self> {
        check_equal("the leading rank of a TT matrix", train.leading_rank(), 1)?;
        check_equal("the number of row modes", row_modes.len(), train.order())?;
        for (core, (mode, &rows)) in train.modes().into_iter().zip(row_modes).enumerate() {
            if !mode.is_multiple_of(rows) {
                return Err(Error::RowMode { core, rows, mode });
            }
        }
        Ok(Self { train, row_modes: row_modes.to_vec() })
    }

    /// The cores, each with its row and column index merged.
    pub fn train(&self) -> &TensorTrain {
        &self.train
    }

    /// The row mode I of each core.
    pub fn row_modes(&self) -> &[usize] {
        &self.row_modes
    }

    /// The column mode J of each core.
    pub fn column_modes(&self) -> Vec<usize> {
        self.train.cores().iter().zip(&self.row_modes).map(|(core, rows)| core.mode() / rows).collect()
    }

    /// The entry at one `row` index and one `column` index per core.
    pub fn entry(&self, row: &[usize], column: &[usize]) -> Result<f64> {
        check_equal("the number of row indices", row.len(), self.train.order())?;
        check_equal("the number of column indices", column.len(), self.train.order())?;
        let merged = self.column_modes().into_iter().enumerate().map(|(d, columns)| {
            check_index("row index", row[d], self.row_modes[d])?;
            check_index("column index", column[d], columns)?;
            Ok(row[d] + self.row_modes[d] * column[d])
        });
        self.train.entry(0, &merged.collect::<Result<Vec<_>>>()?)
    }

    /// The whole matrix. More than [`MAX_ENTRIES`](crate::MAX_ENTRIES) entries are refused.
    pub fn to_dense(&self) -> Result<Mat<f64>> {
        let tensor = self.train.to_dense()?;
        let (rows, columns) = offsets(&self.row_modes, &self.column_modes());
        Ok(Mat::from_fn(rows.len(), columns.len(), |i, j| tensor[rows[i] + columns[j]]))
    }

    /// Decomposes a dense matrix by TT-SVD. Its sides must be the products of the modes.
    pub fn from_dense(
        row_modes: &[usize],
        column_modes: &[usize],
        dense: MatRef<'_, f64>,
        truncation: Truncation,
    ) -> Result<Rounded<Self>> {
        check_equal("the number of column modes", column_modes.len(), row_modes.len())?;
        check_equal("the number of rows of the matrix", dense.nrows(), size::entries(row_modes)?)?;
        check_equal("the number of columns of the matrix", dense.ncols(), size::entries(column_modes)?)?;
        let mut tensor = vec![0.0; size::entries(&[dense.nrows(), dense.ncols()])?];
        let (rows, columns) = offsets(row_modes, column_modes);
        for (values, column) in dense.col_iter().zip(columns) {
            values.iter().zip(&rows).for_each(|(&value, row)| tensor[row + column] = value);
        }
        let modes: Vec<usize> = row_modes.iter().zip(column_modes).map(|(rows, columns)| rows * columns).collect();
        let Rounded { train, error_bound } = TensorTrain::from_dense(1, &modes, &tensor, truncation)?;
        Ok(Rounded { train: Self::new(train, row_modes)?, error_bound })
    }

    /// This matrix times `vector`, whose modes must be the column modes, for each of its leading indices.
    ///
    /// Inner ranks multiply: O(I J R² S²) per core, for ranks R and S.
    pub fn apply(&self, vector: &TensorTrain) -> Result<TensorTrain> {
        check_equal("the order of the train", vector.order(), self.train.order())?;
        let cores = self.train.cores().iter().zip(&self.row_modes).zip(vector.cores());
        TensorTrain::new(cores.map(|((ours, &rows), theirs)| apply_core(ours, rows, theirs)).collect::<Result<_>>()?)
    }
}

/// `out[(s, r), i, (s', r')] = Σⱼ vector[s, j, s'] · matrix[r, (i, j), r']`, as one product for each `(s', r')`.
fn apply_core(matrix: &Core, rows: usize, vector: &Core) -> Result<Core> {
    let columns = matrix.mode() / rows;
    let par = linalg::threads();
    check_equal("a mode of the train", vector.mode(), columns)?;
    let left = vector.left().saturating_mul(matrix.left());
    let right = vector.right().saturating_mul(matrix.right());
    let mut out = Core::zeros(left, rows, right)?;
    let mut blocks = out.data_mut().chunks_exact_mut(left * rows);
    for ours in matrix.data().chunks_exact(matrix.left() * matrix.mode()) {
        let ours = MatRef::from_row_major_slice(ours, columns, matrix.left() * rows);
        for (theirs, block) in vector.data().chunks_exact(vector.left() * columns).zip(&mut blocks) {
            let theirs = MatRef::from_column_major_slice(theirs, vector.left(), columns);
            let block = MatMut::from_column_major_slice_mut(block, vector.left(), ours.ncols());
            linalg::matmul(block, Accum::Replace, theirs, ours, 1.0, par);
        }
    }
    Ok(out)
}

/// Entry (i, j) of the matrix is entry `rows[i] + columns[j]` of the dense train, where the indices interleave.
fn offsets(row_modes: &[usize], column_modes: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let mut rows = vec![0];
    let mut columns = vec![0];
    let mut stride = 1;
    for (&row_mode, &column_mode) in row_modes.iter().zip(column_modes) {
        for (offsets, mode) in [(&mut rows, row_mode), (&mut columns, column_mode)] {
            *offsets = (0..mode).flat_map(|k| offsets.iter().map(move |offset| offset + k * stride)).collect();
            stride *= mode;
        }
    }
    (rows, columns)
}
