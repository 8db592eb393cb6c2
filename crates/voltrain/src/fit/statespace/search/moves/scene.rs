//! What a move works from.

use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain_statespace::Trace;

pub use super::super::basis::{Integrator, turned};
use super::super::bench::Bench;
pub use super::super::candidate::Candidate;
use super::super::work::Work;

pub struct Scene<'a> {
    pub bench: &'a Bench<'a>,
    pub parent: &'a Candidate,
    /// The parent's signals on its rung.
    pub trace: Trace,
    /// How often this move has been made from this model.
    pub attempt: usize,
    pub rng: &'a mut ChaCha8Rng,
    pub work: &'a Work,
}

impl Scene<'_> {
    pub fn gaussian(&mut self) -> f64 {
        StandardNormal.sample(self.rng)
    }
}
