//! Volterra kernels. An entry is a mixed derivative of the output by the sizes of a few impulses, so one simulation in
//! power series gives all entries whose lags are the same distances apart.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::Mat;
use voltrain_lift::block::fold_blocks;

use super::point::Point;
use super::series::{Series, Terms};
use super::{Estimates, Local};
use crate::Result;

/// Impulses as (step, input), in order, the first at step 0. An impulse is repeated for a higher derivative.
type Impulses = Vec<(usize, usize)>;

impl Local<'_> {
    /// Entries of the symmetric kernels, in which y\[n\] = h₀ + Σ h₁\[i\] v\[i\] + Σ Σ h₂\[i, j\] v\[i\] v\[j\] + … and v\[(input,
    /// lag)\] is that input, so many samples back, less its level. Each entry is a list of (input, lag), as long as its order.
    ///
    /// With feedback no order vanishes. The series describes the model for as long as no branch crosses a knot.
    pub fn kernels(&self, entries: impl IntoIterator<Item = Vec<(usize, usize)>>) -> Result<Estimates> {
        let delays = &self.model.parts().delays;
        // For each pattern, the entries that it gives and the steps at which it does.
        let mut patterns: BTreeMap<Impulses, Vec<(usize, usize)>> = BTreeMap::new();
        let mut count = 0;
        for taps in entries {
            count += 1;
            for &(input, lag) in &taps {
                crate::error::check_count("inputs", delays.len(), delays.len().max(input.saturating_add(1)))?;
                if lag > voltrain_lift::MAX_LAGS {
                    return Err(voltrain_lift::Error::TooManyLags(lag).into());
                }
            }
            let vanishes = taps.len() > 1 && self.model.branches() == 0;
            if vanishes || taps.iter().any(|&(input, lag)| lag < delays[input]) {
                continue;
            }
            if taps.len() != 1 {
                self.check_steady()?;
            }
            let last = taps.iter().map(|&(input, lag)| lag - delays[input]).max().unwrap_or(0);
            let mut impulses: Impulses = taps.iter().map(|&(input, lag)| (last + delays[input] - lag, input)).collect();
            impulses.sort_unstable();
            patterns.entry(impulses).or_default().push((last, count - 1));
        }
        let mut patterns: Vec<_> = patterns.into_iter().collect();
        patterns.iter_mut().for_each(|(_, reads)| reads.sort_unstable());
        let run =
            |some: Range<usize>| patterns[some].iter().map(|(impulses, reads)| self.read(impulses, reads)).collect();
        let merge = |mut all: Vec<Result<Estimates>>, more| {
            all.extend(more);
            all
        };
        let flops = 1e3 * (self.model.multiply_adds() * (1 + self.neighbours.len())) as f64;
        let mut all = Estimates::zeros(count, self.model.outputs());
        for (part, (_, reads)) in fold_blocks(patterns.len(), flops, &run, &merge).into_iter().zip(&patterns) {
            let part = part?;
            for (row, &(_, entry)) in reads.iter().enumerate() {
                all.mean.row_mut(entry).copy_from(part.mean.row(row));
                all.variance.row_mut(entry).copy_from(part.variance.row(row));
            }
        }
        Ok(all)
    }

    fn read(&self, impulses: &[(usize, usize)], reads: &[(usize, usize)]) -> Result<Estimates> {
        let outputs = self.model.outputs();
        if impulses.is_empty() {
            return Ok(self.estimate(|point| Mat::from_fn(reads.len(), outputs, |_, output| point.outputs[output])));
        }
        let distinct: Vec<_> = impulses.chunk_by(PartialEq::eq).collect();
        let terms = Terms::new(&distinct.iter().map(|same| same.len()).collect::<Vec<_>>())?;
        // The coefficient is the sum of the entry over the distinct orders of its indices.
        let repeats = distinct.iter().flat_map(|same| 1..=same.len());
        let share: f64 = repeats.zip(1..).map(|(repeat, place)| repeat as f64 / f64::from(place)).product();
        let states = self.model.states();
        Ok(self.estimate(|point: &Point| {
            let mut series = Series::new(point, &terms);
            let mut values = Mat::zeros(reads.len(), outputs);
            let mut done = 0;
            for (row, &(last, _)) in reads.iter().enumerate() {
                for step in done..=last {
                    for (same, &unit) in distinct.iter().zip(&terms.units).filter(|(same, _)| same[0].0 == step) {
                        series.signals[(states + same[0].1, unit)] = 1.0;
                    }
                    series.step(point, &terms);
                }
                done = last + 1;
                (0..outputs).for_each(|l| values[(row, l)] = share * series.results[(states + l, terms.count - 1)]);
            }
            values
        }))
    }
}
