//! The state-space models that the search trusts, refitted on all rows. The average sees their mean as one trial:
//! which of them is best on the held-out rows says little about which is best on new data.

use faer::Mat;
use rayon::prelude::*;
use voltrain_lift::Span;
use voltrain_statespace::{Error as Breakdown, Identified};

use super::StateSpace;
use super::search::{Errors, Judged, Search};
use crate::fit::search::{Draft, HeldOut, Refit, Request, Seen, Trial};
use crate::fit::tuning::TUNING;
use crate::progress::Watch;
use crate::{Error, Member, Result, StateSpaceMember};

/// A run is lost if its mean squared error is this many times the held-out one, and more than these shares of the
/// variance: from an estimated start, and from a held one.
const LOST: f64 = 4.0;
const HARMLESS: [f64; 2] = [0.1, 1.0];

pub(super) struct Ensemble {
    members: Vec<Refitted>,
    /// The rows that the folds held out, in turn, and the members' mean there from fits that did not see them.
    rows: Vec<Span>,
    unseen: Mat<f64>,
    size: usize,
    /// The rows in which each output was measured.
    measured: Vec<usize>,
}

/// A member, and what it gives in the held-out rows now that it has seen them.
struct Refitted {
    member: Member,
    seen: Mat<f64>,
    input_sizes: Vec<f64>,
}

impl Ensemble {
    /// There is none if no model can be refitted.
    pub fn new(family: &StateSpace<'_>, search: &Search<'_>) -> Result<Option<Self>> {
        let rows = family.held_out.concat();
        let mut judged: Vec<_> = search.eligible.iter().filter_map(|&trial| search.trials[trial].judged()).collect();
        let mut size = 0;
        judged.retain(|judged| {
            let more = size + judged.model().multiply_adds();
            let allowed = size == 0 || more <= family.allowance.multiply_adds;
            size = if allowed { more } else { size };
            allowed
        });
        let refit = |judged: &Judged| Refitted::new(family, search.refit(judged)?, &rows, judged.loss);
        let unless_broken = |judged: &&Judged| match refit(judged) {
            Err(Error::StateSpace(Breakdown::Diverged | Breakdown::Linear(_))) => Ok(None),
            refitted => refitted.map(Some),
        };
        let refitted = judged.par_iter().map(unless_broken).collect::<Result<Vec<_>>>()?;
        let (judged, members): (Vec<_>, Vec<_>) =
            judged.into_iter().zip(refitted).filter_map(|(judged, own)| Some((judged, own?))).unzip();
        let Some(sum) = judged.iter().map(|judged| judged.held_out.clone()).reduce(|a, b| a + b) else {
            return Ok(None);
        };
        Ok(Some(Self {
            unseen: sum / judged.len() as f64,
            size: judged.iter().map(|judged| judged.model().multiply_adds()).sum(),
            measured: family.signals.outputs.iter().map(|output| output.count).collect(),
            members,
            rows,
        }))
    }

    pub fn shared_size(&self) -> usize {
        if self.measured.len() > 1 { self.size } else { 0 }
    }

    pub fn trial<'a>(&'a self, output: usize, rows: &[Span], held_out: &HeldOut) -> Trial<'a> {
        // Both lists run through the folds in the same order.
        let mut all = Span::listed(&self.rows).enumerate();
        let places: Vec<_> = Span::listed(rows).filter_map(|row| Some(all.find(|&(_, own)| own == row)?.0)).collect();
        let simulated = places.iter().map(|&place| self.unseen[(place, output)]).collect();
        Trial {
            score: held_out.score(simulated, self.size - self.shared_size()),
            fit: Box::new(OneOutput { ensemble: self, output, places }),
        }
    }
}

