//! The attributes by which netCDF-4 says what stored numbers mean. Plain HDF5 files borrow them.

use std::collections::HashMap;

use hdf5_pure::AttrValue;

use crate::binary::element::{Class, Element};
use crate::error::printable;
use crate::{Column, limits};

/// Whether the dataset only gives the length of a dimension.
pub(super) fn is_bare_dimension(attributes: &HashMap<String, AttrValue>) -> bool {
    let name = attributes.get("NAME").and_then(AttrValue::as_str);
    name.is_some_and(|name| name.starts_with("This is a netCDF dimension but not a netCDF variable"))
}

/// Makes fill values and invalid ones missing, and unpacks the rest: value = stored × `scale_factor` + `add_offset`.
pub(super) fn decode(column: &mut Column, element: Element, attributes: &HashMap<String, AttrValue>) {
    let text = |key: &str| attributes.get(key).and_then(AttrValue::as_str);
    let numbers = |key: &str| attributes.get(key).and_then(to_numbers).unwrap_or_default();
    let first = |key: &str| numbers(key).first().copied();
    // The classic data model has no unsigned types, so it stores them as signed ones and says so.
    let is_unsigned = element.class == Class::Signed && text("_Unsigned") == Some("true");
    let wrap = if is_unsigned { 256f64.powi(element.size as i32) } else { 0.0 };
    let unwrapped = |stored: f64| if stored < 0.0 { stored + wrap } else { stored };

    let is_netcdf = attributes.keys().any(|key| key.starts_with("_Netcdf4"));
    let mut missing = numbers("missing_value");
    missing.extend(first("_FillValue").or(default_fill(element).filter(|_| is_netcdf && !is_unsigned)));
    let range = numbers("valid_range");
    let least = range.first().copied().or(first("valid_min")).map_or(f64::NEG_INFINITY, unwrapped);
    let most = range.get(1).copied().or(first("valid_max")).map_or(f64::INFINITY, unwrapped);
    let scale = first("scale_factor").unwrap_or(1.0);
    let offset = first("add_offset").unwrap_or(0.0);
    for value in &mut column.values {
        let stored = unwrapped(*value);
        let is_valid = (least..=most).contains(&stored) && !missing.contains(value);
        *value = if is_valid { stored * scale + offset } else { f64::NAN };
    }
    let unit = text("units").map(|unit| printable(unit.as_bytes(), limits::NAME_CHARS));
    column.unit = unit.filter(|unit| !unit.is_empty());
}

fn to_numbers(value: &AttrValue) -> Option<Vec<f64>> {
    let signed = || Some(value.to_i64s()?.into_iter().map(|number| number as f64).collect());
    let unsigned = || Some(value.to_u64s()?.into_iter().map(|number| number as f64).collect());
    value.to_f64s().or_else(signed).or_else(unsigned)
}

/// What netCDF leaves where nothing was written. Every value of a byte counts as data.
fn default_fill(element: Element) -> Option<f64> {
    let values = 256f64.powi(element.size as i32);
    match element.class {
        _ if element.size == 1 => None,
        Class::Float => Some(9.969_209_968_386_869e36),
        Class::Signed => Some(1.0 - values / 2.0),
        _ => Some(values - 1.0),
    }
}
