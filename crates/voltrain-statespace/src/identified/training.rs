//! What a model remembers of its training data, besides its weights.

use faer::{Mat, MatRef};

use crate::dense::{factor, row_of, same, times};
use crate::error::{check_count, check_finite};
use crate::local::Point;
use crate::{Data, Error, Fit, Model, Noise, Result};

const TRACE_ROWS: usize = 1 << 14;
const BINS: usize = 40;
/// The rows that stand for the spread of the states, and those kept as starts for an estimate.
const SPREAD_ROWS: usize = 256;
const KEPT_STATES: usize = 24;
/// Training may never have left its steady state. A start is still unsure by this share of each state's variance.
const LEAST_SPREAD: f64 = 0.01;
/// Errors below this share of an output's deviation are rounding.
const LEAST_ERROR: f64 = 1e-9;
/// The warm-up is measured from so many restarts, within so many rows.
const RESTARTS: usize = 8;
const LONGEST_STRETCH: usize = 1 << 16;
/// A start shows while it moves an output by half the deviation of its errors, and by this share of its own.
const FAINT: f64 = 1e-4;

/// Where one branch's z was in training.
#[derive(Debug, Clone, PartialEq)]
pub struct Histogram {
    /// The left edge of the first bin.
    pub low: f64,
    /// The right edge of the last.
    pub high: f64,
    /// The share of the rows in each of the equal bins.
    pub shares: Vec<f64>,
}

