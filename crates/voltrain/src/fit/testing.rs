//! Signals for the unit tests.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use super::data::Dataset;
use crate::Record;

pub fn noise(rows: usize, seed: u64) -> Vec<f64> {
    StandardNormal.sample_iter(ChaCha8Rng::seed_from_u64(seed)).take(rows).collect()
}

/// With a steady gain of 1.
pub fn lowpass(signal: &[f64], pole: f64) -> Vec<f64> {
    let step = |state: &mut f64, value: &f64| {
        *state = pole * *state + (1.0 - pole) * value;
        Some(*state)
    };
    signal.iter().scan(0.0, step).collect()
}

/// `signal` plus white noise of this standard deviation.
pub fn noisy(signal: &[f64], deviation: f64, seed: u64) -> Vec<f64> {
    signal.iter().zip(noise(signal.len(), seed)).map(|(value, noise)| value + deviation * noise).collect()
}

pub fn dataset(input: &[f64], output: &[f64]) -> Dataset {
    Dataset::new(&[Record::from_slices(input, output).unwrap()])
}
