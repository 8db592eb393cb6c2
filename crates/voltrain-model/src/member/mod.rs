//! One part of a model. Only this module, and the file format, know which kinds there are.

mod scaling;
mod seam;
mod train;

use std::ops::Range;

use faer::Mat;
use voltrain_lift::Record;

pub use scaling::Scaling;
pub(crate) use seam::{Behaviour, Lesson, Moments};
pub use seam::{Structure, Tap};
pub(crate) use train::digits;
pub use train::{Past, TrainMember};

use crate::Result;

/// A part of a [`Model`](crate::Model) that predicts some neighbouring outputs. Each of them gives it a
/// [`Share`](crate::Share).
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    first_output: usize,
    scalings: Vec<Scaling>,
    kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Train(TrainMember),
}

impl Member {
    /// A Volterra train for the outputs from `first_output` on, each with its scaling.
    pub fn of_train(first_output: usize, scalings: Vec<Scaling>, train: TrainMember) -> Self {
        Self { first_output, scalings, kind: Kind::Train(train) }
    }

    /// The outputs of the model that it predicts.
    pub fn outputs(&self) -> Range<usize> {
        self.first_output..self.first_output.saturating_add(self.scalings.len())
    }

    /// The scaling of each of its outputs.
    pub fn scalings(&self) -> &[Scaling] {
        &self.scalings
    }

    /// What it is, in figures. [`Model::structure_of`](crate::Model::structure_of) allows for a lead.
    pub fn structure(&self) -> Structure {
        self.behaviour().structure()
    }

    /// Its inside, if it is a Volterra train.
    pub fn as_train(&self) -> Option<&TrainMember> {
        match &self.kind {
            Kind::Train(train) => Some(train),
        }
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    pub(crate) fn behaviour(&self) -> &dyn Behaviour {
        match &self.kind {
            Kind::Train(train) => train,
        }
    }

    pub(crate) fn draw(&self, seed: u64) -> Result<Self> {
        Ok(self.with_kind(match &self.kind {
            Kind::Train(train) => Kind::Train(train.draw(seed)?),
        }))
    }

    /// `batch` has all the outputs of the model, in the user's units.
    pub(crate) fn learn(&self, carried: &[f64], batch: Record<'_>, forgetting: f64) -> Result<Lesson<Self>> {
        let scaled = Mat::from_fn(batch.samples(), self.scalings.len(), |row, own| {
            self.scalings[own].apply(batch.outputs()[(row, self.first_output + own)])
        });
        let batch = Record::new(batch.inputs(), scaled.as_ref())?;
        Ok(match &self.kind {
            Kind::Train(train) => self.wrap(train.learn(carried, batch, forgetting)?, Kind::Train),
        })
    }

    fn wrap<K>(&self, lesson: Lesson<K>, kind: fn(K) -> Kind) -> Lesson<Self> {
        let Lesson { learnt, rows, ranges, carried } = lesson;
        Lesson { learnt: learnt.map(|learnt| self.with_kind(kind(learnt))), rows, ranges, carried }
    }

    fn with_kind(&self, kind: Kind) -> Self {
        Self { first_output: self.first_output, scalings: self.scalings.clone(), kind }
    }

    /// Whether it can be part of a model with so many signals.
    pub(crate) fn fits(&self, inputs: usize, outputs: usize) -> bool {
        self.scalings.iter().all(Scaling::is_valid)
            && self.behaviour().inputs() == inputs
            && self.behaviour().outputs() == self.scalings.len()
            && self.outputs().end <= outputs
    }
}
