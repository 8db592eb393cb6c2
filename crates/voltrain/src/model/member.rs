//! One Volterra train of a model, with what maps signals into it and out of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use voltrain_bayes::Posterior;
use voltrain_lift::Lifting;
use voltrain_tt::TensorTrain;

/// A weighted part of a [`Model`](crate::Model). It predicts `offset + scale · train(lifted input)` for each of its outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub(crate) weight: f64,
    pub(crate) first_output: usize,
    /// One per output of the member.
    pub(crate) scalings: Vec<Scaling>,
    pub(crate) lifting: Lifting,
    pub(crate) weights: Weights,
}

/// A signal is `offset + scale ·` its scaled form.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub offset: f64,
    pub scale: f64,
}

impl Scaling {
    pub const NONE: Self = Self { offset: 0.0, scale: 1.0 };

    pub fn apply(&self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    pub fn undo(&self, scaled: f64) -> f64 {
        self.offset + self.scale * scaled
    }
}

/// The train, or a posterior whose mean it is. Only the posterior is then stored, so the two cannot disagree.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Stored<TensorTrain, Posterior>")]
pub(crate) struct Weights {
    train: TensorTrain,
    posterior: Option<Posterior>,
}

#[derive(Serialize, Deserialize)]
enum Stored<T, P> {
    Train(T),
    Posterior(P),
}

impl From<TensorTrain> for Weights {
    fn from(train: TensorTrain) -> Self {
        Self { train, posterior: None }
    }
}

impl TryFrom<Posterior> for Weights {
    type Error = voltrain_bayes::Error;

    fn try_from(posterior: Posterior) -> voltrain_bayes::Result<Self> {
        Ok(Self { train: posterior.mean()?, posterior: Some(posterior) })
    }
}

impl TryFrom<Stored<TensorTrain, Posterior>> for Weights {
    type Error = voltrain_bayes::Error;

    fn try_from(stored: Stored<TensorTrain, Posterior>) -> voltrain_bayes::Result<Self> {
        match stored {
            Stored::Train(train) => Ok(train.into()),
            Stored::Posterior(posterior) => posterior.try_into(),
        }
    }
}

impl Serialize for Weights {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.posterior.as_ref().map_or(Stored::Train(&self.train), Stored::Posterior).serialize(serializer)
    }
}

impl Member {
    /// Its share in each of its outputs. The shares in one output sum to 1.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The outputs of the model that it predicts.
    pub fn outputs(&self) -> Range<usize> {
        self.first_output..self.first_output.saturating_add(self.scalings.len())
    }

    /// The offset and the scale of each of its outputs.
    pub fn output_scalings(&self) -> impl Iterator<Item = (f64, f64)> {
        self.scalings.iter().map(|scaling| (scaling.offset, scaling.scale))
    }

    /// How inputs become the rows that its train multiplies.
    pub fn lifting(&self) -> &Lifting {
        &self.lifting
    }

    /// Its weights; with a posterior, their mean.
    pub fn train(&self) -> &TensorTrain {
        &self.weights.train
    }

    /// The posterior of its weights.
    pub fn posterior(&self) -> Option<&Posterior> {
        self.weights.posterior.as_ref()
    }

    pub(super) fn fits(&self, inputs: usize, outputs: usize) -> bool {
        let finite = self
            .scalings
            .iter()
            .all(|scaling| scaling.offset.is_finite() && scaling.scale.is_finite() && scaling.scale > 0.0);
        let signals = self.lifting.inputs() == inputs && self.outputs().end <= outputs;
        let train =
            self.lifting.check_train(self.train()).is_ok() && self.train().leading_rank() == self.scalings.len();
        finite && signals && train && self.weight > 0.0 && self.train().order() <= voltrain_mvals::MAX_ORDER
    }
}
