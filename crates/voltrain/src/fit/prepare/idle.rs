//! Records that mostly rest at one level. Those rows all say the same thing, yet would set the scales and fill the
//! folds, so the middle of each rest is cut out. The system is steady on both sides of a cut, so the sides are joined.

use std::ops::Range;

use crate::Warning;
use crate::fit::data::Dataset;
use crate::fit::series::{average, block_means, quantile, variance};
use crate::fit::tuning::TUNING;

pub(super) fn shorten(data: &mut Dataset) -> Option<Warning> {
    let tuning = &TUNING.idle;
    let mostly = |stretches: &[Range<usize>]| rows(stretches) as f64 > tuning.least_share * data.rows() as f64;
    let rests = rests(data);
    if !mostly(&rests) {
        return None;
    }
    let ranges: Vec<_> = (0..data.outputs.ncols()).map(|output| range(data.output(output))).collect();
    let kept = tuning.block.max((data.rows() - rows(&rests)) / (tuning.busy_per_idle * rests.len()));
    let cut = |rest: &Range<usize>| {
        let settling =
            ranges.iter().enumerate().map(|(output, &range)| settling(&data.output(output)[rest.clone()], range));
        Some(rest.start + 2 * settling.max()? + kept..rest.end.checked_sub(tuning.block)?).filter(|cut| !cut.is_empty())
    };
    let cuts: Vec<_> = rests.iter().filter_map(cut).collect();
    if 2 * rows(&cuts) < data.rows() {
        return None;
    }
    data.remove(&cuts, false);
    Some(Warning::Idle { rows: rows(&cuts) })
}

fn rows(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(Range::len).sum()
}

/// Of all but the few wildest values.
fn range(values: &[f64]) -> f64 {
    let outside = TUNING.idle.wild_share;
    quantile(values.iter().copied(), 1.0 - outside) - quantile(values.iter().copied(), outside)
}

/// The stretches in which every input stays at its usual level.
fn rests(data: &Dataset) -> Vec<Range<usize>> {
    let mut resting = vec![true; data.rows()];
    for values in (0..data.inputs.ncols()).map(|input| data.input(input)) {
        let level = quantile(values.iter().copied(), 0.5);
        let allowed = TUNING.idle.input_tolerance * range(values);
        resting.iter_mut().zip(values).for_each(|(resting, value)| *resting &= (value - level).abs() <= allowed);
    }
    let mut rests = data.runs(|row| resting[row]);
    rests.retain(|rest| rest.len() >= 4 * TUNING.idle.block);
    rests
}

/// The rows after which an output with this `range` stays where it ends, apart from noise and spikes.
fn settling(values: &[f64], range: f64) -> usize {
    let tuning = &TUNING.idle;
    let medians: Vec<_> = values.chunks_exact(tuning.block).map(|block| quantile(block.iter().copied(), 0.5)).collect();
    let late = &medians[medians.len() / 2..];
    let level = average(late);
    let noise = variance(late).sqrt();
    // A ring-down has no mean, so it shows only in the size of the values.
    let distances: Vec<_> =
        values.iter().map(|value| (value - level).abs().min(tuning.input_tolerance * range)).collect();
    let sizes = block_means(&distances, tuning.block);
    let floor = average(&sizes[sizes.len() / 2..]);
    let moving = |block: usize| {
        (medians[block] - level).abs()
            > (tuning.deviations * noise).min(tuning.input_tolerance * range).max(tuning.output_tolerance * range)
            || sizes[block] > 2.0 * floor + tuning.output_tolerance * range
    };
    // Noise trips the test here and there, but a response does so from the start.
    let mut settled = 0;
    for block in (0..medians.len()).filter(|&block| moving(block)) {
        if block <= 2 * settled + tuning.patience {
            settled = block + 1;
        }
    }
    settled * tuning.block
}
