//! The paper's experiment on the Cascaded Tanks record: its Table 1, and the two settings that it does not vary.

use std::path::Path;

use anyhow::{Context, Result};
use faer::Mat;
use rayon::prelude::*;
use voltrain::bayes::{Inference, Prior as CorePrior};
use voltrain::lift::{Lifted, StoredRows};
use voltrain::mvals::Data;
use voltrain::{Method, Model, Prior, Volterra};

use super::Split;
use super::score::{mean, quantile};
use crate::table::{Table, percent, short};

const MEMORY: usize = 95;
pub(super) const PRECISION: f64 = 20_000.0;
pub(super) const NOISE_VARIANCE: f64 = 0.0165;
pub(super) const SEEDS: u64 = 10;

/// The rank, and the errors of MVALS and BAMVALS in the paper's Table 1.
const PUBLISHED: [(usize, &str, &str); 8] = [
    (3, "0.96 ± 0.06", "0.99 ± 0.51"),
    (6, "1.63 ± 0.35", "0.78 ± 0.11"),
    (9, "5.02 ± 1.87", "0.96 ± 0.35"),
    (12, "256 ± 70", "0.82 ± 0.05"),
    (24, "8471 ± 6295", "0.67 ± 0.01"),
    (48, "2498 ± 1", "0.63 ± 0.00"),
    (72, "2501 ± 0", "0.63 ± 0.00"),
    (96, "3073 ± 0", "0.63 ± 0.00"),
];

/// The paper's settings for a method and a rank.
pub fn paper_settings(method: Method, rank: usize) -> Volterra {
    let settings = Volterra::new().method(method).order(2).memory(MEMORY).rank(rank);
    match method {
        Method::Mvals => settings,
        _ => settings.prior(Prior::Tikhonov).precision(PRECISION).noise_variance(NOISE_VARIANCE),
    }
}

/// The test error for each of ten seeds.
pub fn paper_errors(tanks: &Split, method: Method, rank: usize) -> Result<Vec<f64>> {
    let settings = paper_settings(method, rank);
    (0..SEEDS).into_par_iter().map(|seed| tanks.error_of(&tanks.fit(&settings.clone().seed(seed))?)).collect()
}

impl Split {
    /// The Cascaded Tanks record, scored as in the paper: from the first row with a full history.
    pub fn paper(folder: &Path) -> Result<Self> {
        let tanks = Self::load(folder, "cascaded tanks")?;
        Ok(Self { scored: MEMORY - 1..tanks.scored.end, ..tanks })
    }

    /// Steps 2 and 3 of Algorithm 1 on a model fitted under the paper's conventions: the mean, and the standard
    /// deviation of equation (16) without and with the noise. `core` counts from 1.
    pub(super) fn bands(&self, model: &Model, core: usize, precision: f64, noise: f64) -> Result<[Mat<f64>; 3]> {
        let member = model.members()[0].as_train().context("the member is no train")?;
        let rows = Lifted::whole(member.lifting(), self.train[0].as_ref())?;
        let targets = StoredRows::from_mat(self.train[1].as_ref());
        let prior = CorePrior::Tikhonov { precision };
        let posterior =
            Inference::new(noise).of_core(member.train(), core - 1, &Data::new(&rows, &targets)?, &prior)?;
        let prediction = posterior.predict(&Lifted::whole(member.lifting(), self.test[0].as_ref())?)?;
        let root = |variance: &Mat<f64>| Mat::from_fn(variance.nrows(), 1, |n, _| variance[(n, 0)].sqrt());
        let model_sd = root(&prediction.model_variance);
        let sd = root(&prediction.measurement_variance());
        Ok([prediction.mean, model_sd, sd])
    }

    /// One model for each of the first `seeds`.
    pub(super) fn models(&self, settings: &Volterra, seeds: u64) -> Result<Vec<Model>> {
        (0..seeds).into_par_iter().map(|seed| self.fit(&settings.clone().seed(seed))).collect()
    }
}

