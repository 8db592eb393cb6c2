//! Seeded simulated systems, whose noise-free output is known.

use faer::Mat;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Samples simulated and dropped before a record, so that it starts in mid-motion as a measured one does.
const RUN_IN: usize = 300;

/// A nonlinear system with fading memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// A pump fills a tank that drains into a second. Outflows follow the square root of the level; both can overflow.
    TwoTanks,
    /// A low-pass filter, then a saturation.
    Wiener,
    /// A cubic, then a low-pass filter.
    Hammerstein,
    /// A filter, a one-sided limiter and a second filter.
    WienerHammerstein,
    /// A lightly damped oscillator with a hardening spring, which rings for about 200 samples.
    Resonant,
    /// Each output mixes the filtered inputs, saturates the mixture and adds a product of two of them.
    Mimo {
        /// The number of inputs, at least 1.
        inputs: usize,
        /// The number of outputs.
        outputs: usize,
    },
}

/// One simulated experiment, as samples × channels.
#[derive(Debug, Clone)]
pub struct Signals {
    /// The inputs.
    pub inputs: Mat<f64>,
    /// The outputs with white measurement noise.
    pub outputs: Mat<f64>,
    /// The outputs without noise.
    pub truth: Mat<f64>,
}

impl System {
    /// `samples` rows under a random input, with measurement noise of standard deviation `noise`.
    pub fn simulate(self, samples: usize, noise: f64, seed: u64) -> Signals {
        let (mut rng, length) = (ChaCha8Rng::seed_from_u64(seed), RUN_IN + samples);
        let inputs: Vec<_> = match self {
            Self::TwoTanks => vec![pump_voltage(length, &mut rng)],
            Self::Mimo { inputs, .. } => (0..inputs).map(|_| coloured_noise(length, 0.5, &mut rng)).collect(),
            _ => vec![coloured_noise(length, 0.5, &mut rng)],
        };
        let kept = |columns: &[Vec<f64>]| Mat::from_fn(samples, columns.len(), |n, k| columns[k][RUN_IN + n]);
        let truth = kept(&self.respond(&inputs));
        let measure = |n, l| truth[(n, l)] + noise * rng.sample::<f64, _>(StandardNormal);
        Signals { inputs: kept(&inputs), outputs: Mat::from_fn(samples, truth.ncols(), measure), truth }
    }

    fn respond(self, inputs: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let input = &inputs[0];
        let map = |signal: &[f64], f: fn(f64) -> f64| signal.iter().copied().map(f).collect::<Vec<_>>();
        let limiter = |x: f64| if x > 0.0 { (1.5 * x).tanh() / 1.5 } else { x };
        vec![match self {
            Self::TwoTanks => two_tanks(input),
            Self::Wiener => map(&low_pass(input, 0.75, 0.3), |x| 1.5 * (x + 0.3).tanh()),
            Self::Hammerstein => low_pass(&map(input, |u| u + 0.4 * u * u - 0.15 * u * u * u), 0.75, 0.3),
            Self::WienerHammerstein => low_pass(&map(&low_pass(input, 0.7, 0.6), limiter), 0.6, 0.4),
            Self::Resonant => oscillator(input),
            Self::Mimo { outputs, .. } => return mimo(inputs, outputs),
        }]
    }
}

/// First-order autoregressive noise of unit variance.
fn coloured_noise(length: usize, pole: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let (mut state, gain) = (0.0, (1.0 - pole * pole).sqrt());
    let next = |_| {
        state = pole * state + gain * rng.sample::<f64, _>(StandardNormal);
        state
    };
    (0..length).map(next).collect()
}

/// Two poles at radius·exp(±i·angle), with a gain of one at rest.
fn low_pass(signal: &[f64], radius: f64, angle: f64) -> Vec<f64> {
    let (a, b, mut past) = (2.0 * radius * angle.cos(), -radius * radius, [0.0; 2]);
    let next = |&x: &f64| {
        past = [a * past[0] + b * past[1] + (1.0 - a - b) * x, past[0]];
        past[0]
    };
    signal.iter().map(next).collect()
}

fn oscillator(force: &[f64]) -> Vec<f64> {
    let (mut position, mut velocity) = (0.0_f64, 0.0);
    let next = |&force: &f64| {
        velocity += 0.06 * force - 0.05 * velocity - 0.25 * (position + 0.03 * position.powi(3));
        position += velocity;
        position
    };
    force.iter().map(next).collect()
}

fn mimo(inputs: &[Vec<f64>], outputs: usize) -> Vec<Vec<f64>> {
    let count = inputs.len();
    let filtered: Vec<_> = (0..count).map(|p| low_pass(&inputs[p], 0.6, 0.4 + 0.5 * p as f64 / count as f64)).collect();
    let output = |l: usize, n: usize| {
        let mixture: f64 = (0..count).map(|p| ((l * (p + 1) + p) as f64).cos() * filtered[p][n]).sum();
        1.5 * (0.7 * mixture / (count as f64).sqrt()).tanh()
            + 0.25 * filtered[l % count][n] * filtered[(l + 1) % count][n]
    };
    (0..outputs).map(|l| (0..inputs[0].len()).map(|n| output(l, n)).collect()).collect()
}

/// Steps held for 5 to 40 samples plus a slow drift, between 1 and 5 V and rounded to 0.01 V.
fn pump_voltage(length: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let drift = low_pass(&coloured_noise(length, 0.9, rng), 0.6, 0.0);
    let (mut level, mut until) = (0.0, 0);
    let next = |n: usize| {
        if n == until {
            (level, until) = (rng.random_range(1.2..4.8), n + rng.random_range(5..=40_u32) as usize);
        }
        (f64::clamp(level + 0.35 * drift[n], 1.0, 5.0) * 100.0).round() / 100.0
    };
    (0..length).map(next).collect()
}

/// The lower tank's level in cm, by ten Euler steps a sample.
fn two_tanks(pump: &[f64]) -> Vec<f64> {
    const BRIM: f64 = 10.0;
    let (mut upper, mut lower) = (0.0_f64, 0.0_f64);
    let next = |&voltage: &f64| {
        let measured = lower;
        for _ in 0..10 {
            let drained = 0.075 * upper.sqrt();
            let filled = upper + 0.055 * voltage - drained;
            upper = filled.min(BRIM);
            // Half of what spills from the upper tank lands in the lower one.
            lower = (lower + drained + 0.5 * (filled - upper) - 0.077 * lower.sqrt()).min(BRIM);
        }
        measured
    };
    pump.iter().map(next).collect()
}
