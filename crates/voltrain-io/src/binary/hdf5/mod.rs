//! HDF5, and two formats built on it: MATLAB v7.3, which has a class on each variable and the dimensions reversed,
//! and netCDF-4.

mod fields;
mod netcdf;

use std::collections::HashMap;

use hdf5_pure::{AttrValue, Dataset, Datatype, File, FormatError, Group, Layout, Object};

use self::fields::Part;
use super::array::{Array, Numbers, element_count};
use super::collector::Collector;
use super::damaged;
use super::nesting::{Level, OBJECT, SPARSE, element_name};
use crate::error::printable;
use crate::table::Links;
use crate::{Column, ErrorKind, Format, ReadOptions};

/// Deflate cannot shrink data by more than this.
const BEST_COMPRESSION: u64 = 1032;

/// Why a variable gives no columns.
enum Unread {
    /// The rest of the file is still of use. The text completes "it is".
    Skipped(String),
    Fatal(ErrorKind),
}

impl From<ErrorKind> for Unread {
    fn from(kind: ErrorKind) -> Self {
        Self::Fatal(kind)
    }
}

impl From<String> for Unread {
    fn from(what: String) -> Self {
        Self::Skipped(what)
    }
}

/// Only a wrong length or checksum shows damage. Any other error may be a feature that the library lacks.
impl From<hdf5_pure::Error> for Unread {
    fn from(error: hdf5_pure::Error) -> Self {
        match error {
            hdf5_pure::Error::Format(
                FormatError::TruncatedFile { .. }
                | FormatError::SignatureNotFound
                | FormatError::ChecksumMismatch { .. }
                | FormatError::Fletcher32Mismatch { .. },
            ) => Self::Fatal(damaged(Format::Hdf5, error)),
            _ => Self::Skipped(format!(
                "stored in a way that voltrain's HDF5 library cannot read ({})",
                printable(error.to_string().as_bytes(), 120)
            )),
        }
    }
}

fn skip(what: &str) -> Result<(), Unread> {
    Err(Unread::Skipped(what.into()))
}

pub(super) fn read(bytes: Vec<u8>, collector: &mut Collector, options: &ReadOptions) -> Result<(), ErrorKind> {
    let whole_file = |unread| match unread {
        Unread::Fatal(kind) => kind,
        Unread::Skipped(what) => ErrorKind::Unsupported {
            what: format!("an HDF5 file {what}"),
            remedy: "rewrite it with h5repack, or export the signals as CSV",
        },
    };
    let file = File::from_bytes(bytes).map_err(|error| whole_file(error.into()))?;
    Reader::new(&file, collector).group(&file.root(), "", Level::TOP).map_err(whole_file)?;
    let options = options.clone();
    collector.table.links = Some(Links::new(move |name| follow_link(&file, name, &options).unwrap_or_default()));
    Ok(())
}

/// The columns of the dataset that `name` is, or is a channel or field of. The library follows a soft link by its name,
/// but does not list it.
fn follow_link(file: &File, name: &str, options: &ReadOptions) -> Option<Vec<Column>> {
    let ends = std::iter::once(name.len()).chain(name.rmatch_indices(['_', '.']).map(|(end, _)| end));
    let open = |end: usize| Some((&name[..end], file.dataset(&name[..end].replace('.', "/")).ok()?));
    let (variable, dataset) = ends.into_iter().find_map(open)?;
    let mut collector = Collector::new(Format::Hdf5, options);
    Reader::new(file, &mut collector).dataset(&dataset, variable, Level::TOP, false).ok()?;
    Some(collector.table.columns)
}

type Attributes = HashMap<String, AttrValue>;

fn class(attributes: &Attributes) -> Option<&str> {
    attributes.get("MATLAB_class").and_then(AttrValue::as_str)
}

struct Reader<'a> {
    collector: &'a mut Collector,
    /// The most that one dataset of this file could unpack to.
    plausible_bytes: u64,
}

impl<'a> Reader<'a> {
    fn new(file: &File, collector: &'a mut Collector) -> Self {
        Self { collector, plausible_bytes: file.file_size().saturating_mul(BEST_COMPRESSION) }
    }

    /// Reads one member of a group or a cell array, or notes why not.
    fn member(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Result<(), Unread>) -> Result<(), ErrorKind> {
        self.collector.count_variables(1)?;
        match read(self) {
            Ok(()) => {}
            Err(Unread::Skipped(what)) => self.collector.skip(name, what),
            Err(Unread::Fatal(kind)) => return Err(kind),
        }
        Ok(())
    }

