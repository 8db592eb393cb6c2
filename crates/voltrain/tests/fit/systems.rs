//! Known systems, and how far a model is from them.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain::faer::{Mat, MatRef};
use voltrain::{Model, Record, Result, TrainMember, Volterra};

pub fn noise(rows: usize, seed: u64) -> Vec<f64> {
    StandardNormal.sample_iter(ChaCha8Rng::seed_from_u64(seed)).take(rows).collect()
}

/// `signal` plus white noise of this standard deviation.
pub fn noisy(signal: &[f64], deviation: f64, seed: u64) -> Vec<f64> {
    signal.iter().zip(noise(signal.len(), seed)).map(|(value, noise)| value + deviation * noise).collect()
}

/// x[n] = poles · (x[n − 1], x[n − 2], …) + gain · u[n].
pub fn filtered(u: &[f64], gain: f64, poles: &[f64]) -> Vec<f64> {
    u.iter().fold(Vec::new(), |mut x, u| {
        x.push(gain * u + x.iter().rev().zip(poles).map(|(x, pole)| x * pole).sum::<f64>());
        x
    })
}

pub fn delayed(u: &[f64], lag: usize) -> Vec<f64> {
    (0..u.len()).map(|n| n.checked_sub(lag).map_or(0.0, |n| u[n])).collect()
}

pub fn wiener(u: &[f64]) -> Vec<f64> {
    filtered(u, 0.5, &[0.6]).into_iter().map(|x| x + 0.4 * x * x - 0.2 * x * x * x).collect()
}

pub fn columns(signals: &[&[f64]]) -> Mat<f64> {
    Mat::from_fn(signals[0].len(), signals.len(), |row, column| signals[column][row])
}

pub fn fit(settings: &Volterra, u: &[f64], y: &[f64]) -> Result<Model> {
    settings.fit(&[Record::from_slices(u, y)?])
}

pub fn mean(model: &Model, u: &[f64]) -> Vec<f64> {
    values(model.simulate_mean(columns(&[u]).as_ref()).unwrap().as_ref(), 0)
}

pub fn values(matrix: MatRef<'_, f64>, column: usize) -> Vec<f64> {
    matrix.col(column).iter().copied().collect()
}

/// The root-mean-square difference from row `from` on.
pub fn distance(a: &[f64], b: &[f64], from: usize) -> f64 {
    (a.iter().zip(b).skip(from).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / (a.len() - from) as f64).sqrt()
}

/// The error of `model` against `system` on a new white input.
pub fn error(model: &Model, system: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    let u = noise(2000 + model.warm_up(), 999);
    distance(&mean(model, &u), &system(&u), model.warm_up().max(100))
}

/// Whether a warning's text has these words.
pub fn warns(model: &Model, words: &str) -> bool {
    model.summary().warnings.iter().any(|warning| warning.to_string().contains(words))
}

/// The members, all of which must be trains.
pub fn trains(model: &Model) -> impl Iterator<Item = &TrainMember> {
    model.members().iter().map(|member| member.as_train().unwrap())
}
