//! The output of a Volterra train: y(n) = G₁(uₙ) G₂(uₙ) ⋯ G_D(uₙ), at 2·I·R² flops per core and sample.

use faer::Mat;
use rayon::prelude::*;
use voltrain_tt::TensorTrain;

use crate::block::{BLOCK, Column, Slices, resized, view};
use crate::{Error, Result, Rows};

/// Evaluates one train on blocks of lifted rows, reusing its buffers.
#[derive(Debug, Clone)]
pub struct Simulator {
    cores: Vec<Slices>,
    state: Vec<Column>,
    next: Vec<Column>,
    scratch: Vec<Column>,
}

impl Simulator {
    /// Prepares `train` for rows of `width` features.
    pub fn new(train: &TensorTrain, width: usize) -> Result<Self> {
        train.cores().iter().try_for_each(|core| Error::check_count("features per core", width, core.mode()))?;
        let cores = train.cores().iter().map(Slices::new).collect();
        Ok(Self { cores, state: Vec::new(), next: Vec::new(), scratch: Vec::new() })
    }

    /// One column per output.
    pub fn outputs(&mut self, lifted: &[Column]) -> &[Column] {
        resized(&mut self.state, 1)[0] = Column::ONE;
        for core in self.cores.iter().rev() {
            core.step_left(resized(&mut self.next, core.left), lifted, &self.state[..core.right], &mut self.scratch);
            std::mem::swap(&mut self.state, &mut self.next);
        }
        &self.state[..self.cores[0].left]
    }
}

/// The outputs of `train` in all `rows`, as samples × outputs.
pub fn simulate(train: &TensorTrain, rows: &dyn Rows) -> Result<Mat<f64>> {
    let simulator = Simulator::new(train, rows.width())?;
    let mut outputs = Mat::zeros(rows.count(), train.leading_rank());
    outputs.par_row_chunks_mut(BLOCK).enumerate().with_min_len(8).for_each_init(
        || (simulator.clone(), Vec::new()),
        |(simulator, scratch), (index, mut out)| {
            let count = out.nrows();
            out.copy_from(view(simulator.outputs(rows.block(index, scratch))).subrows(0, count));
        },
    );
    Ok(outputs)
}
