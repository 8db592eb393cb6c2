//! Finite Volterra series with random kernels. The kernels have seeds of their own, so every experiment meets the same.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::excitation::coloured_noise;
use super::filters::{combine, delay};

/// A sum of `rank` products, each of `order` factors 1 + h∗u, with decaying random filters h of 16 lags.
pub fn low_rank(input: &[f64], order: usize, rank: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut sum = vec![0.0; input.len()];
    for _ in 0..rank {
        let mut product = vec![1.0; input.len()];
        for _ in 0..order {
            let mut factor = vec![1.0; input.len()];
            for (lag, tap) in coloured_noise(16, 0.5, &mut rng).into_iter().enumerate() {
                let weight = 0.3 * tap * 0.85_f64.powi(lag as i32);
                factor = combine(&factor, &delay(input, lag), |factor, past| factor + weight * past);
            }
            product = combine(&product, &factor, |product, factor| product * factor);
        }
        sum = combine(&sum, &product, |sum, product| sum + product);
    }
    sum
}

/// Three monomials of each degree up to `order`, at random lags under 20. Such kernels are not smooth.
pub fn sparse(input: &[f64], order: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut sum = vec![0.0; input.len()];
    for degree in (1..=order).flat_map(|degree| [degree; 3]) {
        let mut monomial = vec![rng.random_range(0.5..1.0) / degree as f64; input.len()];
        for _ in 0..degree {
            let lag = rng.random_range(0..20_u32) as usize;
            monomial = combine(&monomial, &delay(input, lag), |monomial, past| monomial * past);
        }
        sum = combine(&sum, &monomial, |sum, monomial| sum + monomial);
    }
    sum
}
