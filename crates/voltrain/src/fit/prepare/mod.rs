//! Step 1: from records as they were logged to rows that can be believed, and what is known of each output.

mod align;
mod frozen;
mod glitches;
mod holes;
mod idle;
mod relevance;

pub(super) use relevance::related_inputs;

use super::data::{Dataset, Signals, Twins};
use super::linear::Pilot;
use crate::progress::Watch;
use crate::{Plan, Result, Warning};

pub(super) struct Prepared {
    /// Every input is known, and the outputs are `lead` rows late.
    pub data: Dataset,
    pub lead: usize,
    pub twins: Option<Twins>,
    /// For each output, the lag of each input at which the search for its response begins.
    pub delays: Vec<Vec<usize>>,
    /// For each output, how many lags from there hold all of the response that stands out from chance.
    pub extents: Vec<usize>,
    /// For each output, the inputs that it shows any sign of depending on.
    pub used_inputs: Vec<Vec<usize>>,
    /// What was found and mended.
    pub findings: Vec<Warning>,
}

pub(super) fn prepare(plan: &Plan<'_>, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Prepared> {
    let pilot = Pilot::new(plan, signals, watch);
    let mut data = Dataset::new(&signals.records);
    let mut findings = Vec::from_iter(holes::count(&data));
    if !plan.keep_all_rows {
        findings.extend(frozen::forget(&mut data, signals));
        findings.extend(glitches::forget(&mut data, signals, &pilot)?);
    }
    holes::cut_long(&mut data)?;
    if !plan.keep_all_rows {
        findings.extend(idle::shorten(&mut data));
    }
    let holes = holes::fill(&mut data);
    let twins = Twins::find(&data);

    let alignment = align::align(&data, plan, signals, twins.as_ref(), &pilot)?;
    data.delay_outputs(alignment.lead);
    findings.extend(alignment.findings);
    holes::mask_their_effect(&mut data, &holes, &alignment.delays, &pilot)?;

    let used = alignment
        .delays
        .iter()
        .enumerate()
        .map(|(output, delays)| relevance::used_inputs(&data, output, delays, &pilot));
    let used_inputs = used.collect::<Result<_>>()?;
    Ok(Prepared {
        data,
        lead: alignment.lead,
        twins,
        delays: alignment.delays,
        extents: alignment.extents,
        used_inputs,
        findings,
    })
}
