//! The expected values of a predictor. They are all that a forecast needs, and cheap to copy.

use voltrain_statespace::{Filter, State};

use super::Scheme;
use crate::Result;
use crate::predictor::{Blend, MOST_WEIGHTS};

/// Unmeasured, an unstable corrector would overflow. Its error stops at this many deviations of the output.
const LARGEST_ERROR: f64 = 1e6;
/// The rows for which the probe runs without measurements before it sets out anew.
pub(super) const PROBE_ROWS: f64 = 24.0;
/// After so many rows without a measurement, only the probe's shift of the shares counts.
const FAR_GAP: f64 = 4.0;

#[derive(Debug, Clone)]
pub(crate) struct Course {
    /// One for each state-space part.
    pub states: Vec<State>,
    pub corrections: Vec<Correction>,
    /// The members' outputs in the present row.
    pub(super) bases: Vec<f64>,
    /// The prediction of the present row.
    pub outputs: Vec<f64>,
}

/// What the measurements of one output have left.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Correction {
    /// Until an output is first measured, it is the members' alone.
    pub active: bool,
    /// The rows since the last measurement.
    pub gap: f64,
    /// The share of the filters' gains that applies to an expected error. It is below 1 while they are unusually
    /// unsure, since the corrector was fitted to their usual gains.
    pub reliance: f64,
    /// What is added to the share of the ARX model one step ahead, and further.
    pub(super) shifts: [f64; 2],
    /// As [`Blend::correctors`].
    pub(super) errors: [Errors; 2],
}

impl Correction {
    /// The weight of the ARX model in the present row.
    pub fn arx_share(&self, blend: &Blend) -> f64 {
        let [near, far] = self.shifts;
        // Past the probe nothing shows that an ARX model stays bounded.
        let far = if self.gap < PROBE_ROWS { far } else { far.min(0.0) };
        let shift = near + (far - near) * (self.gap / FAR_GAP).min(1.0);
        if self.active { (blend.arx_share(self.gap) + shift).clamp(0.0, 1.0) } else { 0.0 }
    }
}

/// What one corrector knows.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Errors {
    /// Newest first.
    pub past: [f64; MOST_WEIGHTS],
    /// What is added to the corrector's constant.
    pub offset: f64,
    /// In the present row.
    pub expected: f64,
}

impl Errors {
    /// Moves on by a row, with the expected error as the newest.
    pub fn shift(&mut self) {
        self.past.copy_within(..MOST_WEIGHTS - 1, 1);
        self.past[0] = self.expected;
    }
}

impl Course {
    pub(super) fn new(scheme: &Scheme) -> Result<Self> {
        let states = scheme.parts.iter().map(|part| Ok(part.model.state(&part.model.parts().start)?));
        Ok(Self {
            states: states.collect::<Result<_>>()?,
            corrections: vec![Correction::default(); scheme.outputs()],
            bases: vec![0.0; scheme.outputs()],
            outputs: vec![0.0; scheme.outputs()],
        })
    }

    pub(super) fn reset(&mut self) {
        self.states.iter_mut().for_each(|state| state.age = 0.0);
        self.corrections.fill(Correction::default());
    }

    /// Goes on from where `other` is between two rows, without allocating.
    pub(super) fn follow(&mut self, other: &Self) {
        for (state, other) in self.states.iter_mut().zip(&other.states) {
            state.x.copy_from_slice(&other.x);
            state.loudness = other.loudness;
            state.age = other.age;
        }
        self.corrections.copy_from_slice(&other.corrections);
    }

