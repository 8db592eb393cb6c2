//! Fitting a corrector to one output's errors, by least squares.
//!
//! The columns are ordered by lag, so one QR decomposition gives the fit of every order. For N rows and c columns it
//! costs N·c² multiply-adds.

use std::f64::consts::PI;

use faer::{Mat, MatRef, Par, c64};
use voltrain_tt::linalg::{solve_upper, triangular_factor};

use crate::Result;
use crate::predictor::{Corrector, InputTaps, MOST_WEIGHTS};

const ROWS_PER_COLUMN: usize = 8;
const MOST_COLUMNS: usize = 160;
/// An order needs this share of the measured rows to have all their lags measured too.
const COMPLETE: f64 = 0.25;
/// What a weight must add to twice the log likelihood: about Hannan and Quinn's criterion at these lengths.
const PRICE: f64 = 4.0;
/// Keeps columns that depend on each other apart, relative to their size.
const RIDGE: f64 = 1e-9;
/// The frequencies at which the spectrum of the errors is searched for its floor.
const FREQUENCIES: usize = 32;

/// One stretch of one output.
pub(super) struct Series<'a> {
    /// NaN where not known.
    pub errors: Vec<f64>,
    pub inputs: MatRef<'a, f64>,
}

/// The corrector of the order that `series` bear out. `delays` has the first lag of each input,
/// or is empty for a corrector without inputs. It is `None` if the errors are too few, or all zero.
pub(super) fn fit(series: &[Series<'_>], delays: &[usize]) -> Result<Option<Corrector>> {
    let known = || series.iter().flat_map(|series| &series.errors).filter(|error| !error.is_nan());
    let count = known().count();
    let size = (known().map(|error| error * error).sum::<f64>() / count as f64).sqrt();
    let first_columns = if delays.is_empty() { 0 } else { 1 + delays.len() };
    let columns = |order: usize| first_columns + order * (1 + delays.len());
    let runs = runs(series);
    let complete = |order: usize| runs.iter().filter(move |&&(.., run)| run > order);
    let is_possible = |&order: &usize| {
        let rows = complete(order).count();
        let room = (rows / ROWS_PER_COLUMN).min(MOST_COLUMNS);
        rows as f64 >= COMPLETE * count as f64 && columns(order).max(1) <= room
    };
    let Some(most) = (0..=MOST_WEIGHTS).rev().find(is_possible).filter(|_| size.is_normal()) else { return Ok(None) };

    let rows: Vec<_> = complete(most).collect();
    let scalings: Vec<_> = (0..delays.len()).map(|input| centre_and_size(series, input)).collect();
    let width = columns(most);
    let mut design = Mat::zeros(rows.len() + width, width + 1);
    let mut filled = 0;
    let mut push = |value: &dyn Fn(&Series<'_>, usize) -> f64| {
        let column = design.col_as_slice_mut(filled);
        column.iter_mut().zip(&rows).for_each(|(entry, &&(stretch, row, _))| *entry = value(&series[stretch], row));
        column[rows.len()..].get_mut(filled).into_iter().for_each(|entry| *entry = RIDGE * (count as f64).sqrt());
        filled += 1;
    };
    for lag in 0..=most {
        match lag {
            0 if delays.is_empty() => {}
            0 => push(&|_, _| 1.0),
            _ => push(&|series, row| series.errors[row - lag] / size),
        }
        for (input, (delay, (centre, size))) in delays.iter().zip(&scalings).enumerate() {
            push(&|series, row| (series.inputs[(row.saturating_sub(delay + lag), input)] - centre) / size);
        }
    }
    push(&|series, row| series.errors[row] / size);

    let factor = triangular_factor(design, Par::Seq)?;
    let variance = |order| factor.get(columns(order).., width).squared_norm_l2() / (rows.len() - columns(order)) as f64;
    let criterion = |order| rows.len() as f64 * variance(order).ln() + (PRICE - 1.0) * columns(order) as f64;
    let order = (0..=most).min_by(|&a, &b| criterion(a).total_cmp(&criterion(b))).unwrap_or(0);
    let used = columns(order);
    let mut solution = factor.get(..used, width..).to_owned();
    solve_upper(factor.get(..used, ..used), solution.as_mut(), Par::Seq);

    let innovation = variance(order).max(RIDGE * RIDGE);
    let weights: Vec<_> = (0..order).map(|lag| solution[(columns(lag), 0)]).collect();
    let taps = |(input, (&delay, &(centre, own))): (usize, (&usize, &(f64, f64)))| {
        let weight = |lag: usize| solution[(columns(lag) - delays.len() + input, 0)] * size / own;
        InputTaps { centre, delay, weights: (0..=order).map(weight).collect() }
    };
    Ok(Some(Corrector {
        taps: delays.iter().zip(&scalings).enumerate().map(taps).collect(),
        constant: if delays.is_empty() { 0.0 } else { size * solution[(0, 0)] },
        start: (0..order).map(|lag| products(series, lag, size) / count as f64 / innovation).collect(),
        weights,
        deviation: size * innovation.sqrt(),
    }))
}

/// Each known error as (stretch, row, how many in a row are known up to there).
fn runs(series: &[Series<'_>]) -> Vec<(usize, usize, usize)> {
    let mut runs = Vec::new();
    for (stretch, series) in series.iter().enumerate() {
        let mut run = 0;
        for (row, error) in series.errors.iter().enumerate() {
            run = if error.is_nan() { 0 } else { run + 1 };
            runs.extend((run > 0).then_some((stretch, row, run)));
        }
    }
    runs
}

fn centre_and_size(series: &[Series<'_>], input: usize) -> (f64, f64) {
    let values = || series.iter().flat_map(|series| series.inputs.col(input).iter());
    let count = values().count() as f64;
    let centre = values().sum::<f64>() / count;
    let size = (values().map(|value| (value - centre).powi(2)).sum::<f64>() / count).sqrt();
    // What varies only by rounding is a constant, and gets no weight.
    (centre, if size > 1e-12 * centre.abs() { size } else { f64::INFINITY })
}

/// The sum of the products of errors `lag` apart, each over `size`. With the gaps as zeros, it is positive definite.
fn products(series: &[Series<'_>], lag: usize, size: f64) -> f64 {
    let pairs = series.iter().flat_map(|series| series.errors.iter().zip(series.errors.iter().skip(lag)));
    pairs.map(|(early, late)| early * late).filter(|product| !product.is_nan()).sum::<f64>() / size / size
}

/// The floor of the autoregression's spectrum, over that of its innovation: the most white noise that it can hold.
pub(super) fn white_share(weights: &[f64]) -> f64 {
    let power = |step: usize| {
        let turn = c64::cis(PI * step as f64 / FREQUENCIES as f64);
        (c64::ONE - weights.iter().rev().fold(c64::ZERO, |sum, weight| (sum + weight) * turn)).norm_sqr()
    };
    (0..=FREQUENCIES).map(power).fold(1.0, f64::max).recip()
}
