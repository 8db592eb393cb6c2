//! Warm starts: a larger train with the same output.

use voltrain_tt::{Core, Entries, TensorTrain};

use crate::{Error, Result, Shape};

/// Appends cores that multiply by the constant feature, which is the first in a lifted row.
pub fn raise_order(train: &TensorTrain, order: usize) -> Result<TensorTrain> {
    if order < train.order() {
        return Err(Error::Shrinks { what: "order", from: train.order(), to: order });
    }
    if order > crate::MAX_ORDER {
        return Err(Error::Order(order));
    }
    let mut cores = train.cores().to_vec();
    cores.resize(order, Core::from_fn(1, train.core(0).mode(), 1, |_, i, _| f64::from(i == 0)));
    Ok(TensorTrain::new(cores)?)
}

/// Widens the bonds to `ranks` (as in [`Shape::new`]). The new states are random functions of the input that the
/// old ones give zero weight, so the next sweep can take them up.
pub fn raise_ranks(train: &TensorTrain, ranks: &[usize], seed: u64) -> Result<TensorTrain> {
    let shape = Shape::new(train.leading_rank(), train.core(0).mode(), train.order(), ranks)?;
    let mut old = train.clone();
    old.orthogonalise(0)?;
    if let Some((from, &to)) = old.ranks().into_iter().zip(shape.ranks()).find(|&(from, &to)| to < from) {
        return Err(Error::Shrinks { what: "rank", from, to });
    }
    let noise = shape.random(Entries::Normal, seed)?;
    let widened = old.cores().iter().zip(noise.cores()).map(|(old, noise)| {
        Core::from_fn(noise.left(), old.mode(), noise.right(), |a, i, b| match (a < old.left(), b < old.right()) {
            (true, true) => old[(a, i, b)],
            (true, false) => 0.0,
            (false, _) => noise[(a, i, b)],
        })
    });
    Ok(TensorTrain::new(widened.collect())?)
}
