//! A model about an operating point: steady state, poles, frequency response, Volterra kernels and orders.
//!
//! Each figure's variance is the sum of its squared derivatives along the axes of the posterior. They are forward
//! differences, between the model and a neighbour on each axis.

mod kernels;
mod orders;
mod point;
mod response;
mod series;

use faer::{Mat, MatRef};

pub use orders::Orders;
pub(crate) use point::Point;
pub use response::Pole;

use crate::error::{check_count, check_finite};
use crate::{Error, Model, Result};

/// How far a neighbour is, relative to the usual size of the parameters.
pub(crate) const NEAR: f64 = 1e-7;

/// Values and their variances, each values × outputs. Without a posterior the variances are zero.
#[derive(Debug, Clone)]
pub struct Estimates {
    /// The values.
    pub mean: Mat<f64>,
    /// Their variances.
    pub variance: Mat<f64>,
}

impl Estimates {
    pub(crate) fn zeros(values: usize, outputs: usize) -> Self {
        Self { mean: Mat::zeros(values, outputs), variance: Mat::zeros(values, outputs) }
    }
}

/// A model about constant inputs.
///
/// Where these lead to no stable steady state, as with an integrator, the model is linearised at its start state.
/// Poles, the frequency response and the first kernel then still exist, and all else is [`Error::NoSteadyState`].
#[derive(Debug, Clone)]
pub struct Local<'m> {
    model: &'m Model,
    levels: Vec<f64>,
    steady: bool,
    point: Point,
    /// Each with the number of such steps in a standard deviation.
    neighbours: Vec<(Point, f64)>,
}

impl Model {
    /// The model about inputs that stay at `levels`, without bands.
    pub fn about(&self, levels: &[f64]) -> Result<Local<'_>> {
        check_count("input levels", self.inputs(), levels.len())?;
        check_finite("an input level", levels.iter().copied())?;
        let steady = Point::steady(self, levels);
        Ok(Local {
            model: self,
            levels: levels.to_vec(),
            steady: steady.is_some(),
            point: steady.unwrap_or_else(|| Point::new(self, &self.parts().start, levels, None)),
            neighbours: Vec::new(),
        })
    }
}

impl Local<'_> {
    /// Adds the variance along one axis, on which `model` lies at 1 / `steps` standard deviations.
    pub(crate) fn add_neighbour(&mut self, model: &Model, steps: f64) {
        let pieces = Some(&self.point.pieces[..]);
        let settled = self.steady.then(|| Point::equilibrium(model, &self.point.x, &self.levels, pieces)).flatten();
        let point = settled.unwrap_or_else(|| Point::new(model, &self.point.x, &self.levels, pieces));
        self.neighbours.push((point, steps));
    }

    /// Whether the inputs lead to a stable steady state.
    pub fn is_steady(&self) -> bool {
        self.steady
    }

    /// The same about a state that stands still at these levels, stable or not, if there is one. It has no bands.
    pub fn at_rest(&self) -> Option<Self> {
        let point = Point::equilibrium(self.model, &self.point.x, &self.levels, None)?;
        Some(Self { point, neighbours: Vec::new(), levels: self.levels.clone(), ..*self })
    }

    /// The outputs there.
    pub fn outputs(&self) -> &[f64] {
        &self.point.outputs
    }

    /// The state about which the model is expanded.
    pub fn state(&self) -> &[f64] {
        &self.point.x
    }

    /// `[A B; C D]` there, for inputs that are already delayed.
    pub fn linearised(&self) -> MatRef<'_, f64> {
        self.point.linear.as_ref()
    }

    /// Where the outputs settle, as one row.
    pub fn steady_state(&self) -> Result<Estimates> {
        self.check_steady()?;
        Ok(self.estimate(|point| Mat::from_fn(1, point.outputs.len(), |_, output| point.outputs[output])))
    }

    fn check_steady(&self) -> Result<()> {
        if self.steady { Ok(()) } else { Err(Error::NoSteadyState) }
    }

    fn estimate(&self, figures: impl Fn(&Point) -> Mat<f64>) -> Estimates {
        let mean = figures(&self.point);
        let mut variance = Mat::zeros(mean.nrows(), mean.ncols());
        for (point, steps) in &self.neighbours {
            faer::zip!(&mut variance, &figures(point), &mean)
                .for_each(|faer::unzip!(sum, moved, mean)| *sum += ((moved - mean) * steps).powi(2));
        }
        Estimates { mean, variance }
    }
}
