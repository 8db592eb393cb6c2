//! The posterior as the prior for new data.

use faer::MatRef;
use rayon::prelude::*;
use voltrain_lift::block::BLOCK;
use voltrain_lift::{Lifted, Span, measured_spans};
use voltrain_mvals::Data;

use crate::model::Weights;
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
    /// Row after row: first those kept only for their lags, then those that wait.
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    kept: usize,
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
            let warm_up = self.members.iter().map(|member| self.unusable_rows(member)).min().unwrap_or(0);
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
        Ok(Learner { model: self, forgetting, inputs: Vec::new(), outputs: Vec::new(), kept: 0 })
    }

    /// The rows at the start of a record that `member` cannot learn from.
    fn unusable_rows(&self, member: &Member) -> usize {
        if self.follows_paper() { 0 } else { member.lifting.warm_up() }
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
            self.outputs.extend(output.iter());
            if self.rows() == self.kept + BATCH {
                self.catch_up()?;
            }
        }
        Ok(())
    }

    /// Ends the record: the next sample has no history.
    pub fn new_record(&mut self) -> Result<()> {
        self.catch_up()?;
        self.keep(0);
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

    /// Drops all but the last `rows`, which then only supply lags.
    fn keep(&mut self, rows: usize) {
        let dropped = self.rows().saturating_sub(rows);
        self.inputs.drain(..dropped * self.model.inputs.len());
        self.outputs.drain(..dropped * self.model.outputs.len());
        self.kept = self.rows();
    }

    fn catch_up(&mut self) -> Result<()> {
        let result = if self.rows() > self.kept { self.take_in() } else { Ok(()) };
        self.keep(if result.is_ok() { self.model.warm_up() } else { 0 });
        result
    }

    fn take_in(&mut self) -> Result<()> {
        let rows = self.rows();
        let inputs = MatRef::from_row_major_slice(&self.inputs, rows, self.model.inputs.len());
        let outputs = MatRef::from_row_major_slice(&self.outputs, rows, self.model.outputs.len());
        let lessons = self.model.members.par_iter().map(|member| {
            let record = [Record::new(inputs, outputs.subcols(member.first_output, member.scalings.len()))?];
            let spans = measured_spans(&record, self.kept.max(self.model.unusable_rows(member)));
            let weights = (!spans.is_empty()).then(|| updated(member, &record, &spans, self.forgetting));
            Ok((weights.transpose()?, spans))
        });
        let lessons = lessons.collect::<Result<Vec<_>>>()?;
        // The range grows only by inputs that a measured output could answer: those within its lags.
        let (mut learnt, mut reached) = (vec![false; rows], vec![false; rows]);
        for (member, (weights, spans)) in self.model.members.iter_mut().zip(lessons) {
            for Span { rows, .. } in spans {
                reached[rows.start.saturating_sub(member.lifting.warm_up())..rows.end].fill(true);
                learnt[rows].fill(true);
            }
            if let Some(weights) = weights {
                member.weights = weights;
            }
        }
        for (input, values) in self.model.inputs.iter_mut().zip(inputs.col_iter()) {
            for (&value, _) in values.iter().zip(&reached).filter(|(_, reached)| **reached) {
                (input.min, input.max) = (input.min.min(value), input.max.max(value));
            }
        }
        let summary = &mut self.model.summary;
        summary.updated_rows = summary.updated_rows.saturating_add(learnt.iter().filter(|learnt| **learnt).count());
        Ok(())
    }
}

fn updated(member: &Member, record: &[Record<'_>], spans: &[Span], forgetting: f64) -> Result<Weights> {
    let mut posterior = member.posterior().ok_or(Error::NoPosterior("updated"))?.clone();
    let lifted = Lifted::new(&member.lifting, record, spans)?;
    let targets = lifted.targets(record, |output, value| member.scalings[output].apply(value))?;
    posterior.update(&Data::new(&lifted, &targets)?, forgetting)?;
    Ok(posterior.try_into()?)
}
