//! A prior on what the model does just beyond its data, where a polynomial would otherwise run away.
//!
//! One block of made-up rows says: at a training input made larger, or mirrored about its mean, the output is of the
//! usual size. Together they weigh as much as the ridge does, so they decide only what the data leaves open.

use voltrain_lift::block::{BLOCK, Column};
use voltrain_lift::{Lifted, Rows, StoredRows};

use super::trial::env;

/// The made-up rows, then the real ones.
pub(super) struct Anchored<'a> {
    anchors: Vec<Column>,
    rows: Lifted<'a>,
}

impl<'a> Anchored<'a> {
    /// The rows and their targets. `sample` is an even sample of `rows`.
    pub fn new(rows: Lifted<'a>, targets: &StoredRows, ridge: f64, order: usize) -> (Self, StoredRows) {
        let weight = if order > 1 { (env("ANCHOR", 1.0) * ridge / BLOCK as f64).sqrt() } else { 0.0 };
        // A train is homogeneous of its order in the lifted row, constant included, so this weights a row.
        let size = weight.powf((order as f64).recip());
        let gain = |anchor: usize| env("AMP", 1.7) * if anchor.is_multiple_of(2) { 1.0 } else { -1.0 };
        let source = |anchor: usize| anchor * rows.count() / BLOCK;
        let (mut anchors, mut scratch) = (vec![Column([size; BLOCK]); rows.width()], Vec::new());
        for anchor in 0..BLOCK {
            let block = rows.block(source(anchor) / BLOCK, &mut scratch);
            let gain = gain(anchor);
            anchors.iter_mut().zip(block).skip(1).for_each(|(to, from)| to[anchor] *= gain * from[source(anchor) % BLOCK]);
        }
        let t = env("TARGET", 0.0);
        let targets = StoredRows::from_fn(BLOCK + rows.count(), 1, |row, _| row.checked_sub(BLOCK).map_or_else(|| t * weight * if row % 2 == 0 { 1.0 } else { -1.0 } * targets.get(source(row), 0), |row| targets.get(row, 0)));
        (Self { anchors, rows }, targets)
    }
}

impl Rows for Anchored<'_> {
    fn count(&self) -> usize {
        BLOCK + self.rows.count()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn block<'a>(&'a self, index: usize, scratch: &'a mut Vec<Column>) -> &'a [Column] {
        index.checked_sub(1).map_or(&self.anchors, |index| self.rows.block(index, scratch))
    }
}
