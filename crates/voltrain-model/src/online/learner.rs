//! The posterior as the prior for new data.

use std::collections::VecDeque;

use faer::MatRef;
use rayon::prelude::*;
use voltrain_lift::block::BLOCK;

use crate::member::Behaviour;
use crate::{Error, Model, Record, Result};

/// Rows that wait until they are taken in together, which costs far less per row than one at a time.
const BATCH: usize = 32 * BLOCK;

/// Updates a model a sample or a block at a time. [`Model::learner`] makes one.
///
/// The samples are one continuous record, and the result equals [`Model::update`] with that record however it is cut.
/// Memory and the cost per sample are constant once the samples outnumber the parameters.
#[derive(Debug, Clone)]
pub struct Learner {
    model: Model,
    forgetting: f64,
    /// The samples that wait, row after row.
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    /// With a lead, the outputs whose inputs have not all arrived yet.
    early: VecDeque<f64>,
    /// What each member remembers of the record before them.
    carried: Vec<Vec<f64>>,
}

impl Model {
    /// Learns from further `records`, each a separate experiment, in time order. If it fails, nothing changes.
    ///
    /// Each row weighs `forgetting` times the next: 1 forgets nothing and gives the posterior of all the data at
    /// once, and 0.999 remembers about the last thousand rows. Features, member weights and noise levels stay as they
    /// were fitted. Rows with a missing output are left out, and so are those whose memory reaches before their record,
    /// except under the paper's conventions, where that past is zero.
    pub fn update(&mut self, records: &[Record<'_>], forgetting: f64) -> Result<()> {
        let mut learner = self.clone().learner(forgetting)?;
        for record in records {
            learner.process(record.inputs(), record.outputs())?;
            learner.new_record()?;
        }
        if learner.model.summary.updated_rows == self.summary.updated_rows {
            let warm_up = self.behaviours().map(Behaviour::unusable_rows).min().unwrap_or(0);
            return Err(Error::NothingToLearn { warm_up });
        }
        *self = learner.model;
        Ok(())
    }

    /// Prepares to [`update`](Self::update) the model as samples arrive.
    pub fn learner(self, forgetting: f64) -> Result<Learner> {
        if !(forgetting > 0.0 && forgetting <= 1.0) {
            return Err(Error::bad_setting("forgetting", forgetting, "above 0 and at most 1, where 1 forgets nothing"));
        }
        if !self.has_bands() {
            return Err(Error::NoPosterior("updated"));
        }
        let carried = vec![Vec::new(); self.members.len()];
        Ok(Learner {
            model: self,
            forgetting,
            inputs: Vec::new(),
            outputs: Vec::new(),
            early: VecDeque::new(),
            carried,
        })
    }
}

impl Learner {
    /// Takes one value per input and one per output, which is NaN if it was not measured.
    pub fn step(&mut self, inputs: &[f64], outputs: &[f64]) -> Result<()> {
        let row = |values| MatRef::from_row_major_slice(values, 1, <[f64]>::len(values));
        self.process(row(inputs), row(outputs))
    }

    /// Takes samples × inputs and samples × outputs.
    ///
    /// A block of the wrong shape or with a bad value is refused whole. If the arithmetic fails, the rows that were
    /// waiting and the rest of the block are dropped, the model stays as it was before them, and a new record begins.
    pub fn process(&mut self, inputs: MatRef<'_, f64>, outputs: MatRef<'_, f64>) -> Result<()> {
        voltrain_lift::Error::check_count("inputs", self.model.inputs.len(), inputs.ncols())?;
        voltrain_lift::Error::check_count("outputs", self.model.outputs.len(), outputs.ncols())?;
        if inputs.nrows() > 0 || outputs.nrows() > 0 {
            Record::new(inputs, outputs)?;
        }
        for (input, output) in inputs.row_iter().zip(outputs.row_iter()) {
            self.inputs.extend(input.iter());
            self.early.extend(output.iter());
            if self.early.len() > self.model.lead * output.ncols() {
                self.outputs.extend(self.early.drain(..output.ncols()));
            } else {
                self.outputs.extend(output.iter().map(|_| f64::NAN));
            }
            if self.rows() == BATCH {
                self.catch_up()?;
            }
        }
        Ok(())
    }

    /// Ends the record: the next sample has no history.
    pub fn new_record(&mut self) -> Result<()> {
        self.catch_up()?;
        self.forget_history();
        Ok(())
    }

    /// The model after all samples so far.
    ///
    /// Reading it changes later results only by rounding, unless a covariance is Kronecker-approximate: that form
    /// accounts for the overlap between rows that it takes in together, so it gains from being read less often.
    pub fn model(&mut self) -> Result<&Model> {
        self.catch_up()?;
        Ok(&self.model)
    }

    /// Gives up the model after all samples.
    pub fn finish(mut self) -> Result<Model> {
        self.catch_up()?;
        Ok(self.model)
    }

    fn rows(&self) -> usize {
        self.inputs.len() / self.model.inputs.len()
    }

    fn catch_up(&mut self) -> Result<()> {
        let result = if self.rows() > 0 { self.take_in() } else { Ok(()) };
        self.inputs.clear();
        self.outputs.clear();
        result.inspect_err(|_| self.forget_history())
    }

    fn forget_history(&mut self) {
        self.carried.fill(Vec::new());
        self.early.clear();
    }

    fn take_in(&mut self) -> Result<()> {
        let rows = self.rows();
        let inputs = MatRef::from_row_major_slice(&self.inputs, rows, self.model.inputs.len());
        let outputs = MatRef::from_row_major_slice(&self.outputs, rows, self.model.outputs.len());
        let batch = Record::new(inputs, outputs)?;
        let pupils = self.model.members.par_iter().zip(&self.carried);
        let lessons = pupils.map(|(member, carried)| member.learn(carried, batch, self.forgetting));
        let lessons = lessons.collect::<Result<Vec<_>>>()?;
        let mut used = vec![false; rows];
        for (index, lesson) in lessons.into_iter().enumerate() {
            lesson.rows.into_iter().for_each(|span| used[span.rows].fill(true));
            for (input, (low, high)) in self.model.inputs.iter_mut().zip(lesson.ranges) {
                input.min = input.min.min(low);
                input.max = input.max.max(high);
            }
            self.carried[index] = lesson.carried;
            if let Some(learnt) = lesson.learnt {
                self.model.members[index] = learnt;
            }
        }
        let summary = &mut self.model.summary;
        summary.updated_rows = summary.updated_rows.saturating_add(used.iter().filter(|used| **used).count());
        Ok(())
    }
}