    fn group(&mut self, group: &Group, name: &str, level: Level) -> Result<(), Unread> {
        let attributes = group.attrs()?;
        let is_struct = class(&attributes) == Some("struct");
        if class(&attributes).is_some() && !is_struct {
            return skip(if attributes.contains_key("MATLAB_sparse") { SPARSE } else { OBJECT });
        }
        let level = level.inside(1)?;
        let path = |member: &str| if name.is_empty() { member.into() } else { format!("{name}.{member}") };
        for (member, dataset) in group.iter_datasets()? {
            let name = path(&member);
            self.member(&name, |reader| reader.dataset(&dataset, &name, level, is_struct))?;
        }
        // `#refs#` and `#subsystem#` hold what cells and objects point to.
        for (member, inner) in group.iter_groups()?.filter(|(member, _)| !member.starts_with('#')) {
            let name = path(&member);
            self.member(&name, |reader| reader.group(&inner, &name, level))?;
        }
        Ok(())
    }

    fn dataset(&mut self, dataset: &Dataset, name: &str, level: Level, in_struct: bool) -> Result<(), Unread> {
        let attributes = dataset.attrs()?;
        let class = class(&attributes);
        let datatype = dataset.datatype()?;
        match class {
            _ if netcdf::is_bare_dimension(&attributes) => Ok(()),
            _ if attributes.contains_key("MATLAB_empty") => skip("empty"),
            _ if attributes.contains_key("MATLAB_object_decode") => skip(OBJECT),
            Some("char") => skip("text"),
            _ if !matches!(datatype, Datatype::Reference { .. }) => self.numbers(dataset, name, &attributes),
            Some(_) => self.cells(dataset, level, |index, count| element_name(name, index, count)),
            // A struct array stores each field as references without a class.
            None => match name.rsplit_once('.').filter(|_| in_struct) {
                Some((parent, field)) => {
                    self.cells(dataset, level, |index, count| format!("{}.{field}", element_name(parent, index, count)))
                }
                None => skip("a list of references"),
            },
        }
    }

    fn cells(&mut self, dataset: &Dataset, level: Level, name: impl Fn(usize, u64) -> String) -> Result<(), Unread> {
        let count = element_count(&dataset.shape()?);
        let level = level.inside(count)?;
        self.check_storage(dataset)?;
        for (index, object) in dataset.dereference()?.iter().enumerate() {
            let name = name(index, count);
            self.member(&name, |reader| match object {
                Object::Group(group) => reader.group(group, &name, level),
                Object::Dataset(dataset) => reader.dataset(dataset, &name, level, false),
                _ => skip("not numeric"),
            })?;
        }
        Ok(())
    }

    fn numbers(&mut self, dataset: &Dataset, name: &str, attributes: &Attributes) -> Result<(), Unread> {
        let datatype = dataset.datatype()?;
        let fields = fields::list(&datatype, name);
        if fields.iter().all(|field| field.parts.is_none()) {
            return skip("not numeric");
        }
        let column_major = class(attributes).is_some();
        let mut shape = dataset.shape()?;
        if column_major {
            shape.reverse();
        }
        self.collector.check_shape(&shape)?;
        self.check_storage(dataset)?;
        let stride = dataset.element_size()? as usize;
        let bytes = dataset.read_raw()?;
        let numbers = |Part { element, offset }| match bytes.get(offset..) {
            Some(bytes) if offset + element.size <= stride => Ok(Numbers { element, bytes, stride }),
            _ => Err(damaged(Format::Hdf5, format!("`{name}` has an impossible type"))),
        };
        for field in fields {
            let Some((real, imaginary)) = field.parts else {
                self.collector.count_variables(1)?;
                self.collector.skip(&field.name, "not numeric");
                continue;
            };
            let imaginary = imaginary.map(numbers).transpose()?;
            let array = Array { shape: &shape, column_major, real: numbers(real)?, imaginary };
            for column in self.collector.add(&field.name, &array)? {
                netcdf::decode(column, real.element, attributes);
            }
        }
        Ok(())
    }

    /// The library allocates what a dataset and its chunks claim, and fills what was never written, so both are
    /// checked first.
    fn check_storage(&mut self, dataset: &Dataset) -> Result<(), Unread> {
        const UNWRITTEN: &str = "declared, but was never written";
        let chunk = match dataset.layout()? {
            Layout::Virtual => return skip("a virtual dataset, whose values are stored elsewhere"),
            Layout::Contiguous { address: None, .. } => return skip(UNWRITTEN),
            Layout::Chunked { chunk_shape, .. } => element_count(&chunk_shape),
            _ => 0,
        };
        let size = element_count(&dataset.shape()?).max(chunk).saturating_mul(dataset.element_size()?);
        if size > self.plausible_bytes {
            return skip("declared far larger than what the file holds");
        }
        if chunk > 0 && dataset.chunks()?.is_empty() {
            return skip(UNWRITTEN);
        }
        Ok(self.collector.will_unpack(size)?)
    }
}
