//! A model that is improved one move at a time.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use voltrain_statespace::{Error, Free, Result};

use super::bench::Bench;
use super::candidate::Candidate;
use super::moves::{BRANCH, CYCLE, Move, Scene};
use super::roots::Opening;
use super::trial::{Outcome, Trial};
use super::work::Work;

/// A move that lowers the merit by this much is made again at once.
const STREAK: f64 = 0.4;

pub struct Lineage {
    head: Candidate,
    /// The head's merit, which is infinite before the first move.
    pub merit: f64,
    /// The moves made.
    pub age: usize,
    opening: Opening,
    /// The place in the cycle from which the next move is sought.
    next: usize,
    /// Of each move in the cycle, since the last success.
    failures: [usize; CYCLE.len()],
    rng: ChaCha8Rng,
}

impl Lineage {
    pub fn new(opening: Opening, seed: u64, stream: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(stream as u64);
        let head = opening.root.clone();
        Self { head, merit: f64::INFINITY, age: 0, opening, next: 0, failures: [0; CYCLE.len()], rng }
    }

    pub fn is_spent(&self) -> bool {
        self.upcoming().is_none() || (self.age > 0 && self.merit.is_infinite())
    }

    fn upcoming(&self) -> Option<usize> {
        (self.next..self.next + CYCLE.len()).map(|k| k % CYCLE.len()).find(|&k| self.failures[k] < CYCLE[k].attempts)
    }

    /// Makes the next move that applies, and keeps its result if that is better.
    pub fn advance(&mut self, bench: &Bench<'_>) -> Option<Trial> {
        // Branches that were asked for are added whether they help or not.
        let short = bench.problem.branches.is_some_and(|count| self.head.fit.model.branches() < count);
        if self.age == 0 || short {
            let step = if self.age == 0 { self.opening.first } else { BRANCH };
            self.merit = f64::INFINITY;
            self.age += 1;
            return self.make(bench, step, self.opening.attempt);
        }
        self.age += 1;
        loop {
            let place = self.upcoming()?;
            let before = self.merit;
            let trial = self.make(bench, CYCLE[place], self.failures[place]);
            let gain = before - self.merit;
            self.failures[place] += 1;
            if gain > bench.tuning.success {
                self.failures = [0; CYCLE.len()];
            }
            self.next = place + usize::from(gain < STREAK);
            if trial.is_some() {
                return trial;
            }
        }
    }

    /// None if the move does not apply.
    fn make(&mut self, bench: &Bench<'_>, step: Move, attempt: usize) -> Option<Trial> {
        let work = Work::default();
        let (trial, lead) = match self.race(bench, step, attempt, &work) {
            Ok(None) => return None,
            Ok(Some([parent, winner])) => {
                bench.trial(step.name, &winner, self.merit.is_finite().then_some(&parent), &work)
            }
            Err(_) => (Trial::new(step.name, &self.head.fit.model, &work, Outcome::Diverged), None),
        };
        if let Some(lead) = lead.filter(|lead| lead.merit < self.merit) {
            self.merit = lead.merit;
            self.head = lead.candidate;
        }
        Some(trial)
    }

    /// The head and the best of the starts that a move makes from it, both on the rung of this lineage's root.
    fn race(&mut self, bench: &Bench<'_>, step: Move, attempt: usize, work: &Work) -> Result<Option<[Candidate; 2]>> {
        let rung = self.opening.root.rung;
        // Short windows would spoil many lightly damped modes, unless those are held still.
        let own = step.own.filter(|_| self.head.fit.model.parts().paired);
        let parent = bench.moved(&self.head, if own.is_some() { 0 } else { rung }, work)?;
        let trace = bench.trace(&parent.fit, parent.rung, work)?;
        let mut starts =
            (step.starts)(&mut Scene { bench, parent: &parent, trace, attempt, rng: &mut self.rng, work })?;
        starts.retain(|start| bench.problem.allows(&start.fit.model));
        if starts.is_empty() {
            return Ok(None);
        }
        let winner = bench.race(starts, own.unwrap_or(|_| Free::Needed), work).ok_or(Error::Diverged)?;
        Ok(Some([if parent.rung == rung { parent } else { self.head.clone() }, bench.moved(&winner, rung, work)?]))
    }
}
