//! WAV: integer and float samples in a RIFF, RIFX or RF64 container.

use super::array::{Array, Collector, Numbers};
use super::element::{Class, Element, unsigned};
use crate::{ChannelsIn, ErrorKind, Format};

const NAME: &str = "audio";
const PCM: u64 = 1;
const FLOAT: u64 = 3;
const EXTENSIBLE: u64 = 0xfffe;
/// A program that writes to a pipe cannot know the size, and puts zero or a number from here up.
const UNKNOWN_SIZE: u64 = 0x7fff_0000;

fn damaged(reason: impl ToString) -> ErrorKind {
    super::damaged(Format::Wav, reason)
}

pub(super) fn read(bytes: &[u8], collector: &mut Collector) -> Result<(), ErrorKind> {
    let big_endian = bytes.starts_with(b"RIFX");
    let (description, data) = chunks(bytes, big_endian)?;
    let field = |offset: usize, size: usize| {
        let bytes = description.get(offset..offset + size).ok_or_else(|| damaged("the format chunk is too short"))?;
        Ok::<_, ErrorKind>(unsigned(bytes, big_endian))
    };
    let channels = field(2, 2)?;
    let rate = field(4, 4)?;
    let frame = field(12, 2)?;
    let bits = field(14, 2)?;
    let class = match if field(0, 2)? == EXTENSIBLE { field(24, 4)? } else { field(0, 2)? } {
        PCM if bits <= 8 => Class::Unsigned,
        PCM => Class::Signed,
        FLOAT => Class::Float,
        codec => {
            let what = format!("compressed WAV audio (codec {codec:#x})");
            return Err(ErrorKind::Unsupported { what, remedy: "save it as PCM or float samples" });
        }
    };
    let size = frame.checked_div(channels).filter(|size| size * channels == frame && *size <= 8 && size * 8 >= bits);
    let element = size.and_then(|size| Element::new(class, size as usize, big_endian));
    let element = element.ok_or_else(|| damaged("the channels, sample size and frame size do not agree"))?;
    if !(data.len() as u64).is_multiple_of(frame) {
        return Err(damaged("the data ends in the middle of a frame"));
    }
    collector.channels_in = Some(ChannelsIn::Columns);
    collector.table.sample_rate = Some(rate as f64);
    let shape = [data.len() as u64 / frame, channels];
    let real = Numbers::packed(element, data);
    collector.add(NAME, &Array { shape: &shape, column_major: false, real, imaginary: None })?;

    if class != Class::Float {
        // Samples fill their container from the top, so its width sets the scale.
        let scale = 0.5f64.powi(8 * element.size as i32 - 1);
        let offset = if class == Class::Unsigned { 1.0 } else { 0.0 };
        for value in collector.table.columns.iter_mut().flat_map(|column| &mut column.values) {
            *value = *value * scale - offset;
        }
    }
    Ok(())
}

/// The format chunk and the data chunk.
fn chunks(bytes: &[u8], big_endian: bool) -> Result<(&[u8], &[u8]), ErrorKind> {
    let mut rest = &bytes[12..];
    let mut description = None;
    let mut long_size = None;
    let is_finished = unsigned(&bytes[4..8], big_endian) + 8 == bytes.len() as u64;
    loop {
        let (id, size) = rest.split_off(..8).ok_or_else(|| damaged("there is no data chunk"))?.split_at(4);
        let mut size = unsigned(size, big_endian);
        if id == b"data" {
            let is_unknown = (size == 0 && !is_finished) || (size >= UNKNOWN_SIZE && size > rest.len() as u64);
            size = long_size.unwrap_or(if is_unknown { rest.len() as u64 } else { size });
        }
        let available = rest.len();
        let content = rest.split_off(..size as usize);
        let content = content.ok_or_else(|| damaged(format!("a chunk of {size} bytes has only {available}")))?;
        match id {
            b"fmt " => description = Some(content),
            b"ds64" => long_size = content.get(8..16).map(|size| unsigned(size, false)),
            b"data" => return Ok((description.ok_or_else(|| damaged("there is no format chunk"))?, content)),
            _ => {}
        }
        rest = rest.get(content.len() % 2..).unwrap_or_default();
    }
}
