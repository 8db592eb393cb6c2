//! Step 4: making the bands match the held-out errors.

use super::search::{HeldOut, Seen, effective_count, mean};
use super::tuning::TUNING;
use crate::{Component, Noise, Scaling, mix};

pub(super) struct Calibration {
    /// The variance of the white noise that each member's posterior is to assume, in scaled units.
    pub member_noises: Vec<f64>,
    pub noise: Noise,
    /// The mean squared error of the refitted average, in scaled units.
    pub training_error: f64,
    /// How many independent errors the held-out rows are worth.
    pub independent_errors: f64,
}

/// What is known about an output besides its held-out errors.
pub(super) struct Context<'a> {
    /// For each row at the start of a record, the scaled variance that the time before it adds.
    pub unknown_past: &'a [f64],
    pub scaling: Scaling,
    /// In the output's units squared, as is the variance of a `disturbance` that was taken out before the fit.
    pub given_noise: Option<f64>,
    pub disturbance: f64,
}

/// For an average that `simulated` the held-out rows, and whose weighted `members` were then refitted on all rows.
pub(super) fn calibrate(
    held_out: &HeldOut,
    simulated: &[f64],
    members: &[(f64, &Seen)],
    context: &Context<'_>,
) -> Calibration {
    let &Context { unknown_past, scaling, given_noise, disturbance } = context;
    let tuning = &TUNING.bands;
    let error = held_out.error(simulated);
    let training_error = held_out.error(&mixture(members, &vec![0.0; members.len()]).0);
    let equivalent = equivalent_noise(members, error, training_error);
    let member_noises: Vec<_> = members.iter().map(|(_, seen)| seen.noise.unwrap_or(equivalent)).collect();

    let residuals = held_out.residuals(simulated);
    let independent_errors = held_out.independent_errors(simulated);
    let model_variances = mixture(members, &member_noises).1;

    // The noise follows the output, or else the size of the input, if that is clearly the better guide.
    let [by_output, by_size] = [simulated, &members[0].1.input_sizes]
        .map(|signal| Errors::new(signal, &residuals, independent_errors).noise_levels(&model_variances));
    let follows_input = given_noise.is_none() && by_size.1 + tuning.clearly_better < by_output.1;
    let (levels, axis) = if follows_input { (by_size.0, Scaling::NONE) } else { (by_output.0, scaling) };
    let unit = scaling.scale.powi(2);
    let mut levels: Vec<_> =
        levels.into_iter().map(|(level, variance)| (axis.undo(level), unit * variance + disturbance)).collect();
    levels.dedup_by_key(|(level, _)| *level);
    let unaware: f64 = members.iter().filter(|(_, seen)| !seen.knows_its_start).map(|(weight, _)| weight).sum();
    let noise = Noise {
        levels: given_noise.map_or(levels, |given| vec![(0.0, given)]),
        follows_input,
        unresolved: 0.0,
        warm_up: unknown_past.iter().filter(|_| unaware > 0.0).map(|variance| unaware * unit * variance).collect(),
    };
    Calibration { member_noises, noise, training_error, independent_errors }
}

/// The mean and the variance of the members together, each under its noise variance.
fn mixture(members: &[(f64, &Seen)], noises: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let under = |((_, seen), noise): (&(f64, &Seen), &f64)| seen.variance.iter().map(|unit| noise * unit).collect();
    let variances: Vec<Vec<f64>> = members.iter().zip(noises).map(under).collect();
    let components = members.iter().zip(&variances);
    let components = components.map(|(&(weight, seen), variance)| Component {
        weight,
        scaling: Scaling::NONE,
        mean: &seen.mean,
        variance,
    });
    let mut mean = vec![0.0; variances[0].len()];
    let mut variance = mean.clone();
    mix(&components.collect::<Vec<_>>(), &mut mean, &mut variance);
    (mean, variance)
}

/// Coloured residuals tell a fit less than white ones of the same size. The gap between held-out and training error
/// shows how much less, and this is the variance of the white noise that would give the same gap.
fn equivalent_noise(members: &[(f64, &Seen)], held_out: f64, training: f64) -> f64 {
    let leverage =
        members.iter().map(|(weight, seen)| weight * mean(seen.variance.iter().copied())).sum::<f64>().max(1e-12);
    ((held_out - training) / (TUNING.bands.gap_per_variance * leverage)).max(training / (1.0 - leverage).max(0.5))
}

/// Held-out residuals, in bins by the level of some signal.
struct Errors<'a> {
    residuals: &'a [f64],
    /// How many independent errors there are, and their mean square.
    count: f64,
    squares: f64,
    bins: Vec<Bin>,
}

/// The rows around one level, in time order.
struct Bin {
    level: f64,
    rows: Vec<usize>,
    count: f64,
}

