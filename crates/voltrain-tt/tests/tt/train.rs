use proptest::prelude::*;
use voltrain_tt::faer::MatRef;
use voltrain_tt::{Core, Entries, TensorTrain, Truncation};

use crate::support::*;

fn random_core(left: usize, mode: usize, right: usize) -> Core {
    let entries = gaussian(left * mode, right, 5);
    Core::from_fn(left, mode, right, |a, i, b| entries[(a + left * i, b)])
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn entries_follow_the_definition(train in trains()) {
        let expected = dense(&train);
        assert_same(&train.to_dense().unwrap(), &expected);
        let leading = train.leading_rank();
        let entry = |k| train.entry(k % leading, &digits(k / leading, &train.modes())).unwrap();
        assert_same(&(0..expected.len()).map(entry).collect::<Vec<_>>(), &expected);
    }

    #[test]
    fn arithmetic_matches_dense((a, b) in train_pairs()) {
        let (x, y) = (dense(&a), dense(&b));
        let combined = |f: fn(f64, f64) -> f64| x.iter().zip(&y).map(|(&x, &y)| f(x, y)).collect::<Vec<_>>();
        assert_same(&dense(&a.add(&b.scaled(-2.5)).unwrap()), &combined(|x, y| x - 2.5 * y));
        let products = combined(|x, y| x * y);
        assert_same(&dense(&a.hadamard(&b).unwrap()), &products);
        prop_assert!((a.inner(&b).unwrap() - products.iter().sum::<f64>()).abs() <= 1e-12 * norm(&x) * norm(&y));
        assert_same(&[a.norm()], &[norm(&x)]);
    }

    #[test]
    fn mode_product_matches_dense(mut train in trains(), d in 0..5_usize, centre in 0..5_usize, rows in 1..5_usize) {
        let (d, modes) = (d % train.order(), train.modes());
        train.orthogonalise(centre % train.order()).unwrap();
        let matrix = gaussian(rows, modes[d], 3);
        let before = train.leading_rank() * modes[..d].iter().product::<usize>();
        let mut expected = Vec::new();
        for block in dense(&train).chunks(before * modes[d]) {
            let block = times(MatRef::from_column_major_slice(block, before, modes[d]), matrix.transpose());
            expected.extend(block.col_iter().flat_map(|column| column.iter()));
        }
        let product = train.mode_product(d, matrix.as_ref()).unwrap();
        assert_same(&dense(&product), &expected);
        assert_same(&[product.norm()], &[norm(&expected)]);
    }

    #[test]
    fn the_centre_moves_and_the_tensor_stays(mut train in trains(), path in prop::array::uniform4(0..5_usize)) {
        let expected = dense(&train);
        for centre in path.map(|centre| centre % train.order()) {
            let before = train.clone();
            train.orthogonalise(centre).unwrap();
            assert_centred(&train, centre);
            assert_centred(&train.scaled(3.0), centre);
            assert_same(&dense(&train), &expected);
            assert_same(&[train.norm()], &[norm(&expected)]);
            if let Some(old) = before.centre() {
                for d in (0..train.order()).filter(|&d| d < old.min(centre) || d > old.max(centre)) {
                    prop_assert_eq!(train.core(d), before.core(d));
                }
            }
        }
    }

    #[test]
    fn set_core_keeps_only_a_true_centre(mut train in trains(), d in 0..5_usize, centre in 0..5_usize) {
        let (d, centre) = (d % train.order(), centre % train.order());
        train.orthogonalise(centre).unwrap();
        let core = random_core(train.core(d).left(), train.core(d).mode(), train.core(d).right());
        train.set_core(d, core.clone()).unwrap();
        prop_assert_eq!(train.core(d), &core);
        prop_assert_eq!(train.centre(), (d == centre).then_some(d));
    }

    #[test]
    fn set_pair_leaves_a_true_centre(
        mut train in trains().prop_filter("needs a bond", |train| train.order() > 1),
        d in 0..4_usize, from in 0..2_usize, to in 0..2_usize, rank in 1..8_usize,
    ) {
        let d = d % (train.order() - 1);
        train.orthogonalise(d + from).unwrap();
        let mut cores = train.clone().into_cores();
        cores[d] = random_core(cores[d].left(), cores[d].mode(), rank);
        cores[d + 1] = random_core(rank, cores[d + 1].mode(), cores[d + 1].right());
        train.set_pair(d, cores[d].clone(), cores[d + 1].clone(), d + to).unwrap();
        assert_centred(&train, d + to);
        assert_same(&dense(&train), &dense(&TensorTrain::new(cores).unwrap()));
    }

    #[test]
    fn truncation_keeps_its_promises(train in trains(), tolerance in 0.0..0.8, max_rank in 1..8_usize) {
        let (exact, truncation) = (dense(&train), Truncation { tolerance, max_rank });
        let decomposed = TensorTrain::from_dense(train.leading_rank(), &train.modes(), &exact, truncation);
        for rounded in [train.round(truncation).unwrap(), decomposed.unwrap()] {
            // The errors at the bonds are orthogonal, so the bound is attained.
            let error = distance(&dense(&rounded.train), &exact);
            prop_assert!((error - rounded.error_bound).abs() <= 1e-12 * norm(&exact));
            let largest = rounded.train.ranks().into_iter().max().unwrap_or(1);
            prop_assert!(largest <= max_rank);
            prop_assert!(largest == max_rank || rounded.error_bound <= tolerance * norm(&exact));
            assert_centred(&rounded.train, train.order() - 1);
        }
    }

    #[test]
    fn rounding_a_doubled_train_finds_the_feasible_ranks(train in trains()) {
        let rounded = train.add(&train).unwrap().round(Truncation::to_tolerance(1e-12)).unwrap().train;
        let feasible = TensorTrain::feasible_ranks(train.leading_rank(), &train.modes(), &train.ranks());
        prop_assert_eq!(rounded.ranks(), feasible);
        assert_same(&dense(&rounded), &dense(&train.scaled(2.0)));
    }
}

