//! A train along a record. Its rows are independent, so blocks of them run on all threads.

use faer::{MatMut, MatRef};
use rayon::prelude::*;
use voltrain_bayes::{Posterior, VarianceOfRows};
use voltrain_lift::block::{BLOCK, Column, view};
use voltrain_lift::{Lifted, OrderSplitter, Rows, Simulator};
use voltrain_tt::TensorTrain;

use crate::Result;
use crate::member::seam::{Moments, Run};

/// Blocks of means that are worth handing to another thread.
const CHEAP_BLOCKS: usize = 8;

/// The lifted rows of a record, and how many blocks of them are done.
struct Cursor<'a> {
    rows: Lifted<'a>,
    done: usize,
}

impl Cursor<'_> {
    /// Fills `moments` from the next blocks. Each thread has its own copy of `buffers`.
    fn fill<B: Clone + Send + Sync>(
        &mut self,
        moments: &mut Moments,
        buffers: &B,
        block: impl Fn(&mut B, &[Column], MatMut<'_, f64>, Option<MatMut<'_, f64>>) + Sync,
    ) {
        let start = || (buffers.clone(), Vec::new());
        let run = |(buffers, scratch): &mut (B, Vec<Column>),
                   index: usize,
                   mean: MatMut<'_, f64>,
                   variance: Option<MatMut<'_, f64>>| {
            block(buffers, self.rows.block(self.done + index, scratch), mean, variance)
        };
        let means = moments.mean.par_row_chunks_mut(BLOCK).enumerate();
        if moments.variance.nrows() == 0 {
            means.with_min_len(CHEAP_BLOCKS).for_each_init(start, |state, (index, mean)| run(state, index, mean, None));
        } else {
            let both = means.zip(moments.variance.par_row_chunks_mut(BLOCK));
            both.for_each_init(start, |state, ((index, mean), variance)| run(state, index, mean, Some(variance)));
        }
        self.done += moments.mean.nrows() / BLOCK;
    }
}

/// The outputs, with their variances if there is a posterior.
pub(super) struct Response<'a> {
    cursor: Cursor<'a>,
    outputs: usize,
    buffers: (Simulator, Option<VarianceOfRows<'a>>),
}

impl<'a> Response<'a> {
    pub fn new(rows: Lifted<'a>, train: &TensorTrain, posterior: Option<&'a Posterior>) -> Result<Self> {
        let means = Simulator::new(train, rows.width())?;
        let variances = posterior.map(|posterior| posterior.variance_of_rows(rows.width())).transpose()?;
        Ok(Self { cursor: Cursor { rows, done: 0 }, outputs: train.leading_rank(), buffers: (means, variances) })
    }
}

impl Run for Response<'_> {
    fn next(&mut self, rows: usize) -> Moments {
        let mut moments = Moments::zeros(rows, self.outputs, self.buffers.1.is_some());
        self.cursor.fill(&mut moments, &self.buffers, |(means, variances), lifted, mut mean, variance| {
            let (samples, outputs) = mean.shape();
            mean.copy_from(view(means.outputs(lifted)).subrows(0, samples));
            if let Some((variances, mut variance)) = variances.as_mut().zip(variance) {
                variance.copy_from(MatRef::from_row_major_slice(&variances.block(lifted, samples), samples, outputs));
            }
        });
        moments
    }
}

/// Each order's part of the outputs.
pub(super) struct Orders<'a> {
    cursor: Cursor<'a>,
    outputs: usize,
    orders: usize,
    splitter: OrderSplitter,
}

impl<'a> Orders<'a> {
    pub fn new(rows: Lifted<'a>, train: &TensorTrain, centre: &[f64], orders: usize) -> Result<Self> {
        let splitter = OrderSplitter::new(train, centre)?;
        Ok(Self { cursor: Cursor { rows, done: 0 }, outputs: train.leading_rank(), orders, splitter })
    }
}

impl Run for Orders<'_> {
    fn next(&mut self, rows: usize) -> Moments {
        let orders = self.orders;
        let mut moments = Moments::zeros(rows, orders * self.outputs, false);
        self.cursor.fill(&mut moments, &self.splitter, |splitter, lifted, mut parts, _| {
            let samples = parts.nrows();
            for (order, columns) in splitter.orders(lifted).iter().enumerate().take(orders) {
                for (output, column) in view(columns).subrows(0, samples).col_iter().enumerate() {
                    parts.as_mut().col_mut(order + orders * output).copy_from(column);
                }
            }
        });
        moments
    }
}
