//! The ways in which a structure changes. Each gives several starts, which then race.

mod branch;
mod knots;
mod prune;
mod sandwich;
mod scene;
mod state;

use voltrain_statespace::{Free, Model, Result};

use scene::Candidate;
pub use scene::Scene;

/// A named way to make starts. It makes none where it does not apply.
#[derive(Clone, Copy)]
pub struct Move {
    pub name: &'static str,
    pub starts: fn(&mut Scene<'_>) -> Result<Vec<Candidate>>,
    /// What is free while they race.
    pub raced: fn(&Model) -> Free,
    /// The failures in a row after which a lineage no longer tries it.
    pub attempts: usize,
}

pub const BRANCH: Move = Move { name: "branch", starts: branch::starts, raced: branch::raced, attempts: 2 };
pub const SANDWICH: Move = Move { name: "sandwich", starts: sandwich::starts, raced: |_| Free::Needed, attempts: 1 };

/// A lineage goes round these.
pub const CYCLE: [Move; 4] = [
    BRANCH,
    Move { name: "knots", starts: knots::starts, raced: |_| Free::Needed, attempts: 1 },
    Move { name: "state", starts: state::starts, raced: |_| Free::Needed, attempts: 2 },
    Move { name: "prune", starts: prune::starts, raced: |_| Free::Needed, attempts: 1 },
];
