//! Whether a poor score comes from an output that is early or late, at any distance that the record can show.

use super::correlation::lagged_products;
use super::scores::centred;

/// The rows searched. The cost is 3·N² flops.
pub(super) const MOST_ROWS: usize = 1 << 15;

/// What a measured output follows, at a lag that the model does not have.
pub(super) enum Misalignment {
    /// The simulation, so many rows later, with this root-mean-square error.
    Simulation { lag: isize, rmse: f64 },
    /// The input at this position, with this correlation.
    Input { input: usize, lag: isize, correlation: f64 },
}

impl Misalignment {
    /// The shift of `simulated` that explains most of `measured` and halves the error, if there is one.
    pub fn of_simulation(measured: &[f64], simulated: &[f64]) -> Option<Self> {
        let error = |lag: isize| {
            let pairs =
                measured.iter().enumerate().filter_map(|(n, y)| Some(y - simulated.get(n.checked_add_signed(-lag)?)?));
            let squares: Vec<_> = pairs.filter(|error| !error.is_nan()).map(|error| error * error).collect();
            (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
        };
        let (mut lag, correlation) = strongest(measured, simulated, |correlation| correlation)?;
        // The shrinking overlap pulls the peak of slow signals towards 0.
        let step = if error(lag + 1) < error(lag) { 1 } else { -1 };
        while (lag + step).abs() <= reach(measured) && error(lag + step) < error(lag) {
            lag += step;
        }
        let rmse = error(lag);
        (correlation > 0.4 && rmse < 0.5 * error(0)).then_some(Self::Simulation { lag, rmse })
    }

    /// The lag at which `values` of an input explain `measured` best, if the correlation there is above `least`.
    pub fn of_input(measured: &[f64], input: usize, values: &[f64], least: f64) -> Option<Self> {
        let (lag, correlation) = strongest(measured, values, f64::abs)?;
        (correlation.abs() > least).then_some(Self::Input { input, lag, correlation })
    }
}

/// A quarter of the rows still overlap at this lag.
fn reach(signal: &[f64]) -> isize {
    3 * signal.len() as isize / 4
}

/// The lag of `cause` whose correlation with `effect` is greatest by `size`, and that correlation.
fn strongest(effect: &[f64], cause: &[f64], size: fn(f64) -> f64) -> Option<(isize, f64)> {
    let reach = reach(effect);
    let [effect, cause] = [effect, cause].map(|signal| [centred(signal.to_vec())]);
    let length = |signal: &[f64]| faer::ColRef::from_slice(signal).norm_l2();
    let scale = length(&effect[0]) * length(&cause[0]);
    let correlations = lagged_products(&effect, &cause, -reach..=reach).into_iter().map(|product| product / scale);
    (-reach..).zip(correlations).max_by(|a, b| size(a.1).total_cmp(&size(b.1))).filter(|_| scale.is_normal())
}
