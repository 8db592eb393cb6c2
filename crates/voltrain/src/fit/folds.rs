//! Held-out blocks of the training rows. Neighbouring samples share most of their error, so only whole blocks tell
//! how a model does on new data.

use faer::Mat;
use voltrain_lift::{Rows, Span, StoredRows};

/// Each fold holds out a fifth of the rows.
pub(super) const FOLDS: usize = 5;
/// Folds are used until this many rows have been held out; beyond that, comparisons no longer get sharper.
const ENOUGH_HELD_OUT: usize = 4000;
/// A long record is dealt out in blocks of at least this length, so that each fold sees all its regimes.
const SHORTEST_BLOCK: usize = 1000;
const MOST_ROUNDS: usize = 8;

/// One split of the rows.
#[derive(Debug, Clone)]
pub(super) struct Fold {
    pub fitted: Vec<Span>,
    pub held_out: Vec<Span>,
}

/// All folds, whose held-out rows together are `rows`.
pub(super) fn all_folds(rows: &[Span]) -> Vec<Fold> {
    let count = Span::count(rows);
    let blocks = FOLDS * (count / (FOLDS * SHORTEST_BLOCK)).clamp(1, MOST_ROUNDS);
    let take = |wanted: &dyn Fn(usize) -> bool| {
        (0..blocks)
            .filter(|&k| wanted(k % FOLDS))
            .flat_map(|k| Span::slice(rows, k * count / blocks..(k + 1) * count / blocks))
            .collect()
    };
    // The middle fold comes first: where it is the only one, it is the least likely to hold a start-up or a run-down.
    [2, 0, 4, 1, 3]
        .into_iter()
        .map(|fold| Fold { fitted: take(&|k| k != fold), held_out: take(&|k| k == fold) })
        .collect()
}

/// As many folds as are worth their cost.
pub(super) fn enough_folds(rows: &[Span]) -> Vec<Fold> {
    let mut folds = all_folds(rows);
    folds.truncate((FOLDS * ENOUGH_HELD_OUT).div_ceil(Span::count(rows).max(1)));
    folds
}

/// At most `most` of `rows`, in evenly spread blocks.
pub(super) fn thinned(rows: &[Span], most: usize) -> Vec<Span> {
    const BLOCKS: usize = 32;
    let count = Span::count(rows);
    if count <= most {
        return rows.to_vec();
    }
    (0..BLOCKS).flat_map(|k| Span::slice(rows, k * count / BLOCKS..k * count / BLOCKS + most / BLOCKS)).collect()
}

/// The mean squared error of each output.
pub(super) fn mean_squares(simulated: &Mat<f64>, targets: &StoredRows) -> Vec<f64> {
    let squares = |output: usize| {
        (0..targets.count()).map(|row| (simulated[(row, output)] - targets.get(row, output)).powi(2)).sum::<f64>()
    };
    (0..targets.width()).map(|output| squares(output) / targets.count() as f64).collect()
}
