//! A member with feedback: a state-space model with spline branches, on some of the scaled inputs.

mod expand;
mod learn;
mod run;

use std::collections::HashSet;
use std::ops::Range;

use faer::{Mat, MatRef};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voltrain_lift::Record;
use voltrain_statespace::{Belief, Curve, Estimates, Identified, Model};

use super::Scaling;
use super::seam::{Behaviour, Expansion, Lesson, Moments, Pole, Run, Structure, Tangent};
use crate::program::{StateSpacePart, Term};
use crate::{Error, Result};

/// No fit holds its first input for longer, and a file must not make a run hang.
const LONGEST_SETTLING: usize = 10_000_000;
/// The most rows over which errors count as one, for a filter.
const LONGEST_COLOUR: f64 = 100.0;
/// Kernels are shown until the slowest mode has fallen to this share, within so many lags of all inputs together.
const FADED: f64 = 1e-3;
const SHOWN_LAGS: usize = 500;
/// Where there are branches, orders are shown up to this one, which takes the higher ones too.
const SHOWN_ORDER: usize = 3;

/// A state-space model, and how it is wired to the inputs of the whole.
#[derive(Debug, Clone, PartialEq)]
pub struct StateSpaceMember {
    identified: Identified,
    scalings: Vec<Scaling>,
    reads: Vec<usize>,
    /// At the operating point.
    poles: Vec<Pole>,
}

impl StateSpaceMember {
    /// `scalings` has one entry for each input of the whole, with its training mean as the offset. Input k of
    /// `identified` is the scaled form of input `reads[k]`.
    pub fn new(identified: Identified, scalings: Vec<Scaling>, reads: Vec<usize>) -> Result<Self> {
        let model = identified.model();
        let distinct: HashSet<_> = reads.iter().filter(|&&input| input < scalings.len()).collect();
        if distinct.len() != reads.len() || reads.len() != model.inputs() || !scalings.iter().all(Scaling::is_valid) {
            return Err(Error::InvalidModel("a state-space member does not fit its inputs"));
        }
        if model.parts().settling > LONGEST_SETTLING {
            return Err(Error::InvalidModel("a state-space member takes too long to settle"));
        }
        let poles = model.about(&vec![0.0; reads.len()])?.poles()?;
        let poles = poles.iter().map(|pole| Pole { frequency: pole.frequency, damping: pole.damping }).collect();
        Ok(Self { identified, scalings, reads, poles })
    }

    /// The model of the scaled signals, with its posterior.
    pub fn identified(&self) -> &Identified {
        &self.identified
    }

    /// The scaling of each input of the whole.
    pub fn scalings(&self) -> &[Scaling] {
        &self.scalings
    }

    /// Which input of the whole each of its own is.
    pub fn reads(&self) -> &[usize] {
        &self.reads
    }

    /// For each row of all the inputs, the root mean square of the recent scaled ones. It is the level of a
    /// [`Noise`](crate::Noise) that follows the input.
    pub fn recent_input(&self, inputs: MatRef<'_, f64>) -> Result<Vec<f64>> {
        voltrain_lift::Error::check_count("inputs", self.scalings.len(), inputs.ncols())?;
        let share = 1.0 / (1.0 + self.warm_up() as f64 / 8.0);
        let mut mean = None;
        let size = |row: faer::RowRef<'_, f64>| {
            let square = row.squared_norm_l2();
            mean.insert(mean.map_or(square, |mean: f64| mean + share * (square - mean))).sqrt()
        };
        Ok(self.delayed(inputs, 0..inputs.nrows()).row_iter().map(size).collect())
    }

    fn model(&self) -> &Model {
        self.identified.model()
    }

    /// Its own inputs, from one value for each input of the whole.
    fn own(&self, levels: &[f64]) -> Vec<f64> {
        self.reads.iter().map(|&input| self.scalings[input].apply_within_limits(levels[input])).collect()
    }

    /// Some rows of its own inputs as the steps read them, with the first held before the record.
    fn delayed(&self, inputs: MatRef<'_, f64>, rows: Range<usize>) -> Mat<f64> {
        let delays = &self.model().parts().delays;
        Mat::from_fn(rows.len(), self.reads.len(), |row, own| {
            let input = self.reads[own];
            self.scalings[input].apply_within_limits(inputs[((rows.start + row).saturating_sub(delays[own]), input)])
        })
    }

    /// The start of a record. One with no rows starts at the operating point.
    fn held(&self, inputs: MatRef<'_, f64>) -> Result<Belief> {
        let first = inputs.row_iter().next().map(|row| self.own(&row.iter().copied().collect::<Vec<_>>()));
        Ok(self.identified.held(&first.unwrap_or(vec![0.0; self.reads.len()]))?)
    }

    fn place_of(&self, input: usize) -> Option<usize> {
        self.reads.iter().position(|&read| read == input)
    }

    fn delay(&self, input: usize) -> usize {
        self.place_of(input).map_or(0, |own| self.model().parts().delays[own])
    }

    fn with(&self, identified: Identified) -> Result<Self> {
        Self::new(identified, self.scalings.clone(), self.reads.clone())
    }
}

