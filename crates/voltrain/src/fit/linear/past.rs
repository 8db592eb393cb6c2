//! How much the unknown inputs before a record show in its first rows.

use super::response::Response;
use super::window::{Reach, Window};
use crate::fit::tuning::TUNING;

pub(in crate::fit) struct UnknownPast {
    /// For each row at the start of a record, the variance of the linear response to the inputs before it.
    pub variances: Vec<f64>,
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
        Self { variances }
    }

    /// The rows in which it adds noticeably to the variance `error`.
    pub fn rows_showing(&self, error: f64) -> usize {
        self.variances
            .iter()
            .rposition(|&variance| variance > TUNING.linear.past_shows * error)
            .map_or(0, |row| row + 1)
    }
}
