//! The search for a state-space structure.
//!
//! ```text
//! subspaces ─▶ linear roots ─▶ lineages ─ move, race, settle, judge ─▶ trials ─ screen ─▶ eligible ─ refit
//!                                  ▲──────────── if better ──────────────┘
//! ```
//!
//! Work is counted in flops and looked at only between rounds, so no result depends on the clock.

mod basis;
mod bench;
mod candidate;
mod errors;
mod judge;
mod lineage;
mod linear;
mod moves;
mod problem;
mod refine;
mod roots;
mod rounds;
mod score;
mod screen;
#[cfg(test)]
mod tests;
mod trial;
mod tuning;
mod windows;
mod work;

use voltrain_statespace::{Data, Free, Identified, Refinement, Result};

use basis::Integrator;
use bench::Bench;
use candidate::Candidate;
pub use errors::Errors;
pub use problem::Problem;
pub use rounds::Stop;
pub use trial::{Judged, Outcome, Trial};
use tuning::Rung;
pub use tuning::Tuning;
use work::Work;

/// A finished search.
pub struct Search<'a> {
    /// Everything that was tried, in order.
    pub trials: Vec<Trial>,
    /// The places of the trials that are fit to be averaged, best first. They are best given equal weights: held-out
    /// rows favour the more flexible ones by more than a new input does.
    pub eligible: Vec<usize>,
    pub stop: Stop,
    bench: Bench<'a>,
}

impl<'a> Search<'a> {
    pub fn run(problem: &Problem<'a>) -> Result<Self> {
        let work = Work::default();
        let (bench, roots) = roots::find(problem, &work)?;
        let mut trials = bench.linear_trials(&roots.linear, &work);
        let stop = rounds::run(&bench, &roots.openings, &mut trials, &work);
        Ok(Self { eligible: bench.eligible(&trials), trials, stop, bench })
    }

    /// Whether the best linear model has several resonances, or many states.
    pub fn shows_modes(problem: &Problem<'a>) -> Result<bool> {
        let bench = Bench::new(problem, false)?;
        let work = Work::default();
        let subspaces = bench.subspaces(&work);
        let small = if bench.wandering { Vec::new() } else { bench.small_models(&subspaces, 0, &work) };
        let Some(best) = bench.knee(&small).map(|knee| &small[knee]) else { return Ok(false) };
        Ok(basis::resonances(&best.fit.model)? > 1 || bench.large_model(&subspaces, best, &work).is_some())
    }

    /// A trial's model, refined on all rows, with its limits, start and posterior. It stays as it was screened if
    /// the further steps make it wild.
    pub fn refit(&self, judged: &Judged) -> Result<Identified> {
        let bench = &self.bench;
        let work = Work::default();
        let rung = Rung { rows: usize::MAX, ..bench.longest_cut };
        let data = windows::cut(bench.problem.records, bench.problem.delays, &[], rung)?;
        let start = Candidate { fit: bench.carried(&judged.candidate, &data, &work), ..judged.candidate.clone() };
        let Tuning { refit_steps: steps, tolerance, .. } = *bench.tuning;
        let refined = |free: Free| {
            let refinement = Refinement { steps, tolerance, damping: 1e-6, free, ..Refinement::default() };
            bench.descend(&start, &data, refinement, &work).map(|refined| refined.fit)
        };
        let fit = refined(Free::Needed)?;
        let fit = if bench.is_as_tame(&fit, &start.fit) { fit } else { refined(Free::FirstStates)? };
        if start.integrator == Some(Integrator::Last) {
            return self.in_pieces(&Candidate { fit, ..start }, &data, &work);
        }
        let (data, penalty) = bench.objective(&start, &data)?;
        Identified::new(&fit, &data, Some(&penalty))
    }

    /// The errors of a rate sum to a random walk. A fit to whole records bends to follow that, and then seems far surer
    /// than it is. So the posterior of such a fit to `data` comes from short windows, each with its own first state.
    fn in_pieces(&self, fitted: &Candidate, data: &Data, work: &Work) -> Result<Identified> {
        let bench = &self.bench;
        let rung = Rung { window: bench.tuning.posterior_window, rows: usize::MAX };
        let pieces = windows::cut(bench.problem.records, bench.problem.delays, &[], rung)?;
        let fit = bench.recut(fitted, data.windows(), &pieces, work)?;
        let (pieces, penalty) = bench.objective(fitted, &pieces)?;
        Identified::new(&fit, &pieces, Some(&penalty))
    }
}
