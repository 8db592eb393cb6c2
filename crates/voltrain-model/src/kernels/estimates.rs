//! Linear functionals of the members, combined into those of the model.

use faer::{Mat, MatRef};

use crate::member::{Behaviour, Moments};
use crate::{Error, Model, Result};

/// Values with their standard deviations, each values × outputs.
#[derive(Debug, Clone)]
pub struct Estimates {
    pub(super) mean: Mat<f64>,
    pub(super) sd: Option<Mat<f64>>,
}

impl PartialEq for Estimates {
    fn eq(&self, other: &Self) -> bool {
        same([&self.mean].into_iter().chain(&self.sd), [&other.mean].into_iter().chain(&other.sd))
    }
}

/// Whether two lists of matrices are equal. faer's `==` panics on matrices that differ only in their number of columns.
pub(super) fn same<'a>(left: impl Iterator<Item = &'a Mat<f64>>, right: impl Iterator<Item = &'a Mat<f64>>) -> bool {
    let shape_first = |matrix: &'a Mat<f64>| (matrix.shape(), matrix);
    left.map(shape_first).eq(right.map(shape_first))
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

impl Model {
    /// Mixes `values` functionals of each member. Only `absolute` ones include the offset of the output.
    pub(super) fn estimate(
        &self,
        values: usize,
        absolute: bool,
        bands: bool,
        of: impl Fn(&dyn Behaviour) -> Result<Moments>,
    ) -> Result<Estimates> {
        let moments = self.behaviours().map(of).collect::<Result<Vec<_>>>()?;
        let Moments { mut mean, mut variance } = Moments::zeros(values, self.outputs.len(), bands);
        self.mix_into(&moments, absolute, 0..values, &mut mean, &mut variance);
        if !(mean.is_all_finite() && variance.is_all_finite()) {
            return Err(Error::ExpansionOverflow);
        }
        faer::zip!(&mut variance).for_each(|faer::unzip!(variance)| *variance = variance.max(0.0).sqrt());
        Ok(Estimates { mean, sd: bands.then_some(variance) })
    }
}
