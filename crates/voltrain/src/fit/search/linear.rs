//! The linear model, with its dead times, memory and decaying prior chosen on held-out blocks.
//!
//! Everything here works on moments, so a trial costs one Cholesky factorisation per fold, whatever the record's length.

use faer::{Mat, Par};
use rayon::prelude::*;
use voltrain_bayes::Decay;
use voltrain_tt::linalg;

use super::bands::{rows_showing_the_past, warm_up_variances};
use super::climb::{Landscape, climb, scaled};
use super::lag_prior::{DECAY_TIMES, DecayKnob, LagPrior};
use super::response::Response;
use super::window::{Reach, Window};
use crate::fit::{Signals, Watch};
use crate::{Error, Result, Volterra};

/// A smaller gain in held-out error is not worth another degree of freedom.
const GAIN: f64 = 0.005;
/// The window always reaches this far if the record allows, for effects that have no linear part.
const SHORTEST_WINDOW: usize = 64;

/// A linear model and its held-out error.
#[derive(Debug, Clone)]
pub(super) struct Linear {
    pub prior: LagPrior,
    /// The noise variance over the prior variance of the output.
    pub ridge: f64,
    /// The mean squared error of the scaled outputs.
    pub error: f64,
    /// Whether the response, if there is one, dies away within the longest window that the record allows.
    pub fades: bool,
}

