//! One candidate, fitted in every fold and scored on the rows held out.

use std::sync::Arc;

use rayon::prelude::*;
use voltrain_lift::{Lifted, Lifting, Span, StoredRows, simulate};
use voltrain_mvals::{Data, MatrixFree, Shape, Sweeps, raise_order, raise_ranks};
use voltrain_tt::TensorTrain;

use super::anchors::Anchored;
use super::bands::mean;
use super::candidate::Candidate;
use super::features::{Features, Recipe};
use super::linear::Linear;
use super::response::Response;
use super::window::Window;
use crate::fit::folds::thinned;
use crate::fit::{RELAXATION, Watch};
use crate::{Result, Volterra};

/// No train sees more: the cost of a fit grows with them, and weaker axes seldom matter.
pub(super) const MOST_FEATURES: usize = 64;
/// Conjugate-gradient steps per core. The features are uncorrelated, so the first few gain nearly all there is.
const STEPS: usize = 3;

/// A candidate with its fits.
#[derive(Clone)]
pub(super) struct Trial {
    pub candidate: Candidate,
    /// The features and the train of each fold.
    pub fits: Vec<(Arc<Features>, TensorTrain)>,
    /// The scaled output simulated in the held-out rows of all folds.
    pub simulated: Arc<[f64]>,
    /// See [`Bench::loss`].
    pub loss: f64,
    /// The multiply-adds per simulated sample.
    pub size: usize,
    /// The loss times the [`Bench::dearness`] of that size.
    pub merit: f64,
    /// The work that it took, in flops.
    pub cost: f64,
}

/// The most rows and sweeps of a fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Depth {
    pub rows: usize,
    pub sweeps: usize,
}

/// What all trials for one output share.
pub(super) struct Bench<'a> {
    pub settings: &'a Volterra,
    pub window: &'a Window<'a>,
    pub linear: &'a Linear,
    /// The linear response in each fold.
    pub responses: Vec<Arc<Response>>,
    /// The scaled output measured in the held-out rows of all folds.
    pub measured: Vec<f64>,
}

impl<'a> Bench<'a> {
    pub fn new(settings: &'a Volterra, window: &'a Window<'a>, linear: &'a Linear) -> Result<Self> {
        let responses =
            (0..window.folds.len()).into_par_iter().map(|fold| Response::new(linear, window, Some(fold)).map(Arc::new));
        let (records, scaling) = (&window.signals.records, window.signals.outputs[0].scaling());
        let spans = window.folds.iter().flat_map(|fold| &fold.held_out);
        let measured =
            spans.flat_map(|span| span.rows.clone().map(|row| scaling.apply(records[span.record].outputs()[(row, 0)])));
        Ok(Self {
            settings,
            window,
            linear,
            responses: responses.collect::<Result<_>>()?,
            measured: measured.collect(),
        })
    }

    /// The features of a recipe in each fold. They hold a linear response, so each fold needs its own for its
    /// held-out rows to be unseen.
    pub fn features(&self, recipe: &Recipe, responses: Vec<Arc<Response>>, most: usize) -> Result<Vec<Arc<Features>>> {
        let features = |response| Ok(Arc::new(Features::new(self.settings, self.window, recipe, response, most)?));
        responses.into_par_iter().map(features).collect()
    }

    /// The flops of [`Bench::features`]: a few products of the lags' moments, and an eigendecomposition.
    pub fn features_cost(&self, recipe: &Recipe, most: usize) -> f64 {
        let (lags, most) = (self.lags(recipe) as f64, most as f64);
        self.window.folds.len() as f64 * most * (60.0 * lags * lags + 1000.0 * most * most)
    }

    /// The response of `trial` in each fold, corrected by what its train leaves unexplained.
    pub fn sharpened(&self, trial: &Trial) -> Result<Vec<Arc<Response>>> {
        let (window, records) = (self.window, &self.window.signals.records);
        let scaling = window.signals.outputs[0].scaling();
        let folds = trial.fits.par_iter().enumerate().map(|(fold, (features, train))| {
            let lifting = features.lifting(window, trial.candidate.features, trial.candidate.scale)?;
            let rows = Lifted::new(&lifting, records, &window.folds[fold].fitted)?;
            let (targets, simulated) = (rows.targets(records, |_, y| scaling.apply(y))?, simulate(train, &rows)?);
            let residuals =
                StoredRows::from_fn(simulated.nrows(), 1, |row, _| targets.get(row, 0) - simulated[(row, 0)]);
            Ok(Arc::new(features.response.sharpened(self.linear, window, fold, &residuals)?))
        });
        folds.collect()
    }

    fn lags(&self, recipe: &Recipe) -> usize {
        recipe.prior.reach(self.window).memory * self.window.lags.inputs()
    }

    /// No more than there are rows to learn their products from.
    pub fn most_features(&self) -> usize {
        (self.window.count().sqrt() as usize).min(MOST_FEATURES)
    }

    fn shape(&self, candidate: &Candidate, width: usize) -> Result<Shape> {
        let given = self.settings.ranks.as_ref().filter(|ranks| ranks.len() > 1 && candidate.order > 1);
        Ok(Shape::new(1, width, candidate.order, given.unwrap_or(&vec![candidate.rank]))?)
    }

