//! The parts of a predictor that never change, and its feed.
//!
//! A row of the feed holds all that does not depend on measurements: for each output its offset plus its trains, then
//! what the inputs add in each of its two correctors, then the delayed and scaled inputs of each state-space part.

use faer::{Mat, MatRef};
use voltrain_statespace::{Disturbances, Filter};

use crate::predictor::{Blend, Corrector, Predictor};
use crate::program::{StateSpacePart, Term};
use crate::{Error, Model, Result};

/// For a model that has not learnt its own: slow enough to cost next to nothing on white errors.
const UNLEARNT_STATE_NOISE: f64 = 1e-3;

#[derive(Debug, Clone)]
pub(crate) struct Scheme {
    pub parts: Vec<StateSpacePart>,
    pub predictor: Predictor,
    /// The standard deviation of each output in training.
    pub sizes: Vec<f64>,
}

impl Model {
    /// With a `predictor` that is checked against the signals.
    pub(crate) fn with_predictor(self, predictor: Option<Predictor>) -> Result<Self> {
        if predictor.as_ref().is_some_and(|predictor| !predictor.is_valid(self.inputs.len(), self.outputs.len())) {
            return Err(Error::InvalidModel("its predictor does not fit its signals"));
        }
        Ok(Self { predictor, ..self })
    }

    pub(crate) fn scheme(&self) -> Result<Scheme> {
        let mut parts = Vec::new();
        for (index, member) in self.members.iter().enumerate().filter(|(_, member)| member.behaviour().has_feedback()) {
            if let Term::StateSpace(part) = member.lower(&self.weights_of(index))? {
                parts.push(part);
            }
        }
        let size = |output: usize| match self.summary.outputs[output].deviation {
            deviation if deviation > 0.0 => deviation,
            _ => self.scale_of(output),
        };
        Ok(Scheme {
            parts,
            predictor: self.predictor.clone().unwrap_or_else(|| self.unlearnt_predictor()),
            sizes: (0..self.outputs.len()).map(size).collect(),
        })
    }

    pub(super) fn unlearnt_predictor(&self) -> Predictor {
        let blend = |(output, fit): (&crate::Output, &crate::OutputSummary)| {
            let noise = output.noise.as_ref().map_or(1.0, |noise| noise.deviations().0);
            Blend::white(noise.max(fit.held_out_rmse.unwrap_or(fit.training_rmse)))
        };
        let blends = self.outputs.iter().zip(&self.summary.outputs).map(blend).collect();
        Predictor { state_noise: UNLEARNT_STATE_NOISE, input_noise: 0.0, blends }
    }

    /// The first part of the feed for each row of `inputs`, as rows × outputs.
    pub(super) fn without_feedback(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let offsets = self.offsets();
        let mut sums = Mat::from_fn(inputs.nrows(), offsets.len(), |_, output| offsets[output]);
        for (index, member) in self.members.iter().enumerate().filter(|(_, member)| !member.behaviour().has_feedback())
        {
            let own = member.behaviour().start(inputs, false)?.next(inputs.nrows()).mean;
            for (place, (weight, scaling)) in self.weights_of(index).into_iter().zip(member.scalings()).enumerate() {
                let sums = sums.col_as_slice_mut(member.outputs().start + place);
                sums.iter_mut()
                    .zip(own.col_as_slice(place))
                    .for_each(|(sum, own)| *sum += weight * scaling.scale * own);
            }
        }
        Ok(sums)
    }
}

impl Scheme {
    pub fn outputs(&self) -> usize {
        self.sizes.len()
    }

    /// Both of each output in turn.
    pub fn correctors(&self) -> impl Iterator<Item = &Corrector> {
        self.predictor.blends.iter().flat_map(Blend::correctors)
    }

    pub fn feed_width(&self) -> usize {
        3 * self.outputs() + self.parts.iter().map(|part| part.inputs.len()).sum::<usize>()
    }

    /// The most samples back that the feed reads an input.
    pub fn reach(&self) -> usize {
        let taps = self.correctors().flat_map(|corrector| &corrector.taps);
        let delays = self.parts.iter().flat_map(|part| part.model.parts().delays.iter().copied());
        taps.map(|taps| taps.delay + taps.weights.len()).chain(delays).max().unwrap_or(0)
    }

    /// Fills the second part of a row of the feed. `past` gives an input so many samples back.
    pub fn feed_correctors(&self, feed: &mut [f64], past: impl Fn(usize, usize) -> f64) {
        for (drive, corrector) in feed[self.outputs()..].iter_mut().zip(self.correctors()) {
            *drive = corrector.drive(&past);
        }
    }

    /// Fills the third part.
    #[inline]
    pub fn feed_parts(&self, feed: &mut [f64], past: impl Fn(usize, usize) -> f64) {
        let mut places = feed[3 * self.outputs()..].iter_mut();
        for part in &self.parts {
            for ((&(input, scaling), &delay), place) in
                part.inputs.iter().zip(&part.model.parts().delays).zip(&mut places)
            {
                *place = scaling.apply_within_limits(past(input, delay));
            }
        }
    }

    /// The feed of a record, row after row, given its first part.
    pub fn feed(&self, inputs: MatRef<'_, f64>, without_feedback: MatRef<'_, f64>) -> Vec<f64> {
        let mut feed = vec![0.0; inputs.nrows() * self.feed_width()];
        for (row, feed) in feed.chunks_exact_mut(self.feed_width()).enumerate() {
            let past = |input: usize, lag: usize| inputs[(row.saturating_sub(lag), input)];
            feed.iter_mut().zip(without_feedback.row(row).iter()).for_each(|(to, from)| *to = *from);
            self.feed_correctors(feed, past);
            self.feed_parts(feed, past);
        }
        feed
    }

    pub fn filters(&self) -> Result<Vec<Filter>> {
        let filter = |part: &StateSpacePart| {
            let noise = part.noise.iter().sum::<f64>() / part.noise.len() as f64;
            let disturbances = Disturbances {
                start: voltrain_tt::linalg::product(part.spread.as_ref(), part.spread.transpose(), faer::Par::Seq),
                on_states: self.predictor.state_noise * noise,
                on_inputs: self.predictor.input_noise * noise,
                on_outputs: part.noise.clone(),
            };
            Ok(Filter::new(&part.model, disturbances)?)
        };
        self.parts.iter().map(filter).collect()
    }
}
