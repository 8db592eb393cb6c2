//! Telling noise from nonlinear distortion in periodic data, without the model.
//!
//! Noise is the spread between the periods. In their mean, a few neighbouring lines at a time are fitted by the inputs
//! times a quadratic in the frequency, which any linear system follows. What that leaves, less the noise, is distortion.

use faer::{ColRef, c64};
use realfft::RealFftPlanner;

use super::spectra::{Spectrum, Split, transform};
use crate::Record;
use crate::validation::centred;

const SHORTEST_PERIOD: usize = 32;
/// The rows of a record that are searched for a period.
const MOST_ROWS: usize = 1 << 19;
/// An input repeats if its squared change over a period is below this share of that between unrelated rows.
const MISMATCH: f64 = 0.01;
/// The terms of the polynomial, and the lines that are fitted for each weight.
const TERMS: usize = 3;
const LINES_PER_WEIGHT: usize = 2;
/// An input that is this far below its strongest line does not excite.
const UNEXCITED: f64 = 1e-4;

/// The records whose inputs all have one period, cut to whole periods.
pub(super) struct Periods<'a> {
    rows: usize,
    records: Vec<Record<'a>>,
}

impl<'a> Periods<'a> {
    /// The last periods of each record are kept: those after `skip`, or at least two.
    pub fn find(records: &[Record<'a>], skip: usize) -> Option<Self> {
        let longest = records.iter().max_by_key(|record| record.samples())?;
        let mut periods = longest.inputs().col_iter().filter_map(period_of);
        let rows = periods.find(|&rows| longest.inputs().col_iter().all(|input| repeats(input, rows)))?;
        let cut = |record: &Record<'a>| {
            let first = record.samples().checked_sub(rows * (record.samples().saturating_sub(skip) / rows).max(2))?;
            let cut = Record::new(record.inputs().get(first.., ..), record.outputs().get(first.., ..)).ok()?;
            cut.inputs().col_iter().all(|input| repeats(input, rows)).then_some(cut)
        };
        Some(Self { rows, records: records.iter().filter_map(cut).collect() })
    }

    /// `None` unless some record has two periods in which `output` is never missing.
    pub fn split(&self, output: usize) -> Option<Split> {
        let mut planner = RealFftPlanner::new();
        let mut lines_of = |signal: ColRef<'_, f64>| {
            let values: Vec<_> = signal.iter().map(|value| value / (self.rows as f64).sqrt()).collect();
            let whole = values.chunks(self.rows).filter(|period| !period.iter().any(|value| value.is_nan()));
            whole.map(|period| transform(&mut planner, centred(period.to_vec()))).collect::<Vec<_>>()
        };
        let mut noise = vec![0.0; self.rows / 2 + 1];
        let mut distortion = noise.clone();
        let mut periods = 0;
        for record in &self.records {
            let outputs = lines_of(record.outputs().col(output));
            let count = outputs.len() as f64;
            if outputs.len() < 2 {
                continue;
            }
            let inputs: Vec<_> = record.inputs().col_iter().map(|input| mean(&lines_of(input))).collect();
            let centre = mean(&outputs);
            for (line, left) in not_linear(&inputs, &centre).into_iter().enumerate() {
                let spread =
                    outputs.iter().map(|lines| (lines[line] - centre[line]).norm_sqr()).sum::<f64>() / (count - 1.0);
                noise[line] += count * spread;
                distortion[line] += count * left - spread;
            }
            periods += outputs.len();
        }
        let spectrum = |sums: Vec<f64>| Spectrum {
            rows: self.rows,
            powers: sums.iter().map(|sum| sum / periods as f64).collect(),
        };
        (periods > 0).then(|| Split { noise: spectrum(noise), distortion: spectrum(distortion), periods })
    }
}

fn repeats(signal: ColRef<'_, f64>, period: usize) -> bool {
    let values = centred(signal.iter().copied().collect());
    let pairs = || values.iter().zip(&values[period..]);
    pairs().map(|(a, b)| (a - b).powi(2)).sum::<f64>() <= MISMATCH * pairs().map(|(a, b)| a * a + b * b).sum::<f64>()
}

/// The shortest lag at which a signal repeats about as well as at any, once it has ceased to resemble its start.
fn period_of(signal: ColRef<'_, f64>) -> Option<usize> {
    let mut values = centred(signal.iter().take(MOST_ROWS).copied().collect());
    let rows = values.len();
    let mut energies = vec![0.0];
    values.iter().for_each(|value| energies.push(energies[energies.len() - 1] + value * value));
    let length = (2 * rows).next_power_of_two();
    values.resize(length, 0.0);
    let mut planner = RealFftPlanner::new();
    let powers = transform(&mut planner, values);
    // The power is even in the frequency, so a second forward transform gives the products at each lag.
    let products =
        transform(&mut planner, (0..length).map(|line| powers[line.min(length - line)].norm_sqr()).collect());
    let mismatch = |lag: usize| {
        1.0 - 2.0 * products[lag].re / length as f64 / (energies[rows - lag] + energies[rows] - energies[lag])
    };
    let lags = (1..=rows / 2).find(|&lag| mismatch(lag) > 0.5)?.max(SHORTEST_PERIOD)..=rows / 2;
    let least = lags.clone().map(mismatch).fold(f64::INFINITY, f64::min).max(0.0);
    let is_dip = |lag: usize| mismatch(lag) <= mismatch(lag + 1);
    lags.into_iter().find(|&lag| mismatch(lag) <= MISMATCH.min(2.0 * least + 1e-12) && is_dip(lag))
}

fn mean(periods: &[Vec<c64>]) -> Vec<c64> {
    let line = |line: usize| periods.iter().map(|lines| lines[line]).sum::<c64>() / periods.len() as f64;
    (0..periods[0].len()).map(line).collect()
}

/// The power in each line of `output` that no smooth response to the `inputs` explains.
fn not_linear(inputs: &[Vec<c64>], output: &[c64]) -> Vec<f64> {
    let peaks: Vec<_> = inputs.iter().map(|lines| lines.iter().map(|line| line.norm()).fold(0.0, f64::max)).collect();
    let groups = (output.len() / (LINES_PER_WEIGHT * TERMS * inputs.len())).max(1);
    let mut powers = vec![0.0];
    for group in 0..groups {
        let lines = 1 + group * (output.len() - 1) / groups..1 + (group + 1) * (output.len() - 1) / groups;
        let mut basis: Vec<Vec<c64>> = Vec::new();
        for (input, peak) in inputs.iter().zip(&peaks) {
            for power in 0..TERMS as i32 {
                let term = |(k, line): (usize, &c64)| line * (2.0 * k as f64 / lines.len() as f64 - 1.0).powi(power);
                let column = outside(&basis, input[lines.clone()].iter().enumerate().map(term).collect());
                let length = column.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
                basis.extend((length > UNEXCITED * peak).then(|| column.iter().map(|entry| entry / length).collect()));
            }
        }
        let lost = lines.len() as f64 / lines.len().saturating_sub(basis.len()).max(1) as f64;
        powers.extend(outside(&basis, output[lines].to_vec()).iter().map(|left| lost * left.norm_sqr()));
    }
    powers
}

/// The part of `vector` that is orthogonal to an orthonormal `basis`.
fn outside(basis: &[Vec<c64>], mut vector: Vec<c64>) -> Vec<c64> {
    for unit in basis {
        let along: c64 = unit.iter().zip(&vector).map(|(unit, entry)| unit.conj() * entry).sum();
        vector.iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= along * unit);
    }
    vector
}
