//! Changing the sample rate.
//!
//! Evenly spaced samples are convolved with a Kaiser-windowed sinc, which has no delay. Going down, it is flat to 0.4 of
//! the new rate and 85 dB down from 0.5 of it. Going up, it passes through the old samples. That costs about 60
//! multiply-adds for each old or new sample, whichever are more. Uneven samples are first joined by cubics and read on
//! a fine even grid.

use std::f64::consts::PI;
use std::sync::LazyLock;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::{Error, Result};

/// The window reaches so many samples of the lower rate each way, and has this shape.
const REACH: f64 = 30.0;
const KAISER: f64 = 9.0;
/// Its values are tabulated at so many points, among which are the zeros of the sinc.
const TABLE: usize = 512 * REACH as usize;
/// The middle of the roll-off when going down, as a share of the new Nyquist frequency.
const CUTOFF: f64 = 0.9;
/// Stamps within this share of a step of an even grid are on it.
const EVEN: f64 = 0.02;
/// No value is made up in a gap of more than so many usual steps, and so many new ones.
const LONGEST_GAP: (f64, f64) = (8.0, 2.0);
/// Two points are close if the step beside them is over so many times theirs.
const CLOSE: f64 = 4.0;
const MOST_VALUES: f64 = 1e9;

/// When the rows of some signals were sampled.
#[derive(Debug, Clone, Copy)]
pub enum Sampling<'a> {
    /// Evenly, at this rate in hertz.
    Rate(f64),
    /// At these times in seconds, which never fall. Rows whose time is NaN are passed over.
    Times(&'a [f64]),
}

/// `signals` (samples × channels) at `rate` hertz, from the time of the first row to that of the last.
///
/// What the new rate cannot hold is filtered out first. NaN is a missing value. Short gaps are bridged, and long ones
/// are NaN in the result. Values with the same time are averaged.
pub fn resample(signals: MatRef<'_, f64>, sampling: Sampling<'_>, rate: f64) -> Result<Mat<f64>> {
    Error::check_positive("the new rate", rate)?;
    let times = in_new_steps(sampling, signals.nrows(), rate)?;
    let rows = (times.iter().copied().fold(0.0, f64::max) + 1e-6).floor() + 1.0;
    if rows * signals.ncols() as f64 > MOST_VALUES {
        return Err(Error::BadValue {
            what: "the new rate",
            value: rate,
            expected: "low enough for at most 1e9 values",
        });
    }
    let mut result = Mat::full(rows as usize, signals.ncols(), f64::NAN);
    for (channel, values) in signals.col_iter().enumerate() {
        if let Some(&value) = values.iter().find(|value| value.is_infinite()) {
            return Err(Error::BadValue { what: "a value to resample", value, expected: "finite or NaN" });
        }
        let known: Vec<_> =
            times.iter().copied().zip(values.iter().copied()).filter(|(t, v)| !(t + v).is_nan()).collect();
        let mean = |same: &[Point]| (same[0].0, same.iter().map(|point| point.1).sum::<f64>() / same.len() as f64);
        let points: Vec<_> = known.chunk_by(|a, b| a.0 == b.0).map(mean).collect();
        let longest = (LONGEST_GAP.0 * usual_step(&points)).max(LONGEST_GAP.1);
        points
            .chunk_by(|a, b| b.0 - a.0 <= longest)
            .for_each(|run| Even::new(run).fill(result.col_as_slice_mut(channel)));
    }
    Ok(result)
}

/// The time of each row since the first, in steps of the new rate.
fn in_new_steps(sampling: Sampling<'_>, rows: usize, rate: f64) -> Result<Vec<f64>> {
    let times = match sampling {
        Sampling::Rate(old) => {
            Error::check_positive("the sample rate", old)?;
            (0..rows).map(|row| row as f64 / old).collect()
        }
        Sampling::Times(times) => times.to_vec(),
    };
    Error::check_count("time stamps", rows, times.len())?;
    let stamps = || times.iter().copied().enumerate().filter(|(_, time)| !time.is_nan());
    let (_, first) = stamps().next().ok_or(Error::Empty("rows with a time"))?;
    match stamps().zip(stamps().skip(1)).find(|((_, before), (_, time))| time < before || !(time - before).is_finite())
    {
        Some((_, (row, _))) => Err(Error::TimeGoesBack { row }),
        None => Ok(times.iter().map(|time| (time - first) * rate).collect()),
    }
}

/// A time in new steps, and a value.
type Point = (f64, f64);

