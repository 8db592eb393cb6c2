//! A train's posterior as the prior for new rows. It carries the last inputs of a batch, row after row, for their lags.

use faer::{Mat, MatRef};
use voltrain_lift::{Lifted, Record, Span, measured_spans};
use voltrain_mvals::Data;

use super::TrainMember;
use crate::member::seam::{Behaviour, Lesson};
use crate::{Error, Result};

pub(super) fn learn(
    member: &TrainMember,
    carried: &[f64],
    batch: Record<'_>,
    forgetting: f64,
) -> Result<Lesson<TrainMember>> {
    let lifting = member.lifting();
    let posterior = member.posterior().ok_or(Error::NoPosterior("updated"))?;
    let kept = carried.len() / lifting.inputs();
    let inputs = faer::concat![[MatRef::from_row_major_slice(carried, kept, lifting.inputs())], [batch.inputs()]];
    let outputs = faer::concat![[Mat::full(kept, batch.outputs().ncols(), f64::NAN)], [batch.outputs()]];
    let record = [Record::new(inputs.as_ref(), outputs.as_ref())?];
    let spans = measured_spans(&record, member.unusable_rows());
    let mut learnt = None;
    if !spans.is_empty() {
        let lifted = Lifted::new(lifting, &record, &spans)?;
        let targets = lifted.targets(&record, |_, value| value)?;
        let mut posterior = posterior.clone();
        posterior.update(&Data::new(&lifted, &targets)?, forgetting)?;
        let updated = TrainMember::with_posterior(lifting.clone(), posterior, member.past())?;
        let bound = member.bound().map(|bound| bound.admitting(updated.train(), &lifted, &targets)).transpose()?;
        learnt = Some(updated.with_bound(bound)?);
    }
    // A measured output answers for the inputs within its lags.
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); lifting.inputs()];
    let mut seen = 0;
    for Span { rows, .. } in &spans {
        let reached = inputs.get(rows.start.saturating_sub(lifting.warm_up()).max(seen)..rows.end, ..);
        for (range, values) in ranges.iter_mut().zip(reached.col_iter()) {
            *range = values.iter().fold(*range, |(low, high), &value| (low.min(value), high.max(value)));
        }
        seen = rows.end;
    }
    let last = inputs.get(inputs.nrows().saturating_sub(lifting.warm_up()).., ..);
    let in_batch = |span: Span| Span { rows: span.rows.start - kept..span.rows.end - kept, ..span };
    Ok(Lesson {
        learnt,
        rows: spans.into_iter().map(in_batch).collect(),
        ranges,
        carried: last.row_iter().flat_map(|row| row.iter().copied()).collect(),
    })
}
