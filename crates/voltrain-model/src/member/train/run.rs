//! A train along a record. Its rows are independent, so blocks of them run on all threads.

use faer::{MatMut, MatRef};
use rayon::prelude::*;
use voltrain_bayes::VarianceOfRows;
use voltrain_lift::block::{BLOCK, Column, view};
use voltrain_lift::{Bound, Lifted, OrderSplitter, Rows, Simulator};

use super::TrainMember;
use crate::Result;
use crate::member::seam::{Moments, Run};

/// Blocks of means that are worth handing to another thread.
const CHEAP_BLOCKS: usize = 8;
/// The deviation of the nonlinear part at the edge of the data, over the limit of its corridor, which has a margin.
const WIDTH_PER_LIMIT: f64 = 0.8;

/// The lifted rows of a record, and how many blocks of them are done.
struct Cursor<R> {
    rows: R,
    done: usize,
}

impl<R: Rows> Cursor<R> {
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
pub(super) struct Response<'a, R> {
    cursor: Cursor<R>,
    bound: Option<&'a Bound>,
    outputs: usize,
    buffers: (Simulator, Option<VarianceOfRows<'a>>),
}

impl<'a, R: Rows> Response<'a, R> {
    pub fn new(rows: R, member: &'a TrainMember, bands: bool) -> Result<Self> {
        let train = member.train();
        let posterior = member.posterior().filter(|_| bands);
        let means = Simulator::new(train, rows.width())?;
        let variances = posterior.map(|posterior| posterior.variance_of_rows(rows.width())).transpose()?;
        Ok(Self {
            cursor: Cursor { rows, done: 0 },
            bound: member.bound(),
            outputs: train.leading_rank(),
            buffers: (means, variances),
        })
    }
}

impl<R: Rows + Send> Run for Response<'_, R> {
    fn next(&mut self, rows: usize) -> Moments {
        let mut moments = Moments::zeros(rows, self.outputs, self.buffers.1.is_some());
        self.cursor.fill(&mut moments, &self.buffers, |(means, variances), lifted, mut mean, variance| {
            let (samples, outputs) = mean.shape();
            let polynomials = means.outputs(lifted);
            let bounded = self.bound.map(|bound| [bounded(bound, lifted, polynomials[0])]);
            mean.copy_from(view(bounded.as_ref().map_or(polynomials, |bounded| bounded)).subrows(0, samples));
            if let Some((variances, mut variance)) = variances.as_mut().zip(variance) {
                let values = match self.bound {
                    Some(bound) => {
                        let moved = (0..samples).map(|n| polynomials[0][n] - mean[(n, 0)]);
                        bounded_variances(bound, variances, lifted, moved)
                    }
                    None => variances.block(lifted, samples),
                };
                variance.copy_from(MatRef::from_row_major_slice(&values, samples, outputs));
            }
        });
        moments
    }
}

fn bounded(bound: &Bound, lifted: &[Column], mut polynomial: Column) -> Column {
    bound.apply_to_block(lifted, &mut polynomial[..]);
    polynomial
}

/// The variances in a block whose outputs the bound has `moved` by so much.
///
/// The posterior's variance is a polynomial too. So at d times the radius it is read at the radius, limited to the size
/// of the output, and grown by d² as a line's would be. What the system adds to the linear part is unknown out there:
/// it is taken to grow from a width w as a square does, which adds w·(d² − 1) to the deviation.
fn bounded_variances(
    bound: &Bound,
    variances: &mut VarianceOfRows<'_>,
    lifted: &[Column],
    moved: impl ExactSizeIterator<Item = f64>,
) -> Vec<f64> {
    let distances = bound.distances(lifted);
    let mut within = lifted.to_vec();
    for feature in &mut within[1..] {
        feature.iter_mut().zip(distances.iter()).for_each(|(value, distance)| *value /= distance);
    }
    let (low, high) = bound.nonlinear.limits;
    let width = WIDTH_PER_LIMIT * high.max(-low);
    let rows = variances.block(&within, moved.len()).into_iter().zip(moved).zip(distances.iter());
    let widened = rows.map(|((own, moved), distance)| {
        let growth = distance * distance;
        own.min(1.0 + width * width) * growth + (moved.abs().min(width) + width * (growth - 1.0)).powi(2)
    });
    widened.collect()
}

/// Each order's part of the outputs. Where the bound acts there is no series, and the response counts as order 1.
pub(super) struct Orders<'a> {
    cursor: Cursor<Lifted<'a>>,
    bound: Option<&'a Bound>,
    outputs: usize,
    orders: usize,
    splitter: OrderSplitter,
}

impl<'a> Orders<'a> {
    pub fn new(rows: Lifted<'a>, member: &'a TrainMember, centre: &[f64], orders: usize) -> Result<Self> {
        let train = member.train();
        let splitter = OrderSplitter::new(train, centre)?;
        Ok(Self {
            cursor: Cursor { rows, done: 0 },
            bound: member.bound(),
            outputs: train.leading_rank(),
            orders,
            splitter,
        })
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
            let Some(bound) = self.bound else { return };
            let polynomial =
                Column(std::array::from_fn(|n| if n < samples { parts.as_ref().row(n).sum() } else { 0.0 }));
            let outputs = bounded(bound, lifted, polynomial);
            for n in (0..samples).filter(|&n| outputs[n] != polynomial[n]) {
                parts.as_mut().get_mut(n, 1..).fill(0.0);
                parts[(n, 1)] = outputs[n] - parts[(n, 0)];
            }
        });
        moments
    }
}