impl Linear {
    /// The model, and the window that the rest of the search should use.
    pub fn search<'a>(settings: &Volterra, signals: &'a Signals<'a>, watch: Watch<'_>) -> Result<(Self, Window<'a>)> {
        if signals.inputs.iter().all(|input| input.is_constant()) {
            return Err(Error::ConstantInputs);
        }
        let (given, fixed_memory) = (signals.delays(settings)?, settings.fixed_memory());
        let base = given.clone().unwrap_or(vec![0; signals.inputs.len()]);
        signals.check_reach(fixed_memory.unwrap_or(1).saturating_add(base.iter().copied().max().unwrap_or(0)))?;
        let lags = fixed_memory.unwrap_or(0).saturating_mul(signals.inputs.len()) as f64;
        settings.check_memory(12.0 * 8.0 * lags * lags, "memory")?;
        // First over as long a window as the record allows, to see where the response starts and ends.
        let length = fixed_memory.filter(|_| given.is_some()).unwrap_or(Window::longest(signals, 0.25));
        let wide = Window::new(signals, length, &base, usize::MAX)?;
        let mut trials = Trials { window: &wide, watch };
        let mut best = trials.first(&Volterra { memory: None, basis: None, ..settings.clone() })?;
        if given.is_none() {
            best = trials.with_dead_times(best)?;
        }
        // Then with the rows won back in which the unknown past no longer shows.
        let delay = best.prior.delays.iter().copied().max().unwrap_or(0);
        let ample = (delay + 2 * best.prior.reach(&wide).memory).max(SHORTEST_WINDOW).min(wide.length());
        let showing = rows_showing_the_past(&warm_up_variances(&wide, &Response::new(&best, &wide, None)?), best.error);
        let fades = best.prior.memory.is_some()
            || best.error > 0.9
            || best.prior.longest_time() < wide.length().max(SHORTEST_WINDOW) as f64 / 3.0;
        let skip = showing.max(base.iter().max().unwrap_or(&0) + Window::longest(signals, 0.1) - 1);
        let window = Window::new(signals, fixed_memory.map_or(ample, |memory| delay + memory), &base, skip)?;
        let mut trials = Trials { window: &window, watch };
        let start = trials.score(best.prior, best.ridge)?;
        let inputs = signals.inputs.len();
        let each = (0..inputs)
            .filter(|_| inputs > 1)
            .flat_map(|input| [DecayKnob::Gain, DecayKnob::Time].map(|knob| Some((knob, Some(input)))));
        let best = climb(&mut trials, start, &SHARED_KNOBS.into_iter().chain(each).collect::<Vec<_>>(), GAIN)?;
        // Lags beyond the prior's reach would only have slowed the trials down; a given memory includes them.
        let prior = LagPrior { memory: fixed_memory.or(best.prior.memory), ..best.prior };
        Ok((Self { prior, fades, ..best }, window))
    }

    /// The coefficients (lags, then the constant) × outputs, fitted without the held-out rows of `fold`, or on all
    /// rows. With `cross`, the products of another signal with those, they are fitted to that signal instead.
    pub fn fit(&self, window: &Window<'_>, fold: Option<usize>, cross: Option<Mat<f64>>) -> Result<Mat<f64>> {
        let reach = self.prior.reach(window);
        self.solve(window, (&reach, &self.prior.normalised(window, &reach)?), fold, cross)
    }

    fn solve(
        &self,
        window: &Window<'_>,
        (reach, decays): (&Reach, &[Decay]),
        fold: Option<usize>,
        cross: Option<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let at: Vec<_> = window.positions(reach).into_iter().chain([window.constant()]).collect();
        let held_out = fold.map(|fold| &window.held_out_moments[fold]);
        let moment = |i: usize, j: usize| window.moments[(i, j)] - held_out.map_or(0.0, |moments| moments[(i, j)]);
        let mut gram = Mat::zeros(at.len(), at.len());
        for (j, &column) in at.iter().enumerate() {
            let (entries, all) = (&mut gram.col_as_slice_mut(j)[j..], window.moments.col_as_slice(column));
            entries.iter_mut().zip(&at[j..]).for_each(|(entry, &i)| *entry = all[i]);
            if let Some(held_out) = held_out.map(|moments| moments.col_as_slice(column)) {
                entries.iter_mut().zip(&at[j..]).for_each(|(entry, &i)| *entry -= held_out[i]);
            }
        }
        for (start, decay) in (0..).step_by(reach.memory).zip(decays) {
            let (diagonal, below) = decay.inverse(reach.memory)?;
            (start..).zip(diagonal).for_each(|(i, entry)| gram[(i, i)] += self.ridge * entry);
            (start..).zip(below).for_each(|(i, entry)| gram[(i + 1, i)] += self.ridge * entry);
        }
        // The prior precision grows by orders of magnitude along the lags; jitter must be relative to each entry.
        let sizes: Vec<_> = (0..at.len()).map(|i| gram[(i, i)].sqrt().recip()).collect();
        for (j, size) in sizes.iter().enumerate() {
            gram.col_as_slice_mut(j)[j..].iter_mut().zip(&sizes[j..]).for_each(|(entry, other)| *entry *= size * other);
        }
        let outputs = window.signals.outputs.len();
        let cross =
            cross.unwrap_or_else(|| Mat::from_fn(at.len(), outputs, |i, l| moment(at[i], window.constant() + 1 + l)));
        let mut response = Mat::from_fn(at.len(), outputs, |i, output| sizes[i] * cross[(i, output)]);
        linalg::cholesky(gram, linalg::threads())?.solve(response.as_mut(), Par::Seq);
        Ok(Mat::from_fn(at.len(), outputs, |i, output| sizes[i] * response[(i, output)]))
    }
}

/// `None` is the ridge; the other knobs turn for one input, or for all.
type Knob = Option<(DecayKnob, Option<usize>)>;
const SHARED_KNOBS: [Knob; 3] = [None, Some((DecayKnob::Smoothness, None)), Some((DecayKnob::Time, None))];

struct Trials<'a> {
    window: &'a Window<'a>,
    watch: Watch<'a>,
}

