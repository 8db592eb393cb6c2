//! Laplace's approximation, for a fit that took its errors as white when they are not.
//!
//! With G = JᵀJ, a penalty Π and errors of covariance Σ, the estimate has covariance
//!
//! ```text
//! (G + Π)⁻¹ (JᵀΣJ + ν Π) (G + Π)⁻¹
//! ```
//!
//! where ν is the variance of white errors that would leave it as unsure on average. Each output's errors are taken as
//! an autoregression, independent of the other outputs', so JᵀΣJ is the Gram matrix of J after the filter that colours
//! them. Each window's first state is eliminated, and the parameters that only fix a basis are left out.

use std::ops::Range;

use faer::{Accum, Mat, MatRef, Par};
use voltrain_lift::block::fold_blocks;
use voltrain_tt::linalg::{matmul_lower, symmetric_eigen, triangular_factor};

use super::training::{Training, longest_stretch};
use crate::dense::{divided, factor, inverse, same, times};
use crate::error::{check_count, check_finite};
use crate::noise::Colouring;
use crate::{Data, Error, Fit, Model, Penalty, Result, Sensitivities};

/// Rows in a block of the Jacobian.
pub(super) const BLOCK: usize = 64;
/// The shortest probe, and the most rows of one that are compared.
pub(super) const PROBE_ROWS: usize = 1024;
/// A probe lasts for this many warm-ups.
const PROBE_WARM_UPS: usize = 4;
/// No direction is taken to see less than this share of the effective noise.
const QUIETEST: f64 = 1e-4;

/// A Gaussian about a model's parameters.
#[derive(Debug, Clone)]
pub struct Posterior {
    /// The places of the T parameters that it covers, increasing. The others fix the basis of the states and the scale of
    /// each curve, which change no output.
    pub places: Vec<usize>,
    /// The usual size of each of those, which is also its deviation before any data.
    pub sizes: Vec<f64>,
    /// The lower Cholesky factor of their precision: T × T.
    pub factor: Mat<f64>,
    /// For each output, the variance of white errors that teach as little as its own.
    pub noise: Vec<f64>,
    /// A stretch of the delayed training inputs, on which draws and updates are held to the linearisation.
    pub probe: Mat<f64>,
    /// The rows that it has learnt from, less what was forgotten.
    pub rows: f64,
}

impl PartialEq for Posterior {
    fn eq(&self, other: &Self) -> bool {
        let Self { factor, probe, places, sizes, noise, rows } = self;
        same(factor, &other.factor)
            && same(probe, &other.probe)
            && *places == other.places
            && *sizes == other.sizes
            && *noise == other.noise
            && *rows == other.rows
    }
}

/// G and JᵀΣJ.
type Grams = [Mat<f64>; 2];

impl Posterior {
    pub(super) fn new(fit: &Fit, data: &Data, penalty: &Penalty, training: &Training) -> Result<Self> {
        penalty.check(fit.model.layout().len())?;
        let sizes = data.parameter_sizes(&fit.model);
        let places = crate::fit::needed(&fit.model, &sizes, &[]);
        let sizes: Vec<f64> = places.iter().map(|&at| sizes[at]).collect();
        let count = places.len();
        let weighted =
            training.noise.iter().zip(data.weights()).map(|(noise, weight)| noise.variance * weight * weight);
        let white = (weighted.sum::<f64>() / data.weights().len() as f64).max(f64::MIN_POSITIVE);

        let windows = data.windows().len();
        let flops = (2 * data.measurements() * count * count / windows) as f64;
        let run = |windows| grams(fit, data, windows, &places, training, penalty.first_state.max(1e-6 * white));
        let merge = |a: Result<Grams>, b: Result<Grams>| a.and_then(|a| b.map(|b| [&a[0] + &b[0], &a[1] + &b[1]]));
        let grams = fold_blocks(windows, flops, &run, &merge)?;
        if !grams.iter().all(|gram| gram.is_all_finite()) {
            return Err(Error::Diverged);
        }
        let mut prior = Mat::from_fn(count, count, |i, j| penalty.precision[(places[i], places[j])]);
        (0..count).for_each(|k| prior[(k, k)] += white / sizes[k].powi(2));
        let root = factor((&grams[0] + prior).as_ref())?;

        // From here on G + Π is the identity.
        let [plain, coloured] =
            grams.map(|gram| divided(root.as_ref(), divided(root.as_ref(), gram.as_ref()).transpose()));
        let fitted = plain.diagonal().column_vector().sum().max(1e-9);
        let colour = (coloured.diagonal().column_vector().sum() / fitted / white).max(QUIETEST);
        // The fit has taken some of the errors into itself.
        let measurements = data.measurements() as f64;
        let unseen = measurements / (measurements - fitted * colour.max(1.0)).max(measurements / 4.0).max(1.0);
        let effective = colour * white;
        let middle = (coloured / effective + Mat::<f64>::identity(count, count) - plain) * (effective * unseen);
        let axes = symmetric_eigen(middle.as_ref(), Par::Seq)?;
        let whitening =
            Mat::from_fn(count, count, |k, i| axes.vectors[(i, k)] / axes.values[k].max(QUIETEST * effective).sqrt());
        let upper = triangular_factor(times(whitening.as_ref(), root.transpose()), Par::Seq)?;
        Ok(Self {
            places,
            sizes,
            factor: upper.transpose().to_owned(),
            noise: training.noise.iter().map(|noise| noise.variance * colour * unseen).collect(),
            probe: probe(&fit.model, data, training),
            rows: measurements / data.weights().len() as f64,
        })
    }

    pub(super) fn precision(&self) -> Mat<f64> {
        times(self.factor.as_ref(), self.factor.transpose())
    }

