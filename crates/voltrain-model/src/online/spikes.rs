//! Finding glitches in new data before a model learns from them.
//!
//! A glitch stands alone, and a change in the system persists. So a row is judged against its neighbours on both
//! sides, and against what the model expects.

use std::fmt;
use std::ops::Range;

use faer::MatRef;

use super::batch::Batch;
use crate::validation::FAR;
use crate::{Input, Model, Result};

/// The rows on each side that a row is compared with. A run of under half as many can be a spike.
pub(super) const NEIGHBOURS: usize = 16;
/// The most neighbours of a spike in an input that leave the training range too.
const COMPANIONS: usize = 4;
/// An output's error must be this many times both its band and its neighbours' errors.
const SHARP: f64 = 10.0;
/// An error of this many standard deviations of the output is no change in the system, however long it lasts.
const ABSURD: f64 = 30.0;

/// The glitches in one signal that an update left out. It displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Spikes {
    /// The name of the input or the output.
    pub signal: String,
    /// How many values.
    pub count: usize,
    /// The row of the first in its record, from 0.
    pub row: usize,
    /// The value there.
    pub value: f64,
}

impl fmt::Display for Spikes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { signal, count, row, value } = self;
        let first = format!("{} in row {}", crate::Figure(*value), row + 1);
        match count {
            1 => write!(f, "{signal} has a spike of {first}, which was left out of the update"),
            _ => write!(f, "{signal} has {count} spikes, which were left out of the update; the first is {first}"),
        }
    }
}

impl Spikes {
    /// Adds these to the entry for their signal in `list`.
    pub(super) fn add_to(self, list: &mut Vec<Self>) {
        match list.iter_mut().find(|earlier| earlier.signal == self.signal) {
            Some(earlier) => earlier.count += self.count,
            None => list.push(self),
        }
    }
}

/// One pass over a batch, which takes the glitches out of it.
pub(super) struct Screen<'a> {
    model: &'a Model,
    batch: &'a mut Batch,
    /// The rows that can be judged now. Those after them wait for more neighbours.
    rows: Range<usize>,
    /// The first row that does not have all its neighbours yet.
    unsure: usize,
    found: Vec<Spikes>,
}

impl<'a> Screen<'a> {
    /// Returns the rows that are ready to be learnt, and what was left out of them.
    pub fn run(model: &'a Model, batch: &'a mut Batch, ends_record: bool) -> Result<(Range<usize>, Vec<Spikes>)> {
        let rows = batch.waiting();
        let unsure = rows.end.saturating_sub(if ends_record { 0 } else { NEIGHBOURS });
        let mut screen = Self { model, batch, rows, unsure, found: Vec::new() };
        model.inputs.iter().enumerate().for_each(|(index, input)| screen.input(index, input));
        screen.outputs()?;
        Ok((screen.rows, screen.found))
    }

    /// Whether the suspect `row` can be judged now. If not, it waits, and so do the rows after it.
    fn can_judge(&mut self, row: usize) -> bool {
        if row >= self.unsure {
            self.rows.end = self.rows.end.min(row);
        }
        row < self.rows.end
    }

    fn report(&mut self, signal: &str, row: usize, value: f64) {
        Spikes { signal: signal.into(), count: 1, row, value }.add_to(&mut self.found);
    }

    /// A lone value far outside the training range is a glitch, unless the outputs answer to it.
    fn input(&mut self, index: usize, input: &Input) {
        let excess = |value: f64| (input.min - value).max(value - input.max);
        for row in self.rows.clone() {
            let values = self.batch.inputs().col(index);
            let value = values[row];
            if excess(value) <= FAR * (input.max - input.min) {
                continue;
            }
            let near = row.saturating_sub(NEIGHBOURS)..values.nrows().min(row + NEIGHBOURS + 1);
            let alone = values.get(near).iter().filter(|&&value| excess(value) > 0.0).count() <= 1 + COMPANIONS;
            let usual = values[row.saturating_sub(1)].clamp(input.min, input.max);
            if !(self.can_judge(row) && alone) {
                continue;
            }
            let believed = self.misfit_after(row);
            self.batch.set_input(row, index, usual);
            if believed < self.misfit_after(row) {
                self.batch.set_input(row, index, value);
            } else {
                self.batch.blank(row..row + self.model.reach() + 1);
                self.report(&input.name, self.batch.in_record(row), value);
            }
        }
    }

    /// The absolute errors in the rows that the inputs in `row` reach, each over its output's noise.
    fn misfit_after(&self, row: usize) -> f64 {
        let reach = self.model.reach();
        let rows = row.saturating_sub(reach)..self.batch.waiting().end.min(row + reach + 1);
        let Ok(errors) = self.batch.errors(self.model, rows.clone()) else { return f64::INFINITY };
        let columns = errors.get(row - rows.start.., ..).col_iter().zip(&self.model.outputs);
        let sums = columns.map(|(errors, output)| {
            let sum: f64 = errors.iter().filter(|error| !error.is_nan()).map(|error| error.abs()).sum();
            sum / output.noise.as_ref().map_or(1.0, |noise| noise.deviations().1)
        });
        sums.sum()
    }

    fn outputs(&mut self) -> Result<()> {
        let model = self.model;
        // An input that waits to be judged may be too large to simulate.
        let known = 0..self.rows.end;
        let errors = self.batch.errors(model, known.clone())?;
        // The bands cost far more than the mean, and most batches can be cleared without them.
        let mut outputs = errors.col_iter().zip(&model.outputs);
        if !outputs.any(|(errors, output)| {
            let least = output.noise.as_ref().map_or(0.0, |noise| noise.deviations().0);
            errors.get(self.rows.clone()).iter().any(|error| error.abs() > SHARP * least)
        }) {
            return Ok(());
        }
        let bands = model.deviations(self.batch.inputs().get(known, ..))?;
        let sizes = faer::zip!(&errors, &bands).map(|faer::unzip!(error, band)| error.abs() / band);
        for row in self.rows.clone() {
            for (index, output) in model.outputs.iter().enumerate() {
                let absurd = errors[(row, index)].abs() > ABSURD * model.scale_of(index);
                let suspect = sizes[(row, index)] > SHARP && (absurd || row >= model.stream_warm_up());
                if suspect && self.can_judge(row) && (absurd || stands_out(sizes.as_ref(), row, index)) {
                    let value = self.batch.take_output(row, index);
                    self.report(&output.name, self.batch.in_record(row).saturating_sub(model.lead), value);
                }
            }
        }
        Ok(())
    }
}

/// Whether an entry is far above the median of the neighbours on each side.
fn stands_out(sizes: MatRef<'_, f64>, row: usize, column: usize) -> bool {
    let sides = [row.saturating_sub(NEIGHBOURS)..row, row + 1..sizes.nrows().min(row + NEIGHBOURS + 1)];
    sides.into_iter().all(|side| {
        let measured = || sizes.get(side.clone(), column).iter().filter(|size| !size.is_nan());
        2 * measured().filter(|&size| SHARP * size > sizes[(row, column)]).count() <= measured().count()
    })
}
