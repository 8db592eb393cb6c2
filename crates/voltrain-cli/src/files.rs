//! Opening models, and writing results without harm to any file that a command reads.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use voltrain::{Error, FileError, Model};
use voltrain_io::{ErrorKind, ensure_not_input, ensure_writable, write_atomic};

use crate::{Failure, Result, console, results};

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file as messages name it.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn load_model(path: &Path) -> Result<Model> {
    Model::load(path).map_err(|error| match error {
        Error::File(FileError::Io { .. }) => error.into(),
        _ => Failure::from(error).in_file(path.display()),
    })
}

/// Only a regular file is looked at, because bytes read from a pipe are gone.
pub fn is_model(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).is_ok()
        && Model::is_model_file(&start)
}

/// Where a result goes. It is checked when made, so that a bad path costs no long fit.
pub struct Destination<'a> {
    /// `None` for standard output.
    path: Option<&'a Path>,
}

impl<'a> Destination<'a> {
    /// A file that can be written, and is neither a model nor one of `inputs`.
    pub fn file(path: &'a Path, inputs: &[&Path]) -> Result<Self> {
        let destination = Self::writable(path, inputs)?;
        if is_model(path) {
            return Err(Failure::data("the result would overwrite a model; give another path").in_file(path.display()));
        }
        Ok(destination)
    }

    /// Refuses a name whose extension promises another format than this `one`.
    pub fn in_format(self, one: &'static str) -> Result<Self> {
        results::extension(self.path, &[one]).map(|_| self)
    }

    fn writable(path: &'a Path, inputs: &[&Path]) -> Result<Self> {
        if is_standard(path) {
            return Err(Failure::usage("a model or a report cannot go to standard output; give the name of a file"));
        }
        ensure_not_input(path, inputs)?;
        ensure_writable(path).map_err(cannot_write)?;
        Ok(Self { path: Some(path) })
    }

    /// Like [`Self::file`], but it replaces a model and spares any data file, which `--model *.csv` would name by accident.
    pub fn model(path: &'a Path, inputs: &[&Path]) -> Result<Self> {
        const DATA: [&str; 9] = ["csv", "tsv", "txt", "dat", "lvm", "mat", "npy", "npz", "wav"];
        let destination = Self::writable(path, inputs)?;
        let named_as_data = path.extension().is_some_and(|end| DATA.iter().any(|data| end.eq_ignore_ascii_case(data)));
        if named_as_data && path.metadata().is_ok_and(|file| file.len() > 0) && !is_model(path) {
            let message = "the model would overwrite what looks like a data file; give --model another path";
            return Err(Failure::data(message).in_file(path.display()));
        }
        Ok(destination)
    }

    /// Standard output if there is no `path` or it is `-`.
    pub fn file_or_stdout(path: Option<&'a Path>, inputs: &[&Path]) -> Result<Self> {
        path.filter(|path| !is_standard(path)).map_or(Ok(Self { path: None }), |path| Self::file(path, inputs))
    }

    /// Whether both would write one file, which need not exist yet.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.resolved().is_some_and(|path| Some(path) == other.resolved())
    }

    fn resolved(&self) -> Option<PathBuf> {
        let path = std::path::absolute(self.path?).ok()?;
        match path.canonicalize() {
            Ok(existing) => existing.is_file().then_some(existing),
            Err(_) => Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)),
        }
    }

    /// Waits until no other command holds the file, and holds it until the result is dropped.
    ///
    /// Only on Unix, since a lock on Windows would shut out our own reading.
    pub fn lock(&self) -> Result<Option<Handle>> {
        let Some(path) = self.path.filter(|path| cfg!(unix) && path.is_file()) else { return Ok(None) };
        let lock = || loop {
            let held = Handle::from_path(path)?;
            held.as_file().lock()?;
            // The command that we waited for has put a new file in its place.
            if held == Handle::from_path(path)? {
                return Ok(Some(held));
            }
        };
        lock().map_err(|error: io::Error| Failure::data(format!("cannot lock it: {error}")).in_file(path.display()))
    }

    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let Some(path) = self.path else { return console::write_stdout(write) };
        write_atomic(path, write).or_else(|error| match error.kind() {
            ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            _ => Err(cannot_write(error)),
        })
    }

    pub fn write_bytes(&self, bytes: impl AsRef<[u8]>) -> Result {
        self.write(|out| out.write_all(bytes.as_ref()))
    }
}

fn cannot_write(error: voltrain_io::Error) -> Failure {
    Failure::data(format!("cannot write {error}"))
}
