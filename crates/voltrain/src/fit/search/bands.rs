//! Making the bands match the held-out errors.

use super::response::Response;
use super::window::{Reach, Window};

/// Bins of the simulated output that each get their own noise variance.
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

/// (output, variance) by rising output, such that the variance plus the model's matches the squared residuals.
pub(super) fn noise_levels(simulated: &[f64], residuals: &[f64], model_variances: &[f64]) -> Vec<(f64, f64)> {
    // How many independent errors some rows hold, and their mean square.
    let estimate = |rows: &[usize]| {
        let residuals: Vec<_> = rows.iter().map(|&row| residuals[row]).collect();
        (effective_count(&residuals), mean(residuals.iter().map(|residual| residual * residual)))
    };
    let mut rows: Vec<_> = (0..simulated.len()).collect();
    let (count, overall) = estimate(&rows);
    let widen = 1.0 + CAUTION / count;
    rows.sort_by(|&a, &b| simulated[a].total_cmp(&simulated[b]));
    let level = |bin: &mut [usize]| {
        let level = simulated[bin[bin.len() / 2]];
        bin.sort_unstable();
        let ((own, squares), model) = (estimate(bin), mean(bin.iter().map(|&row| model_variances[row])));
        let squares = widen * (own * squares + PRIOR_COUNT * overall) / (own + PRIOR_COUNT);
        (level, (squares - model).max(0.25 * squares))
    };
    rows.chunks_mut(simulated.len().div_ceil(LEVELS)).map(level).collect()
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
