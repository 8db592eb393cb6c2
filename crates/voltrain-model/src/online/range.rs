//! Whether an update has really learnt the inputs beyond the range that the model knew.

use std::ops::Range;

use faer::Mat;

use super::batch::Batch;
use crate::{Error, Excursion, Model, Result};

/// Errors beyond the range may be this many times those that are usual within it, apart from chance. It is tight
/// because they are errors on the very rows that were learnt.
const TOLERANCE: f64 = 1.25;

/// New rows in which some input leaves the range, as the model saw them before it learnt from them.
pub(super) struct Venture {
    rows: Range<usize>,
    /// For each row of the batch, whether such an input reaches it.
    beyond: Vec<bool>,
    /// For each output, its noise, or its error in the other rows if that is more, as after a change in the system.
    usual: Vec<f64>,
    /// An input that goes further than in a fresh record of the same kind.
    far: Option<Excursion>,
}

impl Venture {
    /// `None` if no input from outside the range reaches `rows`.
    pub fn new(model: &Model, batch: &Batch, rows: Range<usize>) -> Result<Option<Self>> {
        let inputs = batch.inputs().get(..rows.end, ..);
        let excursions = model.excursions(inputs);
        if excursions.is_empty() {
            return Ok(None);
        }
        let reach = model.reach();
        let beyond = inputs.row_iter().scan(usize::MAX, |since, row| {
            let within = row.iter().zip(&model.inputs).all(|(value, input)| (input.min..=input.max).contains(value));
            *since = if within { since.saturating_add(1) } else { 0 };
            Some(*since <= reach)
        });
        // A few rows are no evidence of how often an input leaves the range.
        let fitted = model.summary.outputs.iter().map(|fit| fit.rows).fold(rows.end, usize::max);
        let far = excursions.into_iter().find(|excursion| !excursion.is_slight_among(fitted));
        let mut venture = Self { beyond: beyond.collect(), usual: Vec::new(), far, rows };
        let errors = batch.errors_from_state(model, venture.rows.end)?;
        for (index, output) in model.outputs.iter().enumerate() {
            let noise = output.noise.as_ref().map_or(0.0, |noise| noise.deviations().1);
            venture.usual.push(noise.max(venture.error(model, &errors, index, false)));
        }
        Ok(Some(venture))
    }

    /// Whether the model that has `learnt` the rows is valid there. It is an error if it is not, and they are far out.
    pub fn succeeded(self, learnt: &Model, batch: &Batch) -> Result<bool> {
        let errors = batch.errors_from_state(learnt, self.rows.end)?;
        let count = self.beyond[self.rows.clone()].iter().filter(|beyond| **beyond).count();
        let tolerance = TOLERANCE + 2.0 / (count.max(1) as f64).sqrt();
        let valid = (0..self.usual.len()).all(|l| self.error(learnt, &errors, l, true) <= tolerance * self.usual[l]);
        match self.far {
            Some(Excursion { input, training_range, range, .. }) if !valid => {
                Err(Error::BeyondUpdate { input, training_range, range })
            }
            _ => Ok(valid),
        }
    }

    /// The root-mean-square error of `output` in the rows that are, or are not, `beyond`; 0 if there are none.
    fn error(&self, model: &Model, errors: &Mat<f64>, output: usize, beyond: bool) -> f64 {
        let rows = self.rows.start.max(model.stream_warm_up())..self.rows.end;
        let errors = rows.filter(|&row| self.beyond[row] == beyond).map(|row| errors[(row, output)]);
        let squares: Vec<_> = errors.filter(|error| !error.is_nan()).map(|error| error * error).collect();
        (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
    }
}
