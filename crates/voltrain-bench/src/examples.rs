//! The simulated records that ship in `examples/`.

use crate::System;

/// The name and text of each example record.
pub fn example_files() -> [(&'static str, String); 2] {
    [("two_tanks.csv", 1), ("two_tanks_test.csv", 2)].map(|(name, seed)| {
        let signals = System::TwoTanks.simulate(1500, 0.05, seed);
        let row = |n: usize| format!("{},{:.2},{:.3}\n", 4 * n, signals.inputs[(n, 0)], signals.outputs[(n, 0)]);
        (name, std::iter::once("time,pump,level\n".to_owned()).chain((0..signals.inputs.nrows()).map(row)).collect())
    })
}
