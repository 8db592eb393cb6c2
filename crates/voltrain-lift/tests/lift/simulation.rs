//! Batch and streaming simulation, and changes of lifting that keep the output.

use faer::Mat;
use proptest::prelude::*;
use voltrain_lift::{Lifted, Lifting, Stream, simulate};
use voltrain_tt::TensorTrain;

use crate::oracle::*;
use crate::support::{lifted_rows, liftings};

fn models() -> impl Strategy<Value = (Lifting, TensorTrain)> {
    (liftings(), 1..4_usize, 1..4_usize, 1..6_usize, any::<u64>()).prop_map(|(lifting, outputs, order, rank, seed)| {
        let train = random_train(outputs, lifting.width(), order, rank, seed);
        (lifting, train)
    })
}

fn batch(lifting: &Lifting, train: &TensorTrain, inputs: &Mat<f64>) -> Mat<f64> {
    simulate(train, &Lifted::whole(lifting, inputs.as_ref()).unwrap()).unwrap()
}

#[test]
fn simulation_gives_the_same_bits_on_any_threads() {
    let lifting = Lifting::new(2, 20).unwrap().with_basis(gaussian(40, 9, 1)).unwrap();
    let (train, inputs) = (random_train(2, 10, 4, 5, 2), gaussian(20_000, 2, 3));
    assert_same_on_any_threads(|| batch(&lifting, &train, &inputs));
}

#[test]
fn a_refused_block_leaves_the_stream_as_it_was() {
    let stream = Stream::new(&Lifting::new(1, 3).unwrap(), &[random_train(1, 4, 2, 2, 1)]).unwrap();
    let (mut refused, mut untouched) = (stream.clone(), stream);
    assert_refused(refused.process(faer::mat![[1.0], [f64::NAN]].as_ref(), Mat::zeros(2, 1).as_mut()), "row 1");
    assert_refused(refused.process(Mat::ones(2, 1).as_ref(), Mat::zeros(3, 1).as_mut()), "rows of output");
    assert_refused(refused.step(&[1.0, 2.0]), "expected 1 inputs");
    assert_eq!(refused.step(&[0.5]), untouched.step(&[0.5]));
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn a_mimo_train_is_its_dense_volterra_series((lifting, train) in models(), samples in 0..500_usize, seed: u64) {
        let inputs = gaussian(samples, lifting.inputs(), seed);
        assert_near(&batch(&lifting, &train, &inputs), &dense_outputs(&train, &lifted_rows(&lifting, &inputs)), 1e-11);
    }

    #[test]
    fn the_stream_equals_the_batch_however_it_is_cut(
        (lifting, train) in models(),
        cuts in prop::collection::vec(prop_oneof![0..4_usize, 0..300_usize], 1..8),
        seed: u64,
    ) {
        let (samples, outputs) = (cuts.iter().sum(), train.leading_rank());
        let (inputs, second) = (gaussian(samples, lifting.inputs(), seed), random_train(outputs, lifting.width(), 2, 7, seed));
        let expected = batch(&lifting, &train, &inputs) + batch(&lifting, &second, &inputs);
        let (mut stream, mut found) = (Stream::new(&lifting, &[train, second]).unwrap(), Mat::zeros(samples, outputs));
        cuts.iter().fold(0, |at, &count| {
            stream.process(inputs.subrows(at, count), found.subrows_mut(at, count)).unwrap();
            at + count
        });
        assert_near(&found, &expected, 1e-11);

        stream.reset();
        let step = |n| stream.step(&Vec::from_iter(inputs.row(n).iter().copied())).unwrap().to_vec();
        let steps: Vec<_> = (0..samples).map(step).collect();
        assert_near(&Mat::from_fn(samples, outputs, |n, l| steps[n][l]), &expected, 1e-11);
    }

    #[test]
    fn more_memory_leaves_the_output_unchanged((lifting, train) in models(), added in 0..4_usize, seed: u64) {
        let (wider, inputs) = (lifting.with_more_memory(lifting.memory() + added).unwrap(), gaussian(40, lifting.inputs(), seed));
        prop_assert_eq!(wider.width(), lifting.width() + added * lifting.inputs());
        let embedded = lifting.embed(&train, &wider).unwrap();
        assert_near(&batch(&wider, &embedded, &inputs), &batch(&lifting, &train, &inputs), 1e-9);
    }

    #[test]
    fn any_model_embeds_in_the_raw_lags_that_it_reaches((lifting, train) in models(), seed: u64) {
        let (raw, inputs) = (Lifting::new(lifting.inputs(), lifting.warm_up() + 1).unwrap(), gaussian(40, lifting.inputs(), seed));
        // The two rest at different levels before the record, so only complete histories agree.
        let complete = |outputs: Mat<f64>| outputs.get(lifting.warm_up().., ..).to_owned();
        let embedded = lifting.embed(&train, &raw).unwrap();
        assert_near(&complete(batch(&raw, &embedded, &inputs)), &complete(batch(&lifting, &train, &inputs)), 1e-9);
    }
}
