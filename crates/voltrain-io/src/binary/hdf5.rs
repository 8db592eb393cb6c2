//! MATLAB v7.3, which is HDF5 with a class on each variable and the dimensions reversed. Plain HDF5 reads too.

use std::collections::HashMap;

use hdf5_pure::{AttrValue, Dataset, Datatype, DatatypeByteOrder, File, Group, Object};

use super::array::{Array, Collector, Numbers, OBJECT, SPARSE, element_count, element_name};
use super::element::{Class, Element};
use crate::{ErrorKind, Format, limits};

/// Deflate cannot shrink data by more than this.
const BEST_COMPRESSION: u64 = 1032;

fn damaged(reason: impl ToString) -> ErrorKind {
    super::damaged(Format::Hdf5, reason)
}

struct Reader<'a> {
    collector: &'a mut Collector,
    /// The most that one dataset of this file could unpack to.
    plausible_bytes: u64,
}

pub(super) fn read(bytes: Vec<u8>, collector: &mut Collector) -> Result<(), ErrorKind> {
    let plausible_bytes = (bytes.len() as u64).saturating_mul(BEST_COMPRESSION);
    let file = File::from_bytes(bytes).map_err(damaged)?;
    Reader { collector, plausible_bytes }.group(&file.root(), "", 0)
}

fn class(attributes: &HashMap<String, AttrValue>) -> Option<&str> {
    attributes.get("MATLAB_class").and_then(AttrValue::as_str)
}

impl Reader<'_> {
    fn group(&mut self, group: &Group, name: &str, depth: usize) -> Result<(), ErrorKind> {
        self.collector.enter(depth)?;
        let attributes = group.attrs().map_err(damaged)?;
        if class(&attributes).is_some_and(|class| class != "struct") {
            self.collector.skip(name, if attributes.contains_key("MATLAB_sparse") { SPARSE } else { OBJECT });
            return Ok(());
        }
        let path = |member: &str| if name.is_empty() { member.into() } else { format!("{name}.{member}") };
        for (member, dataset) in group.iter_datasets().map_err(damaged)? {
            self.dataset(&dataset, &path(&member), depth + 1)?;
        }
        // `#refs#` and `#subsystem#` hold what cells and objects point to.
        for (member, inner) in group.iter_groups().map_err(damaged)?.filter(|(member, _)| !member.starts_with('#')) {
            self.group(&inner, &path(&member), depth + 1)?;
        }
        Ok(())
    }

    fn dataset(&mut self, dataset: &Dataset, name: &str, depth: usize) -> Result<(), ErrorKind> {
        self.collector.enter(depth)?;
        let attributes = dataset.attrs().map_err(damaged)?;
        let class = class(&attributes);
        let datatype = dataset.datatype().map_err(damaged)?;
        let mut shape = dataset.shape().map_err(damaged)?;
        let count = element_count(&shape);
        let numbers = layout(&datatype);
        let is_cell = matches!(datatype, Datatype::Reference { .. });
        let skipped = match class {
            _ if attributes.contains_key("MATLAB_empty") || count == 0 => Some("empty"),
            Some("char") => Some("text"),
            _ if attributes.contains_key("MATLAB_object_decode") => Some(OBJECT),
            _ => (numbers.is_none() && !is_cell).then_some("not numeric"),
        };
        if let Some(what) = skipped {
            self.collector.skip(name, what);
            return Ok(());
        }
        let stride = dataset.element_size().map_err(damaged)?;
        self.check_size(dataset, count, stride)?;
        let Some((real, imaginary)) = numbers else {
            limits::check("variables, fields and cells", count, limits::VARIABLES as u64)?;
            for (index, object) in dataset.dereference().map_err(damaged)?.iter().enumerate() {
                // A struct array stores each field as references without a class.
                let name = match name.rsplit_once('.').filter(|_| class.is_none()) {
                    Some((parent, field)) => format!("{}.{field}", element_name(parent, index, count)),
                    None => element_name(name, index, count),
                };
                match object {
                    Object::Group(group) => self.group(group, &name, depth + 1)?,
                    Object::Dataset(dataset) => self.dataset(dataset, &name, depth + 1)?,
                    _ => self.collector.skip(&name, "not numeric"),
                }
            }
            return Ok(());
        };
        let bytes = dataset.read_raw().map_err(damaged)?;
        let part = |(element, offset): Part| match bytes.get(offset..) {
            Some(bytes) if (offset + element.size) as u64 <= stride => {
                Ok(Numbers { element, bytes, stride: stride as usize })
            }
            _ => Err(damaged(format!("`{name}` has an impossible type"))),
        };
        if class.is_some() {
            shape.reverse();
        }
        let real = part(real)?;
        let imaginary = imaginary.map(part).transpose()?;
        self.collector.add(name, &Array { shape: &shape, column_major: class.is_some(), real, imaginary })
    }

    /// The library allocates what a dataset and its chunks claim, so the claims are checked first.
    fn check_size(&mut self, dataset: &Dataset, count: u64, stride: u64) -> Result<(), ErrorKind> {
        let chunk = dataset.chunk_shape().map_err(damaged)?.map_or(0, |shape| element_count(&shape));
        let size = count.max(chunk).saturating_mul(stride);
        self.collector.will_unpack(size)?;
        if size > self.plausible_bytes {
            return Err(damaged("a variable claims more data than the file can hold"));
        }
        Ok(())
    }
}

/// A number and its offset within an item.
type Part = (Element, usize);

/// The real part of an item, and its imaginary part if it has one.
fn layout(datatype: &Datatype) -> Option<(Part, Option<Part>)> {
    let Datatype::Compound { members, .. } = datatype else { return Some(((element(datatype)?, 0), None)) };
    let part = |names: [&str; 2]| {
        let member = members.iter().find(|member| names.contains(&member.name.as_str()))?;
        Some((element(&member.datatype)?, usize::try_from(member.byte_offset).ok()?))
    };
    Some((part(["real", "r"])?, Some(part(["imag", "i"])?))).filter(|_| members.len() == 2)
}

fn element(datatype: &Datatype) -> Option<Element> {
    let (class, size, order) = match datatype {
        Datatype::FixedPoint(int) => {
            (if int.layout().signed() { Class::Signed } else { Class::Unsigned }, int.size(), int.byte_order())
        }
        // Booleans from h5py.
        Datatype::Enumeration { base_type, .. } => return element(base_type),
        // Half, single and double precision, but not their look-alikes such as bfloat16.
        Datatype::FloatingPoint(float)
            if matches!((float.size().get(), float.layout().mantissa_size()), (2, 10) | (4, 23) | (8, 52)) =>
        {
            (Class::Float, float.size(), float.byte_order())
        }
        _ => return None,
    };
    Element::new(class, size.get() as usize, order == DatatypeByteOrder::BigEndian)
}
