//! Cutting the records into windows, carrying first states from one cut to another, and making up inputs.

use faer::Mat;
use voltrain_statespace::lift::{Record, Span};
use voltrain_statespace::{Data, Fit, Result};

use super::tuning::Rung;
use super::work::Work;

/// Quiet windows are drawn at least this share as often as the average one.
const QUIET: f64 = 0.15;
/// The most rows that are left out after a delay has passed.
const AFTERMATH: usize = 32;

/// Windows of the records without the rows of `hidden`. If they must be thinned, lively ones are kept more often, and
/// the first of each record always is, since unbroken simulations start there.
pub fn cut(records: &[Record<'_>], delays: &[usize], hidden: &[Span], rung: Rung) -> Result<Data> {
    // These rows answer to inputs from before the record, and so for a while does the state.
    let delay = delays.iter().copied().max().unwrap_or(0);
    let unknown = 0..delay + delay.min(AFTERMATH);
    let unknown = (0..records.len()).map(|record| Span { record, rows: unknown.clone() });
    let hidden: &[Span] = &unknown.chain(hidden.iter().cloned()).collect::<Vec<_>>();
    let longest = records.iter().map(Record::samples).max().unwrap_or(0);
    let window = if longest <= (2 * rung.window).min(rung.rows) { longest } else { rung.window };
    let all = Data::cut(records, delays, window)?.without(hidden);
    let activity: Vec<f64> = (0..all.windows().len()).map(|window| activity(&all, window)).collect();
    let floor = QUIET * activity.iter().sum::<f64>() / activity.len() as f64 + f64::MIN_POSITIVE;
    let mut chances: Vec<f64> = activity.iter().map(|&activity| activity + floor).collect();
    for (window, chance) in chances.iter_mut().enumerate() {
        let outputs = all.outputs(window);
        *chance *= outputs.col(0).iter().filter(|y| !y.is_nan()).count().max(1) as f64 / outputs.nrows() as f64;
    }
    let wanted = (rung.rows.min(all.rows()) * chances.len()).div_ceil(all.rows());
    let mut kept = draw(&chances, wanted);
    kept.iter_mut().zip(all.windows()).for_each(|(kept, window)| *kept |= window.rows.start == 0);
    let windows = all.windows().iter().zip(kept).filter(|(_, kept)| *kept).map(|(window, _)| window.clone());
    let data = Data::new(records, delays, windows.collect())?.without(hidden);
    data.with_weights(&vec![1.0; all.weights().len()])
}

/// The sum of the deviations of a window's outputs.
fn activity(data: &Data, window: usize) -> f64 {
    let deviation = |output: faer::ColRef<'_, f64>| {
        let values = || output.iter().filter(|y| !y.is_nan());
        let count = values().count().max(1) as f64;
        let mean = values().sum::<f64>() / count;
        (values().map(|y| (y - mean).powi(2)).sum::<f64>() / count).sqrt()
    };
    data.outputs(window).col_iter().map(deviation).sum()
}

/// About `wanted` entries, evenly spread, each with a probability in proportion to its chance but at most 1.
fn draw(chances: &[f64], wanted: usize) -> Vec<bool> {
    if wanted >= chances.len() {
        return vec![true; chances.len()];
    }
    let mut scale = wanted as f64 / chances.iter().sum::<f64>();
    for _ in 0..20 {
        scale *= wanted as f64 / chances.iter().map(|chance| (scale * chance).min(1.0)).sum::<f64>();
    }
    let mut credit = 0.999_f64;
    let take = |chance: &f64| {
        credit += (scale * chance).min(1.0);
        let taken = credit >= 1.0;
        credit -= f64::from(taken);
        taken
    };
    chances.iter().map(take).collect()
}

/// `fit`, which belongs to the windows `from`, on the windows `to`. Each new first state is simulated from the start
/// of the latest old window.
pub fn carry(fit: &Fit, from: &[Span], to: &[Span], inputs: &[Mat<f64>], work: &Work) -> Fit {
    let mut first_states = Mat::zeros(fit.model.states(), to.len());
    let mut state = fit.enter(0);
    let mut place = (from[0].record, from[0].rows.start);
    for (window, span) in to.iter().enumerate() {
        let old = from
            .partition_point(|old| (old.record, old.rows.start) <= (span.record, span.rows.start))
            .saturating_sub(1);
        if (from[old].record, from[old].rows.start) > place {
            state = fit.enter(old);
            place = (from[old].record, from[old].rows.start);
        }
        fit.model.visit(&mut state, inputs[span.record].get(place.1..span.rows.start, ..), |_, _| ());
        work.add_simulation(&fit.model, span.rows.start - place.1);
        place.1 = span.rows.start;
        first_states.col_as_slice_mut(window).copy_from_slice(&state.x);
    }
    Fit { model: fit.model.clone(), first_states }
}

/// Pieces of the inputs of `data` in another order, every other one backwards, growing to `gain` times their size.
pub fn made_up_inputs(data: &Data, length: usize, gain: f64) -> Mat<f64> {
    let rows: Vec<_> = (0..data.windows().len()).flat_map(|window| data.inputs(window).row_iter()).collect();
    let piece = rows.len().div_ceil(6).min(length / 6 + 1);
    Mat::from_fn(length, data.delays().len(), |row, input| {
        let first = ((row / piece) as f64 * 0.618_034).fract() * rows.len() as f64;
        let offset = if row / piece % 2 == 0 { row % piece } else { piece - row % piece };
        let gain = 1.0 + (gain - 1.0) * (2.0 * row as f64 / length as f64).min(1.0);
        gain * rows[(first as usize + offset) % rows.len()][input]
    })
}

/// Sines of rising frequency, from a period of about a thousand rows to one of ten, over each input's whole range. Then
/// all inputs are held at the bottom of their ranges, and then at the top.
pub fn swept_inputs(data: &Data) -> Mat<f64> {
    const LENGTH: usize = 8192;
    const HOLD: usize = 1024;
    let range = |input: usize| {
        let values = (0..data.windows().len()).flat_map(|window| data.inputs(window).col(input).iter().copied());
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
    };
    let ranges: Vec<_> = (0..data.delays().len()).map(range).collect();
    Mat::from_fn(LENGTH + 2 * HOLD, ranges.len(), |row, input| {
        let (low, high) = ranges[input];
        let phase = 11.0 * 100f64.powf(row as f64 / LENGTH as f64) + input as f64;
        match row.checked_sub(LENGTH) {
            None => low.midpoint(high) + 0.5 * (high - low) * phase.sin(),
            Some(..HOLD) => low,
            Some(_) => high,
        }
    })
}
