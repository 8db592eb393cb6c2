//! Choosing a predictor on measured records.
//!
//! Each candidate is fitted one step ahead, then run, and judged by its errors at horizons 1, 2, 4, …. The filters' noise
//! is chosen first, and then whether each output's corrector reads the inputs.

mod regression;
mod runs;
mod stretches;

use rayon::prelude::*;

use self::regression::Series;
use self::runs::{Left, Runs, Squares};
use self::stretches::{STRETCH_ROWS, Stretch};
use super::Scheme;
use crate::predictor::{Blend, LEAST_UNKNOWN, Predictor};
use crate::{Model, Record, Result};

/// The noise on the states and on the inputs that is tried, from the filter that corrects least.
const NOISES: [(f64, f64); 6] = [(1e-6, 0.0), (1e-3, 0.0), (3e-2, 0.0), (1.0, 0.0), (1e-6, 3.0), (1e-6, 1e3)];
/// The horizons that judge a candidate, and those whose deviations are kept, are 2^0 up to 2^this.
const JUDGED: usize = 4;
const KEPT: usize = 8;
/// By how much a candidate must lower the mean logarithm of the errors to replace a simpler one.
const GAIN: f64 = 0.01;
/// The most that the members' variance is taken to grow from training to new data.
const MOST_OPTIMISM: f64 = 6.0;
/// An ARX model must bring the variance below this share to count, and a blend of the two below that of either.
const WORTHWHILE: f64 = 0.95;

impl Model {
    /// The same model, having learnt from `records` how best to use measurements in [`Model::predict`] and
    /// [`Stream::measure`](crate::Stream::measure). Every fit with a posterior ends with this, on its training data.
    ///
    /// It uses at most about 8,000 rows. With too few, the errors are taken to be white, apart from an offset.
    pub fn with_errors_from(self, records: &[Record<'_>]) -> Result<Self> {
        self.check_predictable(1)?;
        let mut scheme = Scheme { predictor: self.unlearnt_predictor(), ..self.scheme()? };
        let work = scheme.parts.iter().map(|part| 2 * (part.model.states() + part.outputs.len()).pow(3)).sum();
        let stretches = stretches::choose(&self, records, work)?;
        let trainer = Trainer { model: &self, runs: Runs(stretches.iter().collect()) };
        if !scheme.parts.is_empty() {
            let half = stretches.iter().step_by(if trainer.runs.rows() > 2 * STRETCH_ROWS { 2 } else { 1 });
            scheme = Trainer { runs: Runs(half.collect()), ..trainer }.choose_filters(scheme)?;
        }
        let predictor = trainer.choose_blends(scheme)?;
        // Errors can overflow where signals are near the limits of their size.
        let valid = predictor.is_valid(self.inputs.len(), self.outputs.len());
        self.with_predictor(valid.then_some(predictor))
    }
}

struct Trainer<'a> {
    model: &'a Model,
    runs: Runs<'a>,
}

impl<'a> Trainer<'a> {
    fn choose_filters(&self, scheme: Scheme) -> Result<Scheme> {
        let judge = |&(state_noise, input_noise): &(f64, f64)| {
            let mut scheme = scheme.clone();
            scheme.predictor.state_noise = state_noise;
            scheme.predictor.input_noise = input_noise;
            let blends = self.blends(&scheme, &self.runs.left_by_filters(&scheme)?, false, JUDGED)?;
            Ok((blends.iter().map(|blend| self.loss(blend)).sum::<f64>() / blends.len() as f64, scheme))
        };
        Ok(simplest_good(NOISES.par_iter().map(judge).collect::<Result<Vec<_>>>()?).unwrap_or(scheme))
    }

    fn choose_blends(&self, mut scheme: Scheme) -> Result<Predictor> {
        let left = self.runs.left_by_filters(&scheme)?;
        for (output, blend) in scheme.predictor.blends.iter_mut().enumerate() {
            self.fit_arx(output, blend)?;
        }
        let with = |inputs: bool| self.blends(&scheme, &left, inputs, KEPT);
        let (plain, with_inputs) = rayon::join(|| with(false), || with(true));
        let better = |(plain, with_inputs): (Blend, Blend)| {
            if self.loss(&with_inputs) < self.loss(&plain) - GAIN { with_inputs } else { plain }
        };
        let blends = plain?.into_iter().zip(with_inputs?).map(better).collect();
        Ok(Predictor { blends, ..scheme.predictor })
    }

    /// The first lag of each input that a member reads.
    fn delays(&self, output: usize) -> Vec<usize> {
        let first = |input| self.model.members_of(output).map(|member| member.behaviour().lags(input).start).min();
        (0..self.model.inputs.len()).map(|input| first(input).unwrap_or(0)).collect()
    }

