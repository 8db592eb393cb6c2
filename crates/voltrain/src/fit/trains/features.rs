//! The few features that a train sees in place of hundreds of lags.
//!
//! The prior over the lags mixes the decaying prior with delayed copies of the fitted linear response, which is what
//! a nonlinearity inside or after a filter acts on. Its principal axes on the data are the features.

use std::sync::Arc;

use faer::{Mat, MatRef, Par};
use voltrain_bayes::Decay;
use voltrain_lift::Lifting;
use voltrain_lift::basis::{PrincipalAxes, principal_axes};
use voltrain_tt::{TensorTrain, linalg};

use crate::Result;
use crate::fit::linear::{LagPrior, Reach, Response, Window};
use crate::plan::Given;

/// Axes weaker than this share of the prior variance are rounding error, or inputs that duplicate others.
const WEAKEST: f64 = 1e-12;

/// What decides the axes.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Recipe {
    pub prior: LagPrior,
    /// The prior variance along copies of the linear response, over that of the decaying prior.
    pub focus: f64,
    /// The delay over which the copies fade, in samples.
    pub spread: f64,
    /// How often the response has been corrected with the help of a nonlinear model.
    pub sharpened: usize,
}

impl Recipe {
    /// A spread that leaves only the response itself.
    pub const UNSPREAD: f64 = 0.1;

    pub fn new(prior: LagPrior, focus: f64) -> Self {
        Self { prior, focus, spread: Self::UNSPREAD, sharpened: 0 }
    }
}

/// Uncorrelated features, strongest first, whose variances sum to 1.
pub(super) struct Features {
    reach: Reach,
    axes: PrincipalAxes,
    pub response: Arc<Response>,
    /// How many were asked for.
    pub most: usize,
}

impl Features {
    pub fn new(
        given: &Given<'_>,
        window: &Window<'_>,
        recipe: &Recipe,
        response: Arc<Response>,
        most: usize,
    ) -> Result<Self> {
        let reach = recipe.prior.reach(window);
        let covariance = window.covariance(&reach, &reach);
        let unit = |basis: Mat<f64>, variance: f64| {
            let image = linalg::product(covariance.as_ref(), basis.as_ref(), linalg::threads());
            let total: f64 = basis.col_iter().zip(image.col_iter()).map(|(a, b)| a.transpose() * b).sum();
            basis * if total > 1e-200 { (variance / total).sqrt() } else { 0.0 }
        };
        let (basis, most) = match given.basis {
            Some(basis) => (unit(window.signals.given_basis(basis, reach.memory)?, 1.0), usize::MAX),
            None => {
                let share = recipe.focus / (1.0 + recipe.focus);
                let decaying =
                    Decay::basis(&recipe.prior.normalised(window, &reach)?, reach.memory)? * (1.0 - share).sqrt();
                (faer::concat![[decaying, unit(response.copies(&reach, recipe.spread), share)]], most)
            }
        };
        let mut axes = principal_axes(basis.as_ref(), covariance.as_ref(), most)?;
        axes.strengths.retain(|&strength| strength > WEAKEST);
        Ok(Self { reach, axes, response, most })
    }

    pub fn count(&self) -> usize {
        self.axes.strengths.len()
    }

    /// How many hold all but the share `rest` of the prior variance.
    pub fn count_for(&self, rest: f64) -> usize {
        let held = self.axes.strengths.iter().scan(0.0, |sum, strength| Some(std::mem::replace(sum, *sum + strength)));
        held.take_while(|&before| before < 1.0 - rest).count()
    }

    fn basis(&self, count: usize) -> MatRef<'_, f64> {
        self.axes.basis.subcols(0, count.min(self.count()))
    }

    /// The lifting onto the first `count` features times `scale`.
    pub fn lifting(&self, window: &Window<'_>, count: usize, scale: f64) -> Result<Lifting> {
        Ok(window.lags(&self.reach)?.with_basis(self.basis(count) * scale)?)
    }

    /// A train over `from` (features and scale), rewritten over these with each old feature replaced by its
    /// least-squares estimate. The output is unchanged where these span the old ones.
    pub fn adopt(
        &self,
        window: &Window<'_>,
        (count, scale): (usize, f64),
        train: &TensorTrain,
        from: (&Features, f64),
    ) -> Result<TensorTrain> {
        let new = self.basis(count);
        let old = from.0.basis(train.core(0).mode() - 1);
        let image = linalg::product(window.covariance(&self.reach, &from.0.reach).as_ref(), old, Par::Seq);
        let overlap = linalg::product(new.transpose(), image.as_ref(), Par::Seq);
        let map = Mat::from_fn(1 + new.ncols(), 1 + old.ncols(), |i, j| match (i.checked_sub(1), j.checked_sub(1)) {
            (Some(i), Some(j)) => overlap[(i, j)] / self.axes.strengths[i] * from.1 / scale,
            (i, j) => f64::from(i == j),
        });
        (0..train.order()).try_fold(train.clone(), |train, core| Ok(train.mode_product(core, map.as_ref())?))
    }
}
