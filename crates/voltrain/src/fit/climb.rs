//! Coordinate descent on held-out error: the one loop behind every choice that the search makes.

use crate::Result;

/// Settings that can be stepped up and down, and scored.
pub(super) trait Landscape {
    type Point;
    type Knob: Copy;

    /// The neighbour of `from`, scored, or `None` if there is none worth scoring.
    fn step(&mut self, from: &Self::Point, knob: Self::Knob, up: bool) -> Result<Option<Self::Point>>;

    fn loss(point: &Self::Point) -> f64;
}

/// Takes the knobs in turn, each one step in the direction that last helped or else the other way, until a whole
/// round lowers the loss by no more than the share `gain`.
pub(super) fn climb<L: Landscape>(
    landscape: &mut L,
    mut best: L::Point,
    knobs: &[L::Knob],
    gain: f64,
) -> Result<L::Point> {
    let mut upwards = vec![None; knobs.len()];
    let mut idle = 0;
    for turn in (0..knobs.len()).cycle() {
        idle += 1;
        // The way back to where a knob has just come from is known to be worse.
        for up in upwards[turn].take().map_or(vec![false, true], |up| vec![up]) {
            if let Some(next) =
                landscape.step(&best, knobs[turn], up)?.filter(|next| L::loss(next) < (1.0 - gain) * L::loss(&best))
            {
                (best, upwards[turn], idle) = (next, Some(up), 0);
                break;
            }
        }
        if idle >= knobs.len() {
            break;
        }
    }
    Ok(best)
}

/// `value` times or divided by `factor`, if that lies in `range`.
pub(super) fn scaled(value: f64, factor: f64, up: bool, range: std::ops::RangeInclusive<f64>) -> Option<f64> {
    Some(if up { value * factor } else { value / factor }).filter(|value| range.contains(value))
}
