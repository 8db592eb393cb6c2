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
    /// The parameters that it is about. In a model with many states only these are free while the starts race.
    pub own: Option<fn(&Model) -> Free>,
    /// The failures in a row after which a lineage no longer tries it.
    pub attempts: usize,
}

pub const BRANCH: Move = Move {
    name: "branch",
    starts: branch::starts,
    own: Some(|model| branch::parameters(model, model.branches() - 1)),
    attempts: 2,
};
pub const STORE: Move = Move { name: "store", starts: branch::on_integrator, own: None, attempts: 1 };
pub const SANDWICH: Move = Move { name: "sandwich", starts: sandwich::starts, own: None, attempts: 1 };

/// A lineage goes round these.
pub const CYCLE: [Move; 4] = [
    BRANCH,
    Move { name: "knots", starts: knots::starts, own: Some(|model| branch::parameters(model, 0)), attempts: 1 },
    Move { name: "state", starts: state::starts, own: None, attempts: 2 },
    Move { name: "prune", starts: prune::starts, own: None, attempts: 1 },
];
