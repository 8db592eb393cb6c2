//! Held-out blocks of the training rows. Neighbouring samples share most of their error, so only whole blocks tell
//! how a model does on new data.

use voltrain_lift::Span;

use super::signals::Signals;
use super::twins::Twins;
use crate::fit::tuning::TUNING;
use crate::{Error, Result};

const FOLDS: usize = TUNING.folds.order.len();
/// Two rows held out per fold.
pub(in crate::fit) const FEWEST_ROWS: usize = 2 * FOLDS;

/// One split of the rows.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Fold {
    pub fitted: Vec<Span>,
    pub held_out: Vec<Span>,
}

/// As many folds as are worth their cost.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Folds {
    pub rows: Vec<Span>,
    pub folds: Vec<Fold>,
    /// How many of the rows there are for each distinct one.
    pub repeats: f64,
}

impl Folds {
    /// Of the rows in which any output was measured, after the first `skip` of each record.
    pub fn deal(signals: &Signals<'_>, skip: usize) -> Result<Self> {
        let measured = signals.records.iter().enumerate().flat_map(|(record, own)| {
            let rows =
                (skip..own.samples()).filter(move |&row| own.outputs().row(row).iter().any(|value| !value.is_nan()));
            rows.map(move |row| (record, row))
        });
        let rows = thinned(&joined(measured), TUNING.folds.search_rows);
        if Span::count(&rows) < FEWEST_ROWS {
            let remedy =
                if skip > 0 { "lower the memory or the delay, or measure for longer" } else { "measure for longer" };
            return Err(Error::TooFewRows { found: Span::count(&rows), needed: FEWEST_ROWS, remedy });
        }
        Ok(Self::of_rows(rows, signals.twins))
    }

    /// The same folds, of the rows in which the first output of `signals` was measured.
    pub fn measured_in(&self, signals: &Signals<'_>) -> Self {
        let is_measured = |&(record, row): &(usize, usize)| !signals.records[record].outputs()[(row, 0)].is_nan();
        let measured = |spans: &[Span]| joined(Span::listed(spans).filter(is_measured));
        let fold = |fold: &Fold| Fold { fitted: measured(&fold.fitted), held_out: measured(&fold.held_out) };
        Self { rows: measured(&self.rows), folds: self.folds.iter().map(fold).collect(), repeats: self.repeats }
    }

    pub fn of_rows(rows: Vec<Span>, twins: Option<&Twins>) -> Self {
        let (mut folds, distinct) = all_folds(&rows, twins);
        folds.truncate((FOLDS * TUNING.folds.enough_held_out).div_ceil(distinct.max(1)));
        Self { repeats: Span::count(&rows) as f64 / distinct.max(1) as f64, rows, folds }
    }
}

/// All folds, whose held-out rows together are `rows`, and the number of distinct rows. Those are dealt in blocks.
fn all_folds(rows: &[Span], twins: Option<&Twins>) -> (Vec<Fold>, usize) {
    let mut places: Vec<_> =
        twins.iter().flat_map(|twins| Span::listed(rows).map(|(record, row)| twins.places[record][row])).collect();
    places.sort_unstable();
    places.dedup();
    let twins = twins.filter(|_| places.len() >= FEWEST_ROWS);
    let distinct = if twins.is_some() { places.len() } else { Span::count(rows) };
    let blocks = FOLDS * (distinct / (FOLDS * TUNING.folds.shortest_block)).clamp(1, TUNING.folds.most_rounds);
    let owner = |(position, (record, row)): (usize, (usize, usize))| {
        let rank = twins.map_or(position, |twins| places.partition_point(|&place| place < twins.places[record][row]));
        ((rank + 1) * blocks - 1) / distinct % FOLDS
    };
    let owners: Vec<_> = Span::listed(rows).enumerate().map(owner).collect();
    let take = |wanted: &dyn Fn(usize) -> bool| {
        joined(Span::listed(rows).zip(&owners).filter(|(_, owner)| wanted(**owner)).map(|(row, _)| row))
    };
    let fold = |fold| Fold { fitted: take(&|owner| owner != fold), held_out: take(&|owner| owner == fold) };
    (TUNING.folds.order.map(fold).into(), distinct)
}

fn joined(rows: impl Iterator<Item = (usize, usize)>) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for (record, row) in rows {
        match spans.last_mut() {
            Some(last) if last.record == record && last.rows.end == row => last.rows.end += 1,
            _ => spans.push(Span { record, rows: row..row + 1 }),
        }
    }
    spans
}

/// At most `most` of `rows`, in evenly spread blocks.
pub(in crate::fit) fn thinned(rows: &[Span], most: usize) -> Vec<Span> {
    let blocks = TUNING.folds.thinned_blocks;
    let count = Span::count(rows);
    if count <= most {
        return rows.to_vec();
    }
    (0..blocks).flat_map(|k| Span::slice(rows, k * count / blocks..k * count / blocks + most / blocks)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn sorted(spans: &[Span]) -> Vec<(usize, usize)> {
        let mut rows: Vec<_> = Span::listed(spans).collect();
        rows.sort_unstable();
        rows
    }

    fn spans() -> impl Strategy<Value = Vec<Span>> {
        let span = |(record, (start, length))| Span { record, rows: start..start + length };
        prop::collection::vec((0..50_usize, 10..6000_usize), 1..5)
            .prop_map(move |parts| parts.into_iter().enumerate().map(span).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_row_is_held_out_by_one_fold_and_fitted_by_the_others(rows in spans()) {
            let folds = all_folds(&rows, None).0;
            let held_out: Vec<_> = folds.iter().flat_map(|fold| fold.held_out.clone()).collect();
            prop_assert_eq!(sorted(&held_out), sorted(&rows));
            for Fold { fitted, held_out } in &folds {
                prop_assert_eq!(sorted(&[fitted.clone(), held_out.clone()].concat()), sorted(&rows));
                prop_assert!(Span::count(held_out).abs_diff(Span::count(&rows) / FOLDS) <= TUNING.folds.most_rounds);
            }
        }

        #[test]
        fn thinning_keeps_distinct_rows_from_all_along_the_record(rows in spans(), most in 320..5000_usize) {
            let all = sorted(&rows);
            let kept = sorted(&thinned(&rows, most));
            prop_assert!(kept.len() <= most && 10 * kept.len() >= 9 * most.min(all.len()));
            prop_assert!(kept.is_sorted_by(|a, b| a < b) && kept.iter().all(|row| all.binary_search(row).is_ok()));
            prop_assert!(kept[kept.len() - 1] >= all[all.len() * 9 / 10]);
        }
    }

    #[test]
    fn a_long_record_needs_fewer_folds() {
        let folds = |rows| Folds::of_rows(vec![Span { record: 0, rows: 0..rows }], None).folds.len();
        assert_eq!([100, 4000, 10_000, 50_000].map(folds), [5, 5, 2, 1]);
    }

    #[test]
    fn a_fold_holds_out_the_same_part_of_every_period() {
        let twins = Twins { period: 100, places: vec![(0..1000).map(|row| row % 100).collect()] };
        let Folds { folds, repeats, .. } = Folds::of_rows(vec![Span { record: 0, rows: 0..1000 }], Some(&twins));
        let expected: Vec<_> = (0..10).map(|k| Span { record: 0, rows: 100 * k + 40..100 * k + 60 }).collect();
        assert_eq!((&folds[0].held_out, repeats), (&expected, 10.0));
    }
}
