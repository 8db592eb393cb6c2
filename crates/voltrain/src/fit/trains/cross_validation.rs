//! One candidate, fitted in every fold and scored on the rows held out.

use std::sync::Arc;

use faer::Mat;
use rayon::prelude::*;
use voltrain_lift::{Bound, Lifted, Lifting, Span, StoredRows, simulate};
use voltrain_mvals::{Data, MatrixFree, Ridge, Shape, Sweeps, raise_order, raise_ranks, solve_core};
use voltrain_tt::TensorTrain;

use super::anchors::Anchored;
use super::candidate::Candidate;
use super::features::{Features, Recipe};
use crate::fit::data::thinned;
use crate::fit::linear::{LinearStage, Response, Window};
use crate::fit::search::{HeldOut, Score, mean};
use crate::fit::tuning::TUNING;
use crate::plan::{Given, RELAXATION};
use crate::progress::Watch;
use crate::{Plan, Result, train_multiply_adds};

/// A candidate with its fit in each fold.
#[derive(Clone)]
pub(super) struct Validated {
    pub candidate: Candidate,
    pub fits: Vec<FoldFit>,
    pub score: Score,
    /// The work that it took, in flops.
    pub cost: f64,
}

#[derive(Clone)]
pub(super) struct FoldFit {
    pub features: Arc<Features>,
    pub train: TensorTrain,
}

/// A train fitted to some rows.
pub(super) struct Fitted {
    pub train: TensorTrain,
    /// A line needs none.
    pub bound: Option<Bound>,
    pub sweeps: f64,
}

/// The most rows and sweeps of a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Depth {
    pub rows: usize,
    pub sweeps: usize,
}

/// What all trials for one output share.
pub(in crate::fit) struct CrossValidation<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) stage: &'a LinearStage<'a>,
    pub(super) held_out: &'a HeldOut,
    /// The linear response in each fold.
    pub(super) responses: Vec<Arc<Response>>,
}

impl<'a> CrossValidation<'a> {
    pub(in crate::fit) fn new(plan: &'a Plan<'a>, stage: &'a LinearStage<'a>, held_out: &'a HeldOut) -> Result<Self> {
        let response = |fold| Response::new(&stage.linear, &stage.window, Some(fold)).map(Arc::new);
        let responses = (0..stage.window.folds.len()).into_par_iter().map(response).collect::<Result<_>>()?;
        Ok(Self { plan, stage, held_out, responses })
    }

    pub(super) fn given(&self) -> &'a Given<'a> {
        &self.plan.given
    }

    pub(super) fn window(&self) -> &'a Window<'a> {
        &self.stage.window
    }

    /// The features of a recipe in each fold. They hold a linear response, so each fold needs its own for its
    /// held-out rows to be unseen.
    pub(super) fn features(
        &self,
        recipe: &Recipe,
        responses: Vec<Arc<Response>>,
        most: usize,
    ) -> Result<Vec<Arc<Features>>> {
        let features = |response| Ok(Arc::new(Features::new(self.given(), self.window(), recipe, response, most)?));
        responses.into_par_iter().map(features).collect()
    }

    /// The flops of [`Self::features`]: a few products of the lags' moments, and an eigendecomposition.
    pub(super) fn features_cost(&self, recipe: &Recipe, most: usize) -> f64 {
        let lags = self.lags(recipe) as f64;
        let most = most as f64;
        self.window().folds.len() as f64 * most * (60.0 * lags * lags + 1000.0 * most * most)
    }

    /// The response of `trial` in each fold, corrected by what its train leaves unexplained.
    pub(super) fn sharpened(&self, trial: &Validated) -> Result<Vec<Arc<Response>>> {
        let window = self.window();
        let records = &self.window().signals.records;
        let scaling = window.signals.outputs[0].scaling();
        let folds = trial.fits.par_iter().enumerate().map(|(fold, FoldFit { features, train })| {
            let lifting = features.lifting(window, trial.candidate.features, trial.candidate.scale)?;
            let rows = Lifted::new(&lifting, records, &window.folds[fold].fitted)?;
            let targets = rows.targets(records, |_, y| scaling.apply(y))?;
            let simulated = simulate(train, &rows)?;
            let residuals =
                StoredRows::from_fn(simulated.nrows(), 1, |row, _| targets.get(row, 0) - simulated[(row, 0)]);
            Ok(Arc::new(features.response.sharpened(&self.stage.linear, window, fold, &residuals)?))
        });
        folds.collect()
    }

