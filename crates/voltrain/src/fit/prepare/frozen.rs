//! Stretches in which a logger or a sensor repeated its last value.
//!
//! An output also stands still when it is clipped, coarsely quantised, settled or stuck by friction. Those happen at
//! a level that recurs, or often, or are entered or left gently. A frozen signal stops dead and resumes with a jump.

use std::ops::Range;

use crate::Warning;
use crate::fit::data::{Dataset, Signals};
use crate::fit::series::quantile;
use crate::fit::tuning::TUNING;

/// Marks the frozen values as unknown, with those of any input that stood still beside them.
pub(super) fn forget(data: &mut Dataset, signals: &Signals<'_>) -> Vec<Warning> {
    let found: Vec<_> = (0..signals.outputs.len()).map(|output| frozen_runs(data, data.output(output))).collect();
    let mut warnings = Vec::new();
    for (output, runs) in found.into_iter().enumerate().filter(|(_, runs)| !runs.is_empty()) {
        warnings.push(Warning::Frozen {
            output: signals.outputs[output].name.clone(),
            row: data.origins[runs[0].start].row,
            count: runs.len(),
            rows: runs.iter().map(Range::len).sum(),
        });
        for run in runs {
            data.outputs.col_as_slice_mut(output)[run.clone()].fill(f64::NAN);
            for input in (0..signals.inputs.len()).filter(|&input| !signals.inputs[input].is_constant()) {
                let values = &mut data.inputs.col_as_slice_mut(input)[run.clone()];
                if values.iter().all(|&value| value == values[0]) {
                    values.fill(f64::NAN);
                }
            }
        }
    }
    warnings
}

/// The rows that repeat the one before.
fn frozen_runs(data: &Dataset, values: &[f64]) -> Vec<Range<usize>> {
    let tuning = &TUNING.damage;
    let (mut runs, brief): (Vec<_>, Vec<_>) = data
        .runs(|row| row > 0 && values[row] == values[row - 1])
        .into_iter()
        .partition(|run| run.len() >= tuning.shortest_freeze);
    let rows = |runs: &[Range<usize>]| runs.iter().map(Range::len).sum::<usize>() as f64;
    let total = values.len() as f64;
    if runs.is_empty() || rows(&runs) > tuning.most_frozen * total {
        return Vec::new();
    }
    // A slow signal lingers at its turning points far longer than independent repeats would.
    let repeat_chance = (rows(&brief) / (total - rows(&runs))).powf(0.25);
    let (low, high) =
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &y| (low.min(y), high.max(y)));
    let mut levels: Vec<_> = runs.iter().map(|run| values[run.start]).collect();
    levels.sort_by(f64::total_cmp);
    runs.retain(|run| {
        let level = values[run.start];
        let recurs =
            levels.partition_point(|&other| other <= level) - levels.partition_point(|&other| other < level) > 1;
        let surprising = total * repeat_chance.powi(run.len().min(1000) as i32) < tuning.false_alarm;
        surprising && !recurs && low < level && level < high && run.start > tuning.shortest_freeze
    });

    // One run can start or end gently by chance, so all are judged together.
    let usual = |span: usize| {
        quantile(values.iter().zip(&values[span..]).map(|(a, b)| (a - b).abs()).step_by(1 + values.len() / 4096), 0.5)
    };
    let before = |run: &Range<usize>| {
        let steps = values[run.start - tuning.shortest_freeze..run.start].windows(2);
        steps.map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max)
    };
    let jump = |run: &Range<usize>| {
        values.get(run.end).map_or(f64::NAN, |next| (next - values[run.start]).abs() / usual(run.len()))
    };
    let stops_dead = quantile(runs.iter().map(before), 0.5) > tuning.abrupt * usual(1);
    let jumps = quantile(runs.iter().map(jump), 0.5);
    if stops_dead && (jumps > tuning.abrupt || jumps.is_nan()) { runs } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{dataset, lowpass, noise};

    fn found(values: &[f64]) -> Vec<Range<usize>> {
        frozen_runs(&dataset(values, values), values)
    }

    #[test]
    fn a_logger_that_repeats_itself_is_found_to_the_row() {
        for pole in [0.0, 0.99] {
            let mut values = lowpass(&noise(3000, 1), pole);
            for run in [500..550, 1400..1407, 2300..2500] {
                let last = values[run.start - 1];
                values[run].fill(last);
            }
            assert_eq!(found(&values), [500..550, 1400..1407, 2300..2500]);
        }
    }

    #[test]
    fn clipping_a_dead_zone_coarse_steps_and_backlash_are_not_frozen() {
        let slow = lowpass(&lowpass(&noise(3000, 2), 0.95), 0.95);
        let mapped = |map: fn(f64) -> f64| slow.iter().copied().map(map).collect::<Vec<_>>();
        let follow = |at: &mut f64, drive: &f64| {
            *at = at.clamp(drive - 0.01, drive + 0.01);
            Some(*at)
        };
        let backlash = slow.iter().scan(0.0, follow).collect();
        let dead_zone = mapped(|x| x - x.clamp(-0.02, 0.02));
        for values in [mapped(|x| x.min(0.15)), dead_zone, mapped(|x| (200.0 * x).round()), backlash] {
            assert_eq!(found(&values), []);
        }
    }
}
