//! Small known systems and quick fits of them.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain::{FindingKind, Method, Model, OutputValidation, Record, Volterra};

/// Gaussian noise of unit variance whose lag-one correlation is `colour`.
pub fn noise(rows: usize, colour: f64, seed: u64) -> Vec<f64> {
    let white = Distribution::<f64>::sample_iter(StandardNormal, ChaCha8Rng::seed_from_u64(seed));
    let next = |state: &mut f64, white: f64| {
        *state = colour * *state + (1.0 - colour * colour).sqrt() * white;
        Some(*state)
    };
    white.scan(0.0, next).skip(200).take(rows).collect()
}

/// One input and one output.
#[derive(Clone)]
pub struct Data {
    pub u: Vec<f64>,
    pub y: Vec<f64>,
}

impl Data {
    /// y = u[n] + u[n − lag] + 0.1·noise, where the input and the noise have the same colour.
    pub fn echo(rows: usize, lag: usize, colour: f64, seed: u64) -> Self {
        let (u, e) = (noise(rows + lag, colour, 2 * seed), noise(rows, colour, 2 * seed + 1));
        Self { y: (0..rows).map(|n| u[n + lag] + u[n] + 0.1 * e[n]).collect(), u: u[lag..].to_vec() }
    }

    pub fn record(&self) -> Record<'_> {
        Record::from_slices(&self.u, &self.y).unwrap()
    }

    pub fn fit(&self, memory: usize) -> Model {
        Volterra::new().method(Method::Map).order(1).memory(memory).delays(vec![0]).fit(&[self.record()]).unwrap()
    }

    pub fn judge(&self, model: &Model) -> OutputValidation {
        model.validate(&[self.record()], None).unwrap().outputs.remove(0)
    }
}

pub fn finds(output: &OutputValidation, kind: FindingKind) -> bool {
    output.findings.iter().any(|finding| finding.kind == kind)
}