impl Trials<'_> {
    fn score(&self, prior: LagPrior, ridge: f64) -> Result<Linear> {
        self.watch.report("fitting the linear model", 0.0)?;
        let (window, mut linear) = (self.window, Linear { prior, ridge, error: 0.0, fades: true });
        let reach = linear.prior.reach(window);
        let decays = linear.prior.normalised(window, &reach)?;
        let at: Vec<_> = window.positions(&reach).into_iter().chain([window.constant()]).collect();
        let folds = window.held_out_moments.par_iter().enumerate().map(|(fold, moments)| {
            let response = linear.solve(window, (&reach, &decays), Some(fold), None)?;
            let squares = (0..response.ncols()).map(|output| {
                let (h, y) = (response.col_as_slice(output), window.constant() + 1 + output);
                let times_h = |column: usize| at.iter().zip(h).map(|(&i, h)| moments[(i, column)] * h).sum::<f64>();
                moments[(y, y)] - 2.0 * times_h(y) + at.iter().zip(h).map(|(&j, h)| h * times_h(j)).sum::<f64>()
            });
            Ok((squares.sum::<f64>() / response.ncols() as f64, moments[(window.constant(), window.constant())]))
        });
        let (squares, rows) =
            folds.collect::<Result<Vec<_>>>()?.into_iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        // Moments cancel to about this, so smaller errors cannot be told apart.
        linear.error = (squares / rows).max(1e-12);
        Ok(linear)
    }

    /// The best of a ladder of decay times, refined.
    fn first(&mut self, settings: &Volterra) -> Result<Linear> {
        let neutral = |time| LagPrior::neutral(settings, self.window.signals, time);
        let (mut best, times) =
            (self.score(neutral(0.5), 10.0)?, std::iter::successors(Some(1.5), |time| Some(time * 3.0)));
        for time in times.take_while(|time| time * DECAY_TIMES < 6.0 * self.window.length() as f64) {
            let next = self.score(neutral(time), 10.0 * best.error.min(1.0))?;
            if next.error < (1.0 - GAIN) * best.error {
                best = next;
            }
        }
        climb(self, best, &SHARED_KNOBS, GAIN)
    }

    /// Moves the start of each input's prior to just before its response rises, where that lowers the error.
    fn with_dead_times(&mut self, mut best: Linear) -> Result<Linear> {
        let (response, memory) = (best.fit(self.window, None, None)?, best.prior.reach(self.window).memory);
        for input in 0..best.prior.delays.len() {
            let size = |lag: usize| response.row(input * memory + lag).norm_l2();
            let peak = (0..memory).map(size).fold(0.0, f64::max);
            let rise = (0..memory).position(|lag| size(lag) >= 0.3 * peak).unwrap_or(0);
            let foot = (0..rise).rev().find(|&lag| size(lag) < 0.03 * peak || lag > 0 && size(lag - 1) > size(lag));
            let Some(foot) = foot.filter(|&foot| foot > 1) else { continue };
            let mut prior = best.prior.clone();
            prior.delays[input] = foot;
            let start = self.score(prior, best.ridge)?;
            let delayed = climb(self, start, &[Some((DecayKnob::Time, Some(input))), None], GAIN)?;
            if delayed.error < (1.0 - GAIN) * best.error {
                best = delayed;
            }
        }
        Ok(best)
    }
}

impl Landscape for Trials<'_> {
    type Point = Linear;
    type Knob = Knob;

    fn step(&mut self, from: &Linear, knob: Knob, up: bool) -> Result<Option<Linear>> {
        let next = match knob {
            None => {
                scaled(from.ridge, 4.0, up, 1e-10..=1e3 * self.window.count()).map(|ridge| (from.prior.clone(), ridge))
            }
            Some((knob, input)) => {
                let inputs = input.map_or(0..from.prior.decays.len(), |input| input..input + 1);
                from.prior.stepped(knob, inputs, up, self.window).map(|prior| (prior, from.ridge))
            }
        };
        next.map(|(prior, ridge)| self.score(prior, ridge)).transpose()
    }

    fn loss(linear: &Linear) -> f64 {
        linear.error
    }
}