/// The variance of white noise that says as little of a slow state as this noise does. A filter that took a slow misfit
/// for white would explain it by states that it can hardly see.
fn white_equivalent(noise: &voltrain_statespace::Noise) -> f64 {
    let slow_power: f64 = noise.reflections.iter().map(|reflection| (1.0 + reflection) / (1.0 - reflection)).product();
    noise.variance * slow_power.clamp(1.0, LONGEST_COLOUR)
}

impl From<Estimates> for Moments {
    fn from(Estimates { mean, variance }: Estimates) -> Self {
        Self { mean, variance }
    }
}

impl Behaviour for StateSpaceMember {
    fn inputs(&self) -> usize {
        self.scalings.len()
    }

    fn outputs(&self) -> usize {
        self.model().outputs()
    }

    fn has_posterior(&self) -> bool {
        self.identified.posterior().is_some()
    }

    fn has_feedback(&self) -> bool {
        true
    }

    fn structure(&self) -> Structure {
        Structure {
            kind: "statespace",
            delays: (0..self.inputs()).map(|input| self.delay(input) as isize).collect(),
            states: Some(self.model().states()),
            branches: Some(self.model().branches()),
            poles: Some(self.poles.clone()),
            posterior: self.has_posterior().then(|| "Laplace, for coloured errors".into()),
            ..Structure::default()
        }
    }

    fn curves(&self) -> Result<Vec<Curve>> {
        Ok(self.identified.curves()?)
    }

    fn warm_up(&self) -> usize {
        self.identified.training().warm_up
    }

    fn unusable_rows(&self) -> usize {
        0
    }

    fn order(&self) -> usize {
        if self.model().branches() == 0 { 1 } else { SHOWN_ORDER }
    }

    fn lags(&self, input: usize) -> Range<usize> {
        let decay = |pole: &Pole| (std::f64::consts::TAU * pole.frequency * pole.damping).max(1e-9);
        let longest = self.poles.iter().map(|pole| -FADED.ln() / decay(pole)).fold(0.0, f64::max) as usize;
        let count = (longest + self.model().states()).min(SHOWN_LAGS / self.reads.len());
        self.delay(input)..self.delay(input) + 1 + self.place_of(input).map_or(0, |_| count)
    }

    fn operating_point(&self) -> Option<Vec<f64>> {
        Some(self.scalings.iter().map(|scaling| scaling.offset).collect())
    }

    fn start<'a>(&'a self, inputs: MatRef<'a, f64>, bands: bool) -> Result<Box<dyn Run + 'a>> {
        run::response(self, inputs, self.held(inputs)?, bands)
    }

    fn start_from<'a>(
        &'a self,
        inputs: MatRef<'a, f64>,
        first: MatRef<'_, f64>,
        bands: bool,
    ) -> Result<Box<dyn Run + 'a>> {
        let start = self.identified.estimate(self.delayed(inputs, 0..first.nrows()).as_ref(), first)?;
        run::response(self, inputs, start, bands)
    }

    fn start_orders<'a>(&'a self, inputs: MatRef<'a, f64>, levels: &[f64], orders: usize) -> Result<Box<dyn Run + 'a>> {
        run::orders(self, inputs, levels, orders)
    }

    fn input_sizes(&self, inputs: MatRef<'_, f64>) -> Result<Vec<f64>> {
        self.recent_input(inputs)
    }

    fn expand<'a>(&'a self, levels: &[f64], bands: bool) -> Result<Box<dyn Expansion + 'a>> {
        Ok(Box::new(expand::About::new(self, levels, bands)?))
    }

    fn tangent(&self, levels: &[f64]) -> Result<Tangent> {
        let local = self.model().about(&self.own(levels))?;
        let at_rest = local.at_rest();
        let point = at_rest.as_ref().unwrap_or(&local);
        let mut matrix = point.linearised().to_owned();
        for (column, &input) in (self.model().states()..).zip(&self.reads) {
            matrix.col_as_slice_mut(column).iter_mut().for_each(|entry| *entry /= self.scalings[input].scale);
        }
        let taps = self.reads.iter().map(|&input| (input, self.delay(input))).collect();
        Ok(Tangent { matrix, taps, outputs: point.outputs().to_vec(), at_rest: at_rest.is_some() })
    }

    fn steady_state(&self, points: &[Vec<f64>]) -> Result<Moments> {
        expand::steady_state(self, points)
    }

    fn lower(&self, outputs: Range<usize>, scalings: &[Scaling], gains: &[f64]) -> Result<Term> {
        let training = self.identified.training();
        Ok(Term::StateSpace(StateSpacePart {
            outputs,
            inputs: self.reads.iter().map(|&input| (input, self.scalings[input])).collect(),
            model: self.model().clone(),
            gains: gains.to_vec(),
            scalings: scalings.to_vec(),
            noise: training.noise.iter().map(white_equivalent).collect(),
            spread: training.spread.clone(),
        }))
    }

    fn draw(&self, seed: u64) -> Result<Self> {
        self.identified.posterior().ok_or(Error::NoPosterior("drawn from"))?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        self.with(self.identified.draw(&mut || random.sample(StandardNormal))?)
    }

    fn learn(&self, carried: &[f64], batch: Record<'_>, forgetting: f64) -> Result<Lesson<Self>> {
        learn::learn(self, carried, batch, forgetting)
    }
}
