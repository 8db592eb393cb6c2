//! What is believed before the data: smooth curves, small branch gains, and first states like other states.

use faer::Mat;

use crate::error::{check_count, check_finite, check_not_negative};
use crate::{Data, Model, Result, Spline};

/// Adds (θ − centre)ᵀ precision (θ − centre) + first_state · Σ‖xₖ‖² to the squared, weighted errors.
#[derive(Debug, Clone)]
pub struct Penalty {
    /// Parameters × parameters, symmetric.
    pub precision: Mat<f64>,
    /// Where the parameters θ are drawn to.
    pub centre: Vec<f64>,
    /// The pull of each first state xₖ towards zero.
    pub first_state: f64,
}

impl Penalty {
    /// Plain least squares.
    pub fn none(model: &Model) -> Self {
        let size = model.layout().len();
        Self { precision: Mat::zeros(size, size), centre: vec![0.0; size], first_state: 0.0 }
    }

    pub(crate) fn check(&self, parameters: usize) -> Result<()> {
        for size in [self.precision.nrows(), self.precision.ncols(), self.centre.len()] {
            check_count("parameters in the penalty", parameters, size)?;
        }
        check_finite("the centre of a penalty", self.centre.iter().copied())?;
        check_not_negative("the pull on a first state", [self.first_state])
    }
}

/// Precisions for a model that is [normalised](crate::Fit::normalised).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prior {
    /// On the bending of each curve; ∫ f″² dz if its knots are even over \[−1, 1\].
    pub bending: f64,
    /// On the gain from each branch to each state and output.
    pub gains: f64,
    /// On each entry of a first state.
    pub first_state: f64,
}

impl Default for Prior {
    fn default() -> Self {
        Self { bending: 0.01, gains: 1.0, first_state: 0.01 }
    }
}

impl Prior {
    /// The penalty that balances errors of variance `noise`, after weighting. For coloured errors give their variance
    /// times the number of rows over which they stay alike.
    pub fn penalty(&self, model: &Model, data: &Data, noise: f64) -> Penalty {
        let layout = model.layout();
        let sizes = data.parameter_sizes(model);
        let mut penalty = Penalty { first_state: noise * self.first_state, ..Penalty::none(model) };
        for (_, _, at) in layout.entries().filter(|&(_, column, _)| column >= layout.linear()) {
            penalty.precision[(at, at)] = noise * self.gains / sizes[at].powi(2);
        }
        for (branch, curve) in model.parts().curves.iter().enumerate() {
            let weight = noise * self.bending * ((curve.knots().len() - 1) as f64 / 2.0).powi(3);
            for (bend, first) in bends(curve).into_iter().zip(layout.curve(branch)) {
                for (i, j) in (0..3).flat_map(|i| (0..3).map(move |j| (i, j))) {
                    penalty.precision[(first + i, first + j)] += weight * bend[i] * bend[j];
                }
            }
        }
        penalty
    }
}

/// For each three neighbouring coefficients, the weights that give their change of slope times their spacing. Lines
/// cost nothing, and a sharp feature costs little where the knots are close.
fn bends(curve: &Spline) -> Vec<[f64; 3]> {
    let bend = |sites: &[f64]| {
        let ratio = ((sites[2] - sites[1]) / (sites[1] - sites[0])).sqrt();
        [ratio, -ratio - ratio.recip(), ratio.recip()]
    };
    curve.sites().windows(3).map(bend).collect()
}
