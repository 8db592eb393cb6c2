//! A state-space member along a record. Each row needs the last, so it runs on one thread.

use faer::{Mat, MatRef};
use voltrain_statespace::Belief;

use super::StateSpaceMember;
use crate::Result;
use crate::member::seam::{Moments, Run};

/// Feeds the delayed inputs of the next rows to `advance`.
struct Cursor<'a, F> {
    member: &'a StateSpaceMember,
    inputs: MatRef<'a, f64>,
    done: usize,
    advance: F,
}

impl<F: FnMut(MatRef<'_, f64>) -> Moments + Send> Run for Cursor<'_, F> {
    fn next(&mut self, rows: usize) -> Moments {
        self.done += rows;
        (self.advance)(self.member.delayed(self.inputs, self.done - rows..self.done).as_ref())
    }
}

fn along<'a>(
    member: &'a StateSpaceMember,
    inputs: MatRef<'a, f64>,
    advance: impl FnMut(MatRef<'_, f64>) -> Moments + Send + 'a,
) -> Box<dyn Run + 'a> {
    Box::new(Cursor { member, inputs, done: 0, advance })
}

fn without_variance(mean: Mat<f64>) -> Moments {
    Moments { variance: Mat::zeros(0, mean.ncols()), mean }
}

pub(super) fn response<'a>(
    member: &'a StateSpaceMember,
    inputs: MatRef<'a, f64>,
    mut start: Belief,
    bands: bool,
) -> Result<Box<dyn Run + 'a>> {
    if !bands {
        return Ok(along(member, inputs, move |rows| without_variance(member.model().run(&mut start.state, rows))));
    }
    let mut bands = member.identified.bands(start)?;
    Ok(along(member, inputs, move |rows| bands.advance(rows).into()))
}

pub(super) fn orders<'a>(
    member: &'a StateSpaceMember,
    inputs: MatRef<'a, f64>,
    levels: &[f64],
    orders: usize,
) -> Result<Box<dyn Run + 'a>> {
    let mut orders = member.model().about(&member.own(levels))?.orders(orders - 1)?;
    Ok(along(member, inputs, move |rows| without_variance(orders.advance(rows))))
}
