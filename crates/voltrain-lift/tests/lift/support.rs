//! Random liftings, and their rows from the definition.

use faer::Mat;
use proptest::prelude::*;
use voltrain_lift::Lifting;

use crate::oracle::{gaussian, times};

/// Up to three inputs with delays and scaling, with or without a basis.
pub fn liftings() -> impl Strategy<Value = Lifting> {
    let inputs = prop::collection::vec((0..5_usize, -2.0..2.0, 0.5..3.0), 1..4);
    (inputs, 1..5_usize, prop::option::of(0..6_usize), any::<u64>()).prop_map(|(inputs, memory, features, seed)| {
        let (delays, offsets, scales): (Vec<_>, Vec<_>, Vec<_>) = inputs.into_iter().collect();
        let lifting = Lifting::new(delays.len(), memory).unwrap().with_delays(&delays).unwrap();
        let lifting = lifting.with_scaling(&offsets, &scales).unwrap();
        match features {
            Some(features) => lifting.with_basis(gaussian(delays.len() * memory, features, seed)).unwrap(),
            None => lifting,
        }
    })
}

/// The scaled and delayed lags of every row: all of one input, then the next.
pub fn lags(lifting: &Lifting, inputs: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(inputs.nrows(), lifting.inputs() * lifting.memory(), |n, k| {
        let (p, lag) = (k / lifting.memory(), k % lifting.memory());
        let past = n.checked_sub(lifting.delays()[p] + lag);
        past.map_or(0.0, |past| (inputs[(past, p)] - lifting.offsets()[p]) / lifting.scales()[p])
    })
}

pub fn lifted_rows(lifting: &Lifting, inputs: &Mat<f64>) -> Mat<f64> {
    let (lags, count) = (lags(lifting, inputs), lifting.inputs());
    let features = match lifting.basis() {
        Some(basis) => times(&lags, &basis.to_owned()),
        None => Mat::from_fn(lags.nrows(), lags.ncols(), |n, i| lags[(n, i % count * lifting.memory() + i / count)]),
    };
    Mat::from_fn(lags.nrows(), 1 + features.ncols(), |n, i| if i == 0 { 1.0 } else { features[(n, i - 1)] })
}
