//! The random inputs.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{StandardNormal, StudentT};

use super::filters::{colour, combine, low_pass};
use super::mechanical::slide_drive;

/// A kind of input. The first five have a mean of zero and a variance of one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Excitation {
    /// Independent Gaussian samples.
    White,
    /// Gaussian noise through one pole.
    Coloured(f64),
    /// Uniform levels, each held for a random time of at most this many samples.
    Steps(u32),
    /// Equal sines of random phase, up to a fifth of the sample rate, that repeat after this many samples.
    Multisine(usize),
    /// Student's t with three degrees of freedom, lightly coloured.
    HeavyTailed,
    /// Coloured noise for 150 samples in every 1,000, and zero between.
    Bursts,
    /// Steps held for 5 to 40 samples plus a slow drift, between 1 and 5 V and rounded to 0.01 V.
    Pump,
    /// The force under which `System::Slide` goes to and fro at several speeds, in a closed loop.
    Strokes,
    /// Steps that fill a vessel and empty it in turn, so that their sum keeps within one range.
    Batches,
}

impl Excitation {
    pub(super) fn draw(self, length: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
        match self {
            Self::White => coloured_noise(length, 0.0, rng),
            Self::Coloured(pole) => coloured_noise(length, pole, rng),
            Self::Steps(longest) => steps(length, -3_f64.sqrt()..3_f64.sqrt(), longest, rng),
            Self::Multisine(period) => multisine(period, rng).into_iter().cycle().take(length).collect(),
            Self::HeavyTailed => heavy_tailed(length, rng),
            Self::Bursts => {
                let gate = |(n, value)| if (400..550).contains(&(n % 1000)) { value } else { 0.0 };
                coloured_noise(length, 0.5, rng).into_iter().enumerate().map(gate).collect()
            }
            Self::Pump => pump_voltage(length, rng),
            Self::Strokes => slide_drive(&low_pass(&to_and_fro(length, 600, 700.0, rng), 0.96, 0.0)),
            Self::Batches => to_and_fro(length, 60, 300.0, rng),
        }
    }
}

/// First-order autoregressive noise of unit variance.
pub fn coloured_noise(length: usize, pole: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let white: Vec<f64> = (0..length).map(|_| rng.sample(StandardNormal)).collect();
    colour(&white, pole)
}

fn steps(length: usize, levels: std::ops::Range<f64>, longest: u32, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let step = || {
        let level = rng.random_range(levels.clone());
        let held = rng.random_range(longest.div_ceil(8)..=longest);
        std::iter::repeat_n(level, held as usize)
    };
    std::iter::repeat_with(step).flatten().take(length).collect()
}

/// One period.
fn multisine(period: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let phases: Vec<f64> = (0..period / 5).map(|_| rng.random_range(0.0..TAU)).collect();
    let amplitude = (2.0 / phases.len() as f64).sqrt();
    let sample = |n: usize| {
        let sine = |(phase, harmonic): (&f64, usize)| (TAU * (harmonic * n) as f64 / period as f64 + phase).cos();
        amplitude * phases.iter().zip(1..).map(sine).sum::<f64>()
    };
    (0..period).map(sample).collect()
}

fn heavy_tailed(length: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let student = StudentT::new(3.0).expect("the degrees of freedom are positive");
    let white: Vec<f64> = (0..length).map(|_| rng.sample(student) / 3_f64.sqrt()).collect();
    colour(&white, 0.5)
}

fn pump_voltage(length: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let drift = low_pass(&coloured_noise(length, 0.9, rng), 0.6, 0.0);
    let levels = steps(length, 1.2..4.8, 40, rng);
    combine(&levels, &drift, |level, drift| (f64::clamp(level + 0.35 * drift, 1.0, 5.0) * 100.0).round() / 100.0)
}

/// Steps whose sign turns whenever their sum is beyond `reach`.
fn to_and_fro(length: usize, longest: u32, reach: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let (mut sum, mut direction) = (0.0_f64, 1.0);
    let signed = |level: f64| {
        direction = if sum.abs() > reach { -sum.signum() } else { direction };
        sum += direction * level;
        direction * level
    };
    steps(length, -0.5..2.0, longest, rng).into_iter().map(signed).collect()
}
