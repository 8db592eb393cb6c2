//! The lags that the search looks at, the rows whose history covers them all, and their moments in each fold.

use faer::Mat;
use rayon::prelude::*;
use voltrain_lift::{Lifting, Span, lag_moments};

use crate::Result;
use crate::fit::data::{Fold, Folds, Signals};

pub(in crate::fit) struct Window<'a> {
    pub signals: &'a Signals<'a>,
    /// Scaled lags, without a basis.
    pub lags: Lifting,
    /// The rows left out at the start of each record.
    pub skip: usize,
    pub rows: Vec<Span>,
    pub folds: Vec<Fold>,
    /// See [`Folds::repeats`].
    pub repeats: f64,
    /// The moments of (lags, 1, outputs) over `rows`, and over the held-out rows of each fold.
    pub moments: Mat<f64>,
    pub held_out_moments: Vec<Mat<f64>>,
}

/// A stretch of the window for each input.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::fit) struct Reach {
    /// Counted from the start of the window.
    pub delays: Vec<usize>,
    pub memory: usize,
}

impl<'a> Window<'a> {
    pub fn new(signals: &'a Signals<'a>, length: usize, delays: &[usize], skip: usize, folds: Folds) -> Result<Self> {
        let lags = signals.scaled_lags(length, delays)?;
        let Folds { rows, folds, repeats } = folds;
        let scalings = signals.output_scalings();
        let parts: Vec<_> = folds.iter().map(|fold| &fold.held_out).chain([&rows]).collect();
        let moments = parts
            .par_iter()
            .map(|rows| lag_moments(&lags, &signals.records, rows, |output, y| scalings[output].apply(y)));
        let mut held_out_moments = moments.collect::<voltrain_lift::Result<Vec<_>>>()?;
        let moments = held_out_moments.pop().unwrap_or_else(Mat::new);
        Ok(Self { signals, lags, skip, rows, folds, repeats, moments, held_out_moments })
    }

    /// The held-out rows of all folds, in turn.
    pub fn held_out(&self) -> Vec<Span> {
        self.folds.iter().flat_map(|fold| fold.held_out.clone()).collect()
    }

    /// The scaled first output in those rows.
    pub fn measured(&self) -> Vec<f64> {
        let scaling = self.signals.outputs[0].scaling();
        let values = |Span { record, rows }| self.signals.records[record].outputs().get(rows, 0).iter();
        self.held_out().into_iter().flat_map(values).map(|&value| scaling.apply(value)).collect()
    }

    /// The mean of the scaled first output, without the held-out rows of `fold` or over all rows.
    pub fn mean(&self, fold: Option<usize>) -> f64 {
        let at = self.constant();
        let sum =
            |column| self.moments[(at, column)] - fold.map_or(0.0, |fold| self.held_out_moments[fold][(at, column)]);
        sum(at + 1) / sum(at)
    }

    pub fn length(&self) -> usize {
        self.lags.memory()
    }

    pub fn count(&self) -> f64 {
        Span::count(&self.rows) as f64
    }

    /// The position of the constant in the moments. The outputs follow it.
    pub fn constant(&self) -> usize {
        self.length() * self.lags.inputs()
    }

    /// The positions in the moments of the lags in `reach`.
    pub fn positions(&self, reach: &Reach) -> Vec<usize> {
        let starts = reach.delays.iter().enumerate().map(|(input, delay)| input * self.length() + delay);
        starts.flat_map(|start| start..start + reach.memory).collect()
    }

    /// The mean products of the lags in two reaches.
    pub fn covariance(&self, a: &Reach, b: &Reach) -> Mat<f64> {
        let rows = self.positions(a);
        let columns = self.positions(b);
        let share = self.count().recip();
        Mat::from_fn(rows.len(), columns.len(), |i, j| self.moments[(rows[i], columns[j])] * share)
    }

    /// The scaled lags in `reach`.
    pub fn lags(&self, reach: &Reach) -> Result<Lifting> {
        let delays: Vec<_> = self.lags.delays().iter().zip(&reach.delays).map(|(base, more)| base + more).collect();
        self.signals.scaled_lags(reach.memory, &delays)
    }
}
