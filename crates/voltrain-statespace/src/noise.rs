//! Stationary coloured noise, as an autoregression in lattice form.
//!
//! With reflections kₘ, the errors of the forward and the backward prediction from m neighbours obey
//!
//! ```text
//! fₘ₊₁(t) = fₘ(t) − kₘ bₘ(t − 1)      bₘ₊₁(t) = bₘ(t − 1) − kₘ fₘ(t)      f₀ = b₀ = the noise
//! ```
//!
//! and each stage multiplies the variance by 1 − kₘ².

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

/// Filters several signals alike, one sample of each at a time.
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

    /// Turns white noise of variance 1 into this noise, once the start has faded.
    pub fn colour(&mut self, sample: &mut [f64]) {
        let gain = self.deviations[self.noise.reflections.len()];
        sample.iter_mut().for_each(|value| *value *= gain);
        self.backward.rotate_right(1);
        for (k, backward) in self.noise.reflections.iter().zip(&mut self.backward[1..]).rev() {
            for (f, b) in sample.iter_mut().zip(backward) {
                *f += k * *b;
                *b -= k * *f;
            }
        }
        self.backward[0].copy_from_slice(sample);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reflections 0.8 and −0.5 are e(t) = 1.2 e(t − 1) − 0.5 e(t − 2) + an innovation of variance 0.27.
    #[test]
    fn the_lattice_is_the_autoregression_and_its_inverse() {
        let noise = Noise { variance: 1.0, reflections: vec![0.8, -0.5] };
        let mut colouring = Lattice::new(&noise, 1);
        let mut whitening = Lattice::new(&noise, 1);
        let mut past = [0.0; 2];
        for t in 0..20 {
            let white = f64::from(t * t + 1).sin();
            let mut sample = [white];
            colouring.colour(&mut sample);
            past = [1.2 * past[0] - 0.5 * past[1] + 0.27_f64.sqrt() * white, past[0]];
            assert!((sample[0] - past[0]).abs() < 1e-12);
            whitening.whiten(&mut sample);
            let expected = [past[0], (past[0] - 0.8 * past[1]) / 0.6, white][t.min(2) as usize];
            assert!((sample[0] - expected).abs() < 1e-12);
        }
    }
}
