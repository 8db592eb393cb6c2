//! What a candidate's size and training errors say about it.

use voltrain_statespace::Model;

use super::basis::Integrator;
use super::bench::Bench;
use super::candidate::Candidate;

/// The prior smooths a curve, so a knot is worth less than a weight.
const KNOT: f64 = 0.6;

impl Bench<'_> {
    /// What its structure adds to a candidate's score, where `colour` rows are worth one independent error.
    pub fn price(&self, candidate: &Candidate, colour: f64) -> f64 {
        let model = &candidate.fit.model;
        let tuning = self.tuning;
        let states = model.states() + usize::from(candidate.integrator.is_some());
        let size = freedom(model) + tuning.state_price * states as f64;
        let price = if self.folds_hidden { tuning.price } else { tuning.price_when_seen };
        // Those of a paired model are confined instead.
        let slowness =
            if model.parts().paired { 0.0 } else { tuning.slowness_price / self.lifetimes(candidate).max(1.0) };
        let clock = if candidate.integrator == Some(Integrator::First) { tuning.clock_price } else { 0.0 };
        size * (tuning.least_price + price * colour / self.measurements as f64) + slowness + clock
    }

    /// How many times the slowest mode, other than an integrator, can die away in the longest record.
    pub fn lifetimes(&self, candidate: &Candidate) -> f64 {
        (1.0 - candidate.slowest_pole) * self.longest as f64
    }

    /// The logarithm of the loss on new rows after a fit to all rows, by Akaike's estimate from the training errors.
    pub fn expected(&self, candidate: &Candidate, colour: f64) -> f64 {
        let model = &candidate.fit.model;
        let first_states = (model.states() * candidate.fit.first_states.ncols()) as f64;
        let fitted_noise = (freedom(model) + first_states) / candidate.errors.count as f64;
        candidate.errors.log_loss() + colour * (fitted_noise + freedom(model) / self.measurements as f64)
    }

    /// The score that the training errors promise.
    pub fn promise(&self, candidate: &Candidate, colour: f64) -> f64 {
        self.expected(candidate, colour) + self.price(candidate, colour)
    }
}

/// The number of weights that change the output, which leaves out the basis of the states and each branch's scales.
fn freedom(model: &Model) -> f64 {
    let ports = model.inputs() + model.outputs();
    let linear = model.states() * ports + model.outputs() * (model.inputs() + 1);
    let knots: usize = model.parts().curves.iter().map(|curve| curve.knots().len()).sum();
    (linear + model.branches() * (2 * model.states() + ports - 2)) as f64 + KNOT * knots as f64
}
