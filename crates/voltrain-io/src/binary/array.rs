//! A stored array of any shape and order, and which of its sides is time.

use super::element::Element;
use crate::{ChannelsIn, limits};

/// The real or the imaginary parts of an array: one number every `stride` bytes.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub element: Element,
    pub bytes: &'a [u8],
    pub stride: usize,
}

impl<'a> Numbers<'a> {
    pub fn packed(element: Element, bytes: &'a [u8]) -> Self {
        Self { element, bytes, stride: element.size }
    }
}

pub(super) struct Array<'a> {
    pub shape: &'a [u64],
    pub column_major: bool,
    pub real: Numbers<'a>,
    pub imaginary: Option<Numbers<'a>>,
}

/// The number of elements, which saturates so that it fails any limit.
pub(super) fn element_count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

/// A direction through an array: how many elements it has, and how many elements apart they are stored.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub length: usize,
    pub step: usize,
}

/// One series within an array.
pub(super) struct Channel {
    /// The index of its first element.
    pub start: usize,
    /// Its 1-based place along each side other than time, as in `_3_1`.
    pub suffix: String,
}

/// The axis of time and the channels across it, or else what the array is. Sides of length 1 do not count.
pub(super) fn orient(
    shape: &[u64],
    column_major: bool,
    channels_in: Option<ChannelsIn>,
) -> Result<(Axis, Vec<Channel>), String> {
    if shape.contains(&0) {
        return Err("empty".into());
    }
    let lengths: Vec<u64> = shape.iter().copied().filter(|&length| length != 1).collect();
    let time = match channels_in {
        Some(ChannelsIn::Columns) => Some(0),
        Some(ChannelsIn::Rows) => lengths.len().checked_sub(1),
        None => (0..lengths.len()).rev().max_by_key(|&side| lengths[side]),
    };
    let axis = |side: usize| {
        let faster = if column_major { &lengths[..side] } else { &lengths[side + 1..] };
        Axis { length: lengths[side] as usize, step: element_count(faster) as usize }
    };
    let mut channels = vec![Channel { start: 0, suffix: String::new() }];
    for Axis { length, step } in (0..lengths.len()).filter(|&side| Some(side) != time).map(axis) {
        if channels.len().saturating_mul(length) > limits::CHANNELS {
            let shape = shape.iter().take(8).map(u64::to_string).collect::<Vec<_>>().join("×");
            return Err(format!("a {shape} array, with more than {} channels", limits::CHANNELS));
        }
        let along = |channel: &Channel, index: usize| Channel {
            start: channel.start.saturating_add(index.saturating_mul(step)),
            suffix: format!("{}_{}", channel.suffix, index + 1),
        };
        channels = channels.iter().flat_map(|channel| (0..length).map(move |index| along(channel, index))).collect();
    }
    Ok((time.filter(|_| !lengths.is_empty()).map_or(Axis { length: 1, step: 1 }, axis), channels))
}
