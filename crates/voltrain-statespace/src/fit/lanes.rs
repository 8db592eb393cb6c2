//! The two cheap passes, with one window to a vector lane: the loss, and Jᵀe by running the simulation backwards.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use voltrain_lift::block::fold_blocks;

use super::Fit;
use crate::Data;
use crate::model::{Place, STRIP, Signals, Strips};

/// The same on every machine, so that sums have the same order.
const LANES: usize = 4;
/// Fewer windows than this run one by one.
const FEWEST_LANES: usize = 2;

/// The sum of the squared, weighted errors, or infinity.
pub(super) fn squares(fit: &Fit, data: &Data) -> f64 {
    let one = |windows| Arch::new().dispatch(Squares { fit, data, windows });
    let squares = fold(fit, data, &one, &|a, b| a + b).unwrap_or(0.0);
    if squares.is_nan() { f64::INFINITY } else { squares }
}

/// Jᵀe, where J is the weighted Jacobian at `fit` and e the weighted error of `probe`: by the parameters, then by each
/// window's first state. It holds the signals of the windows in hand, and no derivatives.
pub(super) fn pull_back(fit: &Fit, probe: &Fit, data: &Data) -> Vec<f64> {
    let parameters = fit.model.layout().len();
    let one = |windows| Arch::new().dispatch(PullBack { fit, probe, data, windows });
    let merge = |mut sum: Vec<f64>, more: Vec<f64>| {
        sum.iter_mut().zip(&more[..parameters]).for_each(|(sum, more)| *sum += more);
        sum.extend(&more[parameters..]);
        sum
    };
    fold(fit, data, &one, &merge).unwrap_or_default()
}

/// The flops of one simulation. An empty lane costs as much as a full one.
pub(super) fn flops(fit: &Fit, data: &Data) -> f64 {
    let rows: usize = groups(data).into_iter().map(|windows| longest(data, windows)).sum();
    rows as f64 * fit.model.flops()
}

/// Runs of windows of like length.
fn groups(data: &Data) -> Vec<Range<usize>> {
    let windows = data.windows();
    let mut groups = Vec::new();
    let mut first = 0;
    while first < windows.len() {
        let rows = windows[first].rows.len();
        let alike = windows[first..].iter().take(LANES).take_while(|other| other.rows.len().abs_diff(rows) <= rows / 2);
        let count = Some(alike.count()).filter(|&count| count >= FEWEST_LANES).unwrap_or(1);
        groups.push(first..first + count);
        first += count;
    }
    groups
}

fn longest(data: &Data, windows: Range<usize>) -> usize {
    data.windows()[windows].iter().map(|window| window.rows.len()).max().unwrap_or(0)
}

fn fold<T: Send>(
    fit: &Fit,
    data: &Data,
    one: &(dyn Fn(Range<usize>) -> T + Sync),
    merge: &(dyn Fn(T, T) -> T + Sync),
) -> Option<T> {
    let groups = groups(data);
    let run = |some: Range<usize>| groups[some].iter().cloned().map(one).reduce(merge);
    let flops = flops(fit, data) / groups.len() as f64;
    fold_blocks(groups.len(), flops, &run, &|a, b| Some(merge(a?, b?)))
}

/// Simulates `windows` side by side, and shows `visit` each row's signals and weighted errors. Spare lanes repeat the
/// last window, and neither they nor rows past a window's end have an error.
#[inline(always)]
fn simulate<const W: usize>(
    fit: &Fit,
    data: &Data,
    windows: Range<usize>,
    mut visit: impl FnMut(&Signals<W>, &[[f64; W]]),
) {
    let model = &fit.model;
    let states = model.states();
    let window: [usize; W] = std::array::from_fn(|lane| (windows.start + lane).min(windows.end - 1));
    let inputs = window.map(|window| &*data.inputs[window]);
    let outputs: [&[f64]; W] =
        std::array::from_fn(|lane| if lane < windows.len() { &*data.outputs[window[lane]] } else { &[] });
    let mut signals = Signals::<W>::new(model);
    let mut errors = vec![[0.0; W]; model.outputs()];
    for state in 0..states {
        signals.results[state] = window.map(|window| fit.first_states[(state, window)]);
    }
    for row in 0..longest(data, windows) {
        let (x, u) = signals.values.split_at_mut(states);
        x.iter_mut().zip(&signals.results).for_each(|(to, from)| *to = *from);
        for (input, u) in u[..model.inputs()].iter_mut().enumerate() {
            *u = gather(&inputs, row * model.inputs() + input, 0.0);
        }
        signals.evaluate(model);
        for (output, (error, weight)) in errors.iter_mut().zip(data.weights()).enumerate() {
            let measured = gather(&outputs, row * model.outputs() + output, f64::NAN);
            let simulated = signals.results[states + output];
            for lane in 0..W {
                error[lane] = if measured[lane].is_nan() { 0.0 } else { weight * (measured[lane] - simulated[lane]) };
            }
        }
        visit(&signals, &errors);
    }
}

