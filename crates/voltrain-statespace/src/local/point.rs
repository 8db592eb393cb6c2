//! A model in deviations from one state and input. Each curve is there a cubic in its z, so exactly
//!
//! ```text
//! [x⁺; y] = [A B; C D] [x; u] + G w      w = a z² + b z³      z = Z [x; u]
//! ```
//!
//! for as long as no z crosses a knot.

use faer::Mat;
use voltrain_tt::linalg::eigen;

use crate::Model;
use crate::dense::{column, solve};
use crate::spline::derivative;

const NEWTON_STEPS: usize = 12;
/// Newton's method has converged after a step this short, relative to the state.
const CONVERGED: f64 = 1e-9;

#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub x: Vec<f64>,
    pub outputs: Vec<f64>,
    /// [A B; C D].
    pub linear: Mat<f64>,
    /// G.
    pub gains: Mat<f64>,
    /// Z.
    pub directions: Mat<f64>,
    /// a and b of each branch.
    pub bends: Vec<[f64; 2]>,
    /// The piece of each curve.
    pub pieces: Vec<usize>,
}

impl Point {
    /// The `pieces`, if given, stand in for those that hold each z, so that a small change of the model crosses no knot.
    pub fn new(model: &Model, x: &[f64], inputs: &[f64], pieces: Option<&[usize]>) -> Self {
        let mut state = model.state_unchecked(x);
        let outputs = model.step(&mut state, inputs).to_vec();
        let parts = model.parts();
        let linear = model.layout().linear();
        let mut slopes = Vec::new();
        let mut bends = Vec::new();
        let mut used = Vec::new();
        for (branch, curve) in parts.curves.iter().enumerate() {
            let z: f64 = model.direction(branch).iter().zip(state.signals()).map(|(weight, v)| weight * v).sum();
            let piece = pieces.map_or_else(|| curve.locate(z).0, |pieces| pieces[branch]);
            let distance = z - curve.knots()[piece.saturating_sub(1)];
            let cubic = &curve.pieces()[piece];
            slopes.push(derivative(cubic, distance));
            bends.push([cubic[2] + 3.0 * distance * cubic[3], cubic[3]]);
            used.push(piece);
        }
        Self {
            x: x.to_vec(),
            outputs,
            linear: model.linearised(&slopes),
            gains: parts.matrix.get(.., linear..).to_owned(),
            directions: parts.directions.get(.., ..linear - 1).to_owned(),
            bends,
            pieces: used,
        }
    }

    /// I − A.
    pub fn restoring(&self) -> Mat<f64> {
        let states = self.x.len();
        Mat::from_fn(states, states, |i, j| f64::from(i == j) - self.linear[(i, j)])
    }

    /// Whether every deviation dies away within the time that `model` gives a held start.
    pub fn settles(&self, model: &Model) -> bool {
        let fades = |pole: &faer::c64| (1.0 - pole.norm()) * model.parts().settling as f64 > 1.0;
        eigen(self.linear.get(..self.x.len(), ..self.x.len())).is_ok_and(|modes| modes.values.iter().all(fades))
    }

    /// Where the state stands still under `inputs`, by Newton's method from `x`. It may be unstable.
    pub fn equilibrium(model: &Model, x: &[f64], inputs: &[f64], pieces: Option<&[usize]>) -> Option<Self> {
        let mut point = Self::new(model, x, inputs, pieces);
        for _ in 0..NEWTON_STEPS {
            let mut state = model.state_unchecked(&point.x);
            model.step(&mut state, inputs);
            let drift = column(&state.x) - column(&point.x);
            let step = solve(point.restoring(), drift.as_ref()).ok()?;
            let x = column(&point.x) + &step;
            point = Self::new(model, x.col_as_slice(0), inputs, pieces);
            if step.norm_max().max(drift.norm_max()) <= CONVERGED * (1.0 + x.norm_max()) {
                return (!(0..model.states()).any(|k| state.is_clamped(k))).then_some(point);
            }
        }
        None
    }

    /// The stable equilibrium that holding `inputs` leads to, if there is one.
    pub fn steady(model: &Model, inputs: &[f64]) -> Option<Self> {
        Self::equilibrium(model, &model.held(inputs).x, inputs, None).filter(|point| point.settles(model))
    }
}
