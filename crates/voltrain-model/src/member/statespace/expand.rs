//! A state-space member about an operating point, per unit of the user's inputs.

use faer::MatRef;
use voltrain_statespace::{Error, Local};

use super::StateSpaceMember;
use crate::Result;
use crate::member::digits;
use crate::member::seam::{Behaviour, Expansion, Moments, Tap};

/// No power series goes further, so the indices of such an entry need not be listed.
const HIGHEST_ORDER: usize = 1023;

pub(super) struct About<'a> {
    member: &'a StateSpaceMember,
    local: Local<'a>,
}

impl<'a> About<'a> {
    pub fn new(member: &'a StateSpaceMember, levels: &[f64], bands: bool) -> Result<Self> {
        let levels = member.own(levels);
        let local = if bands { member.identified.about(&levels) } else { member.model().about(&levels) }?;
        Ok(Self { member, local })
    }

    /// `count` entries of one order. Those at an input that the member does not read, or at a negative lag, are zero.
    fn entries(&self, order: usize, count: usize, taps: impl Fn(usize) -> Vec<Tap>) -> Result<Moments> {
        if order > HIGHEST_ORDER {
            return Err(Error::OrderTooHigh(order).into());
        }
        let mut reached = Vec::new();
        let own = |tap: &Tap| self.member.place_of(tap.input).zip(usize::try_from(tap.lag).ok());
        let entries = (0..count).filter_map(|entry| {
            let taps = taps(entry);
            let own = taps.iter().map(own).collect::<Option<_>>()?;
            reached
                .push((entry, taps.iter().map(|tap| self.member.scalings[tap.input].scale.recip()).product::<f64>()));
            Some(own)
        });
        let found = self.local.kernels(entries)?;
        let mut all = Moments::zeros(count, self.member.outputs(), true);
        for (row, (entry, gain)) in reached.into_iter().enumerate() {
            for output in 0..self.member.outputs() {
                all.mean[(entry, output)] = found.mean[(row, output)] * gain;
                all.variance[(entry, output)] = found.variance[(row, output)] * gain * gain;
            }
        }
        Ok(all)
    }
}

impl Expansion for About<'_> {
    fn slice(&self, fixed: &[Tap], axis: &[Tap], free: usize) -> Result<Moments> {
        let count = (axis.len() as f64).powf(free as f64).round() as usize;
        let taps = |entry| fixed.iter().copied().chain(digits(entry, axis.len(), free).map(|j| axis[j])).collect();
        self.entries(fixed.len() + free, count, taps)
    }

    fn diagonal(&self, axis: &[Tap], order: usize) -> Result<Moments> {
        self.entries(order, axis.len(), |entry| vec![axis[entry]; order])
    }

    fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<Moments> {
        let Some(own) = self.member.place_of(input) else {
            return Ok(Moments::zeros(2 * frequencies.len(), self.member.outputs(), false));
        };
        let parts = self.local.frequency_response(own, frequencies)?;
        let gain = self.member.scalings[input].scale.recip();
        Ok(Moments { mean: parts.mean * gain, variance: parts.variance * gain * gain })
    }
}

/// The variance is that of one step from a held start that is sure, which costs far less than an expansion.
pub(super) fn steady_state(member: &StateSpaceMember, points: &[Vec<f64>]) -> Result<Moments> {
    let mut all = Moments::zeros(points.len(), member.outputs(), true);
    for (row, point) in points.iter().enumerate() {
        let levels = member.own(point);
        all.mean.row_mut(row).copy_from(member.model().about(&levels)?.steady_state()?.mean.row(0));
        let mut start = member.identified.held(&levels)?;
        start.root.fill(0.0);
        let step = member.identified.bands(start)?.advance(MatRef::from_row_major_slice(&levels, 1, levels.len()));
        all.variance.row_mut(row).copy_from(step.variance.row(0));
    }
    Ok(all)
}
