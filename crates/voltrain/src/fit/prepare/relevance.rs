//! Inputs that have no effect on an output. Each costs the fit lags, features and chances to go wrong.
//!
//! An input is dropped only if the data could have shown its effect and shows none: not through its value, nor its
//! square, nor the size of the output, which a product with another signal would move. A slow effect, such as an
//! integrator's, shows only in the means of many rows.

use rayon::prelude::*;

use crate::Result;
use crate::fit::data::Dataset;
use crate::fit::linear::Pilot;
use crate::fit::series::{LaggedProducts, Whitener, block_means, standardised};
use crate::fit::tuning::TUNING;

/// All of them, unless a linear model does as well with fewer.
pub(super) fn used_inputs(data: &Dataset, output: usize, delays: &[usize], pilot: &Pilot<'_>) -> Result<Vec<usize>> {
    let all: Vec<_> = (0..delays.len()).collect();
    if all.len() == 1 {
        return Ok(all);
    }
    let values = data.output(output);
    let related = related_inputs(data, values, &all, delays);
    if related.is_empty() || related == all {
        return Ok(all);
    }
    let error =
        |inputs| Ok::<_, crate::Error>(pilot.fit_some(data, inputs, values, delays)?.map_or(f64::NAN, |fit| fit.error));
    Ok(if error(&related)? < TUNING.relevance.allowed_loss * error(&all)? { related } else { all })
}

/// Those of the `candidates` that `signal`, an output or a residual, may depend on after their `delays`.
pub(in crate::fit) fn related_inputs(
    data: &Dataset,
    signal: &[f64],
    candidates: &[usize],
    delays: &[usize],
) -> Vec<usize> {
    let rows = data.rows().min(TUNING.relevance.most_rows);
    let growing = (1..).map(|k| TUNING.relevance.block_growth.pow(k));
    let lengths = growing.take_while(|length| rows / length >= TUNING.relevance.fewest_blocks);
    // Only of the values: squares of means have tails too heavy for the test.
    let means = |values: &[f64], length| Views::new(standardised(&block_means(&values[..rows], length)));
    let slow: Vec<_> = lengths.map(|length| (length, means(signal, length))).collect();
    let [signal, signal_size] = Views::of(&signal[..rows]);
    let related = |&input: &usize| {
        let [value, square] = Views::of(&data.input(input)[..rows]);
        let lags = |length: usize| delays[input] / length..=(delays[input] + rows / 4).min(rows - 1) / length;
        !signal.could_show(&value)
            || [(&signal, &value), (&signal, &square), (&signal_size, &square)]
                .iter()
                .any(|(a, b)| a.follows(b, lags(1)))
            || slow.iter().any(|(length, slow)| slow.follows(&means(data.input(input), *length), lags(*length)))
    };
    candidates.par_iter().copied().filter(related).collect()
}

/// A signal as it is and whitened. The first shows a slow effect best, and the second one that is spread over many lags.
struct Views {
    plain: Vec<f64>,
    white: Vec<f64>,
    autocorrelation: LaggedProducts,
}

impl Views {
    /// Of the values and of their squares.
    fn of(values: &[f64]) -> [Self; 2] {
        let centred = standardised(values);
        let squares: Vec<_> =
            centred.iter().zip(values).map(|(centred, value)| centred * centred + 0.0 * value).collect();
        [centred, standardised(&squares)].map(Self::new)
    }

    /// Of a standardised signal.
    fn new(plain: Vec<f64>) -> Self {
        let filter = Whitener::new(&plain, TUNING.relevance.whitening_order, TUNING.align.whitening_floor);
        Self { white: standardised(&filter.apply(&plain)), autocorrelation: LaggedProducts::new(&plain, &plain), plain }
    }

    /// Bartlett: between unrelated signals a correlation has variance Σ ρₐ(k)·ρᵦ(k) / N.
    fn chance(&self, other: &Self) -> f64 {
        let products =
            (1..self.plain.len() as isize / 8).map(|lag| self.autocorrelation.at(lag) * other.autocorrelation.at(lag));
        ((1.0 + 2.0 * products.sum::<f64>()).max(1.0) / self.plain.len() as f64).sqrt()
    }

    fn could_show(&self, other: &Self) -> bool {
        TUNING.relevance.deviations * self.chance(other) < TUNING.relevance.weakest_shown
    }

    fn follows(&self, other: &Self, lags: std::ops::RangeInclusive<usize>) -> bool {
        let white_chance = (self.plain.len() as f64).sqrt().recip();
        // The more lags are looked at, the further the largest strays by chance.
        let deviations =
            (TUNING.relevance.deviations.powi(2) + 2.0 * (1.0 + lags.clone().count() as f64 / 16.0).ln()).sqrt();
        [(&self.plain, &other.plain, self.chance(other)), (&self.white, &other.white, white_chance)].iter().any(
            |&(a, b, chance)| {
                let products = LaggedProducts::new(a, b);
                lags.clone().any(|lag| products.at(lag as isize).abs() > deviations * chance)
            },
        )
    }
}