impl Histogram {
    fn of(values: &[f64]) -> Self {
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(low + 1e-9 * (1.0 + low.abs()), f64::max);
        let mut shares = vec![0.0; BINS];
        for value in values {
            shares[(((value - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] += 1.0 / values.len() as f64;
        }
        Self { low, high, shares }
    }

    /// The middle of each bin.
    pub fn centres(&self) -> Vec<f64> {
        let width = (self.high - self.low) / self.shares.len() as f64;
        (0..self.shares.len()).map(|bin| self.low + width * (bin as f64 + 0.5)).collect()
    }
}

/// A summary of how a model ran on its training data.
#[derive(Debug, Clone)]
pub struct Training {
    /// One for each branch.
    pub histograms: Vec<Histogram>,
    /// The errors of each output.
    pub noise: Vec<Noise>,
    /// The standard deviation of each output.
    pub deviations: Vec<f64>,
    /// The lower Cholesky factor of the mean square distance of the state from where a held start would put it.
    pub spread: Mat<f64>,
    /// Some of the states that it went through, one to a column.
    pub states: Mat<f64>,
    /// The rows after which an unknown start no longer shows, or 0 if it always does.
    pub warm_up: usize,
}

impl PartialEq for Training {
    fn eq(&self, other: &Self) -> bool {
        let Self { spread, states, histograms, noise, deviations, warm_up } = self;
        same(spread, &other.spread)
            && same(states, &other.states)
            && *histograms == other.histograms
            && *noise == other.noise
            && *deviations == other.deviations
            && *warm_up == other.warm_up
    }
}

impl Training {
    pub(super) fn new(model: &Model, fit: &Fit, data: &Data) -> Result<Self> {
        let trace = fit.trace(data, TRACE_ROWS)?;
        let states = model.states();
        let rows = trace.signals.nrows();
        let mut errors = vec![Vec::with_capacity(data.rows()); model.outputs()];
        for window in 0..data.windows().len() {
            let measured = data.outputs(window);
            fit.model.visit(&mut fit.enter(window), data.inputs(window), |row, state| {
                errors
                    .iter_mut()
                    .enumerate()
                    .for_each(|(l, errors)| errors.push(measured[(row, l)] - state.outputs()[l]));
            });
            errors.iter_mut().for_each(|errors| errors.push(f64::NAN));
        }
        let noise = |(errors, size): (&Vec<f64>, &f64)| Noise::of(errors, (LEAST_ERROR * size).powi(2));
        let mut training = Self {
            histograms: (0..model.branches()).map(|j| Histogram::of(trace.arguments.col_as_slice(j))).collect(),
            noise: errors.iter().zip(&data.output_sizes).map(noise).collect(),
            deviations: data.output_sizes.clone(),
            spread: spread(model, trace.signals.as_ref())?,
            states: Mat::from_fn(states, KEPT_STATES, |state, k| trace.signals[(k * rows / KEPT_STATES, state)]),
            warm_up: 0,
        };
        if model.parts().settling > 0 || states == 0 {
            training.warm_up = training.forgotten_after(model, longest_stretch(data).as_ref());
        }
        Ok(training)
    }

    /// Compares one run through `inputs` with runs that start partway. The worst quarter of them may take longer.
    fn forgotten_after(&self, model: &Model, inputs: MatRef<'_, f64>) -> usize {
        let whole = model.run(&mut model.state_unchecked(&model.parts().start), inputs);
        let length = inputs.nrows() / 2;
        let visible = |l: usize| (self.noise[l].variance.sqrt() / 2.0).max(FAINT * self.deviations[l]);
        let mut durations: [usize; RESTARTS] = std::array::from_fn(|restart| {
            let first = (restart + 1) * length / RESTARTS;
            let own = model.run(&mut model.held(&row_of(inputs, first)), inputs.subrows(first, length));
            let shows =
                |&row: &usize| (0..own.ncols()).any(|l| (own[(row, l)] - whole[(first + row, l)]).abs() > visible(l));
            (0..length).rfind(shows).map_or(0, |last| last + 1)
        });
        durations.sort_unstable();
        let rows = durations[RESTARTS * 3 / 4 - 1];
        if rows > length * 3 / 4 { 0 } else { rows + model.parts().delays.iter().max().unwrap_or(&0) }
    }

    pub(super) fn check(&self, model: &Model) -> Result<()> {
        check_count("histograms", model.branches(), self.histograms.len())?;
        for count in [self.noise.len(), self.deviations.len()] {
            check_count("outputs in training", model.outputs(), count)?;
        }
        for size in [self.spread.nrows(), self.spread.ncols(), self.states.nrows()] {
            check_count("states in training", model.states(), size)?;
        }
        let entries = self.spread.col_iter().chain(self.states.col_iter().take(KEPT_STATES)).flat_map(|x| x.iter());
        check_finite("a figure of training", entries.chain(&self.deviations).copied())?;
        let is_histogram = |Histogram { low, high, shares }: &Histogram| {
            let are_shares = shares.iter().all(|share| (0.0..=1.001).contains(share));
            low < high && (high - low).is_finite() && are_shares && !shares.is_empty()
        };
        let valid = self.histograms.iter().all(is_histogram)
            && self.noise.iter().all(Noise::is_valid)
            && self.states.ncols() <= KEPT_STATES
            && self.warm_up <= LONGEST_STRETCH + voltrain_lift::MAX_LAGS;
        if valid { Ok(()) } else { Err(Error::Invalid("the summary of training")) }
    }
}

fn spread(model: &Model, signals: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let states = model.states();
    let start = &model.parts().start;
    let count = SPREAD_ROWS.min(signals.nrows());
    let mut distances = Mat::zeros(states, count);
    let mut floors = vec![1e-12; states];
    for k in 0..count {
        let sample = row_of(signals, k * signals.nrows() / count);
        let inputs = &sample[states..states + model.inputs()];
        let steady = (model.parts().settling > 0).then(|| Point::equilibrium(model, start, inputs, None)).flatten();
        let held = steady.as_ref().map_or(start, |point| &point.x);
        for state in 0..states {
            distances[(state, k)] = (sample[state] - held[state]) / (count as f64).sqrt();
            floors[state] += LEAST_SPREAD * (sample[state] - start[state]).powi(2) / count as f64;
        }
    }
    let mut squares = times(distances.as_ref(), distances.transpose());
    (0..states).for_each(|state| squares[(state, state)] += floors[state]);
    factor(squares.as_ref())
}

/// The delayed inputs of the longest run of windows that follow each other, or its beginning.
pub(super) fn longest_stretch(data: &Data) -> Mat<f64> {
    let spans = data.windows();
    let windows: Vec<usize> = (0..spans.len()).collect();
    let follows =
        |&a: &usize, &b: &usize| spans[a].record == spans[b].record && spans[a].rows.end == spans[b].rows.start;
    let rows = |run: &&[usize]| run.iter().map(|&window| spans[window].rows.len()).sum::<usize>();
    let run = windows.chunk_by(follows).max_by_key(rows).unwrap_or_default();
    let inputs = data.delays().len();
    let values = run.iter().flat_map(|&window| data.inputs[window].iter().copied());
    let values: Vec<f64> = values.take(LONGEST_STRETCH * inputs).collect();
    MatRef::from_row_major_slice(&values, values.len() / inputs, inputs).to_owned()
}
