//! Making the bands match the held-out errors.

use super::response::Response;
use super::window::{Reach, Window};

/// Bins that each get their own noise variance.
const LEVELS: usize = 6;
/// A bin's variance is pulled towards the overall one as if by this many independent errors.
const PRIOR_COUNT: f64 = 6.0;
/// A variance from few independent errors needs a wider band, as in Student's t; and such errors are a slow wander,
/// which strays further in time to come than between the folds. The variance grows by this over their number.
const CAUTION: f64 = 6.0;

pub(super) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}

/// How many independent errors `residuals` are worth when estimating their variance: N / Σₖ ρ(k)².
pub(super) fn effective_count(residuals: &[f64]) -> f64 {
    let product = |lag: usize| residuals.iter().zip(&residuals[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let energy = product(0);
    let correlations = (1..residuals.len().min(4000) / 4).map(|lag| product(lag) / energy);
    residuals.len() as f64 / (1.0 + 2.0 * correlations.take_while(|&rho| rho > 0.1).map(|rho| rho * rho).sum::<f64>())
}

/// Held-out residuals, in bins by the level of some signal.
pub(super) struct Errors<'a> {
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
    pub fn new(signal: &[f64], residuals: &'a [f64]) -> Self {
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
        let bins = rows.chunks_mut(signal.len().div_ceil(LEVELS)).map(bin).collect();
        let squares = mean(residuals.iter().map(|residual| residual * residual)).max(1e-24);
        Self { residuals, count: effective_count(residuals), squares, bins }
    }

    /// (level, variance) by rising level: the noise that best completes the `model` variance of each row. Also
    /// gives the deviance of all independent errors, which is −2 ln likelihood up to a constant.
    pub fn noise_levels(&self, model: &[f64]) -> (Vec<(f64, f64)>, f64) {
        let (widen, typical) = (1.0 + CAUTION / self.count, mean(model.iter().copied()));
        let deviance = |square: f64, variance: f64| variance.ln() + widen * square / variance;
        let fit = |bin: &Bin| {
            let own =
                |noise| mean(bin.rows.iter().map(|&row| deviance(self.residuals[row].powi(2), model[row] + noise)));
            let cost = |exponent: f64| {
                let noise = self.squares * exponent.exp();
                bin.count * own(noise) + PRIOR_COUNT * deviance(self.squares, typical + noise)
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

/// For each row at the start of a record, the variance of the linear response to the unknown inputs before it.
pub(super) fn warm_up_variances(window: &Window<'_>, response: &Response) -> Vec<f64> {
    let (inputs, length, delays) = (window.lags.inputs(), window.length(), window.lags.delays());
    let whole = Reach { delays: vec![0; inputs], memory: length };
    let lag = |&position: &usize| delays[position / length] + position % length;
    let mut oldest_first: Vec<_> = window
        .positions(&whole)
        .into_iter()
        .map(|at| (at, response.at(at / length, at % length, 0)))
        .filter(|&(_, h)| h != 0.0)
        .collect();
    oldest_first.sort_by_key(|(position, _)| std::cmp::Reverse(lag(position)));
    let (mut variances, mut sum) = (vec![0.0; oldest_first.first().map_or(0, |(position, _)| lag(position))], 0.0);
    for (k, &(position, h)) in oldest_first.iter().enumerate() {
        let older: f64 = oldest_first[..k].iter().map(|&(other, h)| h * window.moments[(other, position)]).sum();
        sum += h * (2.0 * older + h * window.moments[(position, position)]) / window.count();
        variances[..lag(&position)].fill(sum.max(0.0));
    }
    variances
}

/// The rows at the start of a record in which the unknown past adds more than a tenth to the variance `error`.
pub(super) fn rows_showing_the_past(warm_up_variances: &[f64], error: f64) -> usize {
    warm_up_variances.iter().rposition(|&variance| variance > 0.1 * error).map_or(0, |row| row + 1)
}
