//! Stationary coloured noise, as an autoregression in lattice form.
//!
//! With reflections kₘ, the errors of the forward and the backward prediction from m neighbours obey
//!
//! ```text
//! fₘ₊₁(t) = fₘ(t) − kₘ bₘ(t − 1)      bₘ₊₁(t) = bₘ(t − 1) − kₘ fₘ(t)      f₀ = b₀ = the noise
//! ```
//!
//! and each stage multiplies the variance by 1 − kₘ².

use pulp::{Arch, Simd, WithSimd};

const MOST_REFLECTIONS: usize = 24;
const ROWS_PER_REFLECTION: usize = 20;
/// Keeps the recursion away from a pole on the unit circle.
const LARGEST_REFLECTION: f64 = 1.0 - 1e-8;

/// The variance and the colour of one output's errors.
#[derive(Debug, Clone, PartialEq)]
pub struct Noise {
    /// Above 0.
    pub variance: f64,
    /// The partial autocorrelations at lags 1, 2, …, each between −1 and 1. White noise has none.
    pub reflections: Vec<f64>,
}

impl Noise {
    /// With no colour.
    pub fn white(variance: f64) -> Self {
        Self { variance, reflections: Vec::new() }
    }

    /// Burg's estimate, of the order that Akaike's criterion prefers, with a variance of at least `floor`. A NaN is a gap.
    pub fn of(errors: &[f64], floor: f64) -> Self {
        let known = || errors.iter().filter(|error| !error.is_nan());
        let count = known().count();
        let mut noise = Self::white((known().map(|error| error * error).sum::<f64>() / count as f64).max(floor));
        let mut forward = errors.to_vec();
        let mut backward = errors.to_vec();
        let mut criterion = 0.0;
        let mut best = (0.0, 0);
        for order in 1..=MOST_REFLECTIONS.min(count / ROWS_PER_REFLECTION) {
            let pairs = forward[order..].iter().zip(&backward).filter(|(f, b)| !(*f + *b).is_nan());
            let [pairs, cross, squares] =
                pairs.fold([0.0; 3], |sum, (f, b)| [sum[0] + 1.0, sum[1] + f * b, sum[2] + f * f + b * b]);
            if squares <= 2.0 * pairs * floor {
                break;
            }
            let reflection = (2.0 * cross / squares).clamp(-LARGEST_REFLECTION, LARGEST_REFLECTION);
            for (f, b) in forward[order..].iter_mut().zip(&mut backward) {
                (*f, *b) = (*f - reflection * *b, *b - reflection * *f);
            }
            noise.reflections.push(reflection);
            criterion += pairs * (1.0 - reflection * reflection).ln() + 2.0;
            if criterion < best.0 {
                best = (criterion, order);
            }
        }
        noise.reflections.truncate(best.1);
        noise
    }

    /// The variance of what the last `order` errors do not predict of the next.
    pub fn innovation(&self, order: usize) -> f64 {
        self.variance * self.reflections.iter().take(order).map(|k| 1.0 - k * k).product::<f64>()
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.reflections.len() <= MOST_REFLECTIONS
            && self.reflections.iter().all(|k| k.abs() < 1.0)
            && self.innovation(MOST_REFLECTIONS).is_normal()
            && self.variance > 0.0
    }
}

/// Whitens several signals alike, one sample of each at a time.
pub(crate) struct Lattice<'a> {
    noise: &'a Noise,
    /// The deviation of the innovation at each order.
    deviations: Vec<f64>,
    /// bₘ(t − 1) for each m, and room for one more.
    backward: Vec<Vec<f64>>,
    /// The samples since the last gap.
    known: usize,
}

impl<'a> Lattice<'a> {
    pub fn new(noise: &'a Noise, signals: usize) -> Self {
        let orders = 0..=noise.reflections.len();
        let deviations: Vec<f64> = orders.map(|order| noise.innovation(order).sqrt()).collect();
        Self { noise, backward: vec![vec![0.0; signals]; deviations.len()], deviations, known: 0 }
    }

    /// The next sample has no past.
    pub fn gap(&mut self) {
        self.known = 0;
    }

