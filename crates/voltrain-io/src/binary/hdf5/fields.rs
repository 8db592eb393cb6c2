//! Where the numbers lie within one item of a dataset.

use hdf5_pure::{Datatype, DatatypeByteOrder};

use crate::binary::element::{Class, Element};

/// A number and its offset within an item.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub element: Element,
    pub offset: usize,
}

/// A whole item, or one column of a compound table.
pub(super) struct Field {
    pub name: String,
    /// The real part and perhaps an imaginary one, unless the field is not a number.
    pub parts: Option<(Part, Option<Part>)>,
}

pub(super) fn list(datatype: &Datatype, name: &str) -> Vec<Field> {
    list_at(datatype, name, 0)
}

fn list_at(datatype: &Datatype, name: &str, offset: u64) -> Vec<Field> {
    let parts = number(datatype, offset);
    match datatype {
        Datatype::Compound { members, .. } if parts.is_none() => members
            .iter()
            .flat_map(|member| {
                let name = format!("{name}.{}", member.name);
                list_at(&member.datatype, &name, offset.saturating_add(member.byte_offset))
            })
            .collect(),
        _ => vec![Field { name: name.into(), parts }],
    }
}

fn number(datatype: &Datatype, offset: u64) -> Option<(Part, Option<Part>)> {
    let part = |datatype: &Datatype, within: u64| {
        Some(Part { element: element(datatype)?, offset: u32::try_from(offset.checked_add(within)?).ok()? as usize })
    };
    match datatype {
        // Complex numbers as MATLAB and h5py write them.
        Datatype::Compound { members, .. } if members.len() == 2 => {
            let named = |names: [&str; 2]| {
                let member = members.iter().find(|member| names.contains(&member.name.as_str()))?;
                part(&member.datatype, member.byte_offset)
            };
            Some((named(["real", "r"])?, Some(named(["imag", "i"])?)))
        }
        Datatype::Complex(complex) => {
            let component = Datatype::FloatingPoint(complex.component());
            Some((part(&component, 0)?, Some(part(&component, component.type_size().into())?)))
        }
        _ => Some((part(datatype, 0)?, None)),
    }
}

fn element(datatype: &Datatype) -> Option<Element> {
    match datatype {
        Datatype::FixedPoint(int) => {
            let layout = int.layout();
            let class = if layout.signed() { Class::Signed } else { Class::Unsigned };
            Element::new(class, int.size().get() as usize, int.byte_order() == DatatypeByteOrder::BigEndian)?
                .with_bits(layout.bit_offset().into(), layout.bit_precision().into())
        }
        // Booleans from h5py.
        Datatype::Enumeration { base_type, .. } => element(base_type),
        // Half, single and double precision, but not their look-alikes such as bfloat16.
        Datatype::FloatingPoint(float)
            if matches!((float.size().get(), float.layout().mantissa_size()), (2, 10) | (4, 23) | (8, 52)) =>
        {
            Element::new(Class::Float, float.size().get() as usize, float.byte_order() == DatatypeByteOrder::BigEndian)
        }
        _ => None,
    }
}
