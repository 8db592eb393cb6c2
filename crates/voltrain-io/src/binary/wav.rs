//! WAV: integer and float samples in a RIFF, RIFX or RF64 container.
//!
//! Read here because hound refuses 64-bit floats and files written to a pipe, and symphonia knows only RIFF.

use super::array::{Array, Numbers};
use super::collector::Collector;
use super::element::{Class, Element, unsigned};
use crate::{ChannelsIn, ErrorKind, Format};

const NAME: &str = "audio";
const PCM: u64 = 1;
const FLOAT: u64 = 3;
const EXTENSIBLE: u64 = 0xfffe;
/// A program that writes to a pipe cannot know the size, and puts zero or a number from here up.
const UNKNOWN_SIZE: u64 = 0x7fff_0000;
/// The chunks that programs add behind the samples, and how far from the end they are looked for.
const TRAILERS: [&[u8]; 12] =
    [b"LIST", b"id3 ", b"ID3 ", b"cue ", b"smpl", b"inst", b"bext", b"iXML", b"_PMX", b"PEAK", b"fact", b"JUNK"];
const TRAILER_BYTES: usize = 1 << 20;

struct Chunks<'a> {
    description: &'a [u8],
    data: &'a [u8],
    /// The size of the data was not stated, so it runs to the end of the file.
    is_streamed: bool,
}

fn damaged(reason: impl ToString) -> ErrorKind {
    super::damaged(Format::Wav, reason)
}

pub(super) fn read(bytes: &[u8], collector: &mut Collector) -> Result<(), ErrorKind> {
    let big_endian = bytes.starts_with(b"RIFX");
    let Chunks { description, mut data, is_streamed } = chunks(bytes, big_endian)?;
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
    if is_streamed {
        data = without_trailers(data, big_endian);
        // A chunk of odd size ends in a zero that pads it.
        if let Some(samples) = data.strip_suffix(&[0])
            && samples.len() % 2 == 1
            && (samples.len() as u64).is_multiple_of(frame)
        {
            data = samples;
            if frame == 1 {
                collector.table.notes.push("the last byte was taken as padding, not as a sample of -1".into());
            }
        }
    }
    if !(data.len() as u64).is_multiple_of(frame) {
        return Err(damaged("the data ends in the middle of a frame"));
    }
    collector.channels_in = Some(ChannelsIn::Columns);
    collector.table.sample_rate = (rate > 0).then_some(rate as f64);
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

/// Cuts off each known chunk whose stated size takes it exactly to the end.
fn without_trailers(mut data: &[u8], big_endian: bool) -> &[u8] {
    for start in (data.len().saturating_sub(TRAILER_BYTES)..data.len()).rev() {
        if let Some((head, content)) = data[start..].split_at_checked(8)
            && TRAILERS.contains(&&head[..4])
        {
            let size = unsigned(&head[4..], big_endian);
            if [size, size.next_multiple_of(2)].contains(&(content.len() as u64)) {
                data = &data[..start];
            }
        }
    }
    data
}

fn chunks(bytes: &[u8], big_endian: bool) -> Result<Chunks<'_>, ErrorKind> {
    let mut rest = &bytes[12..];
    let mut description = None;
    let mut long_size = None;
    let is_finished = unsigned(&bytes[4..8], big_endian) + 8 == bytes.len() as u64;
    loop {
        let (id, size) = rest.split_off(..8).ok_or_else(|| damaged("there is no data chunk"))?.split_at(4);
        let mut size = unsigned(size, big_endian);
        if id == b"data" {
            let description = description.ok_or_else(|| damaged("there is no format chunk"))?;
            size = long_size.unwrap_or(size);
            let is_placeholder = size >= UNKNOWN_SIZE && (long_size.is_none() || size >= i64::MAX as u64);
            let is_streamed = (size == 0 && !is_finished) || (is_placeholder && size > rest.len() as u64);
            if let Some(data) = if is_streamed { Some(rest) } else { rest.get(..size as usize) } {
                return Ok(Chunks { description, data, is_streamed });
            }
        }
        let available = rest.len();
        let content = rest.split_off(..size as usize);
        let content = content.ok_or_else(|| damaged(format!("a chunk of {size} bytes has only {available}")))?;
        match id {
            b"fmt " => description = Some(content),
            b"ds64" => long_size = content.get(8..16).map(|size| unsigned(size, false)),
            _ => {}
        }
        rest = rest.get(content.len() % 2..).unwrap_or_default();
    }
}
