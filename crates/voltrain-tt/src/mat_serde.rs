//! Serde for `faer::Mat<f64>` fields: `#[serde(with = "voltrain_tt::mat_serde")]`.
//!
//! A matrix is stored as its shape and its entries, column by column. Reading checks that the two agree and that every
//! entry is finite.

use faer::{Mat, MatRef};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{check_equal, check_finite};
use crate::{Result, size};

#[derive(Serialize, Deserialize)]
struct Stored {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

/// Writes the shape and the entries.
pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let (rows, columns) = matrix.shape();
    let mut data = Vec::with_capacity(rows * columns);
    (0..columns).for_each(|j| data.extend_from_slice(matrix.col_as_slice(j)));
    Stored { rows, columns, data }.serialize(serializer)
}

/// Reads and checks what [`serialize`] wrote.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Mat<f64>, D::Error> {
    let Stored { rows, columns, data } = Stored::deserialize(deserializer)?;
    // An empty matrix has no entries to vouch for its other side.
    size::entries(&[rows.max(columns).max(1)]).map_err(D::Error::custom)?;
    check_entries(&data, rows.saturating_mul(columns)).map_err(D::Error::custom)?;
    Ok(MatRef::from_column_major_slice(&data, rows, columns).to_owned())
}

fn check_entries(data: &[f64], expected: usize) -> Result<()> {
    check_equal("the number of entries of a stored matrix", data.len(), expected)?;
    check_finite("a stored matrix", data)
}

/// The same for a square lower-triangular matrix, in half the space: `#[serde(with = "voltrain_tt::mat_serde::lower")]`.
pub mod lower {
    use faer::Mat;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    use crate::error::check_equal;
    use crate::packed;

    #[derive(Serialize, Deserialize)]
    struct Packed {
        size: usize,
        data: Vec<f64>,
    }

    /// Writes each column from the diagonal down. What is above the diagonal is not read.
    pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        let size = matrix.nrows();
        check_equal("the number of columns of a triangular factor", matrix.ncols(), size)
            .map_err(ser::Error::custom)?;
        Packed { size, data: packed::pack(matrix) }.serialize(serializer)
    }

    /// Reads and checks what [`serialize`] wrote. The part above the diagonal is zero.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
        let Packed { size, data } = Packed::deserialize(deserializer)?;
        super::check_entries(&data, size.saturating_mul(size.saturating_add(1)) / 2).map_err(de::Error::custom)?;
        let mut matrix = Mat::zeros(size, size);
        packed::unpack(&data, &mut matrix);
        Ok(matrix)
    }
}
