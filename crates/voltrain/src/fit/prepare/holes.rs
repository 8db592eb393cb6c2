//! Rows in which an input is not known. A short hole is bridged, and the outputs are masked for as long as the error
//! of the bridge would show in them. A long one ends its piece.

use std::ops::Range;

use crate::fit::data::Dataset;
use crate::fit::linear::Pilot;
use crate::fit::series::{average, variance};
use crate::fit::tuning::TUNING;
use crate::{Error, Result, Warning};

pub(super) struct Hole {
    input: usize,
    rows: Range<usize>,
}

fn is_unknown(data: &Dataset, row: usize) -> bool {
    data.inputs.row(row).iter().any(|value| value.is_nan())
}

/// Of the records as they were given.
pub(super) fn count(data: &Dataset) -> Option<Warning> {
    let gaps = data.runs(|row| data.origins[row].at_gap || is_unknown(data, row));
    Some(Warning::Gaps { row: data.origins[gaps.first()?.start].row, count: gaps.len() })
}

/// Also those at the ends of a piece, which no bridge can span.
pub(super) fn cut_long(data: &mut Dataset) -> Result<()> {
    let mut holes = data.runs(|row| is_unknown(data, row));
    holes.retain(|hole| {
        let piece = data.piece_of(hole.start);
        hole.len() > TUNING.damage.longest_bridge || hole.start == piece.start || hole.end == piece.end
    });
    data.remove(&holes, true);
    let remedy = "no row has all the inputs, so check their columns";
    if data.rows() == 0 { Err(Error::TooFewRows { found: 0, needed: 1, remedy }) } else { Ok(()) }
}

/// Bridges each hole with a straight line. All lie inside a piece.
pub(super) fn fill(data: &mut Dataset) -> Vec<Hole> {
    let mut holes = Vec::new();
    for input in 0..data.inputs.ncols() {
        for rows in data.runs(|row| data.input(input)[row].is_nan()) {
            let values = data.inputs.col_as_slice_mut(input);
            let before = values[rows.start - 1];
            let slope = (values[rows.end] - before) / (rows.len() + 1) as f64;
            values[rows.clone()]
                .iter_mut()
                .zip(1..)
                .for_each(|(value, step)| *value = before + slope * f64::from(step));
            holes.push(Hole { input, rows });
        }
    }
    holes
}

/// `delays` are those of each output.
pub(super) fn mask_their_effect(
    data: &mut Dataset,
    holes: &[Hole],
    delays: &[Vec<usize>],
    pilot: &Pilot<'_>,
) -> Result<()> {
    let tuning = &TUNING.damage;
    if holes.is_empty() {
        return Ok(());
    }
    let mut errors = vec![vec![None; tuning.longest_bridge + 1]; data.inputs.ncols()];
    let variances: Vec<_> =
        (0..data.inputs.ncols()).map(|input| variance(data.input(input)).max(f64::MIN_POSITIVE)).collect();
    for (output, delays) in delays.iter().enumerate() {
        let Some(linear) = pilot.fit(data, data.output(output), delays)? else { continue };
        // For each row, the variance that the bridges add to the output.
        let mut effects = vec![0.0; data.rows()];
        for Hole { input, rows } in holes {
            let error =
                *errors[*input][rows.len()].get_or_insert_with(|| bridging_error(data.input(*input), rows.len()));
            let taps = &linear.taps[*input];
            let end = data.piece_of(rows.start).end;
            for (lag, effect) in effects[rows.start..end].iter_mut().enumerate().take(taps.len() + rows.len()) {
                let through = &taps[(lag + 1).saturating_sub(rows.len())..taps.len().min(lag + 1)];
                *effect += error * through.iter().map(|tap| tap.abs()).sum::<f64>().powi(2);
                // What has no linear part shows too, and most often at once.
                if lag.checked_sub(delays[*input]).is_some_and(|lag| lag < rows.len() + tuning.prompt_rows) {
                    *effect += linear.error * error / variances[*input];
                }
            }
        }
        let mut sorted = effects.clone();
        let spared = ((1.0 - tuning.most_masked) * (sorted.len() - 1) as f64) as usize;
        let allowed = sorted.select_nth_unstable_by(spared, f64::total_cmp).1.max(tuning.bridge_shows * linear.error);
        let values = data.outputs.col_as_slice_mut(output).iter_mut();
        values.zip(effects).filter(|&(_, effect)| effect > allowed).for_each(|(value, _)| *value = f64::NAN);
    }
    Ok(())
}

/// The mean squared error in the middle of a bridge of this `length`, from the rows that are known.
fn bridging_error(input: &[f64], length: usize) -> f64 {
    let reach = length.div_ceil(2);
    let error = |window: &[f64]| (window[reach] - window[0].midpoint(window[2 * reach])).powi(2);
    let errors: Vec<_> = input.windows(2 * reach + 1).map(error).collect();
    if errors.is_empty() { variance(input) } else { average(&errors) }
}
