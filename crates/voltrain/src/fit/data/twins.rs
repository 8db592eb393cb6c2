//! Rows whose input repeats that of earlier rows, as in the periods of a multisine or a repeated experiment.
//!
//! A held-out row with a twin among the fitted ones tests nothing, so twins must share a fold.

use super::dataset::Dataset;
use crate::fit::series::{LaggedProducts, average, standardised, variance};
use crate::fit::tuning::TUNING;

#[derive(Debug, Clone)]
pub(in crate::fit) struct Twins {
    pub period: usize,
    /// For each row of each piece, its number among the distinct rows.
    pub places: Vec<Vec<usize>>,
}

impl Twins {
    /// `None` unless a good share of the rows repeat.
    pub fn find(data: &Dataset) -> Option<Self> {
        let inputs: Vec<_> = (0..data.inputs.ncols()).map(|input| standardised(data.input(input))).collect();
        let count = |repeats: &[bool]| repeats.iter().filter(|repeats| **repeats).count();
        let mut best: Option<(usize, Vec<bool>)> = None;
        for period in likely_periods(&inputs) {
            let repeats = repeating_rows(&inputs, period);
            if count(&repeats) > best.as_ref().map_or(0, |best| count(&best.1)) {
                best = Some((period, repeats));
            }
        }
        let (period, repeats) =
            best.filter(|best| count(&best.1) as f64 >= TUNING.twins.least_share * data.rows() as f64)?;
        let mut places = Vec::with_capacity(data.rows());
        let mut distinct = 0;
        for (row, repeats) in repeats.into_iter().enumerate() {
            places.push(if repeats { places[row - period] } else { distinct });
            distinct += usize::from(!repeats);
        }
        Some(Self { period, places: data.pieces.iter().map(|piece| places[piece.clone()].to_vec()).collect() })
    }
}

/// The highest peaks in the autocorrelation of an input, and of its steps, in which no slow tone can drown them.
fn likely_periods(inputs: &[Vec<f64>]) -> Vec<usize> {
    let tuning = &TUNING.twins;
    let Some(input) = inputs.iter().find(|input| input.iter().any(|&value| value != 0.0)) else { return Vec::new() };
    let input = &input[..input.len().min(tuning.most_rows)];
    let steps = standardised(&input.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>());
    let mut periods = Vec::new();
    for signal in [input, &steps] {
        let products = LaggedProducts::new(signal, signal);
        let at = |lag: usize| products.at(lag as isize);
        let is_peak =
            |&lag: &usize| at(lag) > tuning.least_share / 2.0 && at(lag) > at(lag - 1) && at(lag) >= at(lag + 1);
        let mut peaks: Vec<_> = (tuning.shortest_period..signal.len()).filter(is_peak).collect();
        peaks.sort_by(|&a, &b| at(b).total_cmp(&at(a)));
        periods.extend(peaks.into_iter().take(tuning.periods_tried));
    }
    periods.sort_unstable();
    periods.dedup();
    periods
}

/// Whether each row lies in a long, lively stretch that repeats the one `period` rows earlier.
fn repeating_rows(inputs: &[Vec<f64>], period: usize) -> Vec<bool> {
    let tuning = &TUNING.twins;
    let rows = inputs[0].len();
    let mismatch = |row: usize| inputs.iter().map(|input| (input[row] - input[row - period]).powi(2)).sum::<f64>();
    let mismatches: Vec<_> = (period..rows).map(mismatch).collect();
    let block = tuning.block.min(period / 2);
    let allowed = tuning.mismatch * inputs.len() as f64;
    let alike: Vec<_> = mismatches.chunks(block).map(|block| average(block) < allowed).collect();
    let mut repeats = vec![false; rows];
    let mut start = period;
    for run in alike.chunk_by(bool::eq) {
        let end = rows.min(start + run.len() * block);
        let liveliness = || inputs.iter().map(|input| variance(&input[start..end])).sum::<f64>();
        let travel = || {
            inputs
                .iter()
                .flat_map(|input| input[start..end].windows(2))
                .map(|pair| (pair[1] - pair[0]).abs())
                .sum::<f64>()
        };
        let no_chance = || end - start >= tuning.enough_periods * period || travel() > tuning.least_travel;
        if run[0]
            && no_chance()
            && 2 * (end - start) >= period
            && average(&mismatches[start - period..end - period]) < tuning.mismatch * liveliness()
        {
            repeats[start..end].fill(true);
        }
        start = end;
    }
    repeats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{dataset, lowpass, noise, noisy};

    fn twins(input: &[f64]) -> Option<Twins> {
        Twins::find(&dataset(input, input))
    }

    #[test]
    fn each_realisation_of_a_noisy_periodic_input_has_its_own_places() {
        let periods = [1, 2].map(|seed| noise(320, seed).repeat(4)).concat();
        let Twins { period, places } = twins(&noisy(&periods, 0.05, 3)).unwrap();
        assert_eq!(period, 320);
        let expected = (0..2560).map(|row| row / 1280 * 320 + row % 320);
        assert!(places[0].iter().copied().eq(expected));
    }

    #[test]
    fn slow_stepped_and_idle_inputs_do_not_repeat() {
        let steps: Vec<_> = noise(30, 1).iter().flat_map(|level| [level.signum(); 100]).collect();
        let idle = [vec![0.0; 2000], noise(300, 2), vec![0.0; 2000]].concat();
        for input in [noise(3000, 3), lowpass(&noise(3000, 4), 0.995), steps, idle] {
            assert!(twins(&input).is_none());
        }
    }
}
