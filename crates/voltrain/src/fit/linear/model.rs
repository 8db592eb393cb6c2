//! The linear model, with its dead times, memory and decaying prior chosen on held-out blocks.
//!
//! Everything here works on moments, so a trial costs one Cholesky factorisation per fold, whatever the record's length.

use faer::{Mat, Par};
use rayon::prelude::*;
use voltrain_bayes::Decay;
use voltrain_tt::linalg;

use super::lag_prior::{DecayKnob, LagPrior};
use super::window::{Reach, Window};
use crate::Result;
use crate::fit::climb::{Landscape, climb, scaled};
use crate::fit::tuning::TUNING;
use crate::plan::Given;
use crate::progress::Watch;

/// A linear model and its held-out error.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Linear {
    pub prior: LagPrior,
    /// The noise variance over the prior variance of the output.
    pub ridge: f64,
    /// The mean squared error of the scaled outputs.
    pub error: f64,
}

impl Linear {
    fn or_better(self, other: Self) -> Self {
        if other.error < (1.0 - TUNING.linear.least_gain) * self.error { other } else { self }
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
            let entries = &mut gram.col_as_slice_mut(j)[j..];
            let all = window.moments.col_as_slice(column);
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

#[derive(Debug, Clone, Copy)]
pub(super) enum LinearKnob {
    Ridge,
    AllInputs(DecayKnob),
    Input(usize, DecayKnob),
}

const SHARED_KNOBS: [LinearKnob; 3] =
    [LinearKnob::Ridge, LinearKnob::AllInputs(DecayKnob::Smoothness), LinearKnob::AllInputs(DecayKnob::Time)];

/// Linear models over one window.
pub(super) struct LinearSearch<'a> {
    pub window: &'a Window<'a>,
    pub watch: Watch<'a>,
}

impl LinearSearch<'_> {
    fn score(&self, prior: LagPrior, ridge: f64) -> Result<Linear> {
        self.watch.report("fitting the linear model", 0.0)?;
        let window = self.window;
        let mut linear = Linear { prior, ridge, error: 0.0 };
        let reach = linear.prior.reach(window);
        let decays = linear.prior.normalised(window, &reach)?;
        let at: Vec<_> = window.positions(&reach).into_iter().chain([window.constant()]).collect();
        let folds = window.held_out_moments.par_iter().enumerate().map(|(fold, moments)| {
            let response = linear.solve(window, (&reach, &decays), Some(fold), None)?;
            let squares = (0..response.ncols()).map(|output| {
                let h = response.col_as_slice(output);
                let y = window.constant() + 1 + output;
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

    /// A model found from nothing, with or without looking for dead times.
    pub fn first(&mut self, given: &Given<'_>, dead_times: bool) -> Result<Linear> {
        let neutral = |time| LagPrior::neutral(given, self.window.lags.inputs(), time);
        let mut best = self.score(neutral(0.5), 10.0)?;
        for time in self.times() {
            let mut rough = neutral(time);
            rough.decays.iter_mut().for_each(|decay| decay.smoothness = decay.smoothness.min(TUNING.linear.rough));
            let ridge = 10.0 * best.error.min(1.0);
            best = best.or_better(self.score(neutral(time), ridge)?).or_better(self.score(rough, ridge)?);
        }
        let best = climb(self, best, &SHARED_KNOBS, TUNING.linear.least_gain)?;
        if dead_times { self.with_dead_times(best) } else { Ok(best) }
    }

    /// `start` tuned to this window, with a gain and a decay time for each input.
    pub fn refined(&mut self, start: Linear) -> Result<Linear> {
        let inputs = start.prior.decays.len();
        let start = self.score(start.prior, start.ridge)?;
        let own = |input| [DecayKnob::Gain, DecayKnob::Time].map(|knob| LinearKnob::Input(input, knob));
        let knobs: Vec<_> = SHARED_KNOBS.into_iter().chain((0..inputs).filter(|_| inputs > 1).flat_map(own)).collect();
        climb(self, start, &knobs, TUNING.linear.least_gain)
    }

    /// A ladder of decay times, up to one that spans the window.
    fn times(&self) -> impl Iterator<Item = f64> + use<> {
        let longest = 6.0 * self.window.length() as f64 / TUNING.linear.decay_times;
        std::iter::successors(Some(1.5), |time| Some(time * 3.0)).take_while(move |&time| time < longest)
    }

    /// Moves the start of each input's prior to just before its response rises, where that lowers the error.
    fn with_dead_times(&mut self, mut best: Linear) -> Result<Linear> {
        let response = best.fit(self.window, None, None)?;
        let memory = best.prior.reach(self.window).memory;
        for input in 0..best.prior.delays.len() {
            let size = |lag: usize| response.row(input * memory + lag).norm_l2();
            let peak = (0..memory).map(size).fold(0.0, f64::max);
            let rise = (0..memory).position(|lag| size(lag) >= TUNING.linear.risen * peak).unwrap_or(0);
            let foot = (0..rise)
                .rev()
                .find(|&lag| size(lag) < TUNING.linear.at_rest * peak || lag > 0 && size(lag - 1) > size(lag));
            let Some(foot) = foot.filter(|&foot| foot > 1) else { continue };
            let mut prior = best.prior.clone();
            prior.delays[input] = foot;
            // The decay time was stretched to reach past the dead time, and may now be far shorter.
            let mut delayed = self.score(prior.clone(), best.ridge)?;
            let before = prior.decays[input];
            for time in
                self.times().take_while(|&time| time < before.time && prior.memory.is_none()).collect::<Vec<_>>()
            {
                prior.decays[input] = Decay { time, smoothness: time / 2.0, ..before };
                delayed = delayed.or_better(self.score(prior.clone(), best.ridge)?);
            }
            best = best.or_better(climb(
                self,
                delayed,
                &[LinearKnob::Input(input, DecayKnob::Time), LinearKnob::Ridge],
                TUNING.linear.least_gain,
            )?);
        }
        Ok(best)
    }
}

impl Landscape for LinearSearch<'_> {
    type Point = Linear;
    type Knob = LinearKnob;

    fn step(&mut self, from: &Linear, knob: LinearKnob, up: bool) -> Result<Option<Linear>> {
        let stepped = |knob, inputs| from.prior.stepped(knob, inputs, up, self.window).map(|prior| (prior, from.ridge));
        let next = match knob {
            LinearKnob::Ridge => scaled(from.ridge, TUNING.linear.ridge_step, up, 1e-10..=1e3 * self.window.count())
                .map(|ridge| (from.prior.clone(), ridge)),
            LinearKnob::AllInputs(knob) => stepped(knob, 0..from.prior.decays.len()),
            LinearKnob::Input(input, knob) => stepped(knob, input..input + 1),
        };
        next.map(|(prior, ridge)| self.score(prior, ridge)).transpose()
    }

    fn loss(linear: &Linear) -> f64 {
        linear.error
    }
}
