//! An uncertain state, and a simulation that carries that uncertainty along.

use faer::{Accum, Mat, MatRef, Par};
use voltrain_tt::linalg::matmul;

use crate::dense::{column, solve, times};
use crate::local::Point;
use crate::{Model, Sensitivities, State};

/// Derivatives of an unstable run stop growing here.
const LARGEST_DERIVATIVE: f64 = 1e40;

/// The state is `state.x + root · ξ + shiftᵀ · δ`, where ξ is standard normal and δ is the error of the parameters.
#[derive(Debug, Clone)]
pub struct Belief {
    /// The likeliest state.
    pub state: State,
    /// n × n.
    pub root: Mat<f64>,
    /// T × n, for the parameters that the posterior covers. It has no rows if there is no posterior.
    pub shift: Mat<f64>,
}

impl Belief {
    /// The held start of `model`, which follows the parameters at `places`.
    pub(super) fn held(model: &Model, places: &[usize], inputs: &[f64], root: Mat<f64>) -> Self {
        let mut belief = Self { state: model.held(inputs), root, shift: Mat::zeros(places.len(), model.states()) };
        let point = Point::new(model, &belief.state.x, inputs, None);
        if !places.is_empty() && point.settles(model) {
            // A steady state moves by (I − A)⁻¹ times what one step does.
            let mut tracker = Tracker::new(model, places, belief.clone());
            tracker.advance(column(inputs).transpose());
            if let Ok(shift) = solve(point.restoring(), tracker.belief().shift.transpose()) {
                belief.shift = shift.transpose().to_owned();
            }
        }
        belief
    }

    /// The covariance of the state, given the parameters.
    pub fn covariance(&self) -> Mat<f64> {
        times(self.root.as_ref(), self.root.transpose())
    }

    /// Turns derivatives by [x; δ] into derivatives by [ξ; δ].
    fn chain(&self, from: MatRef<'_, f64>, to: faer::MatMut<'_, f64>) {
        let (by_state, by_parameters) = from.split_at_row(self.root.nrows());
        let (of_noise, mut of_parameters) = to.split_at_row_mut(self.root.nrows());
        matmul(of_noise, Accum::Replace, self.root.transpose(), by_state, 1.0, Par::Seq);
        of_parameters.copy_from(by_parameters);
        matmul(of_parameters, Accum::Add, self.shift.as_ref(), by_state, 1.0, Par::Seq);
    }
}

/// A simulation from a belief, with its derivatives by [ξ; δ].
pub(super) struct Tracker<'m> {
    sensitivities: Sensitivities<'m>,
    start: Belief,
}

impl<'m> Tracker<'m> {
    pub fn new(model: &'m Model, places: &[usize], start: Belief) -> Self {
        Self { sensitivities: Sensitivities::of_some(model, start.state.clone(), places), start }
    }

    /// A column for each output of each row, in turn: its derivatives, and under them its value.
    pub fn advance(&mut self, inputs: MatRef<'_, f64>) -> Mat<f64> {
        let block = self.sensitivities.advance(inputs);
        let unknowns = block.derivatives.nrows();
        let mut columns = Mat::zeros(unknowns + 1, block.outputs.len());
        self.start.chain(block.derivatives.as_ref(), columns.subrows_mut(0, unknowns));
        block.outputs.iter().enumerate().for_each(|(k, &value)| columns[(unknowns, k)] = value);
        // `min` and `max` drop a NaN.
        #[allow(clippy::manual_clamp, reason = "`clamp` keeps it")]
        let limit = |entry: &mut f64| *entry = entry.min(LARGEST_DERIVATIVE).max(-LARGEST_DERIVATIVE);
        faer::zip!(self.sensitivities.of_state()).for_each(|faer::unzip!(entry)| limit(entry));
        columns
    }

    /// The belief about the state that the next row starts from.
    pub fn belief(&mut self) -> Belief {
        let of_state = self.sensitivities.of_state();
        let states = of_state.ncols();
        let mut chained = Mat::zeros(of_state.nrows(), states);
        self.start.chain(of_state.as_ref(), chained.as_mut());
        Belief {
            state: self.sensitivities.state().clone(),
            root: chained.get(..states, ..).transpose().to_owned(),
            shift: chained.get(states.., ..).to_owned(),
        }
    }
}