impl<'a> Errors<'a> {
    fn new(signal: &[f64], residuals: &'a [f64], count: f64) -> Self {
        let mut rows: Vec<_> = (0..signal.len()).collect();
        rows.sort_by(|&a, &b| signal[a].total_cmp(&signal[b]));
        let bin = |rows: &mut [usize]| {
            let level = signal[rows[rows.len() / 2]];
            rows.sort_unstable();
            Bin {
                level,
                count: effective_count(&rows.iter().map(|&row| residuals[row]).collect::<Vec<_>>()),
                rows: rows.to_vec(),
            }
        };
        let bins = rows.chunks_mut(signal.len().div_ceil(TUNING.bands.levels)).map(bin).collect();
        let squares = mean(residuals.iter().map(|residual| residual * residual)).max(1e-24);
        Self { residuals, count, squares, bins }
    }

    /// (level, variance) by rising level: the noise that best completes the `model` variance of each row. Also
    /// gives the deviance of all independent errors, which is −2 ln likelihood up to a constant.
    fn noise_levels(&self, model: &[f64]) -> (Vec<(f64, f64)>, f64) {
        let widen = 1.0 + TUNING.bands.caution / self.count;
        let typical = mean(model.iter().copied());
        let deviance = |square: f64, variance: f64| variance.ln() + widen * square / variance;
        let fit = |bin: &Bin| {
            let own =
                |noise| mean(bin.rows.iter().map(|&row| deviance(self.residuals[row].powi(2), model[row] + noise)));
            let cost = |exponent: f64| {
                let noise = self.squares * exponent.exp();
                bin.count * own(noise) + TUNING.bands.prior_count * deviance(self.squares, typical + noise)
            };
            // From a thousandth of the mean square to twenty times it, by narrowing thirds.
            let (low, high) = (0..18).fold((-7.0, 3.0), |(low, high): (f64, f64), _| {
                let third = (high - low) / 3.0;
                if cost(low + third) < cost(high - third) { (low, high - third) } else { (low + third, high) }
            });
            let noise = self.squares * (0.5 * (low + high)).exp();
            ((bin.level, noise), own(noise))
        };
        let (levels, deviances): (Vec<_>, Vec<_>) = self.bins.iter().map(fit).unzip();
        (levels, self.count * mean(deviances.into_iter()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{lowpass, noise};

    const ROWS: usize = 6000;

    /// For one exact member, and an output ten times its scaled form.
    fn calibrated(truth: &[f64], input_sizes: Vec<f64>, errors: impl Iterator<Item = f64>) -> Noise {
        let held_out = HeldOut {
            measured: truth.iter().zip(errors).map(|(y, e)| y + e).collect(),
            cheap_size: 1.0,
            most_size: usize::MAX,
            repeats: 1.0,
        };
        let seen = Seen { mean: truth.to_vec(), variance: vec![1e-4; truth.len()], input_sizes, ..Seen::default() };
        calibrate(
            &held_out,
            truth,
            &[(1.0, &seen)],
            &Context {
                unknown_past: &[],
                scaling: Scaling { offset: 0.0, scale: 10.0 },
                given_noise: None,
                disturbance: 0.0,
            },
        )
        .noise
    }

    fn assert_near(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 0.2, "{found} for {expected}");
    }

    #[test]
    fn white_noise_has_its_variance_at_every_level() {
        let found = calibrated(&noise(ROWS, 1), noise(ROWS, 2), noise(ROWS, 3).into_iter().map(|e| 0.1 * e));
        found.levels.iter().for_each(|&(_, variance)| assert_near(variance, 1.0));
    }

    #[test]
    fn the_noise_follows_whichever_signal_it_grows_with() {
        let truth = noise(ROWS, 1);
        let sizes = noise(ROWS, 2);
        for (guide, follows_input) in [(&truth, false), (&sizes, true)] {
            let errors =
                guide.iter().zip(noise(ROWS, 3)).map(|(level, e)| if *level > 0.0 { 0.3 * e } else { 0.1 * e });
            let found = calibrated(&truth, sizes.clone(), errors);
            assert_eq!(found.follows_input, follows_input);
            assert_near(found.levels[0].1, 1.0);
            assert_near(found.levels[5].1, 9.0);
        }
    }

    #[test]
    fn slow_errors_widen_the_band_beyond_their_size() {
        let errors = lowpass(&noise(300, 3), 0.98);
        let found = calibrated(&noise(300, 1), noise(300, 2), errors.iter().copied());
        let square = 100.0 * mean(errors.iter().map(|e| e * e));
        assert!(found.levels.iter().all(|&(_, variance)| variance > 1.3 * square));
    }

    #[test]
    fn the_gap_to_the_training_error_sets_the_noise_of_the_posterior() {
        let seen = Seen { variance: vec![0.1; 10], ..Seen::default() };
        assert_near(equivalent_noise(&[(1.0, &seen)], 1.125, 0.9), 1.0);
        assert_near(equivalent_noise(&[(1.0, &seen)], 1.8, 0.9), 4.0);
    }
}
