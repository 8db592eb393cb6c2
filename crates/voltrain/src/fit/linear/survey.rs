//! Where the response starts and ends, and so which lags and rows the search works on.

use super::model::{Linear, LinearSearch};
use super::past::UnknownPast;
use super::response::Response;
use super::window::Window;
use crate::fit::data::{FEWEST_ROWS, Folds, Signals};
use crate::fit::tuning::TUNING;
use crate::plan::Given;
use crate::progress::Watch;
use crate::{Error, Plan, Result};

pub(in crate::fit) struct Survey {
    pub rough: Linear,
    pub response: Response,
    /// The lag of each input at which the window starts.
    pub starts: Vec<usize>,
    /// The lags that are needed from there.
    pub length: usize,
    /// The rows at the start of each record in which the unknown past shows, or that are cheap to leave out.
    pub skip: usize,
    /// Whether the linear response is still going at the end of the longest window that the records allow.
    pub lingers: bool,
}

impl Survey {
    /// Fits as long a window as the records allow, up to `most_lags`, on the rows whose history covers all of it.
    pub fn new(
        plan: &Plan<'_>,
        signals: &Signals<'_>,
        starts: &[usize],
        most_lags: usize,
        watch: Watch<'_>,
    ) -> Result<Self> {
        if signals.inputs.iter().all(|input| input.is_constant()) {
            return Err(Error::ConstantInputs);
        }
        let memory = plan.given.memory;
        let start = starts.iter().copied().max().unwrap_or(0);
        signals.check_reach(memory.unwrap_or(1).saturating_add(start))?;
        let lags = memory.unwrap_or(0).saturating_mul(signals.inputs.len()) as f64;
        plan.check_memory(12.0 * 8.0 * lags * lags, "memory")?;

        let longest = longest_window(signals, start, TUNING.linear.rows_to_survey).min(most_lags);
        let finds_delays = !plan.fixes_delays();
        let widest = memory.map_or(longest, |memory| if finds_delays { memory.max(longest) } else { memory });
        let wide = Window::new(signals, widest, starts, 0, Folds::deal(signals, start + widest - 1)?)?;
        let free = Given { memory: None, basis: None, ..plan.given };
        let rough = LinearSearch { window: &wide, watch }.first(&free, finds_delays)?;
        let response = Response::new(&rough, &wide, None)?;
        let unknown_past = UnknownPast::new(&wide, &response);
        let tail = unknown_past.variances.get(start + widest * 7 / 8).copied();
        let lingers = lingers(&rough, tail, widest) && widest >= longest;

        let delay = rough.prior.delays.iter().copied().max().unwrap_or(0);
        let ample = (delay + 2 * rough.prior.reach(&wide).memory).max(TUNING.linear.shortest_window).min(widest);
        let length = memory.map_or(ample, |memory| delay + memory);
        let cheap_to_skip = start + longest_window(signals, start, TUNING.linear.rows_to_spare) - 1;
        let skip = unknown_past.rows_showing(rough.error).max(cheap_to_skip).min(start + length - 1);
        Ok(Self { rough, response, starts: starts.to_vec(), length, skip, lingers })
    }
}

/// A long decay time may only be reaching for an echo, so the last lags must also hold variance, their `tail`.
fn lingers(linear: &Linear, tail: Option<f64>, length: usize) -> bool {
    let slow = linear.prior.longest_time() > length.max(TUNING.linear.shortest_window) as f64 / 3.0;
    slow && !linear.prior.is_flat() && linear.error < 0.9 && tail.is_some_and(|tail| tail > 0.01)
}

/// The most lags after `delay` whose history costs no more than the share `lost` of the rows, or rows that can be
/// spared. The rows that remain must see the inputs move, which a step test does only once.
pub(super) fn longest_window(signals: &Signals<'_>, delay: usize, lost: f64) -> usize {
    let inputs = signals.inputs.len();
    let measured = signals.outputs[0].count;
    let movement = |row: usize| -> f64 {
        let records =
            signals.records.iter().filter(|record| row > 0 && row < record.samples()).map(|record| record.inputs());
        let step = |u: faer::MatRef<'_, f64>, p: usize| {
            (u[(row, p)] - u[(row - 1, p)]).abs() / signals.inputs[p].scaling().scale
        };
        records.map(|u| (0..inputs).map(|p| step(u, p)).sum::<f64>()).sum()
    };
    let left = |skip: usize| signals.records.iter().map(|record| record.samples().saturating_sub(skip)).sum::<usize>();
    let samples = signals.records.iter().map(|record| record.samples()).max().unwrap_or(0);
    let all_rows = left(delay) as f64;
    let mut spare_movement = TUNING.linear.spare_movement * (0..samples).map(movement).sum::<f64>();
    let affordable = |&length: &usize| {
        let rows = left(delay + length - 1) as f64;
        let usable = (rows * measured as f64 / signals.samples() as f64) as usize;
        spare_movement -= movement(length - 1);
        let spared = rows >= (1.0 - lost) * all_rows
            || rows >= TUNING.linear.least_rows_kept * all_rows
                && usable >= TUNING.linear.plenty_of_rows * length * inputs;
        spared && usable >= FEWEST_ROWS && spare_movement >= 0.0
    };
    // A lag of a whole period cannot be told from none.
    let period = signals.twins.map_or(usize::MAX, |twins| twins.period);
    (2..=(TUNING.linear.most_lags.min(measured / 2) / inputs).min(period)).take_while(affordable).last().unwrap_or(1)
}