    /// With the members' delays, or with the least that a plant can have if that fits better. An input is not read
    /// at lag 0 unless they read it, since that could let in the answer of a controller.
    fn fit_arx(&self, output: usize, blend: &mut Blend) -> Result<()> {
        let known = || self.runs.0.iter().flat_map(|of| of.measured.col_as_slice(output)).filter(|y| !y.is_nan());
        let centre = known().sum::<f64>() / known().count().max(1) as f64;
        let series = |stretch: &&'a Stretch<'a>| Series {
            errors: stretch.measured.col_as_slice(output).iter().map(|value| value - centre).collect(),
            inputs: stretch.inputs,
        };
        let series: Vec<_> = self.runs.0.iter().map(series).collect();
        let delays = self.delays(output);
        let prompt = delays.iter().map(|&delay| delay.clamp(self.model.lead, self.model.lead + 1)).collect();
        let mut choices = vec![delays, prompt];
        choices.dedup();
        let fitted = choices.iter().map(|delays| regression::fit(&series, delays)).collect::<Result<Vec<_>>>()?;
        let fitted = fitted.into_iter().flatten().map(|arx| (arx.deviation.ln(), arx));
        if let Some(arx) = simplest_good(fitted.collect()) {
            blend.arx = arx;
            blend.centre = centre;
        }
        Ok(())
    }

    /// Those of `scheme` with correctors for what is `left`, and with tables up to a horizon of 2^`last`.
    fn blends(&self, scheme: &Scheme, left: &[Left<'_>], inputs: bool, last: usize) -> Result<Vec<Blend>> {
        let mut scheme = scheme.clone();
        for (output, (blend, left)) in scheme.predictor.blends.iter_mut().zip(left).enumerate() {
            let delays = if inputs { self.delays(output) } else { Vec::new() };
            let Some(own) = regression::fit(&left.series, &delays)? else { continue };
            let doubt = |share: f64| left.doubts[(share * (left.doubts.len() - 1) as f64) as usize];
            blend.white_share = (regression::white_share(&own.weights) / (1.0 + doubt(0.5))).min(1.0 - LEAST_UNKNOWN);
            blend.usual_doubt = 0.01 + 1.01 * doubt(0.98);
            blend.own = own;
        }
        let squares = self.runs.squares(&scheme, last)?;
        for (output, (blend, squares)) in scheme.predictor.blends.iter_mut().zip(squares).enumerate() {
            self.tabulate(output, blend, &squares);
        }
        Ok(scheme.predictor.blends)
    }

    /// Gives each horizon the share of the ARX model that has the least variance, and that variance.
    ///
    /// The members were fitted to these rows, and do worse on new ones by about as much as they did on held-out ones.
    /// That counts as far as the error at a horizon has grown towards that of a simulation.
    fn tabulate(&self, output: usize, blend: &mut Blend, squares: &[Squares]) {
        let Some(first) = squares.first() else { return };
        let fit = &self.model.summary.outputs[output];
        let optimism = fit.held_out_rmse.filter(|&held_out| held_out > fit.training_rmse);
        let optimism = optimism.map_or(1.0, |held_out| (held_out / fit.training_rmse).powi(2).min(MOST_OPTIMISM));
        let mut highest = f64::EPSILON * self.model.scale_of(output);
        let has_arx = !blend.arx.taps.is_empty();
        let entry = |&Squares { own, arx, cross }: &Squares| {
            let own = own * (1.0 + (optimism - 1.0) * (own.sqrt() / fit.training_rmse).min(1.0));
            let variance =
                |share: f64| (1.0 - share).powi(2) * own + share * (share * arx + 2.0 * (1.0 - share) * cross);
            let best = ((own - cross) / (own + arx - 2.0 * cross)).clamp(0.0, 1.0);
            let better = |simpler: f64, other: f64| {
                if has_arx && variance(other) < WORTHWHILE * variance(simpler) { other } else { simpler }
            };
            let share = [1.0, best].into_iter().fold(0.0, better);
            highest = highest.max(variance(share).sqrt());
            (share, highest)
        };
        (blend.arx_shares, blend.deviations) = squares.iter().map(entry).unzip();
        blend.white_share *= (first.own / blend.deviations[0].powi(2)).min(1.0);
    }

    /// The mean logarithm of the errors at the judged horizons, allowing for weights that were fitted to the same rows.
    fn loss(&self, blend: &Blend) -> f64 {
        let judged = &blend.deviations[..blend.deviations.len().min(JUDGED + 1)];
        let mean = judged.iter().map(|deviation| deviation.ln()).sum::<f64>() / judged.len() as f64;
        mean + blend.own.parameters() as f64 / self.runs.rows().max(1) as f64
    }
}

/// Of candidates with their losses, from the simplest: the first that is within [`GAIN`] of the best.
fn simplest_good<T>(candidates: Vec<(f64, T)>) -> Option<T> {
    let least = candidates.iter().map(|(loss, _)| *loss).fold(f64::INFINITY, f64::min);
    candidates.into_iter().find(|(loss, _)| *loss <= least + GAIN).map(|(_, candidate)| candidate)
}