    /// With the precision given, a candidate's `ridge` stands for the noise variance.
    pub fn solver(&self, candidate: &Candidate) -> MatrixFree {
        let ridge = match self.settings.precision {
            Some(precision) => precision * self.given_noise().unwrap_or(candidate.ridge),
            None => candidate.ridge * linear_variance(candidate),
        };
        MatrixFree { ridge, steps: STEPS }
    }

    /// In scaled units.
    pub fn given_noise(&self) -> Option<f64> {
        self.settings.noise_variance.map(|noise| noise / self.window.signals.outputs[0].scaling().scale.powi(2))
    }

    /// The flops of one sweep in every fold.
    pub fn sweep_cost(&self, candidate: &Candidate, rows: usize) -> Result<f64> {
        let (rows, shape) =
            (rows.min(Span::count(&self.window.folds[0].fitted)), self.shape(candidate, 1 + candidate.features)?);
        Ok(self.window.folds.len() as f64 * shape.sweep_cost(rows, &self.solver(candidate)))
    }

    /// Fits `candidate` in each fold, over `features`, starting from `parent` or from scratch.
    pub fn run(
        &self,
        candidate: Candidate,
        features: Vec<Arc<Features>>,
        parent: Option<&Trial>,
        (depth, seed): (Depth, u64),
        watch: Watch<'_>,
    ) -> Result<Trial> {
        let bytes = self
            .shape(&candidate, 1 + candidate.features)?
            .bytes(Span::count(&self.window.rows), &self.solver(&candidate));
        self.settings.check_memory(bytes * features.len() as f64, "rank or the order")?;
        let folds = features.into_par_iter().zip(&self.window.folds).enumerate().map(|(index, (features, fold))| {
            let parent = parent.map(|parent| (&parent.candidate, &parent.fits[index]));
            let lifting = features.lifting(self.window, candidate.features, candidate.scale)?;
            let start = self.start(&candidate, &features, parent, seed)?;
            let (train, sweeps) = self.fit(&candidate, &lifting, start, &fold.fitted, depth, watch)?;
            let simulated = simulate(&train, &Lifted::new(&lifting, &self.window.signals.records, &fold.held_out)?)?;
            Ok(((features, train), (simulated, sweeps)))
        });
        let (fits, results): (Vec<_>, Vec<_>) = folds.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let simulated: Arc<[f64]> =
            results.iter().flat_map(|(simulated, _)| simulated.col_as_slice(0)).copied().collect();
        let cost = mean(results.iter().map(|(_, sweeps)| *sweeps)) * self.sweep_cost(&candidate, depth.rows)?;
        let (loss, size) =
            (self.loss(&simulated), self.lags(&candidate.recipe) * candidate.features + fits[0].1.parameters());
        Ok(Trial { candidate, fits, simulated, loss, size, merit: loss * self.dearness(size), cost })
    }

    /// A train for `candidate` that computes as nearly as it can what `parent` does.
    pub fn start(
        &self,
        candidate: &Candidate,
        features: &Features,
        parent: Option<(&Candidate, &(Arc<Features>, TensorTrain))>,
        seed: u64,
    ) -> Result<TensorTrain> {
        let shape = self.shape(candidate, 1 + candidate.features.min(features.count()))?;
        let Some((old, (old_features, train))) = parent else { return Ok(shape.constant_start(seed)?) };
        let mut train =
            features.adopt(self.window, (candidate.features, candidate.scale), train, (old_features, old.scale))?;
        // Fewer features may allow lower ranks; a round trip of the centre finds them.
        [train.order() - 1, 0].into_iter().try_for_each(|centre| train.orthogonalise(centre))?;
        Ok(raise_ranks(&raise_order(&train, candidate.order)?, shape.ranks(), seed)?)
    }

    /// The train fitted to `rows`, and the sweeps that took.
    pub fn fit(
        &self,
        candidate: &Candidate,
        lifting: &Lifting,
        start: TensorTrain,
        rows: &[Span],
        depth: Depth,
        watch: Watch<'_>,
    ) -> Result<(TensorTrain, f64)> {
        let (records, scaling) = (&self.window.signals.records, self.window.signals.outputs[0].scaling());
        let (lifted, solver) =
            (Lifted::new(lifting, records, &thinned(rows, depth.rows))?.for_many_passes(), self.solver(candidate));
        let targets = lifted.targets(records, |_, y| scaling.apply(y))?;
        let (lifted, targets) =
            Anchored::new(lifted, &targets, solver.ridge / linear_variance(candidate), candidate.order);
        let defaults = Sweeps { relaxation: RELAXATION, ..Sweeps::default() };
        let (most, tolerance) =
            (self.settings.sweeps.unwrap_or(depth.sweeps), self.settings.tolerance.unwrap_or(defaults.tolerance));
        let (sweeps, data) = (Sweeps { most, tolerance, ..defaults }, Data::new(&lifted, &targets)?);
        let fit = watch.sweep("searching for a structure", &sweeps, start, &data, &solver)?;
        Ok((fit.train, fit.history.len() as f64 / 2.0))
    }
}

/// The variance of the linear part of the output when every weight has variance 1.
fn linear_variance(candidate: &Candidate) -> f64 {
    candidate.order as f64 * candidate.scale.powi(2)
}
