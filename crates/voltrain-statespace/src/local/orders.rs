//! A response split into orders: the power series of the output in the size of the input's deviation.

use faer::{Mat, MatRef};

use super::Local;
use super::series::{Series, Terms};
use crate::dense::row_of;
use crate::{Result, State};

/// A simulation in orders, which advances a block of rows at a time.
pub struct Orders<'m> {
    local: Local<'m>,
    terms: Terms,
    series: Series,
    state: Option<State>,
}

impl<'m> Local<'m> {
    /// Splits a response into the orders 0 to `highest`, which is at least 1. The last takes all higher ones too, and
    /// what crossing a knot adds, so the parts sum to the response.
    pub fn orders(self, highest: usize) -> Result<Orders<'m>> {
        self.check_steady()?;
        let terms = Terms::new(&[highest.saturating_sub(1)])?;
        Ok(Orders { series: Series::new(&self.point, &terms), terms, local: self, state: None })
    }
}

impl Orders<'_> {
    /// Steps through rows of inputs that are already [delayed](crate::Model::delayed), the very first having been held.
    /// Order k of output l is column k + (highest + 1)·l.
    ///
    /// # Panics
    /// As [`Model::step`](crate::Model::step) does.
    pub fn advance(&mut self, inputs: MatRef<'_, f64>) -> Mat<f64> {
        let model = self.local.model;
        let highest = self.terms.count;
        let mut parts = Mat::zeros(inputs.nrows(), (highest + 1) * model.outputs());
        for row in 0..inputs.nrows() {
            let sample = row_of(inputs, row);
            let mut state = self.state.take().unwrap_or_else(|| self.hold(&sample));
            self.step(&sample);
            for (output, &whole) in model.step(&mut state, &sample).iter().enumerate() {
                let mut rest = whole;
                for order in 0..highest {
                    let constant = if order == 0 { self.local.point.outputs[output] } else { 0.0 };
                    let part = constant + self.series.results[(model.states() + output, order)];
                    parts[(row, order + (highest + 1) * output)] = part;
                    rest -= part;
                }
                parts[(row, highest + (highest + 1) * output)] = rest;
            }
            self.state = Some(state);
        }
        parts
    }

    fn hold(&mut self, sample: &[f64]) -> State {
        for _ in 0..self.local.model.parts().settling {
            let before = self.series.signals.clone();
            self.step(sample);
            if (&self.series.signals - &before).norm_max() <= crate::SETTLED * before.norm_max() {
                break;
            }
        }
        self.local.model.held(sample)
    }

    fn step(&mut self, sample: &[f64]) {
        let deviations = sample.iter().zip(&self.local.levels).map(|(value, level)| value - level);
        for (signal, deviation) in (self.local.model.states()..).zip(deviations).filter(|_| self.terms.count > 1) {
            self.series.signals[(signal, 1)] = deviation;
        }
        self.series.step(&self.local.point, &self.terms);
    }
}