#[inline(always)]
fn gather<const W: usize>(lanes: &[&[f64]; W], at: usize, beyond: f64) -> [f64; W] {
    let mut values = [beyond; W];
    for lane in 0..W {
        if let Some(&value) = lanes[lane].get(at) {
            values[lane] = value;
        }
    }
    values
}

/// `sum += a · b`, lane by lane.
#[inline(always)]
fn accumulate<const W: usize>(sum: &mut [f64; W], a: [f64; W], b: [f64; W]) {
    for lane in 0..W {
        sum[lane] += a[lane] * b[lane];
    }
}

struct Squares<'a> {
    fit: &'a Fit,
    data: &'a Data,
    windows: Range<usize>,
}

impl WithSimd for Squares<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> f64 {
        if self.windows.len() == 1 { self.run::<1>() } else { self.run::<LANES>() }
    }
}

impl Squares<'_> {
    #[inline(always)]
    fn run<const W: usize>(self) -> f64 {
        let mut sum = [0.0; W];
        simulate::<W>(
            self.fit,
            self.data,
            self.windows,
            #[inline(always)]
            |_, errors| errors.iter().for_each(|&error| accumulate(&mut sum, error, error)),
        );
        sum.iter().sum()
    }
}

struct PullBack<'a> {
    fit: &'a Fit,
    probe: &'a Fit,
    data: &'a Data,
    windows: Range<usize>,
}

impl WithSimd for PullBack<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<f64> {
        if self.windows.len() == 1 { self.run::<1>() } else { self.run::<LANES>() }
    }
}

impl PullBack<'_> {
    #[inline(always)]
    fn run<const W: usize>(self) -> Vec<f64> {
        let model = &self.fit.model;
        let layout = model.layout();
        let states = model.states();
        let rows = longest(self.data, self.windows.clone());
        let mut errors = Vec::with_capacity(rows * model.outputs());
        let mut values = Vec::with_capacity(rows * layout.signals());
        let mut places: Vec<Place<W>> = Vec::with_capacity(rows * model.branches());
        simulate::<W>(
            self.probe,
            self.data,
            self.windows.clone(),
            #[inline(always)]
            |_, row| errors.extend(row.iter().copied()),
        );
        simulate::<W>(
            self.fit,
            self.data,
            self.windows.clone(),
            #[inline(always)]
            |signals, _| {
                values.extend(signals.values.iter().copied());
                places.extend(signals.places.iter().copied());
            },
        );

        let parts = model.parts();
        let matrix = Strips::new(parts.matrix.transpose(), if parts.paired { states } else { 0 });
        let directions = Strips::new(parts.directions.get(.., ..states).transpose(), 0);
        // The derivatives of eᵀy by [x⁺; y], by [x; u; 1; w], by z, and by the parameters.
        let padded = |length: usize| vec![[0.0; W]; length.next_multiple_of(STRIP)];
        let mut by_result = padded(states + model.outputs());
        let mut by_signal = padded(layout.signals());
        let mut by_argument = padded(model.branches());
        let mut by_matrix = model.matrix.zeros::<W>();
        let mut by_direction = model.directions.zeros::<W>();
        let mut by_parameter = vec![0.0; layout.len()];
        for (row, values) in values.chunks_exact(layout.signals()).enumerate().rev() {
            for (output, weight) in self.data.weights().iter().enumerate() {
                by_result[states + output] = errors[row * model.outputs() + output].map(|error| error * weight);
            }
            model.matrix.add_outer(&by_result, values, &mut by_matrix);
            matrix.apply::<W, false>(&by_result, &mut by_signal);
            for (branch, curve) in parts.curves.iter().enumerate() {
                let place = &places[row * model.branches() + branch];
                let by_value = by_signal[layout.linear() + branch];
                let sums = &mut by_parameter[layout.curve(branch)];
                for lane in 0..W {
                    let (first, basis) = curve.basis_in(place.piece[lane], place.distance[lane]);
                    sums[first..first + 4].iter_mut().zip(basis).for_each(|(sum, b)| *sum += by_value[lane] * b);
                    by_argument[branch][lane] = by_value[lane] * place.slope[lane];
                }
            }
            model.directions.add_outer(&by_argument, values, &mut by_direction);
            directions.apply::<W, true>(&by_argument, &mut by_signal[..states.next_multiple_of(STRIP)]);
            by_result.iter_mut().zip(&by_signal[..states]).for_each(|(to, from)| *to = *from);
        }
        layout.entries().for_each(|(row, column, at)| by_parameter[at] = model.matrix.total(&by_matrix, row, column));
        for branch in 0..model.branches() {
            for (column, at) in layout.direction(branch).enumerate() {
                by_parameter[at] = model.directions.total(&by_direction, branch, column);
            }
        }
        by_parameter.extend((0..self.windows.len()).flat_map(|lane| by_result[..states].iter().map(move |x| x[lane])));
        by_parameter
    }
}
