//! Signals, and models of chosen shapes.

use std::sync::LazyLock;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain::bayes::Inference;
use voltrain::faer::{Mat, MatRef};
use voltrain::lift::{Lifted, Lifting, StoredRows};
use voltrain::mvals::Data;
use voltrain::tt::{Core, TensorTrain};
use voltrain::{
    Input, Member, Method, Model, Noise, Output, Past, Prior, Record, Scaling, Share, Summary, TrainMember, Volterra,
};

pub fn noise(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| StandardNormal.sample(&mut random))
}

pub fn lagged(u: &Mat<f64>, row: usize, lag: usize) -> f64 {
    row.checked_sub(lag).map_or(0.0, |row| u[(row, 0)])
}

pub fn record<'a>(u: &'a Mat<f64>, y: &'a Mat<f64>) -> [Record<'a>; 1] {
    [Record::new(u.as_ref(), y.as_ref()).unwrap()]
}

/// The largest difference is at most `tolerance` times the largest expected value.
#[track_caller]
pub fn assert_close(found: MatRef<'_, f64>, expected: MatRef<'_, f64>, tolerance: f64) {
    let error = (found - expected).norm_max();
    assert!(
        found.is_all_finite() && error <= tolerance * expected.norm_max(),
        "{error:e} of {:e}",
        expected.norm_max()
    );
}

/// The paper's conventions, with λ = 2 and σ² = 0.01.
pub fn paper(order: usize, memory: usize, rank: usize) -> Volterra {
    let settings = Volterra::new().method(Method::Map).prior(Prior::Tikhonov);
    settings.order(order).memory(memory).rank(rank).precision(2.0).noise_variance(0.01)
}

/// A default model of y = 2u[n] + u[n−3]², from an input far from zero.
pub static DEFAULT: LazyLock<Model> = LazyLock::new(|| {
    let u = noise(1500, 1, 1);
    let (u, e) = (Mat::from_fn(1500, 1, |n, _| 1.0 + 2.0 * u[(n, 0)]), noise(1500, 1, 2));
    let y = Mat::from_fn(1500, 1, |n, _| 2.0 * u[(n, 0)] + lagged(&u, n, 3).powi(2) + 0.01 * e[(n, 0)]);
    Volterra::new().order(2).fit(&record(&u, &y)).unwrap()
});

/// A saturation between two filters.
pub fn saturating(u: &Mat<f64>) -> Mat<f64> {
    let mut before = u[(0, 0)];
    let mut after = (2.5 * before).tanh();
    Mat::from_fn(u.nrows(), 1, |n, _| {
        before += 0.4 * (u[(n, 0)] - before);
        after += 0.3 * ((2.5 * before).tanh() - after);
        after
    })
}

/// An input from -`amplitude` to `amplitude`.
pub fn input(rows: usize, amplitude: f64, seed: u64) -> Mat<f64> {
    let u = noise(rows, 1, seed);
    Mat::from_fn(rows, 1, |n, _| amplitude * u[(n, 0)].tanh())
}

/// An input, and [`saturating`] with noise of deviation 0.02.
pub fn measured(rows: usize, amplitude: f64, seed: u64) -> (Mat<f64>, Mat<f64>) {
    let u = input(rows, amplitude, seed);
    let y = saturating(&u) + noise(rows, 1, seed + 1000) * 0.02;
    (u, y)
}

/// A default model of [`saturating`] at amplitude 0.6, so that [`noise`] as its input brings out its bound.
pub static QUIET: LazyLock<Model> = LazyLock::new(|| {
    let (u, y) = measured(1000, 0.6, 1);
    Volterra::new().method(Method::Volterra).fit(&record(&u, &y)).unwrap()
});

/// Two inputs and three outputs, with every kind of member: with and without a basis, delayed, nested in another,
/// linear, for two outputs at once, and with each form of covariance.
pub static MIXED: LazyLock<Model> = LazyLock::new(|| {
    let scaled = |memory, delays: [usize; 2]| {
        Lifting::new(2, memory).unwrap().with_delays(&delays).unwrap().with_scaling(&[0.5, -1.0], &[2.0, 1.5]).unwrap()
    };
    let projected = |features, factor: f64| scaled(4, [1, 2]).with_basis(noise(8, features, 3) * factor).unwrap();
    mixture(&[
        (0.4, 0..1, projected(3, 0.3), (4, 3), (200, true)),
        (0.2, 0..1, projected(2, 0.5), (2, 2), (200, false)),
        (0.1, 0..1, projected(2, 0.2), (1, 1), (200, true)),
        (0.2, 0..1, scaled(2, [0, 3]), (3, 2), (15, true)),
        (0.1, 0..1, scaled(3, [2, 0]).with_basis(noise(6, 4, 4)).unwrap(), (1, 1), (200, true)),
        (0.7, 1..3, projected(3, 0.3), (3, 3), (200, true)),
        (0.3, 1..3, scaled(2, [0, 0]), (2, 2), (200, true)),
    ])
});

