//! How much the unknown inputs before a record show in its first rows.

use super::response::Response;
use super::window::{Reach, Window};
use crate::fit::tuning::TUNING;

pub(in crate::fit) struct UnknownPast {
    /// For each row at the start of a record, the variance of the linear response to the inputs before it.
    pub variances: Vec<f64>,
    /// The same for how that response differs from the one to a held first input, which a run takes in its place.
    pub beyond_held: Vec<f64>,
}

impl UnknownPast {
    pub fn new(window: &Window<'_>, response: &Response) -> Self {
        let inputs = window.lags.inputs();
        let length = window.length();
        let delays = window.lags.delays();
        let whole = Reach { delays: vec![0; inputs], memory: length };
        let lag = |&position: &usize| delays[position / length] + position % length;
        let mut oldest_first: Vec<_> = window
            .positions(&whole)
            .into_iter()
            .map(|at| (at, response.at(at / length, at % length, 0)))
            .filter(|&(_, h)| h != 0.0)
            .collect();
        oldest_first.sort_by_key(|(position, _)| std::cmp::Reverse(lag(position)));
        let mut variances = vec![0.0; oldest_first.first().map_or(0, |(position, _)| lag(position))];
        let mut sum = 0.0;
        for (k, &(position, h)) in oldest_first.iter().enumerate() {
            let older: f64 = oldest_first[..k].iter().map(|&(other, h)| h * window.moments[(other, position)]).sum();
            sum += h * (2.0 * older + h * window.moments[(position, position)]) / window.count();
            variances[..lag(&position)].fill(sum.max(0.0));
        }
        let beyond_held = (0..variances.len()).map(|row| {
            let unknown = &oldest_first[..oldest_first.partition_point(|(position, _)| lag(position) > row)];
            (variances[row] + held_correction(window, unknown, row) / window.count()).max(0.0)
        });
        Self { beyond_held: beyond_held.collect(), variances }
    }

    /// The rows in which it adds noticeably to the variance `error`.
    pub fn rows_showing(&self, error: f64) -> usize {
        self.variances
            .iter()
            .rposition(|&variance| variance > TUNING.linear.past_shows * error)
            .map_or(0, |row| row + 1)
    }
}

/// With a the response to the `unknown` taps (position, weight) and b the response if each had its input's value at
/// lag `row`, the sum of b² − 2ab over the rows. Before an input's delay the moments do not tell ab, and 0 is taken.
fn held_correction(window: &Window<'_>, unknown: &[(usize, f64)], row: usize) -> f64 {
    let length = window.length();
    let delays = window.lags.delays();
    let mut gains = vec![0.0; delays.len()];
    unknown.iter().for_each(|&(position, h)| gains[position / length] += h);
    let first = |input: usize| input * length + row.saturating_sub(delays[input]).min(length - 1);
    let share = |(input, gain): (usize, &f64)| {
        let moment = |position| window.moments[(position, first(input))];
        let held: f64 = gains.iter().enumerate().map(|(other, gain)| gain * moment(first(other))).sum();
        let real: f64 = unknown.iter().map(|&(position, h)| h * moment(position)).sum();
        gain * if row < delays[input] { held } else { held - 2.0 * real }
    };
    gains.iter().enumerate().map(share).sum()
}
