//! The linear models from which lineages start.

use rayon::prelude::*;
use voltrain_statespace::{Fit, Free, Model, Parts, Subspace};

use super::basis::Integrator;
use super::bench::Bench;
use super::candidate::Candidate;
use super::work::Work;

/// Orders up to this are always tried, since a poor linear fit hides states.
const ALWAYS: usize = 6;
/// A subspace may cost this share of the budget.
const SUBSPACE_SHARE: f64 = 0.04;
/// More states must lower the score by this much to count as better.
const KNEE: f64 = 0.1;
/// The same among large models, which no later move can afford to grow.
const FINE_KNEE: f64 = 0.02;

impl Bench<'_> {
    /// At the longest four horizons that the data and the budget allow.
    pub fn subspaces(&self, work: &Work) -> Vec<Subspace> {
        let data = &self.rungs[self.top()];
        let channels = data.delays().len() + data.weights().len();
        let affordable = |&&horizon: &&usize| {
            let size = 2 * horizon * channels;
            let flops = (size * size) as f64 * (data.rows().min(40 * size) + 10 * size) as f64;
            horizon == self.tuning.horizons[0]
                || (4 * size < data.rows() && flops < SUBSPACE_SHARE * self.problem.budget)
        };
        let horizons: Vec<_> = self.tuning.horizons.iter().rev().filter(affordable).take(4).collect();
        let subspaces: Vec<_> = horizons.par_iter().filter_map(|&&horizon| Subspace::new(data, horizon).ok()).collect();
        subspaces.iter().for_each(|subspace| work.add(subspace.flops()));
        subspaces
    }

    fn starts(&self, subspaces: &[Subspace], states: usize, rung: usize, work: &Work) -> Vec<Candidate> {
        let start = |subspace: &Subspace| {
            let refined = subspace.start(&self.rungs[rung], states, states > self.tuning.most_dense).ok()?;
            work.add(refined.progress.flops);
            self.candidate(&refined.fit, rung, None, work).ok().filter(|start| self.problem.allows(&start.fit.model))
        };
        subspaces.par_iter().filter_map(start).collect()
    }

    /// The best linear model of each small order, for as long as more states help.
    pub fn small_models(&self, subspaces: &[Subspace], rung: usize, work: &Work) -> Vec<Candidate> {
        let of_order = |states: usize| self.race(self.starts(subspaces, states, rung, work), |_| Free::Needed, work);
        if let Some(states) = self.problem.states {
            return of_order(states).into_iter().collect();
        }
        let most = if self.wandering { 3 } else { ALWAYS };
        let mut models: Vec<Candidate> = (1..=most).into_par_iter().filter_map(of_order).collect();
        if !self.wandering && self.knee(&models).is_some_and(|knee| models[knee].fit.model.states() + 1 >= ALWAYS) {
            models.extend(of_order(self.tuning.most_dense));
        }
        models
    }

    /// A model with many states, if one is clearly better than `small`. Refining costs much at this size and gains
    /// little, so the order is chosen by the subspace starts alone.
    pub fn large_model(&self, subspaces: &[Subspace], small: &Candidate, work: &Work) -> Option<Candidate> {
        if self.problem.states.is_some() {
            return None;
        }
        let small = self.moved(small, self.top(), work).ok()?;
        let mut models = Vec::new();
        let knee = |models: &[Candidate]| self.first_within(models, FINE_KNEE);
        let longest = &subspaces[..subspaces.len().min(2)];
        for orders in self.tuning.large_orders.chunks(2) {
            let of_order = |&states: &usize| {
                let starts = self.starts(longest, states, self.top(), work);
                // A spare mode can have any gain at a frequency that the inputs lack.
                let calm = starts.into_iter().filter(|start| !self.runs_away(start, work));
                calm.min_by(|a, b| a.errors.log_loss().total_cmp(&b.errors.log_loss()))
            };
            let before = models.len();
            models.par_extend(orders.par_iter().filter_map(of_order));
            let best = &models[knee(&models)?];
            let behind = self.promise(best, small.colour) > self.promise(&small, small.colour) - KNEE;
            if (before > 0 && knee(&models)? + 1 < models.len())
                || (behind && (before > 0 || best.errors.log_loss() > small.errors.log_loss() - 0.02))
            {
                break;
            }
        }
        let best = models.swap_remove(knee(&models)?);
        let colour = best.colour.min(small.colour);
        (self.promise(&best, colour) < self.promise(&small, colour) - 2.0 * KNEE).then_some(best)
    }

    /// The candidate with its slowest mode made an integrator.
    pub fn integrating(&self, candidate: &Candidate, integrator: Integrator, work: &Work) -> Option<Candidate> {
        if candidate.fit.model.states() == 0 {
            return None;
        }
        let dense = Model::new(Parts { paired: false, ..candidate.fit.model.parts().clone() }).ok()?;
        let fit = integrator.impose(&Fit { model: dense, ..candidate.fit.clone() }).ok()?;
        self.refine(&Candidate { fit, integrator: Some(integrator), ..candidate.clone() }, 10, Free::Needed, work).ok()
    }

    /// The place of the first model that is about as good as any.
    pub fn knee(&self, models: &[Candidate]) -> Option<usize> {
        self.first_within(models, KNEE)
    }

    fn first_within(&self, models: &[Candidate], margin: f64) -> Option<usize> {
        let colour = models.iter().map(|model| model.colour).fold(f64::INFINITY, f64::min);
        let best = models.iter().map(|model| self.promise(model, colour)).fold(f64::INFINITY, f64::min);
        models.iter().position(|model| self.promise(model, colour) <= best + margin)
    }
}
