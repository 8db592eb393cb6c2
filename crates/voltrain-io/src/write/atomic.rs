//! Output files that never damage what was there.

use std::io::{self, Write};
use std::path::Path;

use same_file::Handle;

use crate::{Error, ErrorKind};

/// Writes a file through `write`, so that a failure, a full disk or a killed process leaves the old file as it was.
///
/// The content goes to a temporary file beside the target, is synced, and is renamed over it. A symbolic link is
/// followed. An existing file keeps its permissions and, where the system allows, its owner; a read-only one is
/// refused. Devices and pipes, such as `/dev/null` and `/dev/stdout`, are written directly.
pub fn write_atomic(path: impl AsRef<Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let path = path.as_ref();
    voltrain_atomic::write(path, write).map_err(|error| Error::new(Some(path), error))
}

/// Refuses a `path` that [`write_atomic`] could not write, and changes nothing. Call it before long work.
pub fn ensure_writable(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    voltrain_atomic::ensure_writable(path).map_err(|error| Error::new(Some(path), error))
}

/// Refuses an `output` path that is one of the `inputs` under any spelling or link. An input `-` is standard input.
pub fn ensure_not_input(output: impl AsRef<Path>, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
    let output = output.as_ref();
    // Only regular files can be overwritten, and opening a pipe would block.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = handle(output) else { return Ok(()) };
    for input in inputs.iter().map(AsRef::as_ref) {
        let read = if input == Path::new("-") { Handle::stdin().ok() } else { handle(input) };
        if read.is_some_and(|read| read == written) {
            return Err(Error::new(Some(output), ErrorKind::OutputIsInput { input: input.into() }));
        }
    }
    Ok(())
}
