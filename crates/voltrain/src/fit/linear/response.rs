//! The fitted linear response, from which features are made.

use faer::Mat;
use voltrain_lift::block::correlate;
use voltrain_lift::{Lifted, Rows, StoredRows};

use super::model::Linear;
use super::window::{Reach, Window};
use crate::Result;

/// The linear response over its reach, as fitted in one fold or on all rows.
pub(in crate::fit) struct Response {
    reach: Reach,
    coefficients: Mat<f64>,
}

impl Response {
    pub fn new(linear: &Linear, window: &Window<'_>, fold: Option<usize>) -> Result<Self> {
        Ok(Self { reach: linear.prior.reach(window), coefficients: linear.fit(window, fold, None)? })
    }

    /// The mean of responses over one reach.
    pub fn mean(responses: &[&Response]) -> Self {
        let sum = responses[1..].iter().fold(responses[0].coefficients.clone(), |sum, other| sum + &other.coefficients);
        Self { reach: responses[0].reach.clone(), coefficients: sum / responses.len() as f64 }
    }

    /// Corrected by the linear response in the `residuals` that a nonlinear model leaves in the fitted rows of `fold`.
    ///
    /// The linear fit took the nonlinear part of the output for noise, and is blurred by it. These residuals no
    /// longer hold that part.
    pub fn sharpened(&self, linear: &Linear, window: &Window<'_>, fold: usize, residuals: &StoredRows) -> Result<Self> {
        let lags = window.lags(&self.reach)?;
        let rows = Lifted::new(&lags, &window.signals.records, &window.folds[fold].fitted)?;
        let mut sums = vec![0.0; rows.width()];
        let mut scratch = Vec::new();
        (0..rows.blocks())
            .for_each(|index| correlate(&mut sums, rows.block(index, &mut scratch), residuals.columns(index)));
        // A lifted row has the constant first and the inputs of one lag together; a response has neither.
        let inputs = lags.inputs();
        let memory = lags.memory();
        let moment =
            |i: usize, _| if i == inputs * memory { sums[0] } else { sums[1 + i % memory * inputs + i / memory] };
        let correction = linear.fit(window, Some(fold), Some(Mat::from_fn(sums.len(), 1, moment)))?;
        Ok(Self { reach: self.reach.clone(), coefficients: &self.coefficients + correction })
    }

    /// The coefficient at a lag counted from the start of the window.
    pub fn at(&self, input: usize, lag: usize, output: usize) -> f64 {
        let place = lag.checked_sub(self.reach.delays[input]).filter(|&place| place < self.reach.memory);
        place.map_or(0.0, |place| self.coefficients[(input * self.reach.memory + place, output)])
    }

    /// Over `reach`: the response to all inputs and to each alone, at delays weighted by exp(−delay / spread).
    pub fn copies(&self, reach: &Reach, spread: f64) -> Mat<f64> {
        let inputs = reach.delays.len();
        let memory = reach.memory;
        let outputs = self.coefficients.ncols();
        let parts = if inputs > 1 { inputs + 1 } else { 1 };
        let delays = memory.min(1 + (8.0 * spread) as usize);
        let weights: Vec<_> = (0..delays).map(|delay| (-0.5 * delay as f64 / spread).exp()).collect();
        Mat::from_fn(inputs * memory, parts * outputs * delays, |row, column| {
            let input = row / memory;
            let part = column % parts;
            let output = column / parts % outputs;
            let delay = column / parts / outputs;
            let lag =
                (reach.delays[input] + row % memory).checked_sub(delay).filter(|_| part == input || part == inputs);
            lag.map_or(0.0, |lag| weights[delay] * self.at(input, lag, output))
        })
    }
}
