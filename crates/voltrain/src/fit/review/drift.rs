//! A slow wander of an output that no input causes.
//!
//! It can be told from slow dynamics only if the inputs are fast beside it, and their slow parts do not drive it.

use faer::{Mat, Par};
use voltrain_tt::linalg;

use crate::fit::data::Dataset;
use crate::fit::series::{average, block_means, correlation, difference, quantile, standardised, variance};
use crate::fit::tuning::TUNING;

fn coarse(values: &[f64]) -> Vec<f64> {
    block_means(values, (values.len() / TUNING.drift.blocks).max(1))
}

/// How alike the means of neighbouring blocks are.
fn smoothness(means: &[f64]) -> f64 {
    correlation(&means[1..], &means[..means.len() - 1])
}

/// The memory that a model may have without mimicking a drift.
pub(super) fn longest_memory(data: &Dataset) -> usize {
    data.rows() / TUNING.drift.blocks
}

/// Each value less the mean of the last few that are known, which leaves next to nothing of a drift.
pub(super) fn highpass(values: &[f64]) -> Vec<f64> {
    let recent = |row: usize| average(&values[row.saturating_sub(TUNING.drift.highpass_rows)..=row]);
    values.iter().enumerate().map(|(row, value)| value - recent(row)).collect()
}

/// Whether a signal has a smooth slow part of some size.
fn is_suspected(values: &[f64]) -> bool {
    let tuning = &TUNING.drift;
    values.len() >= tuning.blocks * tuning.shortest_block && smoothness(&coarse(values)) > tuning.smooth
}

/// The drift in `residuals`, with mean 0.
pub(super) fn find(data: &Dataset, residuals: &[f64], simulated: &[f64], used: &[usize]) -> Option<Vec<f64>> {
    let tuning = &TUNING.drift;
    let residuals = tamed(residuals);
    if !is_suspected(&residuals) || variance(&coarse(&residuals)) < tuning.least_share * variance(&residuals) {
        return None;
    }
    let squared = |values: &[f64]| standardised(values).iter().map(|value| value * value).collect::<Vec<_>>();
    let mut drives = used
        .iter()
        .flat_map(|&input| [data.input(input).to_vec(), squared(data.input(input))])
        .chain([simulated.to_vec()]);
    if drives.any(|drive| is_slow(&drive) || drives_it(&drive, &residuals))
        || used.iter().any(|&input| sums_to_it(data.input(input), &residuals, simulated))
    {
        return None;
    }
    Some(estimate(&residuals, tuning.first_knots))
}

/// The slow part of `residuals` that are known to drift, with mean 0.
pub(super) fn estimate(residuals: &[f64], most_knots: usize) -> Vec<f64> {
    let trend = smoothed(residuals, most_knots);
    let mean = average(&trend);
    trend.into_iter().map(|value| value - mean).collect()
}

/// A spike must not pass for a wander, nor hide one.
fn tamed(residuals: &[f64]) -> Vec<f64> {
    let outside = TUNING.drift.wild_share;
    let [low, high] = [outside, 1.0 - outside].map(|share| quantile(residuals.iter().copied(), share));
    residuals.iter().map(|&value| if value < low || value > high { f64::NAN } else { value }).collect()
}

fn is_slow(drive: &[f64]) -> bool {
    let share = variance(&coarse(drive)) / variance(drive);
    share > if is_suspected(drive) { TUNING.drift.least_share } else { TUNING.drift.slow_share }
}

/// Whether the residual rises where `drive` is high, as behind an integrator or a slow lag.
fn drives_it(drive: &[f64], residuals: &[f64]) -> bool {
    let shortest = TUNING.drift.shortest_block;
    let mut lengths = std::iter::successors(Some(shortest), |length| Some(3 * length))
        .take_while(|length| length * TUNING.drift.blocks <= drive.len());
    lengths.any(|length| {
        let levels = block_means(residuals, length);
        // Across two blocks, so that the error of a short response counts little.
        let rises = difference(&levels[3..], &levels[..levels.len() - 3]);
        let drives: Vec<_> = block_means(drive, length)[1..].windows(2).take(rises.len()).map(average).collect();
        let chance = (2.0 / rises.len() as f64).sqrt();
        correlation(&rises, &drives).abs() > TUNING.drift.driven.max(TUNING.drift.deviations * chance)
    })
}

