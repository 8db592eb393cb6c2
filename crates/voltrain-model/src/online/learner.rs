//! The posterior as the prior for new data.

use std::ops::{ControlFlow, Range};

use faer::MatRef;
use rayon::prelude::*;
use voltrain_lift::block::BLOCK;

use super::batch::Batch;
use super::range::Venture;
use super::spikes::{NEIGHBOURS, Screen, Spikes};
use crate::member::{Behaviour, Lesson};
use crate::{Error, Member, Model, Record, Result};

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
    batch: Batch,
    spikes: Vec<Spikes>,
    /// What each member remembers of the record before the rows that wait.
    carried: Vec<Vec<f64>>,
}

impl Model {
    /// Learns from further `records`, each a separate experiment, in time order. If it fails, nothing changes.
    ///
    /// Each row weighs `forgetting` times the next: 1 forgets nothing and gives the posterior of all the data at
    /// once, and 0.999 remembers about the last thousand rows. Features, member weights and noise levels stay as they
    /// were fitted. Rows with a missing output are left out, and so are those whose memory reaches before their record,
    /// except under the paper's conventions, where that past is zero.
    ///
    /// Glitches are left out too, and returned. Inputs far beyond the training range are either learnt or refused
    /// with [`Error::BeyondUpdate`]. The paper's conventions believe every row.
    pub fn update(&mut self, records: &[Record<'_>], forgetting: f64) -> Result<Vec<Spikes>> {
        self.update_observed(records, forgetting, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::update`], with an observer as in [`Model::simulate_observed`] for each record.
    pub fn update_observed(
        &mut self,
        records: &[Record<'_>],
        forgetting: f64,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Vec<Spikes>> {
        let mut learner = self.clone().learner(forgetting)?;
        for record in records.iter().flat_map(Record::unbroken) {
            for start in (0..record.samples()).step_by(BATCH) {
                if observer(start as f64 / record.samples() as f64).is_break() {
                    return Err(Error::Cancelled);
                }
                let rows = start..record.samples().min(start + BATCH);
                learner.process(record.inputs().get(rows.clone(), ..), record.outputs().get(rows, ..))?;
            }
            learner.new_record()?;
        }
        if learner.model.summary.updated_rows == self.summary.updated_rows {
            if let Some(Spikes { signal, .. }) = learner.spikes.pop() {
                return Err(Error::OnlySpikes { signal });
            }
            let warm_up = self.behaviours().map(Behaviour::unusable_rows).min().unwrap_or(0);
            return Err(Error::NothingToLearn { warm_up });
        }
        *self = learner.model;
        Ok(learner.spikes)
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
        Ok(Learner { batch: Batch::new(&self), model: self, forgetting, spikes: Vec::new(), carried })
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
    /// A block of the wrong shape or with a bad value is refused whole. If the update fails, the rows that were
    /// waiting and the rest of the block are dropped, the model stays as it was before them, and a new record begins.
    pub fn process(&mut self, inputs: MatRef<'_, f64>, outputs: MatRef<'_, f64>) -> Result<()> {
        voltrain_lift::Error::check_count("inputs", self.model.inputs.len(), inputs.ncols())?;
        voltrain_lift::Error::check_count("outputs", self.model.outputs.len(), outputs.ncols())?;
        if inputs.nrows() > 0 || outputs.nrows() > 0 {
            Record::new(inputs, outputs)?;
        }
        for (input, output) in inputs.row_iter().zip(outputs.row_iter()) {
            self.batch.push(input, output);
            if self.batch.waiting().len() == BATCH {
                self.catch_up(false)?;
            }
        }
        Ok(())
    }

    /// Ends the record: the next sample has no history.
    pub fn new_record(&mut self) -> Result<()> {
        self.catch_up(true)
    }

    /// The model after all samples so far, except that a sample that may be a glitch waits for the next 16.
    ///
    /// Reading it changes later results only by rounding, unless a covariance is Kronecker-approximate: that form
    /// accounts for the overlap between rows that it takes in together, so it gains from being read less often.
    pub fn model(&mut self) -> Result<&Model> {
        self.catch_up(false)?;
        Ok(&self.model)
    }

    /// Gives up the model after all samples.
    pub fn finish(mut self) -> Result<Model> {
        self.catch_up(true)?;
        Ok(self.model)
    }

    /// The glitches that were left out since this was last called. Rows that still wait have not been looked at.
    pub fn take_spikes(&mut self) -> Vec<Spikes> {
        std::mem::take(&mut self.spikes)
    }

    fn catch_up(&mut self, ends_record: bool) -> Result<()> {
        let result = if self.batch.waiting().is_empty() { Ok(()) } else { self.take_in(ends_record) };
        if ends_record || result.is_err() {
            self.batch = Batch::new(&self.model);
            self.carried.fill(Vec::new());
        }
        result
    }

    fn take_in(&mut self, ends_record: bool) -> Result<()> {
        if self.model.behaviours().all(Behaviour::believes_every_row) {
            let rows = self.batch.waiting();
            self.learn(rows.clone(), None)?;
            self.batch.advance(rows.end, 0);
            return Ok(());
        }
        let (rows, spikes) = Screen::run(&self.model, &mut self.batch, ends_record)?;
        if !rows.is_empty() {
            let venture = Venture::new(&self.model, &self.batch, rows.clone())?;
            self.learn(rows.clone(), venture)?;
        }
        spikes.into_iter().for_each(|spikes| spikes.add_to(&mut self.spikes));
        self.batch.advance(rows.end, self.model.reach() + NEIGHBOURS);
        Ok(())
    }

    fn learn(&mut self, rows: Range<usize>, venture: Option<Venture>) -> Result<()> {
        let record = self.batch.record(rows)?;
        let pupils = self.model.members.par_iter().zip(&self.carried);
        let lessons = pupils.map(|(member, carried)| member.learn(carried, record, self.forgetting));
        let mut lessons = lessons.collect::<Result<Vec<_>>>()?;
        exchange(&mut self.model, &mut lessons);
        let valid = venture.map_or(Ok(true), |venture| venture.succeeded(&self.model, &self.batch));
        let valid = valid.inspect_err(|_| exchange(&mut self.model, &mut lessons))?;
        let mut used = vec![false; record.samples()];
        for (carried, lesson) in self.carried.iter_mut().zip(lessons) {
            lesson.rows.into_iter().for_each(|span| used[span.rows].fill(true));
            for (input, (low, high)) in self.model.inputs.iter_mut().zip(lesson.ranges).filter(|_| valid) {
                input.min = input.min.min(low);
                input.max = input.max.max(high);
            }
            *carried = lesson.carried;
        }
        let summary = &mut self.model.summary;
        summary.updated_rows = summary.updated_rows.saturating_add(used.iter().filter(|used| **used).count());
        Ok(())
    }
}

/// Swaps the members of `model` with those that have learnt.
fn exchange(model: &mut Model, lessons: &mut [Lesson<Member>]) {
    for (member, lesson) in model.members.iter_mut().zip(lessons) {
        lesson.learnt.iter_mut().for_each(|learnt| std::mem::swap(member, learnt));
    }
}