impl Refitted {
    /// It has diverged if it loses the records when started as a user would start it. The search gave it the best first
    /// state, and a model that has learnt a drift by heart can need exactly that.
    fn new(family: &StateSpace<'_>, identified: Identified, rows: &[Span], loss: f64) -> Result<Self> {
        let signals = family.signals;
        let simulate = |[inputs, outputs]: &[Mat<f64>; 2]| {
            let inputs = identified.model().delayed(inputs.as_ref())?;
            let first = 0..inputs.nrows().min(TUNING.race.starting_rows);
            let mut start = identified.estimate(inputs.get(first.clone(), ..), outputs.get(first, ..))?;
            Ok(identified.model().run(&mut start.state, inputs.as_ref()))
        };
        let listed: Vec<_> = Span::listed(rows).collect();
        let in_rows = |records: &[Mat<f64>], rows: &[(usize, usize)]| {
            Mat::from_fn(rows.len(), signals.outputs.len(), |place, l| records[rows[place].0][(rows[place].1, l)])
        };
        let measured: Vec<_> = family.scaled.iter().map(|[_, outputs]| outputs.clone()).collect();
        let is_lost = |simulated: &[Mat<f64>], rows: &[(usize, usize)], harmless: f64| {
            let errors = in_rows(&measured, rows) - in_rows(simulated, rows);
            Errors::new(errors.as_ref()).log_loss().exp() > harmless.max(LOST * loss)
        };
        let estimated = family.scaled.iter().map(simulate).collect::<Result<Vec<_>>>()?;
        let held = family.scaled.iter().map(|[inputs, _]| Ok(identified.model().simulate(inputs.as_ref())?));
        // One noisy input, held, takes a slow system far out. That start must only have faded by the second half.
        let late: Vec<_> =
            listed.iter().copied().filter(|&(record, row)| 2 * row >= measured[record].nrows()).collect();
        let settles = identified.model().parts().settling > 0;
        if is_lost(&estimated, &listed, HARMLESS[0])
            || (settles && is_lost(&held.collect::<Result<Vec<_>>>()?, &late, HARMLESS[1]))
        {
            return Err(Breakdown::Diverged.into());
        }

        // The sizes depend only on the inputs that it reads, which are all that these records hold.
        let own_scalings = signals.inputs.iter().map(|input| input.scaling()).collect();
        let alone = StateSpaceMember::new(identified.clone(), own_scalings, (0..signals.inputs.len()).collect())?;
        let sizes =
            signals.records.iter().map(|record| alone.recent_input(record.inputs())).collect::<Result<Vec<_>>>()?;
        let (scalings, reads) = signals.wiring();
        let member = StateSpaceMember::new(identified, scalings, reads)?;
        Ok(Self {
            member: Member::of_state_space(0, signals.output_scalings(), member),
            seen: in_rows(&estimated, &listed),
            input_sizes: listed.iter().map(|&(record, row)| sizes[record][row]).collect(),
        })
    }
}

struct OneOutput<'a> {
    ensemble: &'a Ensemble,
    output: usize,
    /// Of its held-out rows among the group's.
    places: Vec<usize>,
}

impl Refit for OneOutput<'_> {
    /// Their posteriors have their own noise model, and tens of weights leave a variance too small to discount.
    fn refit(&self, _: Request, _: Watch<'_>) -> Result<Vec<Draft>> {
        let pick = |values: &[f64]| self.places.iter().map(|&place| values[place]).collect();
        let draft = |(index, refitted): (usize, &Refitted)| {
            let member = refitted.member.clone();
            let seen = Seen {
                mean: pick(refitted.seen.col_as_slice(self.output)),
                variance: vec![0.0; self.places.len()],
                noise: None,
                input_sizes: pick(&refitted.input_sizes),
                knows_its_start: true,
            };
            Draft {
                rows: self.ensemble.measured[self.output],
                seen,
                shared: Some(index),
                finish: Box::new(|_| Ok(member)),
            }
        };
        Ok(self.ensemble.members.iter().enumerate().map(draft).collect())
    }
}
