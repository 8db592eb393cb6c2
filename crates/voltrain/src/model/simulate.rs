//! Running a model on an input, and the rule that combines its members.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;
use voltrain_bayes::VarianceOfRows;
use voltrain_lift::block::{BLOCK, Column};
use voltrain_lift::{Lifted, Rows, Simulator};

use super::{Member, Model, input_sizes};
use crate::{Error, Result};

/// The response of a model to an input. Every matrix is samples × outputs.
#[derive(Debug, Clone)]
pub struct Simulation {
    mean: Mat<f64>,
    bands: Option<(Mat<f64>, Mat<f64>)>,
    warm_up: usize,
}

impl Simulation {
    /// The expected output.
    pub fn mean(&self) -> MatRef<'_, f64> {
        self.mean.as_ref()
    }

    /// The standard deviation of a new measurement, if the model has bands.
    pub fn sd(&self) -> Option<MatRef<'_, f64>> {
        self.bands.as_ref().map(|(sd, _)| sd.as_ref())
    }

    /// The standard deviation of the noise-free output, if the model has bands.
    pub fn model_sd(&self) -> Option<MatRef<'_, f64>> {
        self.bands.as_ref().map(|(_, model_sd)| model_sd.as_ref())
    }

    /// The number of leading rows in which the memory reaches before the record.
    pub fn warm_up(&self) -> usize {
        self.warm_up
    }
}

/// The mean and variance of a mixture, taken in one component at a time (West's recurrence, which does not cancel).
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Mixture {
    weight: f64,
    mean: f64,
    spread: f64,
}

impl Mixture {
    pub fn add(&mut self, weight: f64, mean: f64, variance: f64) {
        let distance = mean - self.mean;
        self.weight += weight;
        self.mean += distance * (weight / self.weight);
        self.spread += weight * (variance + distance * (mean - self.mean));
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The components' own variance plus the spread between their means.
    pub fn variance(&self) -> f64 {
        (self.spread / self.weight).max(0.0)
    }
}

impl Model {
    /// The response to `inputs` (samples × inputs), with bands if the model has them.
    ///
    /// Before the first row the inputs rest at their training mean, or at zero under the paper's conventions.
    pub fn simulate(&self, inputs: MatRef<'_, f64>) -> Result<Simulation> {
        let (mean, mut model_sd) = self.mix(inputs, self.has_bands())?;
        let mut sd = model_sd.clone();
        for (output, noise) in self.outputs.iter().filter_map(|output| output.noise.as_ref()).enumerate() {
            let first =
                self.members.iter().find(|member| member.outputs().contains(&output)).filter(|_| noise.follows_input);
            let sizes = first
                .map(|member| Lifted::whole(&member.lifting, inputs).map(|rows| input_sizes(&rows)))
                .transpose()?;
            for row in 0..inputs.nrows() {
                let level = sizes.as_ref().map_or(mean[(row, output)], |sizes| sizes[row]);
                let variance = model_sd[(row, output)] + noise.unresolved + noise.warm_up.get(row).unwrap_or(&0.0);
                model_sd[(row, output)] = variance.sqrt();
                sd[(row, output)] = (variance + noise.variance(level)).sqrt();
            }
        }
        Ok(Simulation {
            mean,
            bands: self.has_bands().then_some((sd, model_sd)),
            warm_up: self.warm_up().min(inputs.nrows()),
        })
    }

    /// Only the expected response, which costs far less than the bands.
    pub fn simulate_mean(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.mix(inputs, false)?.0)
    }

    /// The mean, and the variance (no columns unless asked for).
    fn mix(&self, inputs: MatRef<'_, f64>, with_variance: bool) -> Result<(Mat<f64>, Mat<f64>)> {
        let groups = self.members.chunk_by(|a, b| a.lifting == b.lifting);
        let lifted = groups
            .clone()
            .map(|group| Lifted::whole(&group[0].lifting, inputs))
            .collect::<voltrain_lift::Result<Vec<_>>>()?;
        let sizes: Vec<_> = groups.map(<[Member]>::len).collect();
        let runners =
            self.members.iter().map(|member| Runner::new(member, with_variance)).collect::<Result<Vec<_>>>()?;
        let (rows, outputs) = (inputs.nrows(), self.outputs.len());
        let (mut mean, mut variance) =
            (Mat::zeros(rows, outputs), Mat::zeros(rows, if with_variance { outputs } else { 0 }));
        let block = |(runners, scratch): &mut (Vec<Runner<'_>>, Vec<Column>),
                     index,
                     mut mean: MatMut<'_, f64>,
                     mut variance: MatMut<'_, f64>| {
            let mut mixtures = vec![[Mixture::default(); BLOCK]; outputs];
            let mut runners = runners.iter_mut();
            for (rows, &size) in lifted.iter().zip(&sizes) {
                let block = rows.block(index, scratch);
                runners.by_ref().take(size).for_each(|runner| runner.add(block, mean.nrows(), &mut mixtures));
            }
            for (column, mixtures) in mean.as_mut().col_iter_mut().zip(&mixtures) {
                column.iter_mut().zip(mixtures).for_each(|(value, mixture)| *value = mixture.mean());
            }
            for (column, mixtures) in variance.as_mut().col_iter_mut().zip(&mixtures) {
                column.iter_mut().zip(mixtures).for_each(|(value, mixture)| *value = mixture.variance());
            }
        };
        let blocks = mean.par_row_chunks_mut(BLOCK).zip(variance.par_row_chunks_mut(BLOCK)).enumerate();
        blocks.with_min_len(if with_variance { 1 } else { 8 }).for_each_init(
            || (runners.clone(), Vec::new()),
            |state, (index, (mean, variance))| block(state, index, mean, variance),
        );
        let columns = mean.col_iter().chain(variance.col_iter());
        match columns.filter_map(|column| column.iter().position(|value| !value.is_finite())).min() {
            Some(row) => Err(Error::SimulationOverflow { row }),
            None => Ok((mean, variance)),
        }
    }
}

/// A member with the buffers that one thread needs to run it.
#[derive(Clone)]
struct Runner<'a> {
    member: &'a Member,
    means: Simulator,
    variances: Option<VarianceOfRows<'a>>,
}

impl<'a> Runner<'a> {
    fn new(member: &'a Member, with_variance: bool) -> Result<Self> {
        let width = member.lifting.width();
        let variances = member.posterior().filter(|_| with_variance).map(|posterior| posterior.variance_of_rows(width));
        Ok(Self { member, means: Simulator::new(member.train(), width)?, variances: variances.transpose()? })
    }

    fn add(&mut self, lifted: &[Column], samples: usize, mixtures: &mut [[Mixture; BLOCK]]) {
        let Member { weight, scalings, .. } = self.member;
        let variances = self.variances.as_mut().map(|variances| variances.block(lifted, samples));
        let outputs = self.means.outputs(lifted).iter().zip(scalings).zip(&mut mixtures[self.member.outputs()]);
        for (output, ((means, scaling), mixtures)) in outputs.enumerate() {
            for (row, (mixture, &mean)) in mixtures.iter_mut().zip(&means[..samples]).enumerate() {
                let variance = variances.as_ref().map_or(0.0, |variances| variances[row * scalings.len() + output]);
                mixture.add(*weight, scaling.undo(mean), scaling.scale * scaling.scale * variance);
            }
        }
    }
}