    fn lags(&self, recipe: &Recipe) -> usize {
        recipe.prior.reach(self.window()).memory * self.window().lags.inputs()
    }

    /// For each sample, as [`Member::multiply_adds`](crate::Member::multiply_adds) will count them. The features of a
    /// linear train fold into one.
    fn multiply_adds(&self, candidate: &Candidate) -> Result<usize> {
        let features = if candidate.order == 1 { 1 } else { candidate.features };
        let inputs = self.window().signals.wiring().0.len();
        let memory = candidate.recipe.prior.reach(self.window()).memory;
        let lifting = Lifting::new(inputs, memory)?.with_basis(Mat::zeros(inputs * memory, features))?;
        Ok(train_multiply_adds(&lifting, self.shape(candidate, 1 + features)?.ranks(), candidate.order > 1))
    }

    /// With as many of its features as the most multiply-adds allow, but at least one.
    pub(super) fn within_cost(&self, mut candidate: Candidate) -> Result<Candidate> {
        let may_shrink = |candidate: &Candidate| candidate.order > 1 && candidate.features > 1;
        while may_shrink(&candidate) && self.multiply_adds(&candidate)? > self.held_out.most_size {
            candidate.features -= 1;
        }
        Ok(candidate)
    }

    /// No more than there are rows to learn their products from.
    pub(super) fn most_features(&self) -> usize {
        (self.window().count().sqrt() as usize).min(TUNING.trains.most_features)
    }

    fn shape(&self, candidate: &Candidate, width: usize) -> Result<Shape> {
        let given = self.given().ranks.filter(|ranks| ranks.len() > 1 && candidate.order > 1);
        Ok(Shape::new(1, width, candidate.order, given.unwrap_or(&[candidate.rank]))?)
    }

    /// With the precision given, a candidate's `ridge` stands for the noise variance.
    pub(super) fn solver(&self, candidate: &Candidate) -> MatrixFree {
        let ridge = match self.given().precision {
            Some(precision) => precision * self.given_noise().unwrap_or(candidate.ridge),
            None => candidate.ridge * candidate.linear_variance(),
        };
        MatrixFree { ridge, steps: TUNING.trains.solver_steps }
    }

    /// In scaled units.
    pub(super) fn given_noise(&self) -> Option<f64> {
        self.given().noise_variance.map(|noise| noise / self.window().signals.outputs[0].scaling().scale.powi(2))
    }

    /// The flops of one sweep in every fold.
    pub(super) fn sweep_cost(&self, candidate: &Candidate, rows: usize) -> Result<f64> {
        let rows = rows.min(Span::count(&self.window().folds[0].fitted));
        let shape = self.shape(candidate, 1 + candidate.features)?;
        Ok(self.window().folds.len() as f64 * shape.sweep_cost(rows, &self.solver(candidate)))
    }

