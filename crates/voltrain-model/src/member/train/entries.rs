//! Kernel entries of one train, with their variances.
//!
//! An entry is multilinear in its directions. So where F features stand for many more lags, a table is the table over
//! the features with the basis B applied to each index, and its variances are that table's covariance with B ⊗ B
//! applied to each index. Order 2 then costs O(M·F⁴ + M²·F²) and asks the posterior for F²/2 entries, not M²/2.

use faer::{Accum, Mat, MatMut, MatRef};
use rayon::prelude::*;
use voltrain_bayes::{MAX_EXACT, Posterior};
use voltrain_lift::Expansion;
use voltrain_tt::{TensorTrain, linalg};

use crate::Result;
use crate::member::seam::Moments;

/// The most numbers in the covariance of a table over the features.
const MAX_COVARIANCE: f64 = (1 << 26) as f64;
/// The numbers that one batch of functionals may take.
const BATCH_NUMBERS: usize = 1 << 21;

/// A train about one lifted row.
pub(super) struct Reader<'a> {
    pub train: &'a TensorTrain,
    pub centre: Vec<f64>,
    /// Absent where no variances are wanted.
    pub posterior: Option<&'a Posterior>,
}

impl Reader<'_> {
    /// `count` entries, of which entry k lies along the rows `indices(k)` of `directions`.
    pub fn entries(
        &self,
        directions: MatRef<'_, f64>,
        count: usize,
        indices: impl Fn(usize) -> Vec<usize> + Sync,
    ) -> Result<Moments> {
        let train = self.train;
        let outputs = self.train.leading_rank();
        let mut moments = Moments::zeros(count, outputs, true);
        if count == 0 {
            return Ok(moments);
        }
        let expansion = Expansion::new(train, &self.centre, directions)?;
        let reached: Vec<bool> = directions.row_iter().map(|row| row.iter().any(|&slope| slope != 0.0)).collect();
        let numbers = train.parameters() + ((train.order() * self.centre.len()) << (2 * indices(0).len().min(10)));
        let batch = (BATCH_NUMBERS / numbers).clamp(1, 256).min(count.div_ceil(rayon::current_num_threads()));
        let batches = moments.mean.par_row_chunks_mut(batch).zip(moments.variance.par_row_chunks_mut(batch));
        batches.enumerate().try_for_each(|(index, (mut mean, mut variance))| -> Result<()> {
            let entries = (0..mean.nrows()).map(|row| (row, indices(index * batch + row)));
            let entries: Vec<_> = entries.filter(|(_, indices)| indices.iter().all(|&j| reached[j])).collect();
            for (row, indices) in &entries {
                expansion.entry(indices)?.into_iter().enumerate().for_each(|(l, value)| mean[(*row, l)] = value);
            }
            let Some(posterior) = self.posterior else { return Ok(()) };
            for output in 0..outputs {
                let functionals = entries.iter().map(|(_, indices)| expansion.functional(indices, output));
                let variances = posterior.weight_variances(&functionals.collect::<voltrain_lift::Result<Vec<_>>>()?)?;
                entries.iter().zip(variances).for_each(|((row, _), value)| variance[(*row, output)] = value);
            }
            Ok(())
        })?;
        Ok(moments)
    }

    /// The entries along all rows of `fixed` and `free` rows of `axis`, the last index running fastest.
    pub fn grid(&self, fixed: MatRef<'_, f64>, axis: MatRef<'_, f64>, free: usize) -> Result<Moments> {
        let features = self.centre.len() - 1;
        let covariance = ((features * (features + 1) / 2) as f64).powi(free as i32);
        if free > 0 && (1..axis.nrows()).contains(&features) && covariance <= MAX_COVARIANCE {
            let grid = Grid::new(features, free);
            if grid.distinct.len() <= MAX_EXACT {
                return self.grid_through_features(fixed, axis.subcols(1, features), &grid);
            }
        }
        let grid = Grid::new(axis.nrows(), free);
        let directions = faer::concat![[axis], [fixed]];
        let distinct = self.entries(directions.as_ref(), grid.distinct.len(), |k| grid.indices(k, fixed.nrows()))?;
        let spread =
            |values: Mat<f64>| Mat::from_fn(grid.slots.len(), values.ncols(), |k, l| values[(grid.slots[k], l)]);
        Ok(Moments { mean: spread(distinct.mean), variance: spread(distinct.variance) })
    }

    fn grid_through_features(&self, fixed: MatRef<'_, f64>, basis: MatRef<'_, f64>, grid: &Grid) -> Result<Moments> {
        let features = grid.side;
        let outputs = self.train.leading_rank();
        let units = Mat::from_fn(features, 1 + features, |feature, i| f64::from(i == 1 + feature));
        let expansion = Expansion::new(self.train, &self.centre, faer::concat![[units], [fixed]].as_ref())?;
        let indices = || (0..grid.distinct.len()).into_par_iter().map(|k| grid.indices(k, fixed.nrows()));
        let means = indices().map(|indices| expansion.entry(&indices)).collect::<voltrain_lift::Result<Vec<_>>>()?;
        let pairs: Vec<_> = (0..features).flat_map(|high| (0..=high).map(move |low| (high, low))).collect();
        let squares = Mat::from_fn(basis.nrows(), pairs.len(), |j, k| basis[(j, pairs[k].0)] * basis[(j, pairs[k].1)]);
        // Reading every order of an index from one place makes the table symmetric to the last bit.
        let lags = Grid::new(basis.nrows(), grid.free);
        let mut moments = Moments::zeros(lags.slots.len(), outputs, self.posterior.is_some());
        let store = |to: &mut [f64], from: Vec<f64>| {
            to.iter_mut().zip(&lags.slots).for_each(|(to, &slot)| *to = from[lags.distinct[slot]]);
        };
        let entries: Vec<_> = grid.slots.iter().map(|&slot| &means[slot]).collect();
        for output in 0..outputs {
            let table = entries.iter().map(|entry| entry[output]).collect();
            store(moments.mean.col_as_slice_mut(output), along_each_index(table, basis, grid.free));
            let Some(posterior) = self.posterior else { continue };
            let functionals = indices().map(|indices| expansion.functional(&indices, output));
            let covariance = posterior.weight_covariance(&functionals.collect::<voltrain_lift::Result<Vec<_>>>()?)?;
            let variances = along_each_index(grid.paired(&covariance), squares.as_ref(), grid.free);
            store(moments.variance.col_as_slice_mut(output), variances);
        }
        Ok(moments)
    }
}