/// The mean and standard deviation of the test error over ten seeds, beside the paper's.
pub fn table1(folder: &Path) -> Result<Table> {
    let tanks = Split::paper(folder)?;
    let mut table = Table::new("rank | MVALS, paper | `mvals` | BAMVALS, paper | `bamvals` | `map`");
    for (rank, mvals, bamvals) in PUBLISHED {
        let ours = |method| {
            let errors = paper_errors(&tanks, method, rank)?;
            let centre = mean(&errors);
            let squares: f64 = errors.iter().map(|error| (error - centre).powi(2)).sum();
            let digits = if centre < 100.0 { 2 } else { 0 };
            anyhow::Ok(format!("{centre:.digits$} ± {:.digits$}", (squares / (errors.len() - 1) as f64).sqrt()))
        };
        let our_mvals = ours(Method::Mvals)?;
        let our_bamvals = ours(Method::Bamvals)?;
        let our_map = ours(Method::Map)?;
        table.push(format!("{rank} | {mvals} | {our_mvals} | {bamvals} | {our_bamvals} | {our_map}"));
    }
    Ok(table)
}

/// How the position of the Bayesian core, and then the noise variance, change the error and the bands.
pub fn study(folder: &Path) -> Result<[Table; 2]> {
    const STUDY_SEEDS: u64 = 5;
    let tanks = Split::paper(folder)?;
    let medians = |models: &[Model], core, precision, noise| {
        let score = |model| {
            let bands = tanks.bands(model, core, precision, noise)?;
            let [mean, model_sd, sd] = bands.each_ref().map(Mat::as_ref);
            let width = tanks.average(|at| model_sd[at]);
            let nll = tanks.nll(mean, sd);
            Ok([tanks.rmse(mean), width, tanks.coverage(mean, model_sd), tanks.coverage(mean, sd), nll])
        };
        let scores: Vec<_> = models.iter().map(score).collect::<Result<_>>()?;
        let [rmse, width, model_coverage, coverage, nll] =
            std::array::from_fn(|k| quantile(scores.iter().map(|score| score[k]).collect(), 0.5));
        anyhow::Ok([short(rmse), short(width), percent(model_coverage), percent(coverage), short(nll)].join(" | "))
    };

    let mut cores = Table::new(
        "method | order | rank | core | weights | RMSE | `model_sd` | in its 95% band | in that of `sd` | NLL",
    );
    for (name, start) in [(Method::Bamvals, Method::Mvals), (Method::Map, Method::Map)] {
        for (order, rank) in [(2, 6), (2, 48), (3, 4)] {
            let models = tanks.models(&paper_settings(start, rank).order(order), STUDY_SEEDS)?;
            for core in 1..=order {
                let weights =
                    models[0].members()[0].as_train().context("the member is no train")?.train().core(core - 1).size();
                let scores = medians(&models, core, PRECISION, NOISE_VARIANCE)?;
                cores.push(format!("`{name}` | {order} | {rank} | {core} | {weights} | {scores}"));
            }
        }
    }

    let mut noises = Table::new("σ² | λ | σ²λ | RMSE | `model_sd` | in its 95% band | in that of `sd` | NLL");
    let models = tanks.models(&paper_settings(Method::Mvals, 48), STUDY_SEEDS)?;
    let same_precision = [0.1, 1.0, 10.0, 25.0, 100.0].map(|factor| (factor, PRECISION));
    let same_ridge = [0.1, 10.0, 25.0, 100.0].map(|factor| (factor, PRECISION / factor));
    for (factor, precision) in same_precision.into_iter().chain(same_ridge) {
        let noise = factor * NOISE_VARIANCE;
        let scores = medians(&models, 2, precision, noise)?;
        noises.push(format!("{} | {precision:.0} | {:.0} | {scores}", short(noise), noise * precision));
    }
    Ok([cores, noises])
}
