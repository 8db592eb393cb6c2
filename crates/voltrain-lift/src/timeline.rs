//! What the time stamps of a record show: its sample rate, and where rows are missing.

/// A step of more than this many usual ones has lost a row.
const LOST: f64 = 1.5;
/// Stamps that are rounded to about one step jump in more than this share of the rows, yet stay on one line.
const ROUNDED: f64 = 0.02;
/// Rates that differ by less than this share are the same, as far as clocks and printed stamps tell.
const SAME_RATE: f64 = 0.01;

/// Whether two sample rates are within 1% of each other.
pub fn same_rate(first: f64, second: f64) -> bool {
    (first - second).abs() <= SAME_RATE * first.min(second)
}

/// The mean rate in hertz of rows with these `times` in seconds, between any gaps. Stamps that are not finite are passed
/// over. It is `None` unless time goes forwards.
pub fn sample_rate(times: &[f64]) -> Option<f64> {
    let starts: Vec<_> = [0].into_iter().chain(gaps(times).iter().map(|gap| gap.row)).chain([times.len()]).collect();
    let mut steps = 0;
    let mut seconds = 0.0;
    for stretch in starts.windows(2).map(|pair| &times[pair[0]..pair[1]]) {
        let first = stretch.iter().position(|time| time.is_finite())?;
        let last = stretch.iter().rposition(|time| time.is_finite())?;
        steps += last - first;
        seconds += stretch[last] - stretch[first];
    }
    let rate = steps as f64 / seconds;
    // A difference of stamps has lost digits, and 100 Hz should read as that.
    let short = format!("{rate:.5e}").parse().ok().filter(|short: &f64| (short / rate - 1.0).abs() < 1e-7);
    (rate.is_normal() && rate > 0.0).then(|| short.unwrap_or(rate))
}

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
