//! The mean of a model with the least arithmetic: what the stream and the exports evaluate.
//!
//! Each member lowers itself to a term, with its weights and output scales multiplied in. Terms that can share work
//! are then folded into parts.

mod trains;

pub(crate) use trains::{TrainPart, TrainTerm};

use crate::Result;

/// What one member adds to the outputs.
pub(crate) enum Term {
    Train(TrainTerm),
}

/// Each output is its offset plus what the parts add to it.
pub(crate) struct Program {
    pub offsets: Vec<f64>,
    pub trains: Vec<TrainPart>,
}

impl Program {
    pub fn new(offsets: Vec<f64>, terms: Vec<Term>) -> Result<Self> {
        let mut trains = Vec::new();
        for term in terms {
            match term {
                Term::Train(train) => trains.push(train),
            }
        }
        Ok(Self { offsets, trains: trains::fold(trains)? })
    }
}
