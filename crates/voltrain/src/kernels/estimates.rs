//! Linear functionals of the members, combined into those of the model.

use faer::{Mat, MatRef};

use crate::model::Mixture;
use crate::{Member, Model, Result};

/// Values with their standard deviations, each values × outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimates {
    pub(super) mean: Mat<f64>,
    pub(super) sd: Option<Mat<f64>>,
}

impl Estimates {
    /// The expected values.
    pub fn mean(&self) -> MatRef<'_, f64> {
        self.mean.as_ref()
    }

    /// Their standard deviations, which leave out the measurement noise, if the model has bands.
    pub fn sd(&self) -> Option<MatRef<'_, f64>> {
        self.sd.as_ref().map(Mat::as_ref)
    }
}

/// Functionals of one train, each values × its outputs. The variance is zero where it is not wanted.
pub(super) struct Moments {
    pub mean: Mat<f64>,
    pub variance: Mat<f64>,
}

impl Moments {
    pub fn zeros(values: usize, outputs: usize) -> Self {
        Self { mean: Mat::zeros(values, outputs), variance: Mat::zeros(values, outputs) }
    }
}

impl Model {
    /// Mixes `values` functionals of each member. Only those of `order` 0 include the offset of the output.
    pub(super) fn estimate(
        &self,
        (values, order, bands): (usize, usize, bool),
        of: impl Fn(&Member) -> Result<Moments>,
    ) -> Result<Estimates> {
        let mut mixtures = vec![vec![Mixture::default(); values]; self.outputs.len()];
        for member in &self.members {
            let moments = if order > member.train().order() {
                Moments::zeros(values, member.scalings.len())
            } else {
                of(member)?
            };
            for (own, (mixtures, scaling)) in mixtures[member.outputs()].iter_mut().zip(&member.scalings).enumerate() {
                let pairs = moments.mean.col_as_slice(own).iter().zip(moments.variance.col_as_slice(own));
                for (mixture, (&mean, variance)) in mixtures.iter_mut().zip(pairs) {
                    let mean = if order == 0 { scaling.undo(mean) } else { scaling.scale * mean };
                    mixture.add(member.weight, mean, scaling.scale * scaling.scale * variance);
                }
            }
        }
        let table = |of: fn(&Mixture) -> f64| Mat::from_fn(values, mixtures.len(), |row, l| of(&mixtures[l][row]));
        let estimates =
            Estimates { mean: table(Mixture::mean), sd: bands.then(|| table(|mixture| mixture.variance().sqrt())) };
        if estimates.mean.is_all_finite() && estimates.sd.iter().all(|sd| sd.is_all_finite()) {
            Ok(estimates)
        } else {
            Err(crate::Error::ExpansionOverflow)
        }
    }
}
