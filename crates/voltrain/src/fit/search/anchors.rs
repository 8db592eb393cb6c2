//! A prior on what the model does just beyond its data, where a polynomial would otherwise run away.
//!
//! One block of made-up rows says: at a training input made larger, or mirrored about its mean, the output is of the
//! usual size. Together they weigh as much as the ridge does, so they decide only what the data leaves open.

use voltrain_lift::block::{BLOCK, Column, sum_products};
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
        // The largest row of each stretch, at both signs.
        let mut largest = vec![(0.0, vec![0.0; rows.width()]); BLOCK / 2];
        let mut scratch = Vec::new();
        for index in 0..rows.blocks() {
            let (block, mut squares) = (rows.block(index, &mut scratch), Column::ZERO);
            sum_products(&mut squares, block, 1, block);
            for (n, &square) in squares[..rows.rows_in(index)].iter().enumerate() {
                let (record, row) = &mut largest[(index * BLOCK + n) * (BLOCK / 2) / rows.count()];
                if square > *record {
                    *record = square;
                    row.iter_mut().zip(block).for_each(|(entry, column)| *entry = column[n]);
                }
            }
        }
        let amp = env("AMP", 1.7);
        let gain = |feature: usize, anchor: usize| if feature == 0 { 1.0 } else { [amp, -amp][anchor % 2] };
        let column = |feature: usize| Column(std::array::from_fn(|anchor| size * gain(feature, anchor) * largest[anchor / 2].1[feature]));
        let anchors = (0..rows.width()).map(column).collect();
        let targets = StoredRows::from_fn(BLOCK + rows.count(), 1, |row, _| row.checked_sub(BLOCK).map_or(0.0, |row| targets.get(row, 0)));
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
