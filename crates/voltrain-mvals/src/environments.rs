//! The states on both sides of the centre core, for every sample, kept from one update to the next.
//!
//! ```text
//!   bond   0      1      2      3      4
//!          ├─ G₁ ─┼─ G₂ ─┼─ G₃ ─┼─ G₄ ─┤      centre at G₂: bonds 0 and 1 hold left states,
//!          left  left  right  right  right    the others right states
//! ```
//!
//! Moving the centre one core overwrites one bond, so an update costs one core's contraction, whatever the order.

use std::ops::Range;

use rayon::prelude::*;
use voltrain_lift::Rows;
use voltrain_lift::block::{Column, Slices, identity};
use voltrain_tt::TensorTrain;

use crate::{Data, Design, DesignBlock};

pub(crate) struct Environments {
    bonds: Vec<Bond>,
    centre: usize,
}

/// `width` columns for each block, or at the two ends one set that all blocks share.
#[derive(Default)]
struct Bond {
    columns: Vec<Column>,
    width: usize,
}

impl Bond {
    fn block(&self, index: usize) -> &[Column] {
        if self.columns.len() == self.width { &self.columns } else { &self.columns[index * self.width..][..self.width] }
    }

    fn fill(
        &mut self,
        width: usize,
        rows: &dyn Rows,
        step: impl Fn(usize, &mut [Column], &[Column], &mut Vec<Column>) + Sync,
    ) {
        self.width = width;
        self.columns.resize(rows.blocks() * width, Column::ZERO);
        self.columns.par_chunks_mut(width).enumerate().with_min_len(8).for_each_init(
            || (Vec::new(), Vec::new()),
            |(lifted, scratch), (index, out)| step(index, out, rows.block(index, lifted), scratch),
        );
    }
}

impl Environments {
    /// The environments of core `centre`.
    pub fn new(train: &TensorTrain, centre: usize, rows: &dyn Rows) -> Self {
        let end = |outputs: usize| Bond { columns: identity(outputs), width: outputs * outputs };
        let mut bonds: Vec<_> = (0..=train.order()).map(|_| Bond::default()).collect();
        (bonds[0], bonds[train.order()]) = (end(train.leading_rank()), end(1));
        let mut environments = Self { bonds, centre };
        (0..centre).for_each(|core| environments.absorb_left(train, core, rows));
        (centre + 1..train.order()).rev().for_each(|core| environments.absorb_right(train, core, rows));
        environments
    }

    /// Moves the centre to a neighbouring core.
    pub fn move_to(&mut self, centre: usize, train: &TensorTrain, rows: &dyn Rows) {
        if centre > self.centre {
            self.absorb_left(train, self.centre, rows);
        } else if centre < self.centre {
            self.absorb_right(train, self.centre, rows);
        }
        self.centre = centre;
    }

    fn absorb_left(&mut self, train: &TensorTrain, core: usize, rows: &dyn Rows) {
        let slices = Slices::new(train.core(core));
        let (before, after) = self.bonds.split_at_mut(core + 1);
        after[0].fill(train.leading_rank() * slices.right, rows, |index, out, lifted, scratch| {
            slices.step_right(out, lifted, before[core].block(index), scratch);
        });
    }

    fn absorb_right(&mut self, train: &TensorTrain, core: usize, rows: &dyn Rows) {
        let slices = Slices::new(train.core(core));
        let (before, after) = self.bonds.split_at_mut(core + 1);
        before[core].fill(slices.left, rows, |index, out, lifted, scratch| {
            slices.step_left(out, lifted, after[0].block(index), scratch);
        });
    }

    /// The local problem of `cores`, which include the centre, taken as one.
    pub fn problem<'a>(&'a self, cores: Range<usize>, data: &'a Data<'a>) -> LocalProblem<'a> {
        LocalProblem { data, left: &self.bonds[cores.start], right: &self.bonds[cores.end] }
    }
}

/// Equation (8): rows left ⊗ u ⊗ right.
pub(crate) struct LocalProblem<'a> {
    data: &'a Data<'a>,
    left: &'a Bond,
    right: &'a Bond,
}

impl LocalProblem<'_> {
    /// The left and right states in one block.
    pub fn states(&self, index: usize) -> (&[Column], &[Column]) {
        (self.left.block(index), self.right.block(index))
    }
}

impl Design for LocalProblem<'_> {
    fn data(&self) -> &Data<'_> {
        self.data
    }

    fn span(&self) -> usize {
        self.left.width * self.right.width / self.data.targets().width()
    }

    fn visit(&self, blocks: Range<usize>, each: &mut dyn FnMut(DesignBlock<'_>)) {
        let mut lifted = Vec::new();
        for index in blocks {
            let (left, right) = self.states(index);
            let lifted = self.data.rows().block(index, &mut lifted);
            let targets = self.data.targets().columns(index);
            each(DesignBlock { index, lifted, left, right, targets });
        }
    }
}
