//! From the winner of a race to a trial: settling it, and simulating the held-out rows.

use faer::Mat;
use rayon::prelude::*;
use voltrain_statespace::lift::Span;
use voltrain_statespace::{Error, Fit, Free, Refinement, Result};

use super::bench::Bench;
use super::candidate::Candidate;
use super::errors::Errors;
use super::trial::{Judged, Outcome, Trial};
use super::tuning::Tuning;
use super::work::Work;

/// On loud inputs a model may go this many times past the ceiling.
const LOUD_CEILING: f64 = 3.0;

impl Bench<'_> {
    /// Refines `winner` and judges it, unless it promises less than its `parent` on the same rung.
    pub fn trial(&self, origin: &'static str, winner: &Candidate, parent: Option<&Candidate>, work: &Work) -> Trial {
        let outcome = self.refine(winner, self.tuning.steps, Free::Needed, work).and_then(|candidate| {
            let outrun = parent.is_some_and(|parent| {
                let colour = candidate.colour.min(parent.colour);
                self.promise(&candidate, colour) > self.promise(parent, colour) + self.tuning.success
            });
            if outrun {
                return Ok(Outcome::Outrun);
            }
            Ok(Outcome::Judged(Box::new(self.judge(self.settle(candidate, work)?, work)?)))
        });
        Trial::new(origin, &winner.fit.model, work, outcome.unwrap_or(Outcome::Diverged))
    }

    pub fn linear_trials(&self, models: &[Candidate], work: &Work) -> Vec<Trial> {
        let trials: Vec<Trial> =
            models.par_iter().map(|model| self.trial("linear", model, None, &Work::default())).collect();
        trials.iter().for_each(|trial| work.add(trial.flops));
        trials
    }

    /// Simulates each fold, unbroken from the start of its records.
    fn judge(&self, candidate: Candidate, work: &Work) -> Result<Judged> {
        if self.runs_away(&candidate, work) {
            return Err(Error::Diverged);
        }
        let simulate = |fold: &Vec<Span>| Ok(self.simulate(&self.without(&candidate, fold, work)?, fold, work));
        let simulated: Vec<Vec<Mat<f64>>> = self.problem.folds.par_iter().map(simulate).collect::<Result<_>>()?;
        let spans = self.problem.folds.concat();
        let mut held_out = Mat::zeros(Span::count(&spans), candidate.fit.model.outputs());
        let mut errors = held_out.clone();
        let mut first = 0;
        for (span, simulated) in spans.iter().zip(simulated.iter().flatten()) {
            let measured = self.problem.records[span.record].outputs().get(span.rows.clone(), ..);
            held_out.subrows_mut(first, span.rows.len()).copy_from(simulated);
            errors.subrows_mut(first, span.rows.len()).copy_from(measured - simulated);
            first += span.rows.len();
        }
        let log_loss = Errors::new(errors.as_ref()).log_loss();
        if !(held_out.norm_max() < LOUD_CEILING * self.ceiling && log_loss.is_finite()) {
            return Err(Error::Diverged);
        }
        // The folds of a short record are noisy, so the training errors count as much as they do.
        let believed =
            if self.folds_hidden { log_loss } else { log_loss.midpoint(self.expected(&candidate, candidate.colour)) };
        let fragile = self.peak(&candidate, &self.loud, work) > LOUD_CEILING * self.ceiling;
        let score =
            believed + self.price(&candidate, candidate.colour) + self.tuning.fragility_price * f64::from(fragile);
        Ok(Judged { held_out, loss: log_loss.exp(), score, candidate })
    }

    /// A fit to the top rung whose loss does not have `fold` in it.
    fn without(&self, candidate: &Candidate, fold: &[Span], work: &Work) -> Result<Fit> {
        if self.folds_hidden {
            return Ok(candidate.fit.clone());
        }
        let Tuning { fold_steps: steps, tolerance, .. } = *self.tuning;
        // With little damping, so that what only this fold held in place is let go.
        let refinement = Refinement { steps, tolerance, damping: 1e-6, free: Free::Needed };
        Ok(self.descend(candidate, &self.rungs[self.top()].clone().without(fold), refinement, work)?.fit)
    }

    /// The outputs in each span.
    fn simulate(&self, fit: &Fit, spans: &[Span], work: &Work) -> Vec<Mat<f64>> {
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
        simulated
    }
}
