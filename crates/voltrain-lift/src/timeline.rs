//! Where the time stamps of a record show that rows are missing.

/// A step of more than this many usual ones has lost a row.
const LOST: f64 = 1.5;
/// Stamps that are rounded to about one step jump in more than this share of the rows, yet stay on one line.
const ROUNDED: f64 = 0.02;

/// A break in the even spacing of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    /// The first row after it.
    pub row: usize,
    /// How many rows are missing; unknown where time jumps back.
    pub lost: Option<usize>,
}

/// Stamps that are not finite are passed over. So are all of them unless most steps go forwards.
pub(crate) fn gaps(times: &[f64]) -> Vec<Gap> {
    let stamps: Vec<_> = times.iter().copied().enumerate().filter(|(_, time)| time.is_finite()).collect();
    let mut steps: Vec<_> =
        stamps.windows(2).map(|pair| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0) as f64).collect();
    let middle = steps.len() / 2;
    let usual = if steps.is_empty() { 0.0 } else { *steps.select_nth_unstable_by(middle, f64::total_cmp).1 };
    if !(usual.is_normal() && usual > 0.0) {
        return Vec::new();
    }
    // The rows that time has gained between two stamps.
    let excess =
        |from: usize, to: usize| (stamps[to].1 - stamps[from].1) / usual - (stamps[to].0 - stamps[from].0) as f64;
    let last = stamps.len() - 1;
    let gap = |at: usize| {
        // A stamp that is merely late or early is made up for by its neighbours.
        let lasting = excess(at.saturating_sub(2), last.min(at + 1));
        match excess(at - 1, at) {
            gained if gained.min(lasting) > LOST - 1.0 => {
                Some(Gap { row: stamps[at].0, lost: Some(gained.round() as usize) })
            }
            gained if gained.max(lasting) < -LOST => Some(Gap { row: stamps[at].0, lost: None }),
            _ => None,
        }
    };
    let gaps: Vec<_> = (1..=last).filter_map(gap).collect();
    let on_one_line = || (1..last).all(|at| (excess(0, at) - excess(0, last) * at as f64 / last as f64).abs() <= 1.0);
    if gaps.len() > 2 && gaps.len() as f64 > ROUNDED * last as f64 && on_one_line() { Vec::new() } else { gaps }
}
