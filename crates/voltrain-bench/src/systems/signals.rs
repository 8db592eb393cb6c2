//! An experiment: excite a system, then measure it.

use faer::Mat;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::excitation::coloured_noise;
use super::filters::curve;
use super::{Excitation, System};

/// One simulated experiment, as samples × channels.
#[derive(Debug, Clone, PartialEq)]
pub struct Signals {
    /// The inputs.
    pub inputs: Mat<f64>,
    /// The outputs with measurement noise.
    pub outputs: Mat<f64>,
    /// The outputs without noise.
    pub truth: Mat<f64>,
}

impl System {
    /// `samples` rows under the system's usual input, with white noise of standard deviation `noise`.
    pub fn simulate(self, samples: usize, noise: f64, seed: u64) -> Signals {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let excitation = if self == Self::TwoTanks { Excitation::Pump } else { Excitation::Coloured(0.5) };
        self.excite(excitation, 300, samples, &mut rng).with_noise(noise, 0.0, &mut rng)
    }

    /// A record without noise. `run_in` samples are dropped before it, so that it starts in mid-motion.
    pub(crate) fn excite(self, excitation: Excitation, run_in: usize, samples: usize, rng: &mut ChaCha8Rng) -> Signals {
        let draw = |_| curve(&excitation.draw(run_in + samples, rng), |input| input + self.bias());
        let inputs: Vec<_> = (0..self.inputs()).map(draw).collect();
        let kept = |columns: &[Vec<f64>]| Mat::from_fn(samples, columns.len(), |n, k| columns[k][run_in + n]);
        let truth = kept(&self.respond(&inputs));
        Signals { inputs: kept(&inputs), outputs: truth.clone(), truth }
    }
}

impl Signals {
    /// Adds independent Gaussian noise to each output, coloured by one `pole`.
    pub(crate) fn with_noise(mut self, deviation: f64, pole: f64, rng: &mut ChaCha8Rng) -> Self {
        for output in self.outputs.col_iter_mut() {
            let noise = coloured_noise(output.nrows(), pole, rng);
            output.iter_mut().zip(noise).for_each(|(value, noise)| *value += deviation * noise);
        }
        self
    }

    /// The standard deviation of the noise-free outputs from row `first` on, pooled over them.
    pub fn deviation(&self, first: usize) -> f64 {
        let truth = self.truth.get(first.., ..);
        let means: Vec<_> = truth.col_iter().map(|output| output.sum() / truth.nrows() as f64).collect();
        let centred = Mat::from_fn(truth.nrows(), truth.ncols(), |n, l| truth[(n, l)] - means[l]);
        centred.norm_l2() / ((truth.nrows() * truth.ncols()) as f64).sqrt()
    }
}
