//! Measurements that nothing explains.
//!
//! A sharp feature of the system, such as an impact or a clipped peak, also leaves a large error. But it does so
//! beside other large errors: next to it in time, or wherever the model gives a like output or sees a like input. A
//! glitch strikes anywhere, and stands alone in all three.

use crate::fit::data::Dataset;
use crate::fit::series::{difference, quantile, robust_spread, variance};
use crate::fit::tuning::TUNING;

/// The rows in which `measured` has a spike, for a model of the `used` inputs after their `delays`.
pub(super) fn find(
    data: &Dataset,
    measured: &[f64],
    simulated: &[f64],
    used: &[usize],
    delays: &[usize],
) -> Vec<usize> {
    let tuning = &TUNING.spikes;
    let residuals = difference(measured, simulated);
    let (bias, deviation) = robust_spread(&residuals);
    let mut errors: Vec<_> = residuals.iter().map(|residual| (residual - bias).abs()).collect();
    let (centre, spread) = robust_spread(measured);
    let least = (tuning.deviations * deviation).max(tuning.least_size * spread);
    let candidates: Vec<_> = (0..errors.len()).filter(|&row| errors[row] > least).collect();
    if candidates.is_empty() {
        return candidates;
    }
    let drive = drive(data, used, delays);
    let swing = |row: usize| (simulated[row] + bias - centre).abs();
    let widest_swing = (0..errors.len()).map(swing).fold(spread, f64::max);
    let mut spikes: Vec<usize> = Vec::new();
    // Spikes hide each other, so those that are found leave the neighbours of the rest.
    loop {
        let [by_level, by_drive] = [simulated, &drive].map(|key| Neighbours::new(key, &errors));
        let is_spike = |&row: &usize| {
            let typical = |rows: std::ops::Range<usize>| quantile(errors[rows].iter().copied(), 0.5);
            let before = typical(row.saturating_sub(tuning.rows_beside)..row);
            let after = typical(row + 1..errors.len().min(row + 1 + tuning.rows_beside));
            // A ringing error has quiet rows beside its peaks.
            let around = row.saturating_sub(tuning.neighbours)..errors.len().min(row + 1 + tuning.neighbours);
            let around = quantile(errors[around].iter().copied(), tuning.neighbour_quantile);
            let usual =
                [before, after, around, by_level.typical(row), by_drive.typical(row)].into_iter().fold(0.0, f64::max);
            // The most extreme rows have no neighbours like themselves.
            let extreme = by_level.is_extreme(row) && errors[row] < swing(row);
            let starting = row < data.piece_of(row).start + tuning.neighbours && errors[row] < 2.0 * widest_swing;
            let absurd = (measured[row] - centre).abs() > tuning.absurd * widest_swing;
            // Once there are spikes, a cluster larger than the model's whole swing is more of them.
            let unreached = errors[row] > widest_swing
                && errors[row] > tuning.alone * by_level.typical(row).max(by_drive.typical(row))
                && !spikes.is_empty();
            drive[row] <= tuning.wild_drive
                && (absurd || !extreme && !starting && (unreached || errors[row] > tuning.alone * usual))
        };
        let found: Vec<_> = candidates.iter().copied().filter(|&row| !errors[row].is_nan()).filter(is_spike).collect();
        if found.is_empty() {
            spikes.sort_unstable();
            return spikes;
        }
        found.iter().for_each(|&row| errors[row] = f64::NAN);
        spikes.extend(found);
    }
}

/// For each row, the largest of the last few inputs after their `delays`, in deviations from their medians.
fn drive(data: &Dataset, used: &[usize], delays: &[usize]) -> Vec<f64> {
    let mut drive = vec![0.0_f64; data.rows()];
    for &input in used {
        let values = data.input(input);
        let (median, deviation) = robust_spread(values);
        // An input that mostly rests has no robust deviation.
        let deviation = deviation.max(0.5 * variance(values).sqrt());
        for lag in delays[input]..delays[input] + TUNING.spikes.drive_lags {
            let later = drive.iter_mut().skip(lag);
            later.zip(values).for_each(|(drive, value)| *drive = drive.max((value - median).abs() / deviation));
        }
    }
    drive
}

/// The measured rows in the order of some key.
struct Neighbours<'a> {
    key: &'a [f64],
    errors: &'a [f64],
    rows: Vec<usize>,
}

impl<'a> Neighbours<'a> {
    fn new(key: &'a [f64], errors: &'a [f64]) -> Self {
        let mut rows: Vec<_> = (0..key.len()).filter(|&row| !errors[row].is_nan()).collect();
        rows.sort_by(|&a, &b| key[a].total_cmp(&key[b]));
        Self { key, errors, rows }
    }

    fn rank(&self, row: usize) -> usize {
        self.rows.partition_point(|&other| self.key[other].total_cmp(&self.key[row]).then(other.cmp(&row)).is_lt())
    }

    fn is_extreme(&self, row: usize) -> bool {
        self.rank(row).min(self.rows.len() - 1 - self.rank(row)) < TUNING.spikes.neighbours
    }

    /// A fairly large error among the rows nearest in the key.
    fn typical(&self, row: usize) -> f64 {
        let tuning = &TUNING.spikes;
        let rank = self.rank(row);
        let near =
            &self.rows[rank.saturating_sub(tuning.neighbours)..self.rows.len().min(rank + tuning.neighbours + 1)];
        quantile(near.iter().filter(|&&other| other != row).map(|&other| self.errors[other]), tuning.neighbour_quantile)
    }
}