#[test]
fn feasible_ranks_saturate() {
    assert_eq!(TensorTrain::feasible_ranks(2, &[3; 5], &[100; 4]), [6, 18, 9, 3]);
    assert_eq!(TensorTrain::feasible_ranks(1, &[3; 4], &[3, 0]), [3, 1, 3]);
    assert_eq!(TensorTrain::feasible_ranks(1, &[1000; 40], &[usize::MAX; 39])[20], usize::MAX);
    assert!(TensorTrain::feasible_ranks(1, &[], &[]).is_empty());
}

#[test]
fn a_long_train_is_never_made_dense() {
    let train = TensorTrain::random(2, &[10; 60], &[5; 59], Entries::Normal, 1).unwrap();
    assert!(train.to_dense().is_err());
    assert_same(&[train.inner(&train).unwrap()], &[train.norm().powi(2)]);
    let rounded = train.add(&train).unwrap().round(Truncation::to_tolerance(1e-10)).unwrap().train;
    assert_eq!(rounded.ranks(), train.ranks());
    assert!(rounded.add(&train.scaled(-2.0)).unwrap().norm() < 1e-12 * train.norm());
}

#[test]
fn rounding_ignores_the_scale() {
    let train = TensorTrain::random(1, &[4; 5], &[4; 4], Entries::Normal, 2).unwrap();
    let round = |scale| train.scaled(scale).round(Truncation::to_tolerance(0.4)).unwrap();
    for scale in [1e-250, 1e250] {
        assert_eq!(round(scale).train.ranks(), round(1.0).train.ranks());
        assert_same(&[round(scale).error_bound / scale], &[round(1.0).error_bound]);
        assert_same(&[train.scaled(scale).norm() / scale], &[train.norm()]);
    }
    assert_eq!((round(0.0).train.ranks(), round(0.0).train.norm()), (vec![1; 4], 0.0));
}

#[test]
fn random_trains_follow_their_seed_and_distribution() {
    let random = |entries, seed| TensorTrain::random(1, &[10_000], &[], entries, seed).unwrap();
    assert_eq!(random(Entries::Normal, 4), random(Entries::Normal, 4));
    assert_ne!(random(Entries::Normal, 4), random(Entries::Normal, 5));
    assert!(random(Entries::Uniform, 4).core(0).data().iter().all(|x| (0.0..1.0).contains(x)));
    assert!((random(Entries::Uniform, 4).norm() - 100.0 / 3_f64.sqrt()).abs() < 1.0);
    assert!((random(Entries::Normal, 4).norm() - 100.0).abs() < 3.0);
}
