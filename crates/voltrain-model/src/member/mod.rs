//! One part of a model. Only this module, and the file format, know which kinds there are.

mod scaling;
mod seam;
mod statespace;
mod train;

use std::ops::Range;

use faer::{Mat, MatRef};
use voltrain_lift::Record;

pub use scaling::Scaling;
pub(crate) use seam::{Behaviour, Lesson, Moments, Tangent};
pub use seam::{Pole, Structure, Tap};
pub use statespace::StateSpaceMember;
pub(crate) use train::digits;
pub use train::{Past, TrainMember};

use crate::Result;
use crate::program::Term;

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
    Train(Box<TrainMember>),
    StateSpace(Box<StateSpaceMember>),
}

impl Member {
    /// A Volterra train for the outputs from `first_output` on, each with its scaling.
    pub fn of_train(first_output: usize, scalings: Vec<Scaling>, train: TrainMember) -> Self {
        Self { first_output, scalings, kind: Kind::Train(train.into()) }
    }

    /// A state-space model for the outputs from `first_output` on, each with its scaling.
    pub fn of_state_space(first_output: usize, scalings: Vec<Scaling>, model: StateSpaceMember) -> Self {
        Self { first_output, scalings, kind: Kind::StateSpace(model.into()) }
    }

    /// The same member in a model that has `outputs` more before its own.
    pub fn after(self, outputs: usize) -> Self {
        Self { first_output: self.first_output.saturating_add(outputs), ..self }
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
            Kind::StateSpace(_) => None,
        }
    }

    /// Its inside, if it is a state-space model.
    pub fn as_state_space(&self) -> Option<&StateSpaceMember> {
        match &self.kind {
            Kind::StateSpace(model) => Some(model),
            Kind::Train(_) => None,
        }
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    pub(crate) fn behaviour(&self) -> &dyn Behaviour {
        match &self.kind {
            Kind::Train(train) => &**train,
            Kind::StateSpace(model) => &**model,
        }
    }

    /// Starts at the first row of `inputs`. `first_outputs` has all the outputs of the model, and may have no rows.
    pub(crate) fn start<'a>(
        &'a self,
        inputs: MatRef<'a, f64>,
        first_outputs: MatRef<'_, f64>,
        bands: bool,
    ) -> Result<Box<dyn seam::Run + 'a>> {
        match first_outputs.nrows() {
            0 => self.behaviour().start(inputs, bands),
            _ => self.behaviour().start_from(inputs, self.scaled(first_outputs).as_ref(), bands),
        }
    }

    /// Its own outputs among all those of the model, scaled.
    fn scaled(&self, outputs: MatRef<'_, f64>) -> Mat<f64> {
        Mat::from_fn(outputs.nrows(), self.scalings.len(), |row, own| {
            self.scalings[own].apply(outputs[(row, self.first_output + own)])
        })
    }

    /// Its mean as a term of a program, with this weight in each of its outputs and without their offsets.
    pub(crate) fn lower(&self, weights: &[f64]) -> Result<Term> {
        let gains: Vec<_> =
            weights.iter().zip(&self.scalings).map(|(weight, scaling)| weight * scaling.scale).collect();
        self.behaviour().lower(self.outputs(), &self.scalings, &gains)
    }

    pub(crate) fn draw(&self, seed: u64) -> Result<Self> {
        Ok(self.with_kind(match &self.kind {
            Kind::Train(train) => Kind::Train(train.draw(seed)?.into()),
            Kind::StateSpace(model) => Kind::StateSpace(model.draw(seed)?.into()),
        }))
    }

    /// `batch` has all the outputs of the model, in the user's units.
    pub(crate) fn learn(&self, carried: &[f64], batch: Record<'_>, forgetting: f64) -> Result<Lesson<Self>> {
        let scaled = self.scaled(batch.outputs());
        let batch = Record::new(batch.inputs(), scaled.as_ref())?;
        Ok(match &self.kind {
            Kind::Train(train) => self.wrap(train.learn(carried, batch, forgetting)?, Kind::Train),
            Kind::StateSpace(model) => self.wrap(model.learn(carried, batch, forgetting)?, Kind::StateSpace),
        })
    }

    fn wrap<K>(&self, lesson: Lesson<K>, kind: fn(Box<K>) -> Kind) -> Lesson<Self> {
        let Lesson { learnt, rows, ranges, carried } = lesson;
        Lesson { learnt: learnt.map(|learnt| self.with_kind(kind(learnt.into()))), rows, ranges, carried }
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
