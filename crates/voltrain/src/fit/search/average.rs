//! Which trials become members, and with what weights. One selected model is a lottery on a short record.

use super::trial::{Bench, Trial};

/// The average has this many shares to give out; a trial may hold several.
const SHARES: usize = 10;
/// At most this many shares go to trials merely for being as good as the best.
const TIED: usize = 6;
/// The other shares go to the best few only, or a poor trial would be picked for cancelling a chance error.
const SHORTLIST: usize = 20;
/// A further member makes every use of the model dearer, so it must lower the loss by this share.
const PRICE: f64 = 0.005;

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
        let dearness = |shares: &[usize]| {
            let held = || (0..ranked.len()).filter(|k| shares.contains(k));
            bench.dearness(held().map(|k| ranked[k].size).sum()) * (1.0 + PRICE * held().count() as f64)
        };
        let (mut shares, doubt) = (vec![0], bench.doubt(ranked[0]));
        for k in 1..ranked.len().min(TIED) {
            if ranked[k].loss * dearness(&[&shares[..], &[k]].concat())
                <= ranked[0].loss * dearness(&[0]) * (1.0 + doubt)
            {
                shares.push(k);
            }
        }
        let simulate = |shares: &[usize]| -> Vec<f64> {
            let mean = |row: usize| shares.iter().map(|&k| ranked[k].simulated[row]).sum::<f64>() / shares.len() as f64;
            (0..bench.measured.len()).map(mean).collect()
        };
        while shares.len() < SHARES {
            let cost = |k: usize| {
                let more = [&shares[..], &[k]].concat();
                bench.loss(&simulate(&more)) * dearness(&more)
            };
            shares.extend((0..ranked.len()).map(|k| (k, cost(k))).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(k, _)| k));
        }
        shares.sort_unstable();
        let members = shares.chunk_by(usize::eq).map(|held| (ranked[held[0]], held.len() as f64 / SHARES as f64));
        Self { members: members.collect(), simulated: simulate(&shares) }
    }
}
