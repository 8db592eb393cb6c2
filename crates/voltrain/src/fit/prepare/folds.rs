//! Held-out blocks of the training rows. Neighbouring samples share most of their error, so only whole blocks tell
//! how a model does on new data.

use voltrain_lift::Span;

use crate::fit::tuning::TUNING;

pub(in crate::fit) const FOLDS: usize = TUNING.folds.order.len();

/// One split of the rows.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Fold {
    pub fitted: Vec<Span>,
    pub held_out: Vec<Span>,
}

/// All folds, whose held-out rows together are `rows`.
fn all_folds(rows: &[Span]) -> Vec<Fold> {
    let count = Span::count(rows);
    let blocks = FOLDS * (count / (FOLDS * TUNING.folds.shortest_block)).clamp(1, TUNING.folds.most_rounds);
    let take = |wanted: &dyn Fn(usize) -> bool| {
        (0..blocks)
            .filter(|&k| wanted(k % FOLDS))
            .flat_map(|k| Span::slice(rows, k * count / blocks..(k + 1) * count / blocks))
            .collect()
    };
    TUNING
        .folds
        .order
        .into_iter()
        .map(|fold| Fold { fitted: take(&|k| k != fold), held_out: take(&|k| k == fold) })
        .collect()
}

/// As many folds as are worth their cost.
pub(in crate::fit) fn enough_folds(rows: &[Span]) -> Vec<Fold> {
    let mut folds = all_folds(rows);
    folds.truncate((FOLDS * TUNING.folds.enough_held_out).div_ceil(Span::count(rows).max(1)));
    folds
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

    fn listed(spans: &[Span]) -> Vec<(usize, usize)> {
        let mut rows: Vec<_> = spans.iter().flat_map(|span| span.rows.clone().map(|row| (span.record, row))).collect();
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
            let folds = all_folds(&rows);
            let held_out: Vec<_> = folds.iter().flat_map(|fold| fold.held_out.clone()).collect();
            prop_assert_eq!(listed(&held_out), listed(&rows));
            for Fold { fitted, held_out } in &folds {
                prop_assert_eq!(listed(&[fitted.clone(), held_out.clone()].concat()), listed(&rows));
                prop_assert!(Span::count(held_out).abs_diff(Span::count(&rows) / FOLDS) <= TUNING.folds.most_rounds);
            }
        }

        #[test]
        fn thinning_keeps_distinct_rows_from_all_along_the_record(rows in spans(), most in 320..5000_usize) {
            let all = listed(&rows);
            let kept = listed(&thinned(&rows, most));
            prop_assert!(kept.len() <= most && 10 * kept.len() >= 9 * most.min(all.len()));
            prop_assert!(kept.is_sorted_by(|a, b| a < b) && kept.iter().all(|row| all.binary_search(row).is_ok()));
            prop_assert!(kept[kept.len() - 1] >= all[all.len() * 9 / 10]);
        }
    }

    #[test]
    fn a_long_record_needs_fewer_folds() {
        let folds = |rows| enough_folds(&[Span { record: 0, rows: 0..rows }]).len();
        assert_eq!([100, 4000, 10_000, 50_000].map(folds), [5, 5, 2, 1]);
    }
}
