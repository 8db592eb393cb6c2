#![doc = include_str!("../README.md")]

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Writes a file through `write`, so that a failure, a full disk or a killed process leaves the old file as it was.
///
/// The content goes to a temporary file beside the target, is synced, and is renamed over it. A symbolic link is
/// followed. An existing file keeps its permissions and, where the system allows, its owner; a read-only one is
/// refused. Devices and pipes, such as `/dev/null` and `/dev/stdout`, are written directly.
pub fn write(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush()
    };
    match regular_target(path)? {
        Some(target) => {
            let file = stand_in(&target)?;
            fill(&file)?;
            file.commit()
        }
        None => fill(&OpenOptions::new().append(true).open(path)?),
    }
}

/// Refuses a `path` that [`write()`] could not write, and changes nothing.
pub fn ensure_writable(path: &Path) -> io::Result<()> {
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "this is a folder; give the name of a file"));
    }
    regular_target(path)?.map_or(Ok(()), |target| stand_in(&target).map(drop))
}

/// The regular file, existing or not, that `path` leads to.
fn regular_target(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        // This includes a loop of links, so the walk below ends.
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut target = path.to_path_buf();
    // An open descriptor is a stream even if the shell pointed it at a file.
    while !target.starts_with("/proc") && !target.starts_with("/dev/fd") {
        match fs::read_link(&target) {
            Ok(link) => target.set_file_name(link),
            Err(_) => return Ok(Some(target)),
        }
    }
    Ok(None)
}

/// An empty file that takes the place of `target` if it is committed, and is removed if not.
fn stand_in(target: &Path) -> io::Result<AtomicWriteFile> {
    // A rename needs no leave to write the file that it replaces.
    if fs::metadata(target).is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    AtomicWriteFile::open(target).map_err(|error| match (error.kind(), target.parent()) {
        (io::ErrorKind::NotFound, Some(folder)) => {
            io::Error::new(error.kind(), format!("there is no folder {}", folder.display()))
        }
        _ => error,
    })
}
