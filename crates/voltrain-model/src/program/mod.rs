//! The mean of a model with the least arithmetic: what the stream and the exports evaluate.
//!
//! Each member lowers itself to a term, with its weights and output scales multiplied in. Terms that can share work
//! are then folded into parts.

mod cost;
mod statespace;
mod trains;

pub use cost::train_multiply_adds;
pub(crate) use statespace::StateSpacePart;
pub(crate) use trains::{TrainPart, TrainTerm};

use crate::Result;

/// What one member adds to the outputs.
#[allow(clippy::large_enum_variant, reason = "it lives only until its program is made")]
pub(crate) enum Term {
    Train(TrainTerm),
    StateSpace(StateSpacePart),
}

/// Each output is its offset plus what the parts add to it.
pub(crate) struct Program {
    pub offsets: Vec<f64>,
    pub trains: Vec<TrainPart>,
    pub state_spaces: Vec<StateSpacePart>,
}

impl Program {
    pub fn new(offsets: Vec<f64>, terms: Vec<Term>) -> Result<Self> {
        let mut trains = Vec::new();
        let mut state_spaces = Vec::new();
        for term in terms {
            match term {
                Term::Train(train) => trains.push(train),
                Term::StateSpace(part) => state_spaces.push(part),
            }
        }
        Ok(Self { offsets, trains: trains::fold(trains)?, state_spaces })
    }
}