/// Whether the drift is the sum of `input`, as a battery's voltage is of its load. In block means,
///
/// ```text
/// y(k) − y(k − SPAN) = Σⱼ hⱼ·u(k − j) + a cubic in k
/// ```
///
/// and Σ hⱼ is 0 if the response fades, but the mean rise over the mean input if it is summed.
fn sums_to_it(input: &[f64], residuals: &[f64], simulated: &[f64]) -> bool {
    const SPAN: usize = 4;
    const LAGS: usize = 2 * SPAN;
    let length = input.len() / (SPAN * TUNING.drift.blocks);
    let measured: Vec<f64> =
        residuals.iter().zip(simulated).map(|(residual, simulated)| residual + simulated).collect();
    let [u, y] = [input, &measured].map(|values| block_means(values, length));
    let rows: Vec<usize> = (LAGS..y.len()).filter(|&k| !(y[k] - y[k - SPAN]).is_nan()).collect();
    let rises: Vec<f64> = rows.iter().map(|&k| y[k] - y[k - SPAN]).collect();
    // With the other lags as differences from it, the weight of u(k) is Σ hⱼ.
    let pair = Mat::from_fn(rows.len(), 2, |row, j| [u[rows[row]], rises[row]][j]);
    let others = Mat::from_fn(rows.len(), LAGS + 3, |row, j| match j.checked_sub(4) {
        None => (rows[row] as f64 / y.len() as f64).powi(j as i32),
        Some(lag) => u[rows[row] - lag - 1] - u[rows[row]],
    });
    let Ok(weights) = linalg::minimum_norm(others.clone(), pair.as_ref(), 1e-9, Par::Seq) else { return false };
    let rest = pair - linalg::product(others.as_ref(), weights.as_ref(), Par::Seq);
    let [drive, rise] = [0, 1].map(|j| rest.col_as_slice(j));
    let shown = correlation(drive, rise);
    let of_expected = shown * (variance(rise) / variance(drive)).sqrt() * average(&u) / average(&rises);
    (0.5..2.0).contains(&of_expected) && shown.abs() * (rows.len() as f64).sqrt() > TUNING.drift.foreseen_deviations
}

/// A straight line, plus an exponential smoothing of what is left. Its width is the one that best predicts each short
/// block from the others.
fn smoothed(values: &[f64], most_knots: usize) -> Vec<f64> {
    let length = TUNING.drift.shortest_block.max(values.len() / most_knots);
    let means = block_means(values, length);
    let times: Vec<_> = means.iter().enumerate().map(|(block, mean)| block as f64 + 0.0 * mean).collect();
    let slope = correlation(&means, &times) * (variance(&means) / variance(&times)).sqrt();
    let line = |time: f64| if slope.is_finite() { slope * time } else { 0.0 };
    let rest: Vec<_> = means.iter().enumerate().map(|(block, mean)| mean - line(block as f64)).collect();
    let widths =
        std::iter::successors(Some(means.len() as f64), |width| Some(width / 1.5)).take_while(|&width| width >= 1.0);
    let error = |width: f64| variance(&difference(&rest, &exponential(&rest, width, 0.0)));
    let mut best = (f64::INFINITY, 1.0);
    for width in widths {
        if error(width) < TUNING.drift.narrower_gain * best.0 {
            best = (error(width), width);
        }
    }
    let knots = exponential(&rest, best.1, 1.0);
    let at = |row: usize| {
        let time = (row as f64 + 0.5) / length as f64 - 0.5;
        let left = (time as usize).min(knots.len() - 2);
        line(time) + knots[left] + (knots[left + 1] - knots[left]) * (time - left as f64).clamp(0.0, 1.0)
    };
    (0..values.len()).map(at).collect()
}

/// The mean of the values around each, weighted by exp(−distance / `width`), with its `own` weight given apart.
fn exponential(values: &[f64], width: f64, own: f64) -> Vec<f64> {
    let carry = (-width.recip()).exp();
    let entry = |value: f64| if value.is_nan() { (0.0, 0.0) } else { (value, 1.0) };
    let earlier = |(sum, weight): &mut (f64, f64), &value: &f64| {
        let so_far = (*sum, *weight);
        (*sum, *weight) = (carry * (*sum + entry(value).0), carry * (*weight + entry(value).1));
        Some(so_far)
    };
    let mut later: Vec<_> = values.iter().rev().scan((0.0, 0.0), earlier).collect();
    later.reverse();
    let sides = values.iter().scan((0.0, 0.0), earlier).zip(later).zip(values);
    sides
        .map(|((a, b), &value)| {
            (a.0 + b.0 + own * entry(value).0) / (a.1 + b.1 + own * entry(value).1).max(f64::MIN_POSITIVE)
        })
        .collect()
}

pub(super) fn range(drift: &[f64]) -> f64 {
    drift.iter().fold(f64::NEG_INFINITY, |high, &value| high.max(value))
        - drift.iter().fold(f64::INFINITY, |low, &value| low.min(value))
}

/// The mean square of the `drift` over another record's length: it starts where it ended, and moves as it has moved.
pub(super) fn variance_to_come(drift: &[f64]) -> f64 {
    let moves = drift[2 * drift.len() / 3..].iter().zip(drift).map(|(later, earlier)| (later - earlier).powi(2));
    drift[drift.len() - 1].powi(2) + average(&moves.collect::<Vec<_>>()).max((range(drift) / 2.0).powi(2))
}
