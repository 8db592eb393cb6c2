//! The rows that a predictor is learnt from.

use faer::{Mat, MatRef};

use crate::{Model, Record, Result};

/// Of a long record, so many stretches of so many rows are used.
const STRETCHES: usize = 4;
pub(super) const STRETCH_ROWS: usize = 2048;
/// The multiply-adds of the filters in one pass. Many states get shorter stretches, down to the least.
const PASS_WORK: usize = 30_000_000;
const LEAST_STRETCH_ROWS: usize = 256;
/// The rows in which the filters find their state.
const SETTLING_ROWS: usize = 24;

/// In the members' rows, which are late by the model's lead.
pub(super) struct Stretch<'a> {
    pub inputs: MatRef<'a, f64>,
    pub without_feedback: Mat<f64>,
    pub measured: Mat<f64>,
    /// The first row that counts.
    pub settled: usize,
}

/// All rows of `records`, or stretches that are spread over them, for filters that take so much `work` a row.
pub(super) fn choose<'a>(model: &Model, records: &[Record<'a>], work: usize) -> Result<Vec<Stretch<'a>>> {
    let length = (PASS_WORK / STRETCHES / work.max(1)).clamp(LEAST_STRETCH_ROWS, STRETCH_ROWS);
    let records: Vec<_> = records.iter().flat_map(Record::unbroken).collect();
    let total: usize = records.iter().map(Record::samples).sum();
    let is_short = total <= STRETCHES * length;
    let mut places = Vec::new();
    for record in &records {
        voltrain_lift::Error::check_count("inputs", model.inputs.len(), record.inputs().ncols())?;
        voltrain_lift::Error::check_count("outputs", model.outputs.len(), record.outputs().ncols())?;
        let count = if is_short { 1 } else { record.samples().div_ceil(length) };
        let bound = |index: usize| index * record.samples() / count;
        places.extend((0..count).map(|index| (record, bound(index), bound(index + 1))));
    }
    let wanted = if is_short { places.len() } else { (STRETCHES * length * places.len()).div_ceil(total) };
    let memory = model.warm_up_after(1) + model.lead;
    let stretch = |index: usize| {
        let (record, start, end) = places[(2 * index + 1) * places.len() / (2 * wanted)];
        let first = start.saturating_sub(memory);
        let inputs = record.inputs().get(first..end, ..);
        let unknown = memory.min((start - first).max(inputs.nrows() / 4));
        let value = |row: usize, output| match (first + row).checked_sub(model.lead) {
            Some(own) if row >= unknown => record.outputs()[(own, output)],
            _ => f64::NAN,
        };
        Ok(Stretch {
            inputs,
            without_feedback: model.without_feedback(inputs)?,
            measured: Mat::from_fn(inputs.nrows(), model.outputs.len(), value),
            settled: unknown + SETTLING_ROWS.min((inputs.nrows() - unknown) / 4),
        })
    };
    (0..wanted).map(stretch).collect()
}
