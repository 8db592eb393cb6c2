//! Statistics of one signal in time. NaN marks a missing value.

use realfft::RealFftPlanner;

/// The deviation of a Gaussian over its median absolute deviation.
const DEVIATION_PER_MEDIAN: f64 = 1.4826;

fn present(values: &[f64]) -> impl Iterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// NaN if there are no values.
pub(super) fn average(values: &[f64]) -> f64 {
    present(values).sum::<f64>() / present(values).count() as f64
}

pub(super) fn variance(values: &[f64]) -> f64 {
    let mean = average(values);
    present(values).map(|value| (value - mean).powi(2)).sum::<f64>() / present(values).count() as f64
}

/// The value that this `share` of them lie below. NaN if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.filter(|value| !value.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The median, and a deviation about it that outliers do not move.
pub(super) fn robust_spread(values: &[f64]) -> (f64, f64) {
    let median = quantile(present(values), 0.5);
    (median, DEVIATION_PER_MEDIAN * quantile(values.iter().map(|value| (value - median).abs()), 0.5))
}

/// With mean 0 and a mean square of 1 over all rows. Missing values, and all of a constant, become 0.
pub(super) fn standardised(values: &[f64]) -> Vec<f64> {
    let mean = average(values);
    let gain = (variance(values) * present(values).count() as f64 / values.len() as f64).sqrt().recip();
    values.iter().map(|value| (value - mean) * gain).map(|value| if value.is_finite() { value } else { 0.0 }).collect()
}

/// The correlation coefficient; 0 if either signal is constant.
pub(super) fn correlation(a: &[f64], b: &[f64]) -> f64 {
    standardised(a).iter().zip(standardised(b)).map(|(a, b)| a * b).sum::<f64>() / a.len().max(1) as f64
}

pub(super) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The mean of each run of `length` rows.
pub(super) fn block_means(values: &[f64], length: usize) -> Vec<f64> {
    values.chunks_exact(length).map(average).collect()
}

/// c(k) = Σₙ a(n)·b(n − k) / N at every lag, by FFT.
pub(super) struct LaggedProducts {
    /// Negative lags wrap round to the end.
    values: Vec<f64>,
}

impl LaggedProducts {
    /// For complete signals of one length.
    pub fn new(a: &[f64], b: &[f64]) -> Self {
        let size = (2 * a.len()).next_power_of_two().max(2);
        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(size);
        let [mut product, other] = [a, b].map(|signal| {
            let mut padded = signal.to_vec();
            padded.resize(size, 0.0);
            let mut spectrum = forward.make_output_vec();
            forward.process(&mut padded, &mut spectrum).expect("the buffers have the planned size");
            spectrum
        });
        let gain = ((size * a.len().max(1)) as f64).recip();
        product.iter_mut().zip(other).for_each(|(own, other)| *own *= other.conj() * gain);
        product[0].im = 0.0;
        product[size / 2].im = 0.0;
        let mut values = vec![0.0; size];
        planner
            .plan_fft_inverse(size)
            .process(&mut product, &mut values)
            .expect("the spectrum is that of a real signal");
        Self { values }
    }

    pub fn at(&self, lag: isize) -> f64 {
        self.values[lag.rem_euclid(self.values.len() as isize) as usize]
    }
}

/// The filter 1 + a₁z⁻¹ + … that leaves a signal's innovations.
#[derive(Debug, Clone)]
pub(super) struct Whitener {
    taps: Vec<f64>,
}

impl Whitener {
    /// By Burg's recursion, as if white noise with the share `floor` of the variance were added. The floor keeps it
    /// from blowing up a band in which the signal has nothing.
    pub fn new(signal: &[f64], order: usize, floor: f64) -> Self {
        let mut forward = standardised(signal);
        let mut backward = forward.clone();
        let mut taps = vec![1.0];
        for stage in 1..=order.min(signal.len() / 4) {
            let pairs = || forward[stage..].iter().zip(&backward);
            let floor = floor * (signal.len() - stage) as f64;
            let power = pairs().map(|(f, b)| f * f + b * b).sum::<f64>()
                + 2.0 * floor * taps.iter().map(|a| a * a).sum::<f64>();
            let shared = pairs().map(|(f, b)| f * b).sum::<f64>()
                + floor * taps[1..].iter().zip(taps[1..].iter().rev()).map(|(a, b)| a * b).sum::<f64>();
            let reflection = if power > 0.0 { -2.0 * shared / power } else { 0.0 };
            for (f, b) in forward[stage..].iter_mut().zip(&mut backward) {
                (*f, *b) = (*f + reflection * *b, *b + reflection * *f);
            }
            taps.push(0.0);
            taps = taps.iter().zip(taps.iter().rev()).map(|(own, mirrored)| own + reflection * mirrored).collect();
        }
        Self { taps }
    }

    /// The first value stands in for those before it. A missing value spoils as many rows as there are taps.
    pub fn apply(&self, signal: &[f64]) -> Vec<f64> {
        convolved(signal, &self.taps)
    }
}

/// Σₖ taps(k)·signal(n − k), with the first value standing in for those before it.
pub(super) fn convolved(signal: &[f64], taps: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; signal.len()];
    for (lag, tap) in taps.iter().enumerate().filter(|(_, tap)| **tap != 0.0) {
        let (early, late) = sums.split_at_mut(lag.min(signal.len()));
        early.iter_mut().for_each(|sum| *sum += tap * signal[0]);
        late.iter_mut().zip(signal).for_each(|(sum, value)| *sum += tap * value);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{lowpass, noise};

    #[test]
    fn lagged_products_are_the_plain_sums() {
        let [a, b] = [1, 2].map(|seed| noise(37, seed));
        let products = LaggedProducts::new(&a, &b);
        for lag in -36..=36_isize {
            let terms = (0..37_usize).filter_map(|n| Some(a[n] * b.get(n.checked_add_signed(-lag)?)?));
            assert!((products.at(lag) - terms.sum::<f64>() / 37.0).abs() < 1e-12, "{lag}");
        }
    }

    #[test]
    fn the_whitener_finds_the_poles_of_a_filter() {
        let taps = Whitener::new(&lowpass(&lowpass(&noise(50_000, 1), 0.9), 0.5), 3, 0.0).taps;
        taps.iter()
            .zip([1.0, -1.4, 0.45, 0.0])
            .for_each(|(found, exact)| assert!((found - exact).abs() < 0.02, "{taps:?}"));
    }
}