    /// Predicts the row whose `feed` this is.
    #[inline]
    pub fn advance(&mut self, scheme: &Scheme, feed: &[f64]) {
        self.bases.iter_mut().zip(feed).for_each(|(to, from)| *to = *from);
        let mut rest = &feed[3 * scheme.outputs()..];
        for (part, state) in scheme.parts.iter().zip(&mut self.states) {
            let inputs;
            (inputs, rest) = rest.split_at(part.inputs.len());
            if state.age == 0.0 {
                part.model.hold(state, inputs);
            }
            let terms = part.model.step(state, inputs).iter().zip(&part.gains);
            self.bases[part.outputs.clone()].iter_mut().zip(terms).for_each(|(sum, (own, gain))| *sum += gain * own);
        }
        (0..scheme.outputs()).for_each(|output| self.correct(scheme, feed, output));
    }

    /// Adds the expected error to one output of the members, and blends in the ARX model.
    #[inline]
    pub(super) fn correct(&mut self, scheme: &Scheme, feed: &[f64], output: usize) {
        let correction = &mut self.corrections[output];
        if !correction.active {
            self.outputs[output] = self.bases[output];
            return;
        }
        let blend = &scheme.predictor.blends[output];
        let largest = LARGEST_ERROR * scheme.sizes[output];
        let drives = &feed[scheme.outputs() + 2 * output..];
        for ((errors, corrector), drive) in correction.errors.iter_mut().zip(blend.correctors()).zip(drives) {
            // From the oldest, so that only the last addition waits for the row before.
            let terms = corrector.weights.iter().zip(&errors.past).rev();
            let sum = terms.fold(drive + errors.offset, |sum, (weight, past)| sum + weight * past);
            errors.expected = sum.clamp(-largest, largest);
        }
        let share = correction.arx_share(blend);
        let [own, arx] = self.candidates(blend, output);
        self.outputs[output] = (1.0 - share) * own + share * arx;
    }

    /// The two predictions of an `output` that are blended.
    pub(super) fn candidates(&self, blend: &Blend, output: usize) -> [f64; 2] {
        let [own, arx] = &self.corrections[output].errors;
        [self.bases[output] + own.expected, blend.centre + arx.expected]
    }

    /// Ends a row in which nothing was measured.
    pub fn coast(&mut self, scheme: &Scheme, filters: &[Filter]) {
        for correction in self.corrections.iter_mut().filter(|correction| correction.active) {
            correction.errors.iter_mut().for_each(Errors::shift);
            correction.gap += 1.0;
        }
        self.assume(scheme, filters, |_| true);
    }

    /// Moves the states as the `filters` would, if the `unmeasured` outputs had the errors that are expected.
    pub(super) fn assume(&mut self, scheme: &Scheme, filters: &[Filter], unmeasured: impl Fn(usize) -> bool) {
        for ((part, state), filter) in scheme.parts.iter().zip(&mut self.states).zip(filters) {
            for (own, output) in part.outputs.clone().enumerate().filter(|&(_, output)| unmeasured(output)) {
                let Correction { reliance, errors, .. } = &self.corrections[output];
                let error = errors[0].expected * (reliance / part.scalings[own].scale);
                state.x.iter_mut().zip(filter.gains(own)).for_each(|(x, gain)| *x += gain * error);
            }
        }
    }

    pub(super) fn visit(&mut self, visitor: &mut dyn FnMut(&mut f64)) {
        self.states.iter_mut().flat_map(State::numbers).for_each(&mut *visitor);
        self.bases.iter_mut().chain(&mut self.outputs).for_each(&mut *visitor);
        for Correction { active, gap, reliance, shifts, errors } in &mut self.corrections {
            visit_flag(active, visitor);
            let errors = errors
                .iter_mut()
                .flat_map(|Errors { past, offset, expected }| past.iter_mut().chain([offset, expected]));
            errors.chain([gap, reliance]).chain(shifts).for_each(&mut *visitor);
        }
    }
}

/// Shows a flag to a `visitor` as 0 or 1.
pub(super) fn visit_flag(flag: &mut bool, visitor: &mut dyn FnMut(&mut f64)) {
    let mut number = f64::from(*flag);
    visitor(&mut number);
    *flag = number != 0.0;
}