    /// Turns this noise into white noise of variance 1, exactly so from the first sample on.
    pub fn whiten(&mut self, sample: &mut [f64]) {
        let order = self.known.min(self.noise.reflections.len());
        self.backward.rotate_right(1);
        self.backward[0].copy_from_slice(sample);
        for (k, backward) in self.noise.reflections[..order].iter().zip(&mut self.backward[1..]) {
            sample.iter_mut().zip(backward).for_each(|(f, b)| (*f, *b) = (*f - k * *b, *b - k * *f));
        }
        let gain = self.deviations[order].recip();
        sample.iter_mut().for_each(|value| *value *= gain);
        self.known += 1;
    }
}

/// The signals that are coloured together. Their whole lattice stays in the first cache.
const STRIP: usize = 32;

/// The inverse of a [`Lattice`], once the start has faded.
pub(crate) struct Colouring<'a> {
    noise: &'a Noise,
    /// For each strip of signals, bₘ(t − 1) for each m, and room for one more.
    backward: Vec<[f64; STRIP]>,
}

impl<'a> Colouring<'a> {
    pub fn new(noise: &'a Noise, signals: usize) -> Self {
        Self { noise, backward: vec![[0.0; STRIP]; signals.div_ceil(STRIP) * (noise.reflections.len() + 1)] }
    }

    /// Turns white noise of variance 1, times `weight`, into this noise. Each of `samples` has one of each signal.
    pub fn colour(&mut self, samples: &mut [&mut [f64]], weight: f64) {
        let reflections = &self.noise.reflections;
        let gain = weight * self.noise.innovation(reflections.len()).sqrt();
        Arch::new().dispatch(Colour { reflections, gain, backward: &mut self.backward, samples });
    }
}

struct Colour<'a, 'b> {
    reflections: &'a [f64],
    gain: f64,
    backward: &'a mut [[f64; STRIP]],
    samples: &'a mut [&'b mut [f64]],
}

impl WithSimd for Colour<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for (strip, backward) in self.backward.chunks_exact_mut(self.reflections.len() + 1).enumerate() {
            for sample in self.samples.iter_mut().filter_map(|sample| sample.chunks_mut(STRIP).nth(strip)) {
                let mut forward = [0.0; STRIP];
                forward.iter_mut().zip(&*sample).for_each(|(f, white)| *f = self.gain * white);
                for (m, k) in self.reflections.iter().enumerate().rev() {
                    let mut before = backward[m];
                    for (f, b) in forward.iter_mut().zip(&mut before) {
                        *f += k * *b;
                        *b -= k * *f;
                    }
                    backward[m + 1] = before;
                }
                backward[0] = forward;
                sample.copy_from_slice(&forward[..sample.len()]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_many_signals_is_coloured_as_it_would_be_alone() {
        let noise = Noise { variance: 2.0, reflections: vec![0.6, -0.3, 0.2] };
        let white = |t: usize, signal: usize| ((t * t + 7 * signal) as f64).sin();
        let mut all: Vec<Vec<f64>> = (0..9).map(|t| (0..STRIP + 3).map(|signal| white(t, signal)).collect()).collect();
        Colouring::new(&noise, STRIP + 3).colour(&mut all.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>(), 0.5);
        for signal in 0..STRIP + 3 {
            let mut whitening = Lattice::new(&noise, 1);
            for (t, sample) in all.iter().enumerate() {
                let mut one = [sample[signal]];
                whitening.whiten(&mut one);
                assert!(t < 3 || (one[0] - 0.5 * white(t, signal)).abs() < 1e-12);
            }
        }
    }

    /// Reflections 0.8 and −0.5 are e(t) = 1.2 e(t − 1) − 0.5 e(t − 2) + an innovation of variance 0.27.
    #[test]
    fn the_lattice_is_the_autoregression_and_its_inverse() {
        let noise = Noise { variance: 1.0, reflections: vec![0.8, -0.5] };
        let mut colouring = Colouring::new(&noise, 1);
        let mut whitening = Lattice::new(&noise, 1);
        let mut past = [0.0; 2];
        for t in 0..20 {
            let white = f64::from(t * t + 1).sin();
            let mut sample = [white];
            colouring.colour(&mut [&mut sample], 1.0);
            past = [1.2 * past[0] - 0.5 * past[1] + 0.27_f64.sqrt() * white, past[0]];
            assert!((sample[0] - past[0]).abs() < 1e-12);
            whitening.whiten(&mut sample);
            let expected = [past[0], (past[0] - 0.8 * past[1]) / 0.6, white][t.min(2) as usize];
            assert!((sample[0] - expected).abs() < 1e-12);
        }
    }
}
