//! Lifted rows, targets and moments over several experiments with missing outputs.

use faer::Mat;
use proptest::prelude::*;
use voltrain_lift::{Lifted, Lifting, Record, Rows, Span, lag_moments, measured_spans};

use crate::oracle::*;
use crate::support::{lags, lifted_rows, liftings};

#[test]
fn a_row_is_equation_4_and_no_lag_crosses_a_join() {
    let (first, second) = (faer::mat![[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]], faer::mat![[4.0, 40.0], [5.0, 50.0]]);
    let records = [&first, &second].map(|signals| Record::new(signals.as_ref(), signals.as_ref()).unwrap());
    let lifting = Lifting::new(2, 2).unwrap().with_delays(&[0, 1]).unwrap();
    let expected = faer::mat![
        [1.0, 1.0, 0.0, 0.0, 0.0],
        [1.0, 2.0, 10.0, 1.0, 0.0],
        [1.0, 3.0, 20.0, 2.0, 10.0],
        [1.0, 4.0, 0.0, 0.0, 0.0],
        [1.0, 5.0, 40.0, 4.0, 0.0],
    ];
    assert_eq!(matrix_of(&Lifted::new(&lifting, &records, &measured_spans(&records, 0)).unwrap()), expected);
    assert_eq!(lifting.warm_up(), 2);
}

fn listed(spans: &[Span]) -> Vec<(usize, usize)> {
    spans.iter().flat_map(|span| span.rows.clone().map(|row| (span.record, row))).collect()
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn rows_targets_and_moments_follow_their_definitions(
        lifting in liftings(),
        lengths in prop::collection::vec(prop_oneof![1..8_usize, 200..500_usize], 1..4),
        (outputs, skip, gap_above) in (1..3_usize, 0..6_usize, 0.5..4.0),
        seed in 0..1000_u64,
    ) {
        let masked = |y: Mat<f64>| Mat::from_fn(y.nrows(), outputs, |n, l| if y[(n, l)] > gap_above { f64::NAN } else { y[(n, l)] });
        let experiment = |(&n, k): (&usize, u64)| (gaussian(n, lifting.inputs(), k), masked(gaussian(n, outputs, !k)));
        let signals: Vec<_> = lengths.iter().zip(seed..).map(experiment).collect();
        let records: Vec<_> = signals.iter().map(|(u, y)| Record::new(u.as_ref(), y.as_ref()).unwrap()).collect();
        let all = lengths.iter().enumerate().flat_map(|(record, &n)| (skip..n).map(move |row| (record, row)));
        let used: Vec<_> = all.filter(|&(record, row)| signals[record].1.row(row).is_all_finite()).collect();
        let spans = measured_spans(&records, skip);
        prop_assert_eq!(&listed(&spans), &used);
        prop_assert_eq!(Span::count(&spans), used.len());
        prop_assert_eq!(listed(&Span::slice(&spans, used.len() / 3..used.len() / 2)), &used[used.len() / 3..used.len() / 2]);

        let picked = |whole: Vec<Mat<f64>>| Mat::from_fn(used.len(), whole[0].ncols(), |n, j| whole[used[n].0][(used[n].1, j)]);
        let expected = picked(signals.iter().map(|(u, _)| lifted_rows(&lifting, u)).collect());
        let lifted = Lifted::new(&lifting, &records, &spans).unwrap();
        assert_near(&matrix_of(&lifted), &expected, 1e-13);
        assert_near(&matrix_of(&lifted.clone().for_many_passes()), &expected, 1e-13);

        // A reused buffer must leave nothing in the padding of the last block.
        let mut scratch = Vec::new();
        for index in 0..lifted.blocks() {
            let block = lifted.block(index, &mut scratch);
            prop_assert!(block.iter().all(|column| column[lifted.rows_in(index)..].iter().all(|&x| x == 0.0)));
        }

        let map = |output: usize, value: f64| 2.0 * value - output as f64;
        let measured = picked(signals.iter().map(|(_, y)| y.clone()).collect());
        let targets = Mat::from_fn(used.len(), outputs, |n, l| map(l, measured[(n, l)]));
        assert_near(&matrix_of(&lifted.targets(&records, map).unwrap()), &targets, 0.0);

        let lags = picked(signals.iter().map(|(u, _)| lags(&lifting, u)).collect());
        let regressors = faer::concat![[lags, Mat::<f64>::ones(used.len(), 1), targets]];
        assert_near(&lag_moments(&lifting, &records, &spans, map).unwrap(), &gram(&regressors), 1e-12);
    }

    #[test]
    fn the_layout_of_the_signals_does_not_matter(lifting in liftings(), seed: u64) {
        let by_rows = gaussian(lifting.inputs(), 300, seed);
        let found = matrix_of(&Lifted::whole(&lifting, by_rows.transpose()).unwrap());
        assert_near(&found, &lifted_rows(&lifting, &transposed(&by_rows)), 1e-13);
    }

    #[test]
    fn slopes_and_steady_rows_describe_the_lifting(lifting in liftings(), input in 0..3_usize, lag in 0..10_usize) {
        let (input, levels) = (input % lifting.inputs(), &[0.3, -1.0, 2.0][..lifting.inputs()]);
        let last_row = |bump: f64| {
            let inputs = Mat::from_fn(12, levels.len(), |n, p| levels[p] + bump * f64::from((11 - n, p) == (lag, input)));
            lifted_rows(&lifting, &inputs).subrows(11, 1).to_owned()
        };
        let (steady, slope) = (lifting.steady_row(levels), lifting.slope(input, lag));
        for bump in [0.0, 1.0] {
            assert_near(&Mat::from_fn(1, steady.len(), |_, i| steady[i] + bump * slope[i]), &last_row(bump), 1e-12);
        }
    }
}
