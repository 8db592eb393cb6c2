//! A state-space member in a program. Each has states of its own, so none is folded into another.

use std::ops::Range;

use faer::Mat;
use voltrain_statespace::Model;

use crate::member::Scaling;

/// What one state-space model adds to some outputs.
#[derive(Debug, Clone)]
pub(crate) struct StateSpacePart {
    pub outputs: Range<usize>,
    /// For each input of `model`, the input of the whole whose scaled form it is.
    pub inputs: Vec<(usize, Scaling)>,
    pub model: Model,
    /// What each output of `model` is multiplied by before it is added.
    pub gains: Vec<f64>,
    /// For a filter: the scaling of each output, the variance of its errors in training, and a square root of the
    /// covariance of a state that is not known.
    pub scalings: Vec<Scaling>,
    pub noise: Vec<f64>,
    pub spread: Mat<f64>,
}

impl StateSpacePart {
    /// M, with the gains multiplied in.
    #[cfg(feature = "export")]
    pub fn weighted_matrix(&self) -> Mat<f64> {
        let mut matrix = self.model.parts().matrix.clone();
        for (row, gain) in (self.model.states()..).zip(&self.gains) {
            matrix.row_mut(row).iter_mut().for_each(|entry| *entry *= gain);
        }
        matrix
    }
}
