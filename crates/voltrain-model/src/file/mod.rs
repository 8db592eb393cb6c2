//! The model file: magic bytes, format version, length and CRC-32, then the model in bincode.
//!
//! Bincode stores no field names, so each version has frozen types of its own, converted to and from the live ones.

mod mirror;
mod statespace;
mod trains;
mod v1;
mod v2;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, FileError, Model, Result};

/// The version of the file format that this release writes. It reads every version up to this one.
pub const FORMAT_VERSION: u32 = 2;
/// The largest model that is saved or opened, in bytes.
pub const MAX_MODEL_BYTES: usize = 1 << 30;

const MAGIC: &[u8; 8] = b"VOLTRAIN";
const HEADER: usize = 24;

/// Fixed-width integers make the size of the file the size that decoding counts against its limit.
fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_fixed_int_encoding().with_limit::<MAX_MODEL_BYTES>()
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let decoded = bincode::serde::decode_from_slice(body, encoding());
    Ok(decoded.map_err(|error| FileError::Invalid(error.to_string()))?.0)
}

struct Header {
    version: u32,
    checksum: u32,
    /// Of the whole file.
    size: usize,
}

fn read_header(bytes: &[u8]) -> std::result::Result<Header, FileError> {
    if bytes.is_empty() || !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(FileError::Foreign);
    }
    let header =
        bytes.first_chunk::<HEADER>().ok_or(FileError::Length { expected: HEADER as u64, found: bytes.len() })?;
    let version = u32::from_le_bytes(std::array::from_fn(|i| header[8 + i]));
    let checksum = u32::from_le_bytes(std::array::from_fn(|i| header[12 + i]));
    let size = u64::from_le_bytes(std::array::from_fn(|i| header[16 + i]));
    match (version, size) {
        (1..=FORMAT_VERSION, size) if size <= MAX_MODEL_BYTES as u64 => {
            Ok(Header { version, checksum, size: size as usize })
        }
        (1..=FORMAT_VERSION, _) => Err(FileError::TooLarge(size)),
        _ => Err(FileError::Version(version)),
    }
}

impl Model {
    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; HEADER];
        bincode::serde::encode_into_std_write(self, &mut bytes, encoding())
            .map_err(|error| FileError::Invalid(error.to_string()))?;
        let size = bytes.len() as u64;
        let checksum = crc32fast::hash(&bytes[HEADER..]);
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
        let Header { version, checksum, size } = read_header(bytes)?;
        if bytes.len() != size {
            return Err(FileError::Length { expected: size as u64, found: bytes.len() }.into());
        }
        if crc32fast::hash(&bytes[HEADER..]) != checksum {
            return Err(FileError::Checksum.into());
        }
        let body = &bytes[HEADER..];
        let model = match version {
            1 => decode::<v1::Model>(body)?.read(),
            _ => decode::<v2::Model>(body)?.read(),
        };
        Ok(model.map_err(|error| match error {
            Error::InvalidModel(cause) => FileError::Invalid(cause.into()),
            error => FileError::Invalid(error.to_string()),
        })?)
    }

    /// Writes a model file. An existing file is replaced only once the new one is complete and on disk.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes()?;
        let written = voltrain_atomic::write(path, |out| out.write_all(&bytes));
        Ok(written.map_err(|source| FileError::Io { action: "write", path: path.into(), source })?)
    }

    /// Reads a model file. A foreign file is refused after its first bytes, however large it is.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |source| FileError::Io { action: "read", path: path.into(), source };
        let mut file = File::open(path).map_err(failed)?.take(HEADER as u64);
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        file.set_limit(read_header(&bytes)?.size as u64);
        file.read_to_end(&mut bytes).map_err(failed)?;
        Self::from_bytes(&bytes)
    }

    /// Whether bytes start like a model file.
    pub fn is_model_file(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }
}

/// As the body of the latest format.
impl Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        v2::Model::write(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        v2::Model::deserialize(deserializer)?.read().map_err(serde::de::Error::custom)
    }
}
