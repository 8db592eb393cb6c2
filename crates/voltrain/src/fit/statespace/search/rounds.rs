//! Advancing the best lineages, round by round, until there is a reason to stop.

use rayon::prelude::*;

use super::bench::Bench;
use super::lineage::Lineage;
use super::moves::CYCLE;
use super::roots::Opening;
use super::trial::{Judged, Trial};
use super::work::Work;

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Nothing has helped for a while.
    Stalled,
    /// The other family is far ahead.
    Outclassed,
    /// The budget is spent.
    Budget,
    /// The caller asked.
    Cancelled,
}

/// Errors whose colour is below this are as good as white.
const WHITE: f64 = 1.5;

/// The best trial after a round, and the work so far.
struct Standing {
    /// Its score, or the merit of a lineage if that is lower.
    score: f64,
    /// The least that any trial gives hope of.
    log_loss: f64,
    /// Whether branches have helped, and have left errors with some structure.
    promising: bool,
    /// Whether it is in modal form.
    paired: bool,
    flops: f64,
}

/// Adds to `trials`. Lineages that end are replaced by new ones from the openings, with other random starts.
pub fn run(bench: &Bench<'_>, openings: &[Opening], trials: &mut Vec<Trial>, work: &Work) -> Stop {
    let tuning = bench.tuning;
    let mut fresh = (0..).zip(openings.iter().cycle()).map(|(count, opening)| {
        let attempt = opening.attempt + 3 * (count / openings.len());
        Lineage::new(Opening { attempt, ..opening.clone() }, bench.problem.seed, count)
    });
    let mut lineages: Vec<Lineage> = Vec::new();
    let mut merit = f64::INFINITY;
    let mut standings = Vec::new();
    loop {
        merit = lineages.iter().map(|lineage| lineage.merit).fold(merit, f64::min);
        standings.push(standing(bench, trials, merit, work));
        if let Some(stop) = reason_to_stop(bench, &standings) {
            return stop;
        }
        let round = standings.len() - 1;
        let bar = merit + tuning.margin;
        lineages.retain(|lineage| !lineage.is_spent() && (lineage.age <= CYCLE.len() || lineage.merit <= bar));
        lineages.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        let width = tuning.widths[round.min(tuning.widths.len() - 1)].min(openings.len().max(2));
        lineages.extend(fresh.by_ref().take(width.saturating_sub(lineages.len())));
        let made: Vec<Trial> =
            lineages.par_iter_mut().take(width).filter_map(|lineage| lineage.advance(bench)).collect();
        made.iter().for_each(|trial| work.add(trial.flops));
        if made.is_empty() {
            return Stop::Stalled;
        }
        trials.extend(made);
    }
}

fn standing(bench: &Bench<'_>, trials: &[Trial], merit: f64, work: &Work) -> Standing {
    let wanted = |judged: &&Judged| bench.problem.branches.is_none_or(|count| count == judged.model().branches());
    let best = trials.iter().filter_map(Trial::judged).filter(wanted).min_by(|a, b| a.score.total_cmp(&b.score));
    // One fold can fail where the model is good, and a rival's own loss is the best of many.
    let hoped = |judged: &Judged| {
        let trained = judged.candidate.errors.log_loss();
        if bench.folds_hidden { judged.loss.ln() } else { trained.min(judged.loss.ln()) }
    };
    Standing {
        score: best.map_or(merit, |best| best.score.min(merit)),
        log_loss: trials.iter().filter_map(Trial::judged).map(hoped).fold(f64::INFINITY, f64::min),
        promising: best.is_none_or(|best| {
            (best.model().branches() > 0 || merit < best.score) && best.candidate.errors.colour > WHITE
        }),
        paired: best.is_some_and(|best| best.model().parts().paired),
        flops: work.total(),
    }
}

fn reason_to_stop(bench: &Bench<'_>, standings: &[Standing]) -> Option<Stop> {
    let now = &standings[standings.len() - 1];
    if (bench.problem.cancelled)() {
        return Some(Stop::Cancelled);
    }
    if now.flops > bench.problem.budget * if now.paired { bench.tuning.modal_budget } else { 1.0 } {
        return Some(Stop::Budget);
    }
    let earlier = &standings[standings.len().checked_sub(CYCLE.len())?];
    let pace = earlier.log_loss - now.log_loss;
    if bench.problem.rival.is_some_and(|rival| now.log_loss - 2.0 * pace > rival.ln() + bench.tuning.success) {
        return Some(Stop::Outclassed);
    }
    let reached = standings.iter().find(|standing| standing.score < now.score + bench.tuning.success)?;
    let patience =
        if now.promising { bench.tuning.long_patience[usize::from(bench.folds_hidden)] } else { bench.tuning.patience };
    let flops_then = reached.flops.max(standings[1].flops);
    (now.flops - flops_then > patience * flops_then).then_some(Stop::Stalled)
}
