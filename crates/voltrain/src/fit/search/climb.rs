//! Coordinate descent on held-out error: the one loop behind every choice that the search makes.

use crate::Result;

/// Settings that can be stepped up and down, and scored.
pub(super) trait Landscape: Sync {
    type Point: Send + Sync;
    type Knob: Copy + Sync;

    /// The neighbour of `from`, scored, or `None` if there is none worth scoring.
    fn step(&self, from: &Self::Point, knob: Self::Knob, up: bool) -> Result<Option<Self::Point>>;

    fn error(point: &Self::Point) -> f64;

    /// Hears of every scored point, in an order that does not depend on the threads.
    fn record(&mut self, _: &Self::Point) {}
}

/// Turns each knob for as long as a step lowers the error by more than the share `gain`, until none does.
pub(super) fn climb<L: Landscape>(landscape: &mut L, mut best: L::Point, knobs: &[L::Knob], gain: f64) -> Result<L::Point> {
    let mut idle = 0;
    for &knob in knobs.iter().cycle() {
        let mut directions = [true, true];
        idle += 1;
        loop {
            let step = |up: bool| if directions[usize::from(up)] { landscape.step(&best, knob, up) } else { Ok(None) };
            let (down, up) = rayon::join(|| step(false), || step(true));
            let steps: Vec<_> = [(false, down?), (true, up?)].into_iter().filter_map(|(up, point)| Some((up, point?))).collect();
            steps.iter().for_each(|(_, point)| landscape.record(point));
            match steps.into_iter().min_by(|a, b| L::error(&a.1).total_cmp(&L::error(&b.1))) {
                Some((up, point)) if L::error(&point) < (1.0 - gain) * L::error(&best) => {
                    (best, directions, idle) = (point, [!up, up], 1);
                }
                _ => break,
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
