//! A train's kernels about an operating point, by lag. Those above its order, and lags beyond its memory, are zero.

use std::f64::consts::TAU;

use faer::Mat;
use voltrain_bayes::Posterior;
use voltrain_lift::Lifting;
use voltrain_tt::{TensorTrain, linalg};

use super::entries::Reader;
use crate::Result;
use crate::member::seam::{Expansion, Moments, Tap};

pub(super) struct About<'a> {
    lifting: &'a Lifting,
    reader: Reader<'a>,
}

impl<'a> About<'a> {
    pub fn new(lifting: &'a Lifting, train: &'a TensorTrain, posterior: Option<&'a Posterior>, levels: &[f64]) -> Self {
        Self { lifting, reader: Reader { train, centre: lifting.steady_row(levels), posterior } }
    }

    /// How the lifted row changes with each of `taps`, as taps × width.
    fn slopes(&self, taps: &[Tap]) -> Mat<f64> {
        let slope = |tap: &Tap| self.lifting.slope(tap.input, usize::try_from(tap.lag).unwrap_or(usize::MAX));
        let rows: Vec<_> = taps.iter().map(slope).collect();
        Mat::from_fn(taps.len(), self.lifting.width(), |row, i| rows[row][i])
    }

    fn zeros(&self, entries: usize) -> Moments {
        Moments::zeros(entries, self.reader.train.leading_rank(), false)
    }
}

impl Expansion for About<'_> {
    fn slice(&self, fixed: &[Tap], axis: &[Tap], free: usize) -> Result<Moments> {
        if fixed.len() + free > self.reader.train.order() {
            return Ok(self.zeros((axis.len() as f64).powf(free as f64).round() as usize));
        }
        self.reader.grid(self.slopes(fixed).as_ref(), self.slopes(axis).as_ref(), free)
    }

    fn diagonal(&self, axis: &[Tap], order: usize) -> Result<Moments> {
        if order > self.reader.train.order() {
            return Ok(self.zeros(axis.len()));
        }
        self.reader.entries(self.slopes(axis).as_ref(), axis.len(), |j| vec![j; order])
    }

    /// Each part is a first-order entry along a sum of slopes.
    fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<Moments> {
        let count = frequencies.len();
        let delay = self.lifting.delays()[input];
        let taps: Vec<_> = (delay..delay + self.lifting.memory()).map(|lag| Tap { input, lag: lag as isize }).collect();
        let waves = Mat::from_fn(2 * count, taps.len(), |row, m| {
            let angle = -TAU * frequencies[row % count].fract() * taps[m].lag as f64;
            if row < count { angle.cos() } else { angle.sin() }
        });
        let axis = linalg::product(waves.as_ref(), self.slopes(&taps).as_ref(), linalg::threads());
        self.reader.grid(axis.subrows(0, 0), axis.as_ref(), 1)
    }
}
