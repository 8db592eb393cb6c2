//! Outputs that come before their input, or later than the search would look, as when two loggers start apart.
//!
//! The whitened cross-correlation, over half the record each way, proposes a shift. A linear model must bear it out.

use crate::fit::data::{Dataset, Signals, Twins};
use crate::fit::linear::Pilot;
use crate::fit::series::{LaggedProducts, Whitener, quantile, standardised};
use crate::fit::tuning::TUNING;
use crate::{Plan, Result, Warning};

pub(super) struct Alignment {
    pub lead: usize,
    /// For each output and input, counted from `lead` rows ahead.
    pub delays: Vec<Vec<usize>>,
    pub extents: Vec<usize>,
    pub findings: Vec<Warning>,
}

pub(super) fn align(
    data: &Dataset,
    plan: &Plan<'_>,
    signals: &Signals<'_>,
    twins: Option<&Twins>,
    pilot: &Pilot<'_>,
) -> Result<Alignment> {
    if let Some(given) = signals.delays(plan.delays.as_deref())? {
        return Ok(Alignment {
            lead: plan.lead,
            delays: vec![given; signals.outputs.len()],
            extents: vec![0; signals.outputs.len()],
            findings: Vec::new(),
        });
    }
    let longest = data.pieces.iter().map(|piece| piece.len()).max().unwrap_or(0).min(TUNING.align.most_rows);
    let reach = (twins.map_or(longest, |twins| twins.period.min(longest)) / 2) as isize;
    let whitened: Vec<_> = (0..signals.inputs.len()).map(|input| Whitened::new(data.input(input))).collect();
    let mut shifts = Vec::new();
    let mut extents = Vec::new();
    let mut findings = Vec::new();
    for (output, signal) in signals.outputs.iter().enumerate() {
        let responses: Vec<_> = whitened.iter().map(|input| input.response(data.output(output), reach)).collect();
        let onsets = responses.iter().map(|lags| lags.map(|(first, _)| first));
        let seen = (pilot.lags_searched(data) as f64 * TUNING.align.comfortable) as isize;
        let proposed = onsets.map(|onset| match onset {
            Some(onset) if onset < 0 => onset,
            Some(onset) if onset > seen => (onset - TUNING.align.margin.min(seen / 2)).max(0),
            _ => 0,
        });
        let confirmed = confirm(data, output, proposed.collect(), pilot)?;
        for (input, &shift) in signals.inputs.iter().zip(&confirmed).filter(|(_, shift)| **shift != 0) {
            let (input, output, samples) = (input.name.clone(), signal.name.clone(), shift.unsigned_abs());
            findings.push(if shift < 0 {
                Warning::Leads { input, output, samples }
            } else {
                Warning::LongDelay { input, output, samples }
            });
        }
        let extent = |(lags, shift): (&Option<(isize, isize)>, &isize)| Some((*lags)?.1 + TUNING.align.margin - shift);
        extents.push(responses.iter().zip(&confirmed).filter_map(extent).fold(0, isize::max).unsigned_abs());
        shifts.push(confirmed);
    }
    let lead = lead(shifts.iter().flatten());
    Ok(Alignment { lead, delays: shifts.iter().map(|shifts| delays(shifts, lead)).collect(), extents, findings })
}

fn lead<'a>(shifts: impl Iterator<Item = &'a isize>) -> usize {
    shifts.copied().min().unwrap_or(0).min(0).unsigned_abs()
}

fn delays(shifts: &[isize], lead: usize) -> Vec<usize> {
    shifts.iter().map(|&shift| lead.saturating_add_signed(shift)).collect()
}

