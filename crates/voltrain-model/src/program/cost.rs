//! The multiply-adds that a sample of the mean takes, in the stream and in exported C.

use voltrain_lift::Lifting;
use voltrain_tt::TensorTrain;

use super::{Program, TrainPart};
use crate::{Member, Model, Result};

/// The multiply-adds per sample of a train with one output on `lifting`, before it is fitted. `ranks` has one entry for
/// each bond. It is what [`Member::multiply_adds`] gives for a `bounded` train, and no less than that for another.
pub fn train_multiply_adds(lifting: &Lifting, ranks: &[usize], bounded: bool) -> usize {
    of_lifting(lifting) + of_chain(1, lifting.width(), ranks, bounded)
}

/// One to scale each input, and one for each tap of each filter.
fn of_lifting(lifting: &Lifting) -> usize {
    lifting.inputs() + lifting.basis().map_or(0, |basis| basis.nrows() * basis.ncols())
}

/// Each core's matrix is made from the lifted row, and all but the last then multiply a vector.
fn of_chain(outputs: usize, mode: usize, ranks: &[usize], bounded: bool) -> usize {
    let lefts = std::iter::once(&outputs).chain(ranks);
    let multiplied: usize = lefts.zip(ranks).map(|(left, right)| left * right).sum();
    let last = ranks.last().unwrap_or(&outputs);
    (multiplied + last) * mode + multiplied + if bounded { mode } else { 0 }
}

impl TrainPart {
    pub(super) fn multiply_adds(&self) -> usize {
        let chain = |train: &TensorTrain, bounded| {
            of_chain(train.leading_rank(), train.core(0).mode(), &train.ranks(), bounded)
        };
        let chains = self.trains.iter().map(|(train, bound)| chain(train, bound.is_some()));
        of_lifting(&self.lifting) + chains.sum::<usize>()
    }
}

impl Program {
    pub fn multiply_adds(&self) -> usize {
        let trains = self.trains.iter().map(TrainPart::multiply_adds);
        trains.chain(self.state_spaces.iter().map(|part| part.model.multiply_adds())).sum()
    }
}

impl Member {
    /// The multiply-adds per sample of its mean, were it a model's only member.
    pub fn multiply_adds(&self) -> Result<usize> {
        let term = self.lower(&vec![1.0; self.outputs().len()])?;
        Ok(Program::new(Vec::new(), vec![term])?.multiply_adds())
    }
}

impl Model {
    /// The multiply-adds per sample of the mean, in the stream and in exported C. Trains share work where they can, so
    /// it can be less than the sum over the members.
    pub fn multiply_adds(&self) -> Result<usize> {
        Ok(self.program()?.multiply_adds())
    }
}
