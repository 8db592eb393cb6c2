//! From the winner of a race to a trial: settling it, and simulating the held-out rows.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use voltrain_statespace::lift::Span;
use voltrain_statespace::{Error, Fit, Free, Refinement, Result};

use super::bench::Bench;
use super::candidate::Candidate;
use super::errors::Errors;
use super::trial::{Judged, Outcome, Trial};
use super::tuning::Tuning;
use super::work::Work;

/// What running away adds to the merit of a model that is to be changed further.
const RUNAWAY: f64 = 0.6;

/// A candidate that a lineage may go on from.
pub struct Lead {
    pub candidate: Candidate,
    /// On the scale of a score.
    pub merit: f64,
}

impl Bench<'_> {
    /// Refines `winner` and judges it, unless it promises less than its `parent` on the same rung. Beside the trial it
    /// gives the candidate, if that is worth going on from.
    pub fn trial(
        &self,
        origin: &'static str,
        winner: &Candidate,
        parent: Option<&Candidate>,
        work: &Work,
    ) -> (Trial, Option<Lead>) {
        let logged = |outcome| Trial::new(origin, &winner.fit.model, work, outcome);
        let refined = self.refine(winner, self.tuning.steps, Free::Needed, work);
        if let (Ok(candidate), Some(parent)) = (&refined, parent) {
            let colour = candidate.colour.min(parent.colour);
            if self.promise(candidate, colour) > self.promise(parent, colour) + self.tuning.success {
                return (logged(Outcome::Outrun), None);
            }
        }
        let Ok(candidate) = refined.and_then(|candidate| self.settle(candidate, work)) else {
            return (logged(Outcome::Diverged), None);
        };
        let judged = self.judge(&candidate, work).ok();
        // A short record's folds are too noisy to steer by, and a further move often cures a model that runs away.
        let promise = self.promise(&candidate, candidate.colour);
        let merit = match &judged {
            Some(judged) if self.folds_hidden => judged.score,
            Some(judged) => promise + (judged.score - promise).min(RUNAWAY) / 2.0,
            None if self.wandering => f64::INFINITY,
            None => promise + RUNAWAY,
        };
        let outcome = judged.map_or(Outcome::Diverged, |judged| Outcome::Judged(Box::new(judged)));
        (logged(outcome), Some(Lead { candidate, merit }))
    }

    pub fn linear_trials(&self, models: &[Candidate], work: &Work) -> Vec<Trial> {
        let trial = |model| self.trial("linear", model, None, &Work::default()).0;
        let trials: Vec<Trial> = models.par_iter().map(trial).collect();
        trials.iter().for_each(|trial| work.add(trial.flops));
        trials
    }

    /// Simulates each fold, unbroken from the start of its records.
    pub fn judge(&self, candidate: &Candidate, work: &Work) -> Result<Judged> {
        if self.runs_away(candidate, work) {
            return Err(Error::Diverged);
        }
        let simulate = |fold: &Vec<Span>| Ok(self.simulate(&self.without(candidate, fold, work)?, fold, work));
        let folds: Vec<Mat<f64>> = self.problem.folds.par_iter().map(simulate).collect::<Result<_>>()?;
        let held_out = stacked(folds.iter().map(Mat::as_ref));
        let measured = |span: &Span| self.problem.records[span.record].outputs().get(span.rows.clone(), ..);
        let errors = stacked(self.problem.folds.iter().flatten().map(measured)) - &held_out;
        let log_loss = Errors::new(errors.as_ref()).log_loss();
        if !(held_out.norm_max() < self.tuning.loud_ceiling * self.ceiling && log_loss.is_finite()) {
            return Err(Error::Diverged);
        }
        let expected = self.expected(candidate, candidate.colour);
        // Where one fold holds all that is known of some behaviour, every good model fails on it. So the training
        // errors count as much as the folds, and the folds can only say so much.
        let believed = if self.folds_hidden { log_loss } else { expected + (log_loss - expected).asinh() / 2.0 };
        let price = self.price(candidate, candidate.colour) + self.wildness(candidate);
        Ok(Judged { held_out, loss: log_loss.exp(), score: believed + price, candidate: candidate.clone() })
    }

    /// A fit to the top rung whose loss does not have `fold` in it.
    fn without(&self, candidate: &Candidate, fold: &[Span], work: &Work) -> Result<Fit> {
        if self.folds_hidden {
            return Ok(candidate.fit.clone());
        }
        let Tuning { fold_steps: steps, tolerance, .. } = *self.tuning;
        // With little damping, so that what only this fold held in place is let go.
        let refinement = Refinement { steps, tolerance, damping: 1e-6, free: Free::Needed, ..Refinement::default() };
        Ok(self.descend(candidate, &self.rungs[self.top()].clone().without(fold), refinement, work)?.fit)
    }

    /// The outputs in one span after another.
    fn simulate(&self, fit: &Fit, spans: &[Span], work: &Work) -> Mat<f64> {
        let mut simulated = vec![Mat::new(); spans.len()];
        for (window, head) in
            self.rungs[self.top()].windows().iter().enumerate().filter(|(_, span)| span.rows.start == 0)
        {
            let here = || spans.iter().enumerate().filter(|(_, span)| span.record == head.record);
            let rows = here().map(|(_, span)| span.rows.end).max().unwrap_or(0);
            let outputs = fit.model.run(&mut fit.enter(window), self.inputs[head.record].get(..rows, ..));
            work.add_simulation(&fit.model, rows);
            here().for_each(|(k, span)| simulated[k] = outputs.get(span.rows.clone(), ..).to_owned());
        }
        stacked(simulated.iter().map(Mat::as_ref))
    }
}

fn stacked<'a>(blocks: impl Iterator<Item = MatRef<'a, f64>>) -> Mat<f64> {
    let rows: Vec<_> = blocks.flat_map(MatRef::row_iter).collect();
    Mat::from_fn(rows.len(), rows.first().map_or(0, |row| row.ncols()), |row, column| rows[row][column])
}