/// The `shifts` if they help clearly, or else none. A lead grows while that helps, since a response may start faintly.
fn confirm(data: &Dataset, output: usize, mut shifts: Vec<isize>, pilot: &Pilot<'_>) -> Result<Vec<isize>> {
    let none = vec![0; shifts.len()];
    if shifts == none {
        return Ok(none);
    }
    // Every lead that is tried is judged on the same rows.
    let lead = lead(shifts.iter()) + if lead(shifts.iter()) > 0 { TUNING.align.margin.unsigned_abs() } else { 0 };
    let mut data = data.clone();
    data.delay_outputs(lead);
    let error = |shifts: &[isize]| {
        Ok::<_, crate::Error>(
            pilot.fit(&data, data.output(output), &delays(shifts, lead))?.map_or(f64::INFINITY, |fit| fit.error),
        )
    };
    let mut best = error(&shifts)?;
    if best >= TUNING.align.gain * error(&none)? {
        return Ok(none);
    }
    for _ in (0..TUNING.align.margin).filter(|_| lead > 0) {
        let earlier: Vec<_> = shifts.iter().map(|&shift| shift - isize::from(shift < 0)).collect();
        match error(&earlier)? {
            error if error < (1.0 - TUNING.linear.least_gain) * best => (shifts, best) = (earlier, error),
            _ => break,
        }
    }
    Ok(shifts)
}

/// An input through the filter that whitens it. Its correlation with an output through the same filter is the
/// impulse response, blurred by what colour is left.
struct Whitened {
    filter: Whitener,
    values: Vec<f64>,
    blur: LaggedProducts,
    was_white: bool,
}

impl Whitened {
    fn new(input: &[f64]) -> Self {
        let tuning = &TUNING.align;
        let input = standardised(&input[..input.len().min(tuning.most_rows)]);
        let filter = Whitener::new(&input, tuning.whitening_order, tuning.whitening_floor);
        let filtered = filter.apply(&input);
        let was_white = filtered.iter().map(|value| value * value).sum::<f64>() > tuning.white * input.len() as f64;
        let values = standardised(&filtered);
        Self { filter, blur: LaggedProducts::new(&values, &values), values, was_white }
    }

    /// The first and the last lag at which the response of `output` stands out from chance.
    fn response(&self, output: &[f64], reach: isize) -> Option<(isize, isize)> {
        let tuning = &TUNING.align;
        // One wild value would drown the rest.
        let output = &output[..self.values.len()];
        let [low, high] =
            [tuning.wild_share, 1.0 - tuning.wild_share].map(|share| quantile(output.iter().copied(), share));
        let tamed: Vec<_> =
            output.iter().map(|&value| if value.is_nan() { value } else { value.max(low).min(high) }).collect();
        let products = LaggedProducts::new(&standardised(&self.filter.apply(&standardised(&tamed))), &self.values);
        let size = |lag: isize| products.at(lag).abs();
        let lags = || -reach..=reach;
        let chance = quantile(lags().map(size), 0.68).max((self.values.len() as f64).sqrt().recip());
        let peak = lags()
            .max_by(|&a, &b| size(a).total_cmp(&size(b)))
            .filter(|&peak| size(peak) > tuning.deviations * chance)?;
        // An input that resembles itself at some distance repeats the whole response there, not only its peak.
        let is_ghost = |lag: isize| {
            let distance = (peak - lag).abs();
            let mut nearby = distance - distance / 4..=distance + distance / 4;
            lag != peak && nearby.any(|apart| size(lag) <= (self.blur.at(apart).abs() + tuning.risen) * size(peak))
        };
        let stands_out = |&lag: &isize| size(lag) > tuning.deviations * chance && !is_ghost(lag);
        let onset = lags().find(stands_out).unwrap_or(peak);
        let ends = (onset, lags().rfind(stands_out).unwrap_or(peak));
        if onset >= 0 || peak < -tuning.controller_lags || self.was_white {
            return Some(ends);
        }
        // A controller also makes the input follow the output by a few rows. It opposes the plant, and its inverse is
        // sharp, where an early response rises to its peak and falls smoothly.
        let of_peak = |lag: isize| products.at(lag) / products.at(peak);
        let opposed = (-tuning.controller_lags..peak).filter(stands_out).any(|lag| of_peak(lag) < 0.0);
        let rise = (onset..peak).rev().take_while(stands_out).last().unwrap_or(peak);
        (!opposed && of_peak(peak + 1) > tuning.smooth).then_some((rise, ends.1))
    }
}
