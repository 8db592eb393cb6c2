//! The extended Kalman filter, in the form that predicts.
//!
//! With F = [A; C] at the present state, [x⁺; y] has covariance F P Fᵀ + diag(Q, R). Conditioning that on each measured
//! output in turn leaves the next state and its covariance.

use faer::{Mat, MatRef};

use crate::dense::times;
use crate::error::{check_count, check_finite, check_not_negative};
use crate::{Model, Result, State};

/// A state that measurements keep correcting.
#[derive(Debug, Clone)]
pub struct Filter {
    /// The state that the next step starts from. Its outputs are the last step's prediction.
    pub state: State,
    /// P, its covariance.
    pub covariance: Mat<f64>,
}

impl Filter {
    /// Steps on `inputs` that are already delayed, then takes in the `measured` outputs, passing over any NaN. `process`
    /// is the covariance that each step adds to the state, and `noise` the variance of each measurement.
    ///
    /// It gives the variance of each measurement about [`State::outputs`], which were predicted without it.
    pub fn step(
        &mut self,
        model: &Model,
        inputs: &[f64],
        measured: &[f64],
        process: MatRef<'_, f64>,
        noise: &[f64],
    ) -> Result<Vec<f64>> {
        let states = model.states();
        for size in
            [self.state.x.len(), self.covariance.nrows(), self.covariance.ncols(), process.nrows(), process.ncols()]
        {
            check_count("states", states, size)?;
        }
        check_count("inputs", model.inputs(), inputs.len())?;
        check_count("outputs", model.outputs(), measured.len())?;
        check_count("noise variances", model.outputs(), noise.len())?;
        check_finite("an input or output", inputs.iter().chain(measured.iter().filter(|y| !y.is_nan())).copied())?;
        check_not_negative("a noise variance", noise.iter().copied())?;

        let outputs = model.step(&mut self.state, inputs).to_vec();
        let mut mean = [&self.state.x[..], &outputs].concat();
        let mut slopes = model.linearised(&self.state.slopes().collect::<Vec<_>>());
        (0..states).filter(|&state| self.state.is_clamped(state)).for_each(|state| slopes.row_mut(state).fill(0.0));
        let slopes = slopes.subcols(0, states);
        let mut joint = times(times(slopes, self.covariance.as_ref()).as_ref(), slopes.transpose());
        faer::zip!(joint.get_mut(..states, ..states), process).for_each(|faer::unzip!(sum, more)| *sum += more);
        (states..).zip(noise).for_each(|(at, noise)| joint[(at, at)] += noise);
        let variances = (states..mean.len()).map(|at| joint[(at, at)]).collect();
        for (at, value) in (states..).zip(measured) {
            let cross = joint.col_as_slice(at).to_vec();
            if cross[at] > 0.0 && !value.is_nan() {
                let surprise = (value - mean[at]) / cross[at];
                mean.iter_mut().zip(&cross).for_each(|(mean, cross)| *mean += cross * surprise);
                joint -= Mat::from_fn(cross.len(), cross.len(), |i, j| cross[i] * cross[j] / cross[at]);
            }
        }
        self.state.x.copy_from_slice(&mean[..states]);
        self.covariance = Mat::from_fn(states, states, |i, j| joint[(i, j)].midpoint(joint[(j, i)]));
        Ok(variances)
    }
}