/// The entries of a symmetric table with `free` indices of `side` values each, the last running fastest.
struct Grid {
    side: usize,
    free: usize,
    /// The positions whose indices do not fall.
    distinct: Vec<usize>,
    /// For each position, the place in `distinct` of the one that it equals.
    slots: Vec<usize>,
}

impl Grid {
    fn new(side: usize, free: usize) -> Self {
        let mut grid = Self { side, free, distinct: Vec::new(), slots: Vec::new() };
        let mut sorted = Vec::new();
        for position in 0..side.pow(free as u32) {
            sorted.clear();
            sorted.extend(digits(position, side, free));
            sorted.sort_unstable();
            let first = sorted.iter().fold(0, |first, digit| first * side + digit);
            grid.slots.push(if first == position { grid.distinct.len() } else { grid.slots[first] });
            grid.distinct.extend((first == position).then_some(position));
        }
        grid
    }

    /// The indices of one distinct entry, then `fixed` more that follow the grid's own.
    fn indices(&self, slot: usize, fixed: usize) -> Vec<usize> {
        digits(self.distinct[slot], self.side, self.free).chain(self.side..self.side + fixed).collect()
    }

    /// The covariance of entries (a₁, a₂, …) and (b₁, b₂, …), summed into a table over the unordered pairs {a_k, b_k}.
    fn paired(&self, covariance: &Mat<f64>) -> Vec<f64> {
        let pairs = self.side * (self.side + 1) / 2;
        let pair = |a: usize, b: usize| a.max(b) * (a.max(b) + 1) / 2 + a.min(b);
        let heads: Vec<Vec<usize>> =
            (0..self.slots.len() / self.side).map(|head| digits(head, self.side, self.free - 1).collect()).collect();
        let mut table = vec![0.0; pairs.pow(self.free as u32)];
        for (first, rows) in heads.iter().zip(self.slots.chunks(self.side)) {
            for (second, columns) in heads.iter().zip(self.slots.chunks(self.side)) {
                let start = first.iter().zip(second).fold(0, |start, (&a, &b)| (start + pair(a, b)) * pairs);
                for (a, &row) in rows.iter().enumerate() {
                    let values = covariance.col_as_slice(row);
                    columns.iter().enumerate().for_each(|(b, &column)| table[start + pair(a, b)] += values[column]);
                }
            }
        }
        table
    }
}

/// The `count` digits of `position` in base `side`, most significant first.
pub(crate) fn digits(position: usize, side: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).rev().map(move |place| position / side.pow(place as u32) % side)
}

/// Applies `map` (new × old) to each of the `free` indices of a table. Each product turns the slowest into the fastest.
fn along_each_index(table: Vec<f64>, map: MatRef<'_, f64>, free: usize) -> Vec<f64> {
    (0..free).fold(table, |table, _| {
        let rest = table.len() / map.ncols();
        let mut mapped = vec![0.0; map.nrows() * rest];
        let to = MatMut::from_column_major_slice_mut(&mut mapped, map.nrows(), rest);
        let from = MatRef::from_row_major_slice(&table, map.ncols(), rest);
        linalg::matmul(to, Accum::Replace, map, from, 1.0, linalg::threads());
        mapped
    })
}
