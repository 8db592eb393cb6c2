//! A state-space member's posterior as the prior for new rows.
//!
//! From batch to batch it carries the inputs that its delays still hold, row after row, and then its belief about the
//! state: the loudness, the age, and the rows of [xᵀ; root; shift].

use faer::{ColRef, Mat, MatRef};
use voltrain_lift::{Record, Span};
use voltrain_statespace::Belief;

use super::StateSpaceMember;
use crate::member::seam::Lesson;
use crate::{Error, Result};

pub(super) fn learn(
    member: &StateSpaceMember,
    carried: &[f64],
    batch: Record<'_>,
    forgetting: f64,
) -> Result<Lesson<StateSpaceMember>> {
    let posterior = member.identified.posterior().ok_or(Error::NoPosterior("updated"))?;
    let width = member.scalings.len();
    let kept = member.model().parts().delays.iter().copied().max().unwrap_or(0);
    let (earlier, start) = match carried.split_at_checked(kept * width) {
        Some((earlier, [loudness, age, rows @ ..])) => {
            let states = member.model().states();
            let rows = MatRef::from_row_major_slice(&rows[states..], states + posterior.places.len(), states);
            let mut state = member.model().state(&carried[earlier.len() + 2..][..states])?;
            state.loudness = *loudness;
            state.age = *age;
            let start =
                Belief { state, root: rows.get(..states, ..).to_owned(), shift: rows.get(states.., ..).to_owned() };
            (MatRef::from_row_major_slice(earlier, kept, width).to_owned(), start)
        }
        _ => (Mat::from_fn(kept, width, |_, input| batch.inputs()[(0, input)]), member.held(batch.inputs())?),
    };
    let inputs: Mat<f64> = faer::concat![[earlier], [batch.inputs()]];
    let delayed = member.delayed(inputs.as_ref(), kept..inputs.nrows());
    let (learnt, end) = member.identified.update(&start, delayed.as_ref(), batch.outputs(), forgetting)?;

    let measured = |&row: &usize| batch.outputs().row(row).iter().any(|value| !value.is_nan());
    let measured: Vec<usize> = (0..batch.samples()).filter(measured).collect();
    let range = |values: ColRef<'_, f64>| {
        let widen = |(low, high): (f64, f64), &row: &usize| (low.min(values[row]), high.max(values[row]));
        measured.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    };
    let runs = measured.chunk_by(|row, next| row + 1 == *next);
    let by_row = |matrix: MatRef<'_, f64>| matrix.row_iter().flat_map(|row| row.iter().copied()).collect::<Vec<_>>();
    let carried = [
        by_row(inputs.get(batch.samples().., ..)),
        vec![end.state.loudness, end.state.age],
        end.state.x,
        by_row(end.root.as_ref()),
        by_row(end.shift.as_ref()),
    ];
    Ok(Lesson {
        learnt: (!measured.is_empty()).then(|| member.with(learnt)).transpose()?,
        rows: runs.map(|run| Span { record: 0, rows: run[0]..run[0] + run.len() }).collect(),
        ranges: batch.inputs().col_iter().map(range).collect(),
        carried: carried.concat(),
    })
}
