//! The model file: magic bytes, format version, length and CRC-32, then the model in bincode.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::Model;
use crate::Result;

/// The version of the file format that this release writes.
pub const FORMAT_VERSION: u32 = 1;
/// The largest model that is saved or opened, in bytes.
pub const MAX_MODEL_BYTES: usize = 1 << 30;

const MAGIC: &[u8; 8] = b"VOLTRAIN";
const HEADER: usize = 24;

/// Why a model cannot be saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("this is not a voltrain model file; check that the model comes before the data")]
    Foreign,
    #[error(
        "the model file has format version {0} and this release reads version {FORMAT_VERSION}; use a newer voltrain"
    )]
    Version(u32),
    #[error(
        "the model file has {found} bytes where it should have {expected}; it was cut or added to, so copy or fit it again"
    )]
    Length { expected: u64, found: usize },
    #[error("the model file is corrupted: its checksum does not match; copy or fit it again")]
    Checksum,
    #[error("the model takes {0} bytes and the limit is {MAX_MODEL_BYTES}; lower the rank or the memory")]
    TooLarge(u64),
    #[error("the model is not valid: {0}")]
    Invalid(String),
}

/// Fixed-width integers make the size of the file the size that decoding counts against its limit.
fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_fixed_int_encoding().with_limit::<MAX_MODEL_BYTES>()
}

/// The checksum and the size of the whole file that a header announces.
fn read_header(bytes: &[u8]) -> std::result::Result<(u32, usize), FileError> {
    if bytes.is_empty() || !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(FileError::Foreign);
    }
    let header =
        bytes.first_chunk::<HEADER>().ok_or(FileError::Length { expected: HEADER as u64, found: bytes.len() })?;
    let version = u32::from_le_bytes(std::array::from_fn(|i| header[8 + i]));
    let checksum = u32::from_le_bytes(std::array::from_fn(|i| header[12 + i]));
    let size = u64::from_le_bytes(std::array::from_fn(|i| header[16 + i]));
    match (version, size) {
        (FORMAT_VERSION, size) if size <= MAX_MODEL_BYTES as u64 => Ok((checksum, size as usize)),
        (FORMAT_VERSION, _) => Err(FileError::TooLarge(size)),
        _ => Err(FileError::Version(version)),
    }
}

impl Model {
    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; HEADER];
        bincode::serde::encode_into_std_write(self, &mut bytes, encoding())
            .map_err(|error| FileError::Invalid(error.to_string()))?;
        let (size, checksum) = (bytes.len() as u64, crc32fast::hash(&bytes[HEADER..]));
        if bytes.len() > MAX_MODEL_BYTES {
            return Err(FileError::TooLarge(size).into());
        }
        bytes[..HEADER].copy_from_slice(
            &[&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &size.to_le_bytes()].concat(),
        );
        Ok(bytes)
    }

    /// Reads the contents of a model file, and checks all that it decodes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (checksum, size) = read_header(bytes)?;
        if bytes.len() != size {
            return Err(FileError::Length { expected: size as u64, found: bytes.len() }.into());
        }
        if crc32fast::hash(&bytes[HEADER..]) != checksum {
            return Err(FileError::Checksum.into());
        }
        let decoded = bincode::serde::decode_from_slice(&bytes[HEADER..], encoding());
        Ok(decoded.map_err(|error| FileError::Invalid(error.to_string()))?.0)
    }

    /// Writes a model file. An existing file is replaced only once the new one is complete and on disk.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        let write = || {
            // Through a link to the file it points at; a device such as /dev/null cannot be replaced, only written.
            let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            if target.exists() && !target.is_file() {
                return std::fs::write(target, &bytes);
            }
            let mut file = AtomicWriteFile::open(target)?;
            file.write_all(&bytes)?;
            file.commit()
        };
        Ok(write().map_err(|source| FileError::Io { action: "write", path: path.into(), source })?)
    }

    /// Reads a model file. A foreign file is refused after its first bytes, however large it is.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |source| FileError::Io { action: "read", path: path.into(), source };
        let (mut file, mut bytes) = (File::open(path).map_err(failed)?.take(HEADER as u64), Vec::new());
        file.read_to_end(&mut bytes).map_err(failed)?;
        file.set_limit(read_header(&bytes)?.1 as u64);
        file.read_to_end(&mut bytes).map_err(failed)?;
        Self::from_bytes(&bytes)
    }

    /// Whether bytes start like a model file.
    pub fn is_model_file(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }
}
