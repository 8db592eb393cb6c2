//! NumPy arrays as faer matrices and back, without copying either way.

use numpy::ndarray::{ArrayView2, ShapeBuilder};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use voltrain::Record;
use voltrain::faer::{Mat, MatRef};

use crate::error::{Error, Result};

/// Samples, or samples × channels, with any strides.
pub type Signals<'py> = PyReadonlyArrayDyn<'py, f64>;
/// The inputs, the outputs and any time stamps of one experiment.
pub type Experiment<'py> = (Signals<'py>, Signals<'py>, Option<PyReadonlyArray1<'py, f64>>);
pub type Array<'py> = Bound<'py, PyArray2<f64>>;

#[allow(unsafe_code, reason = "a copy would double the memory of a long record")]
pub fn view<'a>(signals: &'a Signals<'_>) -> Result<MatRef<'a, f64>> {
    let (rows, columns, strides) = match (signals.shape(), signals.strides()) {
        (&[rows], &[down]) => (rows, 1, [down, 0]),
        (&[rows, columns], &[down, across]) => (rows, columns, [down, across]),
        (shape, _) => {
            let dimensions = shape.len();
            return Err(Error::value(format!(
                "expected samples or samples × channels, but got {dimensions} dimensions"
            )));
        }
    };
    if rows == 0 || columns == 0 {
        return Ok(MatRef::from_column_major_slice(&[], rows, columns));
    }
    // The stride of an axis of length 1 is arbitrary. These values let the library see contiguous columns.
    let size = size_of::<f64>() as isize;
    let down = if rows == 1 { size } else { strides[0] };
    let across = if columns == 1 { rows as isize * size } else { strides[1] };
    if !signals.data().is_aligned() || down % size != 0 || across % size != 0 {
        return Err(Error::value("the array is not aligned in memory; pass a copy"));
    }
    // SAFETY: NumPy vouches for an f64 at every offset that the shape and strides give, and all are aligned. The
    // borrow keeps the array alive. As for NumPy's own routines, other Python threads must not write to it meanwhile.
    Ok(unsafe { MatRef::from_raw_parts(signals.data(), rows, columns, down / size, across / size) })
}

pub fn records<'a>(experiments: &'a [Experiment<'_>]) -> Result<Vec<Record<'a>>> {
    let record = |(index, (inputs, outputs, times)): (usize, &'a Experiment<'_>)| {
        let times = times.as_ref().map(|times| times.as_slice().map_err(Error::value)).transpose()?;
        let record = Record::with_gaps(view(inputs)?, view(outputs)?);
        record.and_then(|record| times.map_or(Ok(record), |times| record.with_times(times))).map_err(|error| {
            match experiments.len() {
                1 => error.into(),
                _ => Error::value(format!("experiment {index}: {error}")),
            }
        })
    };
    experiments.iter().enumerate().map(record).collect()
}

/// Keeps a matrix alive for as long as the array over it.
#[pyclass(frozen, module = "voltrain._native")]
struct Storage {
    _matrix: Mat<f64>,
}

#[allow(unsafe_code, reason = "a copy would double the memory of a long simulation")]
pub fn array(py: Python<'_>, mut matrix: Mat<f64>) -> Result<Array<'_>> {
    let (rows, columns) = matrix.shape();
    if rows == 0 || columns == 0 {
        return Ok(PyArray2::zeros(py, [rows, columns], true));
    }
    let shape = (rows, columns).strides((1, matrix.col_stride() as usize));
    let start = matrix.as_ptr_mut();
    let storage = Bound::new(py, Storage { _matrix: matrix })?;
    // SAFETY: the pointer, shape and strides are those of the matrix, whose heap block did not move. The array holds
    // `storage`, and no Rust code touches the matrix again until it is dropped.
    Ok(unsafe { PyArray2::borrow_from_array(&ArrayView2::from_shape_ptr(shape, start), storage.into_any()) })
}

/// Values with their standard deviations, if there are any.
pub type Banded<'py> = (Array<'py>, Option<Array<'py>>);

pub fn banded<'py>(py: Python<'py>, mean: MatRef<'_, f64>, sd: Option<MatRef<'_, f64>>) -> Result<Banded<'py>> {
    Ok((array(py, mean.to_owned())?, sd.map(|sd| array(py, sd.to_owned())).transpose()?))
}