/// Measurements that [`MIXED`] could have predicted.
pub fn answer(u: &Mat<f64>, seed: u64) -> Mat<f64> {
    MIXED.simulate_mean(u.as_ref()).unwrap() + noise(u.nrows(), 3, seed) * 0.1
}

/// Weight, outputs, lifting, (order, rank), and (samples behind the posterior, whether it is exact).
pub type Shape = (f64, std::ops::Range<usize>, Lifting, (usize, usize), (usize, bool));

/// A model of random members, which no fit can be told to choose.
pub fn mixture(shapes: &[Shape]) -> Model {
    let inputs = (1..=shapes[0].2.inputs()).map(|k| Input::new(format!("u{k}"), -6.0, 6.0)).collect();
    let output = |index: usize| {
        let own = shapes.iter().enumerate().filter(|(_, shape)| shape.1.contains(&index));
        let shares = own.map(|(member, shape)| Share { member, weight: shape.0 }).collect();
        Output::new(format!("y{}", index + 1), shares, Some(Noise::constant(0.01)))
    };
    let outputs: Vec<_> = (0..shapes[shapes.len() - 1].1.end).map(output).collect();
    let mut summary = Summary::default();
    summary.outputs.resize(outputs.len(), Default::default());
    let members = shapes.iter().zip(0..).map(|(shape, seed)| member(shape, seed)).collect();
    Model::new(inputs, outputs, members, Vec::new(), summary).unwrap()
}

fn member((_, outputs, lifting, (order, rank), (samples, exact)): &Shape, seed: u64) -> Member {
    let core = |d: usize| {
        let (left, right) = (if d == 0 { outputs.len() } else { *rank }, if d + 1 == *order { 1 } else { *rank });
        let values = noise(left * lifting.width() * right, 1, 100 * seed + d as u64) / (*rank as f64).sqrt();
        Core::new(left, lifting.width(), right, values.col_as_slice(0).to_vec()).unwrap()
    };
    let train = TensorTrain::new((0..*order).map(core).collect()).unwrap();
    let u = noise(*samples, lifting.inputs(), seed);
    let (rows, targets) =
        (Lifted::whole(lifting, u.as_ref()).unwrap(), StoredRows::from_fn(*samples, outputs.len(), |_, _| 0.0));
    let inference = Inference { exact_flops: if *exact { 1e12 } else { 0.0 }, ..Inference::new(0.5) };
    let posterior = inference.linearised(&train, &Data::new(&rows, &targets).unwrap(), 2.0).unwrap();
    let scalings = outputs.clone().map(|l| Scaling { offset: l as f64 - 3.0, scale: 1.5 + l as f64 }).collect();
    Member::of_train(
        outputs.start,
        scalings,
        TrainMember::with_posterior(lifting.clone(), posterior, Past::Mean).unwrap(),
    )
}

/// Models that between them take every path of the folding, the stream and the exports.
pub fn assorted() -> Vec<Model> {
    let (u, y) = (noise(300, 2, 5), noise(300, 2, 6));
    let mut updated = MIXED.clone();
    updated.update(&record(&u, &answer(&u, 7)), 1.0).unwrap();
    let wide = Lifting::new(1, 40).unwrap().with_basis(noise(40, 29, 8) * 0.03).unwrap();
    let wide = mixture(&[(1.0, 0..1, wide, (3, 27), (5, true))]);
    let raw = Volterra::new().method(Method::Mvals).order(3).memory(2).rank(3).fit(&record(&(&u * 100.0), &y)).unwrap();
    let constant = Volterra::new().order(2).memory(2).fit(&record(&u, &Mat::full(300, 1, 4.0))).unwrap();
    vec![
        MIXED.clone(),
        updated,
        wide,
        raw,
        constant,
        DEFAULT.clone(),
        QUIET.clone(),
        DEFAULT.linear().unwrap(),
        MIXED.draw(1).unwrap(),
    ]
}