    /// The rows are independent changes of the parameters, each by one standard deviation.
    pub(super) fn axes(&self) -> Mat<f64> {
        inverse(self.factor.as_ref())
    }

    pub(super) fn check(&self, model: &Model) -> Result<()> {
        for size in [self.sizes.len(), self.factor.nrows(), self.factor.ncols()] {
            check_count("parameters in the posterior", self.places.len(), size)?;
        }
        check_count("outputs in the posterior", model.outputs(), self.noise.len())?;
        check_count("inputs in the posterior", model.inputs(), self.probe.ncols())?;
        let entries = self.factor.col_iter().chain(self.probe.col_iter()).flat_map(|column| column.iter().copied());
        check_finite("an entry of the posterior", entries.chain([self.rows]))?;
        let mut positive = self.sizes.iter().chain(&self.noise).chain(self.factor.diagonal().column_vector().iter());
        let valid = self.places.is_sorted_by(|a, b| a < b)
            && self.places.last().is_some_and(|&last| last < model.layout().len())
            && positive.all(|value| value.is_normal() && *value > 0.0)
            && self.probe.nrows() > 0
            && self.rows >= 0.0;
        if valid { Ok(()) } else { Err(Error::Invalid("the posterior")) }
    }
}

/// A model that never forgets is probed for as long as it was fitted, since a small change of it shows only late.
fn probe(model: &Model, data: &Data, training: &Training) -> Mat<f64> {
    let inputs = longest_stretch(data);
    let at_least = |rows: usize| rows.max(PROBE_ROWS).min(inputs.nrows());
    if training.warm_up == 0 && model.states() > 0 {
        let longest = data.windows().iter().map(|window| window.rows.len()).max().unwrap_or(0);
        return inputs.subrows(0, at_least(longest)).to_owned();
    }
    liveliest(inputs.as_ref(), at_least(PROBE_WARM_UPS * training.warm_up)).to_owned()
}

/// The stretch of so many `rows` in which the inputs vary most.
fn liveliest(inputs: MatRef<'_, f64>, rows: usize) -> MatRef<'_, f64> {
    let liveliness = |stretch: &MatRef<'_, f64>| {
        let variance = |u: faer::ColRef<'_, f64>| u.squared_norm_l2() - u.sum().powi(2) / rows as f64;
        stretch.col_iter().map(|input| variance(input).max(f64::MIN_POSITIVE).ln()).sum::<f64>()
    };
    let stretches = (0..=inputs.nrows() - rows).step_by(rows.div_ceil(4)).map(|first| inputs.subrows(first, rows));
    stretches.max_by(|a, b| liveliness(a).total_cmp(&liveliness(b))).unwrap_or(inputs)
}

/// The sums over some windows, whose first states are drawn to zero by `pull`.
fn grams(
    fit: &Fit,
    data: &Data,
    windows: Range<usize>,
    places: &[usize],
    training: &Training,
    pull: f64,
) -> Result<Grams> {
    let states = fit.model.states();
    let outputs = fit.model.outputs();
    let size = states + places.len();
    let mut sums: Grams = std::array::from_fn(|_| Mat::zeros(places.len(), places.len()));
    let mut sensitivities = Sensitivities::of_some(&fit.model, fit.enter(0), places);
    let mut block = Mat::zeros(size, BLOCK * outputs);
    for window in windows {
        sensitivities.restart(fit.enter(window));
        let measured = data.outputs(window);
        let rows = measured.nrows();
        let mut colourings: Vec<_> = training.noise.iter().map(|noise| Colouring::new(noise, size)).collect();
        let mut grams: Grams = std::array::from_fn(|_| Mat::zeros(size, size));
        let add = |gram: &mut Mat<f64>, block: &Mat<f64>| {
            matmul_lower(gram.as_mut(), Accum::Add, block.as_ref(), block.transpose(), 1.0, Par::Seq);
        };
        // The filter rings on after the window.
        for first in (0..2 * rows).step_by(BLOCK) {
            block.fill(0.0);
            if first < rows {
                let inputs = data.inputs(window).subrows(first, BLOCK.min(rows - first));
                for (k, derivatives) in sensitivities.advance(inputs).derivatives.as_ref().col_iter().enumerate() {
                    if !measured[(first + k / outputs, k % outputs)].is_nan() {
                        let weight = data.weights()[k % outputs];
                        faer::zip!(block.col_mut(k), derivatives)
                            .for_each(|faer::unzip!(to, from)| *to = weight * from);
                    }
                }
                add(&mut grams[0], &block);
            }
            for (output, colouring) in colourings.iter_mut().enumerate() {
                let columns = block.col_iter_mut().skip(output).step_by(outputs);
                let mut samples: Vec<_> =
                    columns.filter_map(|column| Some(column.try_as_col_major_mut()?.as_slice_mut())).collect();
                colouring.colour(&mut samples, data.weights()[output]);
            }
            add(&mut grams[1], &block);
            if first >= rows && block.squared_norm_l2() <= 1e-6 * grams[1].diagonal().column_vector().sum() {
                break;
            }
        }
        let mut grams = grams.map(|lower| Mat::from_fn(size, size, |i, j| lower[(i.max(j), i.min(j))]));
        (0..states).for_each(|state| grams[0][(state, state)] += pull);
        // The first state follows the parameters by −`follows`.
        let own = inverse(factor(grams[0].get(..states, ..states))?.as_ref());
        let follows = times(own.transpose(), times(own.as_ref(), grams[0].get(..states, states..)).as_ref());
        for (sum, gram) in sums.iter_mut().zip(&grams) {
            let half = gram.get(.., states..) - times(gram.get(.., ..states), follows.as_ref());
            *sum += half.get(states.., ..) - times(follows.transpose(), half.get(..states, ..));
        }
    }
    Ok(sums)
}
