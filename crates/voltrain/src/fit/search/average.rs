//! Which trials become members, and with what weights. One selected model is a lottery on a short record.

use super::bands::mean;
use super::trial::{Bench, Trial};

/// The average has this many shares to give out; a trial may hold several.
const SHARES: usize = 10;
/// At most this many shares go to trials merely for being as good as the best.
const TIED: usize = 6;
/// The other shares go to the best few only, or a poor trial would be picked for cancelling a chance error.
const SHORTLIST: usize = 20;
/// However small, a further member must lower the loss by this share.
const PRICE: f64 = 0.005;
/// The gain over the linear model is measured in this many stretches of the held-out rows, to see how steady it is.
const STRETCHES: usize = 10;
/// The best of dozens of trials beats the linear model by about √this many standard errors by chance.
const CHANCE: f64 = 3.0;

pub(super) struct Average<'a> {
    /// Each with its weight.
    pub members: Vec<(&'a Trial, f64)>,
    /// The simulation of the held-out rows.
    pub simulated: Vec<f64>,
}

impl<'a> Average<'a> {
    /// Starts from the trials that the held-out rows cannot tell from the best, then adds what helps most.
    pub fn choose(bench: &Bench<'_>, trials: &'a [Trial]) -> Self {
        let mut ranked: Vec<_> = trials.iter().collect();
        ranked.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        ranked.truncate(SHORTLIST);
        let of = |shares: &[usize]| {
            let held = |k: usize| shares.iter().filter(|&&holder| holder == k).count() as f64 / shares.len() as f64;
            Self::new(ranked.iter().enumerate().map(|(k, &trial)| (trial, held(k))))
        };
        let with = |shares: &[usize], k: usize| of(&[shares, &[k]].concat());
        let (mut shares, bar) = (vec![0], ranked[0].loss * of(&[0]).dearness(bench) * (1.0 + bench.doubt(ranked[0])));
        for (k, trial) in ranked.iter().enumerate().take(TIED).skip(1) {
            if trial.loss * with(&shares, k).dearness(bench) <= bar {
                shares.push(k);
            }
        }
        while shares.len() < SHARES {
            let merits = (0..ranked.len())
                .map(|k| with(&shares, k))
                .map(|more| bench.loss(&more.simulated) * more.dearness(bench));
            shares.extend(merits.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(k, _)| k));
        }
        of(&shares)
    }

    /// Moves weight to the `linear` trial as far as the gain over it could be chance: a share of [`CHANCE`] / t²,
    /// for a gain of t standard errors.
    pub fn hedged(self, bench: &Bench<'_>, linear: &'a Trial) -> Self {
        let (ours, theirs) = (bench.residuals(&self.simulated), bench.residuals(&linear.simulated));
        let gains: Vec<_> = theirs.iter().zip(&ours).map(|(theirs, ours)| theirs.abs() - ours.abs()).collect();
        let gains: Vec<_> =
            gains.chunks(gains.len().div_ceil(STRETCHES)).map(|gains| mean(gains.iter().copied())).collect();
        let gain = mean(gains.iter().copied());
        let variance = mean(gains.iter().map(|one| (one - gain).powi(2))) / (gains.len() - 1) as f64;
        let share = if gain > 0.0 { (CHANCE * variance / (gain * gain)).min(1.0) } else { 1.0 };
        // A gain that is uneven but large, as where only part of a record is loud, is no chance either.
        let share = share * (bench.loss(&self.simulated) / linear.loss).powi(2).min(1.0);
        let share = (share * SHARES as f64).floor() / SHARES as f64;
        let (own, others): (Vec<_>, Vec<_>) =
            self.members.into_iter().partition(|&(trial, _)| std::ptr::eq(trial, linear));
        let own = own.first().map_or(0.0, |&(_, weight)| weight);
        Self::new(
            others
                .into_iter()
                .map(|(trial, weight)| (trial, weight * (1.0 - share)))
                .chain([(linear, own + share * (1.0 - own))]),
        )
    }

    fn new(members: impl Iterator<Item = (&'a Trial, f64)>) -> Self {
        let members: Vec<_> = members.filter(|&(_, weight)| weight > 0.0).collect();
        let mut simulated = vec![0.0; members[0].0.simulated.len()];
        for (trial, weight) in &members {
            simulated.iter_mut().zip(trial.simulated.iter()).for_each(|(sum, value)| *sum += weight * value);
        }
        Self { members, simulated }
    }

    fn dearness(&self, bench: &Bench<'_>) -> f64 {
        bench.dearness(self.members.iter().map(|(trial, _)| trial.size).sum())
            * (1.0 + PRICE * self.members.len() as f64)
    }
}
