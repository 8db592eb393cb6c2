//! How much of the output each order carries.

use faer::{Mat, MatRef};

use crate::simulate::stretches;
use crate::{Error, Model, Result};

impl Model {
    /// The root mean square of each order's part of the response to `inputs` (samples × inputs), expanded about
    /// [`Model::operating_point`]. Row k is order k, from the constant up, and each output has a column.
    ///
    /// Warm-up rows are left out, unless there are no others. The parts sum to the response, but are correlated, so
    /// their squares do not sum to its square. With feedback no order vanishes, and the last row takes all higher ones
    /// too. A model that does not settle at its operating point has no orders.
    pub fn order_contributions(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let skip = self.lead + if inputs.nrows() > self.warm_up() { self.warm_up() } else { 0 };
        let extended = self.extended(inputs)?;
        let inputs = extended.as_ref().map_or(inputs, Mat::as_ref);
        let levels = self.operating_point();
        let orders = self.order() + 1;
        let runs = self.behaviours().map(|member| member.start_orders(inputs, &levels, orders));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        let samples = inputs.nrows();
        let mut squares = Mat::<f64>::zeros(orders, self.outputs.len());
        for rows in stretches(samples, true) {
            let parts: Vec<_> = runs.iter_mut().map(|run| run.next(rows.len()).mean).collect();
            for (output, order) in (0..self.outputs.len()).flat_map(|output| (0..orders).map(move |k| (output, k))) {
                let mut sum = vec![0.0; rows.len()];
                for share in &self.outputs[output].shares {
                    let own = output - self.members[share.member].outputs().start;
                    let scaling = self.members[share.member].scalings()[own];
                    let offset = if order == 0 { scaling.offset } else { 0.0 };
                    for (sum, value) in sum.iter_mut().zip(parts[share.member].col_as_slice(order + orders * own)) {
                        *sum += share.weight * (offset + scaling.scale * value);
                    }
                }
                squares[(order, output)] +=
                    sum.iter().skip(skip.saturating_sub(rows.start)).map(|v| v * v).sum::<f64>();
            }
        }
        let rms = Mat::from_fn(orders, squares.ncols(), |k, l| {
            (squares[(k, l)] / samples.saturating_sub(skip).max(1) as f64).sqrt()
        });
        if rms.is_all_finite() { Ok(rms) } else { Err(Error::ExpansionOverflow) }
    }
}
