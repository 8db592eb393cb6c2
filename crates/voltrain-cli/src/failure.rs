//! Why a command failed: a message, and whether the flags or the data are to blame.

use std::fmt;
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    message: String,
    usage: bool,
}

impl Failure {
    /// Bad data, files or numerics.
    pub fn data(message: impl Into<String>) -> Self {
        Self { message: message.into(), usage: false }
    }

    /// Flags that are wrong whatever the data.
    pub fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), usage: true }
    }

    /// Names the file that the failure concerns.
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        Self { message: format!("{file}: {}", self.message), ..self }
    }

    /// Adds the flags that help, which the libraries do not know.
    pub fn hint(self, hint: impl fmt::Display) -> Self {
        Self { message: format!("{}\nhint: {hint}", self.message), ..self }
    }

    pub fn status(&self) -> ExitCode {
        ExitCode::from(if self.usage { 2 } else { 1 })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<voltrain::Error> for Failure {
    fn from(error: voltrain::Error) -> Self {
        Self { message: error.to_string(), usage: error.is_usage() }
    }
}

impl From<voltrain_io::Error> for Failure {
    fn from(error: voltrain_io::Error) -> Self {
        Self::data(error.to_string())
    }
}