fn usual_step(points: &[Point]) -> f64 {
    let mut steps: Vec<_> = points.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    let middle = steps.len() / 2;
    if steps.is_empty() { 1.0 } else { *steps.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// A stretch without a long gap, evenly spaced.
struct Even {
    start: f64,
    step: f64,
    values: Vec<f64>,
}

impl Even {
    fn new(run: &[Point]) -> Self {
        let start = run[0].0;
        let span = run[run.len() - 1].0 - start;
        let step = if run.len() > 1 { span / (run.len() - 1) as f64 } else { 1.0 };
        if run.iter().enumerate().all(|(k, point)| (point.0 - start - k as f64 * step).abs() <= EVEN * step) {
            return Self { start, step, values: run.iter().map(|point| point.1).collect() };
        }
        // Twice the mean rate, so that the grid misses little of a burst.
        let steps = 2 * (run.len() - 1).max(span as usize);
        let step = span / steps as f64;
        Self { start, step, values: (0..=steps).map(|k| between(run, start + k as f64 * step)).collect() }
    }

    /// Writes the rows of `result` that it covers.
    fn fill(&self, result: &mut [f64]) {
        let last = self.values.len() - 1;
        let first_row = (self.start - 1e-6).ceil() as usize;
        let end_row = result.len().min((self.start + last as f64 * self.step + 1e-6) as usize + 1);
        // In old samples. A wider filter than the stretch is long would only repeat its ends, at any cost.
        let period = self.step.recip().clamp(1.0, self.values.len() as f64);
        let weights = &WEIGHTS[usize::from(period > 1.0 + 1e-6)];
        let ends = [0, last].map(|end| self.level_near(end, period as usize));
        // Past an end the signal is turned about that end, which keeps its level and its slope.
        let value = |k: isize| match usize::try_from(k) {
            Err(_) => 2.0 * ends[0] - self.values[k.unsigned_abs().min(last)],
            Ok(k) if k > last => 2.0 * ends[1] - self.values[(2 * last).saturating_sub(k)],
            Ok(k) => self.values[k],
        };
        result[first_row.min(end_row)..end_row].par_iter_mut().with_min_len(64).enumerate().for_each(
            |(row, result)| {
                let centre = ((first_row + row) as f64 - self.start) / self.step;
                let level = self.values[(centre as usize).min(last)];
                let mut sum = 0.0;
                let mut total = 0.0;
                for k in (centre - REACH * period).ceil() as isize..=(centre + REACH * period).floor() as isize {
                    let place = (k as f64 - centre).abs() * (TABLE as f64 / (REACH * period));
                    let below = place as usize;
                    let weight = weights[below] + (place - below as f64) * (weights[below + 1] - weights[below]);
                    sum += weight * (value(k) - level);
                    total += weight;
                }
                *result = level + sum / total;
            },
        );
    }

    /// The value at one `end` of the least-squares line through the `count` nearest samples, which noise moves less.
    fn level_near(&self, end: usize, count: usize) -> f64 {
        let count = count.min(self.values.len());
        let weight = |k: usize| (4.0 * count as f64 - 2.0 - 6.0 * k as f64) / (count * (count + 1)) as f64;
        (0..count).map(|k| weight(k) * self.values[end.abs_diff(k)]).sum()
    }
}

/// The cubic between the points around `time`. Its slope at each is that of the parabola through it and its neighbours.
/// Where two of those are close, noise would make that steep, so it gives way to the chord past the point.
fn between(points: &[Point], time: f64) -> f64 {
    let after = points.partition_point(|point| point.0 <= time).clamp(1, points.len() - 1);
    let slope = |at: usize| {
        let [from, own, to] = [at.saturating_sub(1), at, (at + 1).min(points.len() - 1)].map(|at| points[at]);
        let chord = |a: Point, b: Point| (b.1 - a.1) / (b.0 - a.0);
        let [left, right] = [own.0 - from.0, to.0 - own.0];
        let trust = (CLOSE * left.min(right) / left.max(right)).min(1.0);
        let to_parabola = (chord(from, own) - chord(own, to)) * (right - left) / (right + left);
        chord(from, to) + if trust > 0.0 { trust * to_parabola } else { 0.0 }
    };
    let [from, to] = [points[after - 1], points[after]];
    let width = to.0 - from.0;
    let share = (time - from.0) / width;
    let rise = to.1 - from.1;
    let bend = (1.0 - share) * (slope(after - 1) * width - rise) - share * (slope(after) * width - rise);
    from.1 + share * (rise + (1.0 - share) * bend)
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// The filters for going up and for going down, unnormalised, from the middle to just past the edge.
static WEIGHTS: LazyLock<[Vec<f64>; 2]> = LazyLock::new(|| {
    let weight = |cutoff: f64, share: f64| {
        let quarter = KAISER * KAISER / 4.0 * (1.0 - share * share);
        let bessel = (1..25).rev().fold(1.0, |rest, term| 1.0 + rest * quarter / f64::from(term * term));
        sinc(cutoff * REACH * share) * bessel
    };
    [1.0, CUTOFF].map(|cutoff| (0..TABLE + 2).map(|k| weight(cutoff, k as f64 / TABLE as f64)).collect())
});
