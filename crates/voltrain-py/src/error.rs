//! The libraries' errors as Python exceptions, with their messages unchanged.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyKeyError, PyValueError};
use voltrain::FileError;
use voltrain_io::ErrorKind;

pub type Result<T> = std::result::Result<T, Error>;

/// An exception that `?` can make from any of our errors, with or without the GIL.
pub struct Error(PyErr);

impl Error {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    /// The kind of `cause` picks the subclass of `OSError`.
    fn os(cause: &io::Error, message: impl ToString) -> Self {
        Self(io::Error::new(cause.kind(), message.to_string()).into())
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<voltrain::Error> for Error {
    fn from(error: voltrain::Error) -> Self {
        match &error {
            voltrain::Error::File(FileError::Io { source, .. }) => Self::os(source, &error),
            _ => Self::value(error),
        }
    }
}

impl From<voltrain::lift::Error> for Error {
    fn from(error: voltrain::lift::Error) -> Self {
        Self::value(error)
    }
}

impl From<voltrain_io::Error> for Error {
    fn from(error: voltrain_io::Error) -> Self {
        match error.kind() {
            ErrorKind::Io(source) => Self::os(source, &error),
            ErrorKind::UnknownColumn { .. } => Self(PyKeyError::new_err(error.to_string())),
            _ => Self::value(error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::value(error)
    }
}
