//! Refining candidates, racing them, and moving them between rungs.

use std::borrow::Cow;
use std::ops::ControlFlow;

use rayon::prelude::*;
use voltrain_statespace::lift::Span;
use voltrain_statespace::{
    Data, Error, Fit, Free, Model, Parts, Penalty, PoleRegion, Refined, Refinement, Result, Stop, Trace,
};

use super::basis::{Integrator, slowest_pole};
use super::bench::Bench;
use super::candidate::Candidate;
use super::errors::Errors;
use super::windows::carry;
use super::work::Work;

/// A trace keeps at most this many rows.
const TRACE_ROWS: usize = 1 << 16;
/// How far an integrator of the inputs is expected to drift over a record with no input, in deviations of its state.
const DRIFT: f64 = 0.02;
/// Among many modes one often turns into a slow lag, to follow an offset, and then spoils the start of every run. It
/// must die away this many times in a window.
const LAGS_IN_A_WINDOW: f64 = 12.0;
const FIRST_DAMPING: f64 = 1e-3;

impl Bench<'_> {
    pub fn trace(&self, fit: &Fit, rung: usize, work: &Work) -> Result<Trace> {
        work.add_simulation(&fit.model, 3 * self.rungs[rung].rows());
        fit.trace(&self.rungs[rung], TRACE_ROWS)
    }

    /// Measures and normalises a fit to a rung.
    pub fn candidate(&self, fit: &Fit, rung: usize, integrator: Option<Integrator>, work: &Work) -> Result<Candidate> {
        let trace = self.trace(fit, rung, work)?;
        let errors = Errors::new(trace.errors.as_ref());
        // A model that has fitted coloured noise leaves errors that are whiter than the noise.
        let colour = self
            .baseline
            .as_ref()
            .map_or(errors.colour, |linear| (errors.colour * linear.colour).sqrt().min(linear.colour));
        let colour = colour.min(self.measurements as f64 / self.tuning.fewest_errors).max(1.0);
        let slowest_pole = slowest_pole(&fit.model, &trace, integrator)?;
        let mut fit = fit.normalised(&trace)?;
        if let Some(integrator) = integrator {
            fit = integrator.impose(&fit)?;
        }
        Ok(Candidate { fit, rung, integrator, slowest_pole, errors, colour, damping: FIRST_DAMPING })
    }

    /// [`Self::candidate`] for a changed fit of `parent`.
    pub fn variant(&self, parent: &Candidate, fit: &Fit, work: &Work) -> Result<Candidate> {
        self.candidate(fit, parent.rung, parent.integrator, work)
    }

    /// `parent` with other parts, and with any further states starting from zero.
    pub fn child(&self, parent: &Candidate, parts: Parts) -> Result<Candidate> {
        let model = Model::new(parts)?;
        let mut first_states = parent.fit.first_states.clone();
        first_states.resize_with(model.states(), first_states.ncols(), |_, _| 0.0);
        let mut fit = Fit { model, first_states };
        if let Some(integrator) = parent.integrator {
            fit = integrator.exact(fit)?;
        }
        Ok(Candidate { fit, damping: FIRST_DAMPING, ..parent.clone() })
    }

    /// The data with the weights, and the penalty, that suit the errors of `candidate`.
    pub fn objective<'d>(&self, candidate: &Candidate, data: &'d Data) -> Result<(Cow<'d, Data>, Penalty)> {
        let errors = &candidate.errors;
        let data = match errors.variances.len() {
            1 => Cow::Borrowed(data),
            _ => Cow::Owned(data.clone().with_weights(&errors.weights())?),
        };
        let noise = errors.log_loss().exp() * candidate.colour;
        let mut penalty = self.tuning.prior.penalty(&candidate.fit.model, &data, noise);
        if candidate.integrator == Some(Integrator::Charge) && !self.problem.zeros.is_empty() {
            // An input that is rarely far from its mean lets a charge pass for a clock. A charge stays put at no input.
            let places = candidate.fit.model.layout().row(0).skip(candidate.fit.model.states());
            let at_rest: Vec<_> = places.zip(self.problem.zeros.iter().copied().chain([1.0])).collect();
            let weight = noise * (self.longest as f64 / DRIFT).powi(2);
            for (&(i, a), &(j, b)) in at_rest.iter().flat_map(|one| at_rest.iter().map(move |other| (one, other))) {
                penalty.precision[(i, j)] += weight * a * b;
            }
        }
        Ok((data, penalty))
    }

    /// Runs `refinement` from `candidate`, whose first states belong to the windows of `data`.
    pub fn descend(
        &self,
        candidate: &Candidate,
        data: &Data,
        mut refinement: Refinement,
        work: &Work,
    ) -> Result<Refined> {
        let (data, penalty) = self.objective(candidate, data)?;
        let window = self.longest.min(self.tuning.rungs[1].window) as f64;
        refinement.poles =
            Some(PoleRegion { radius: 1.0 - (self.longest as f64).recip(), gap: LAGS_IN_A_WINDOW / window });
        refinement.held = candidate.integrator.map_or(Vec::new(), |integrator| integrator.fixed(&candidate.fit.model));
        let share = self.tuning.largest_share[usize::from(candidate.fit.model.branches() > 0)];
        let refined = refinement.run(&candidate.fit, &data, &penalty, &mut |progress| {
            let enough = progress.steps >= 3 && progress.flops > share * self.problem.budget;
            if enough || (self.problem.cancelled)() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        work.add(refined.progress.flops);
        if refined.stop == Stop::Diverged { Err(Error::Diverged) } else { Ok(refined) }
    }

    /// Up to `steps` more steps on the candidate's own rung.
    pub fn refine(&self, candidate: &Candidate, steps: usize, free: Free, work: &Work) -> Result<Candidate> {
        let damping = candidate.damping.clamp(1e-7, 1e-2);
        let refinement = Refinement { steps, tolerance: self.tuning.tolerance, damping, free, ..Refinement::default() };
        let refined = self.descend(candidate, &self.rungs[candidate.rung], refinement, work)?;
        Ok(Candidate { damping: refined.progress.damping, ..self.variant(candidate, &refined.fit, work)? })
    }

    /// The candidate's fit on other windows.
    pub fn carried(&self, candidate: &Candidate, to: &Data, work: &Work) -> Fit {
        carry(&candidate.fit, self.rungs[candidate.rung].windows(), to.windows(), &self.inputs, work)
    }

    /// The candidate's fit, which belongs to the windows `from`, on other ones and with its first states fitted.
    pub fn recut(&self, candidate: &Candidate, from: &[Span], to: &Data, work: &Work) -> Result<Fit> {
        let fit = carry(&candidate.fit, from, to.windows(), &self.inputs, work);
        let refinement = Refinement { steps: 2, damping: 1e-6, free: Free::FirstStates, ..Refinement::default() };
        Ok(self.descend(&Candidate { fit, ..candidate.clone() }, to, refinement, work)?.fit)
    }

    /// The candidate on another rung.
    pub fn moved(&self, candidate: &Candidate, rung: usize, work: &Work) -> Result<Candidate> {
        if rung == candidate.rung {
            return Ok(candidate.clone());
        }
        let fit = self.recut(candidate, self.rungs[candidate.rung].windows(), &self.rungs[rung], work)?;
        Ok(Candidate { damping: candidate.damping, ..self.candidate(&fit, rung, candidate.integrator, work)? })
    }

    /// Refines what is `free` in all starts for a few steps, then in the best third for more. None if all diverge.
    pub fn race(&self, mut field: Vec<Candidate>, free: fn(&Model) -> Free, work: &Work) -> Option<Candidate> {
        for steps in self.tuning.race {
            let step = |candidate: Candidate| {
                let refined = self.refine(&candidate, steps, free(&candidate.fit.model), work).ok()?;
                // Short windows say nothing yet of the slow modes of a wandering output.
                Some((!self.wandering && self.runs_away(&refined, work), refined))
            };
            let mut ranked: Vec<_> = field.into_par_iter().filter_map(step).collect();
            let colour = ranked.iter().map(|(_, candidate)| candidate.colour).fold(f64::INFINITY, f64::min);
            ranked
                .sort_by(|a, b| a.0.cmp(&b.0).then(self.promise(&a.1, colour).total_cmp(&self.promise(&b.1, colour))));
            ranked.truncate(ranked.len().div_ceil(3));
            field = ranked.into_iter().map(|(_, candidate)| candidate).collect();
        }
        field.into_iter().next()
    }

    /// Refines a winner on each higher rung in turn.
    pub fn settle(&self, winner: Candidate, work: &Work) -> Result<Candidate> {
        let settled = (winner.rung + 1..self.rungs.len()).try_fold(winner, |candidate, rung| {
            self.refine(&self.moved(&candidate, rung, work)?, self.tuning.steps / 2, Free::Needed, work)
        })?;
        Ok(self.stricter(&settled, work).unwrap_or(settled))
    }

    /// A mode that has come to outlast the record becomes an integrator, and a sum of the inputs a charge if that pays.
    fn stricter(&self, settled: &Candidate, work: &Work) -> Option<Candidate> {
        let with = |kind| self.integrating(settled, kind, work);
        let promise = |candidate: &Candidate| self.promise(candidate, settled.colour);
        match settled.integrator {
            None if self.wandering && self.lifetimes(settled) < 1.0 => {
                let exact = [Integrator::Last, Integrator::First].into_iter().filter_map(with);
                exact.min_by(|a, b| promise(a).total_cmp(&promise(b)))
            }
            Some(Integrator::First) => with(Integrator::Charge).filter(|charge| promise(charge) < promise(settled)),
            _ => None,
        }
    }
}
