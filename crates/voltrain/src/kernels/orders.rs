//! How much of the output each order carries.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use voltrain_lift::block::{BLOCK, Column};
use voltrain_lift::{Lifted, OrderSplitter, Rows};

use crate::{Error, Model, Result};

impl Model {
    /// The root mean square of each order's part of the response to `inputs` (samples × inputs), expanded about
    /// [`Model::operating_point`]. Row k is order k, from the constant up, and each output has a column.
    ///
    /// Warm-up rows are left out, unless there are no others. The parts sum to the response, but are correlated, so
    /// their squares do not sum to its square.
    pub fn order_contributions(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let (levels, orders, outputs) = (self.operating_point(), self.order() + 1, self.outputs.len());
        let (mut lifted, mut splitters) = (Vec::new(), Vec::new());
        for member in &self.members {
            lifted.push(Lifted::whole(&member.lifting, inputs)?);
            splitters.push(OrderSplitter::new(member.train(), &member.lifting.steady_row(&levels))?);
        }
        let samples = inputs.nrows();
        let skip = if samples > self.warm_up() { self.warm_up() } else { 0 };
        let block = |(splitters, scratch): &mut (Vec<OrderSplitter>, Vec<Column>), index: usize| {
            let mut parts = vec![Column::ZERO; orders * outputs];
            for ((member, rows), splitter) in self.members.iter().zip(&lifted).zip(splitters) {
                for (order, columns) in splitter.orders(rows.block(index, scratch)).iter().enumerate() {
                    for ((output, scaling), column) in member.outputs().zip(&member.scalings).zip(columns) {
                        let offset = if order == 0 { scaling.offset } else { 0.0 };
                        for (part, value) in parts[order + orders * output].iter_mut().zip(column.iter()) {
                            *part += member.weight * (offset + scaling.scale * value);
                        }
                    }
                }
            }
            let rows = skip.saturating_sub(index * BLOCK)..BLOCK.min(samples - index * BLOCK);
            parts.iter().map(|part| part[rows.clone()].iter().map(|value| value * value).sum()).collect::<Vec<f64>>()
        };
        let blocks = (skip / BLOCK..samples.div_ceil(BLOCK)).into_par_iter();
        let squares: Vec<_> = blocks.map_init(|| (splitters.clone(), Vec::new()), block).collect();
        let rms = Mat::from_fn(orders, outputs, |order, output| {
            let sum: f64 = squares.iter().map(|squares| squares[order + orders * output]).sum();
            (sum / (samples - skip).max(1) as f64).sqrt()
        });
        if rms.is_all_finite() { Ok(rms) } else { Err(Error::ExpansionOverflow) }
    }
}
