//! Where the response starts and ends, and so which lags and rows the search works on.

use std::sync::Arc;

use super::lag_prior::LagPrior;
use super::model::{Linear, LinearSearch};
use super::past::UnknownPast;
use super::response::Response;
use super::window::{FEWEST_ROWS, Window};
use crate::fit::prepare::Signals;
use crate::fit::tuning::TUNING;
use crate::plan::Given;
use crate::progress::Watch;
use crate::{Error, Plan, Result};

pub(in crate::fit) struct LinearStage<'a> {
    pub linear: Linear,
    pub window: Window<'a>,
    /// As fitted on all rows.
    pub response: Arc<Response>,
    pub unknown_past: UnknownPast,
    /// Whether the linear response is still going at the end of the longest window that the records allow.
    pub lingers: bool,
}

impl<'a> LinearStage<'a> {
    pub fn new(plan: &Plan<'_>, signals: &'a Signals<'a>, watch: Watch<'_>) -> Result<Self> {
        if signals.inputs.iter().all(|input| input.is_constant()) {
            return Err(Error::ConstantInputs);
        }
        let given_delays = signals.delays(plan.given.delays)?;
        let memory = plan.given.memory;
        let base = given_delays.clone().unwrap_or(vec![0; signals.inputs.len()]);
        let given_delay = base.iter().copied().max().unwrap_or(0);
        signals.check_reach(memory.unwrap_or(1).saturating_add(given_delay))?;
        let lags = memory.unwrap_or(0).saturating_mul(signals.inputs.len()) as f64;
        plan.check_memory(12.0 * 8.0 * lags * lags, "memory")?;

        // First over as long a window as the records allow, on the rows whose history covers all of it.
        let longest = longest_window(signals, given_delay, TUNING.linear.rows_to_survey);
        let length = memory.map_or(longest, |memory| if given_delays.is_some() { memory } else { memory.max(longest) });
        let wide = Window::new(signals, length, &base, usize::MAX)?;
        let free = Given { memory: None, basis: None, ..plan.given };
        let rough = LinearSearch { window: &wide, watch }.first(&free, given_delays.is_none())?;
        let unknown_past = UnknownPast::new(&wide, &Response::new(&rough, &wide, None)?);
        let lingers = lingers(&rough, unknown_past.variances.get(given_delay + length * 7 / 8).copied(), length)
            && length >= longest;

        // Then over what is needed, with the rows won back in which the unknown past no longer shows.
        let delay = rough.prior.delays.iter().copied().max().unwrap_or(0);
        let ample = (delay + 2 * rough.prior.reach(&wide).memory).max(TUNING.linear.shortest_window).min(length);
        let cheap_to_skip = given_delay + longest_window(signals, given_delay, TUNING.linear.rows_to_spare) - 1;
        let skip = unknown_past.rows_showing(rough.error).max(cheap_to_skip);
        let window = Window::new(signals, memory.map_or(ample, |memory| delay + memory), &base, skip)?;
        let linear = LinearSearch { window: &window, watch }.refined(rough)?;
        // Lags beyond the prior's reach would only have slowed the trials down; a given memory includes them.
        let prior = LagPrior { memory: memory.or(linear.prior.memory), ..linear.prior };
        let linear = Linear { prior, ..linear };
        let response = Arc::new(Response::new(&linear, &window, None)?);
        Ok(Self { unknown_past: UnknownPast::new(&window, &response), linear, window, response, lingers })
    }
}

/// A long decay time may only be reaching for an echo, so the last lags must also hold variance, their `tail`.
fn lingers(linear: &Linear, tail: Option<f64>, length: usize) -> bool {
    let slow = linear.prior.longest_time() > length.max(TUNING.linear.shortest_window) as f64 / 3.0;
    slow && !linear.prior.is_flat() && linear.error < 0.9 && tail.is_some_and(|tail| tail > 0.01)
}

/// The most lags after `delay` whose history costs no more than the share `lost` of the rows, or rows that can be
/// spared. The rows that remain must see the inputs move, which a step test does only once.
fn longest_window(signals: &Signals<'_>, delay: usize, lost: f64) -> usize {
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
    (2..=TUNING.linear.most_lags.min(measured / 2) / inputs).take_while(affordable).last().unwrap_or(1)
}