    /// Fits `candidate` in each fold, over `features`, starting from `parent` or from scratch.
    pub(super) fn run(
        &self,
        candidate: Candidate,
        features: Vec<Arc<Features>>,
        parent: Option<&Validated>,
        depth: Depth,
        seed: u64,
        watch: Watch<'_>,
    ) -> Result<Validated> {
        let bytes = self
            .shape(&candidate, 1 + candidate.features)?
            .bytes(Span::count(&self.window().rows), &self.solver(&candidate));
        self.plan.check_memory(bytes * features.len() as f64, "rank or the order")?;
        let folds = features.into_par_iter().zip(&self.window().folds).enumerate().map(|(index, (features, fold))| {
            let parent = parent.map(|parent| (&parent.candidate, &parent.fits[index]));
            let lifting = features.lifting(self.window(), candidate.features, candidate.scale)?;
            let start = self.start(&candidate, &features, parent, seed)?;
            let Fitted { train, bound, sweeps } = self.fit(&candidate, &lifting, start, &fold.fitted, depth, watch)?;
            let rows = Lifted::new(&lifting, &self.window().signals.records, &fold.held_out)?;
            let simulated = match bound {
                Some(bound) => bound.simulate(&train, &rows)?,
                None => simulate(&train, &rows)?.col_as_slice(0).to_vec(),
            };
            Ok((FoldFit { features, train }, (simulated, sweeps)))
        });
        let (fits, results): (Vec<_>, Vec<_>) = folds.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let simulated: Arc<[f64]> = results.iter().flat_map(|(simulated, _)| simulated).copied().collect();
        let cost = mean(results.iter().map(|(_, sweeps)| *sweeps)) * self.sweep_cost(&candidate, depth.rows)?;
        let size = self.multiply_adds(&candidate)?;
        Ok(Validated { candidate, fits, score: self.held_out.score(simulated, size), cost })
    }

    /// A train for `candidate` that computes as nearly as it can what `parent` does.
    pub(super) fn start(
        &self,
        candidate: &Candidate,
        features: &Features,
        parent: Option<(&Candidate, &FoldFit)>,
        seed: u64,
    ) -> Result<TensorTrain> {
        let shape = self.shape(candidate, 1 + candidate.features.min(features.count()))?;
        let Some((old, FoldFit { features: old_features, train })) = parent else {
            return Ok(shape.constant_start(seed)?);
        };
        let mut train =
            features.adopt(self.window(), (candidate.features, candidate.scale), train, (old_features, old.scale))?;
        // Fewer features may allow lower ranks; a round trip of the centre finds them.
        [train.order() - 1, 0].into_iter().try_for_each(|centre| train.orthogonalise(centre))?;
        Ok(raise_ranks(&raise_order(&train, candidate.order)?, shape.ranks(), seed)?)
    }

    pub(super) fn fit(
        &self,
        candidate: &Candidate,
        lifting: &Lifting,
        start: TensorTrain,
        rows: &[Span],
        depth: Depth,
        watch: Watch<'_>,
    ) -> Result<Fitted> {
        let records = &self.window().signals.records;
        let scaling = self.window().signals.outputs[0].scaling();
        let lifted = Lifted::new(lifting, records, &thinned(rows, depth.rows))?.for_many_passes();
        let solver = self.solver(candidate);
        let targets = lifted.targets(records, |_, y| scaling.apply(y))?;
        let (anchored, anchored_targets) =
            Anchored::new(&lifted, &targets, solver.ridge / candidate.linear_variance(), candidate.order);
        let defaults = Sweeps { relaxation: RELAXATION, ..Sweeps::default() };
        let most = self.given().sweeps.unwrap_or(depth.sweeps);
        let tolerance = self.given().tolerance.unwrap_or(defaults.tolerance);
        let sweeps = Sweeps { most, tolerance, ..defaults };
        let data = Data::new(&anchored, &anchored_targets)?;
        let fit = watch.sweep("searching for a structure", &sweeps, start, &data, &solver)?;
        let data = Data::new(&lifted, &targets)?;
        let bound = (candidate.order > 1).then(|| self.bound(candidate, &fit.train, &data)).transpose()?;
        Ok(Fitted { train: fit.train, bound, sweeps: fit.history.len() as f64 / 2.0 })
    }

    /// Its linear part is the linear model over the same features.
    fn bound(&self, candidate: &Candidate, train: &TensorTrain, data: &Data<'_>) -> Result<Bound> {
        let rows = data.rows();
        let mut linear = Shape::new(1, rows.width(), 1, &[])?.constant_start(0)?;
        solve_core(&mut linear, 0, data, &Ridge::new(self.stage.linear.ridge * candidate.scale.powi(2)))?;
        Ok(Bound::around(train, linear.core(0).data().to_vec(), rows, data.targets())?)
    }
}
