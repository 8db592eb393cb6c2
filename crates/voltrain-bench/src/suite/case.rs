//! One experiment of the suite, and its two records.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{Excitation, Signals, System};

/// Samples dropped before a record, enough for the most lightly damped system to reach its steady state.
const RUN_IN: usize = 3000;
const FRESH_ROWS: usize = 12_000;
const INITIAL_ROWS: usize = 50;

/// A system, and how it is measured.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    /// Its name, which can be that of a file.
    pub name: &'static str,
    /// The system.
    pub system: System,
    /// The kind of input.
    pub excitation: Excitation,
    /// The measurement noise.
    pub noise: Noise,
    /// The length of the training record.
    pub rows: usize,
}

/// Gaussian noise on the outputs. Its level is a share of their standard deviation in the training record.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Noise {
    /// Independent from sample to sample.
    White(f64),
    /// With a correlation of 0.9 from sample to sample.
    Coloured(f64),
}

/// Two independent experiments on one system, with the same kind of input and the same sensor.
#[derive(Debug, Clone, PartialEq)]
pub struct Records {
    /// What is fitted.
    pub training: Signals,
    /// What the model is scored on.
    pub fresh: Signals,
    /// How many of its first outputs the model is given, to find its state.
    pub initial_rows: usize,
}

impl Case {
    /// The seed sets the inputs and the noise; the system is always the same.
    pub fn records(&self, seed: u64) -> Records {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        // The stream comes from the name, so that a new case changes no other.
        rng.set_stream(self.name.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(131).wrapping_add(byte.into())));
        let (run_in, initial_rows) = if self.system.remembers_its_start() { (0, INITIAL_ROWS) } else { (RUN_IN, 0) };
        let training = self.system.excite(self.excitation, run_in, self.rows, &mut rng);
        let fresh = self.system.excite(self.excitation, run_in, FRESH_ROWS, &mut rng);
        let (level, pole) = match self.noise {
            Noise::White(level) => (level, 0.0),
            Noise::Coloured(level) => (level, 0.9),
        };
        let deviation = level * training.deviation(0);
        Records {
            training: training.with_noise(deviation, pole, &mut rng),
            fresh: fresh.with_noise(deviation, pole, &mut rng),
            initial_rows,
        }
    }
}
