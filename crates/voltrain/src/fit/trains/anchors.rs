//! A prior on what the model does just beyond its data, where its bound does not act yet.
//!
//! One block of made-up rows says: at a large training input made larger still, or mirrored about its mean, the
//! output is of the usual size. Together they weigh as much as the ridge does, so they decide only what the data
//! leaves open.

use voltrain_lift::block::{BLOCK, Column, sum_products};
use voltrain_lift::{Rows, StoredRows};

use crate::fit::tuning::TUNING;

/// The made-up rows, then the real ones.
pub(super) struct Anchored<'a> {
    anchors: Vec<Column>,
    rows: &'a dyn Rows,
}

impl<'a> Anchored<'a> {
    /// The rows and their targets, for a train of this `order`. The made-up rows together have this `weight`.
    pub fn new(rows: &'a dyn Rows, targets: &StoredRows, weight: f64, order: usize) -> (Self, StoredRows) {
        // A train is homogeneous in the lifted row, constant included, so scaling a row weights it. A line needs no anchor.
        let size = if order > 1 { (weight / BLOCK as f64).powf(0.5 / order as f64) } else { 0.0 };
        let largest = largest_rows(rows, BLOCK / 2);
        let entry = |feature: usize, anchor: usize| {
            size * largest[anchor / 2][feature]
                * if feature == 0 { 1.0 } else { [1.0, -1.0][anchor % 2] * TUNING.trains.anchor_reach }
        };
        let anchors = (0..rows.width()).map(|feature| Column(std::array::from_fn(|anchor| entry(feature, anchor))));
        let target = |row: usize, _| row.checked_sub(BLOCK).map_or(0.0, |row| targets.get(row, 0));
        let targets = StoredRows::from_fn(BLOCK + rows.count(), 1, target);
        (Self { anchors: anchors.collect(), rows }, targets)
    }
}

/// The longest row in each of `stretches` equal parts; zeros where a part is empty.
fn largest_rows(rows: &dyn Rows, stretches: usize) -> Vec<Vec<f64>> {
    let mut largest = vec![vec![0.0; rows.width()]; stretches];
    let mut lengths = vec![0.0; stretches];
    let mut scratch = Vec::new();
    for index in 0..rows.blocks() {
        let block = rows.block(index, &mut scratch);
        let mut squares = Column::ZERO;
        sum_products(&mut squares, block, 1, block);
        for (n, &square) in squares[..rows.rows_in(index)].iter().enumerate() {
            let stretch = (index * BLOCK + n) * stretches / rows.count();
            if square > lengths[stretch] {
                lengths[stretch] = square;
                largest[stretch].iter_mut().zip(block).for_each(|(entry, column)| *entry = column[n]);
            }
        }
    }
    largest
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
