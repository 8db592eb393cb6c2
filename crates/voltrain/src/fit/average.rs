//! Step 3: which trials become members, and with what weights. One selected model is a lottery on a short record.

use std::ops::Range;

use rayon::prelude::*;

use super::search::{HeldOut, Score, mean};
use super::tuning::TUNING;

pub(super) struct Average {
    /// The position of each member among the scores, with its weight.
    pub members: Vec<(usize, f64)>,
    /// The simulation of the held-out rows.
    pub simulated: Vec<f64>,
}

impl Average {
    pub fn weight_of(&self, trials: Range<usize>) -> f64 {
        self.members.iter().filter(|(trial, _)| trials.contains(trial)).map(|(_, weight)| weight).sum()
    }
}

/// The trials to choose from.
pub(super) struct Pool<'a> {
    pub held_out: &'a HeldOut,
    pub scores: &'a [Score],
}

/// Which of them may be members.
pub(super) struct Rule {
    pub eligible: Range<usize>,
    /// Those to fall back on in turn, as far as the gain over them could be chance.
    pub simpler: Vec<usize>,
}

impl Pool<'_> {
    /// The members are chosen on all the held-out rows. Their error there would flatter them, so each part of the
    /// rows is simulated by the average that the other parts choose.
    pub fn cross_fitted(&self, rule: &Rule) -> Average {
        let rows = self.held_out.measured.len();
        let parts = TUNING.average.parts;
        let unseen = |part: usize| {
            let own = part * rows / parts..(part + 1) * rows / parts;
            let others = |values: &[f64]| [&values[..own.start], &values[own.end..]].concat();
            let held_out = HeldOut { measured: others(&self.held_out.measured), ..*self.held_out };
            let scores: Vec<_> =
                self.scores.iter().map(|score| held_out.score(others(&score.simulated).into(), score.size)).collect();
            let chosen = Pool { held_out: &held_out, scores: &scores }.follow(rule);
            self.average(chosen.members.into_iter()).simulated[own].to_vec()
        };
        let simulated: Vec<_> = (0..parts).into_par_iter().map(unseen).collect();
        Average { simulated: simulated.concat(), ..self.follow(rule) }
    }

    fn follow(&self, rule: &Rule) -> Average {
        rule.simpler.iter().fold(self.choose(rule.eligible.clone()), |average, &simpler| self.hedged(average, simpler))
    }

    /// Starts from the best of the `eligible` trials, then adds what helps most.
    fn choose(&self, eligible: impl Iterator<Item = usize>) -> Average {
        let tuning = &TUNING.average;
        let mut ranked: Vec<_> = eligible.collect();
        ranked.sort_by(|&a, &b| self.scores[a].penalised_loss.total_cmp(&self.scores[b].penalised_loss));
        ranked.truncate(tuning.shortlist);
        let of = |shares: &[usize]| {
            let held = |trial| shares.iter().filter(|&&holder| holder == trial).count() as f64 / shares.len() as f64;
            self.average(ranked.iter().map(|&trial| (trial, held(trial))))
        };
        let with = |shares: &[usize], trial: usize| of(&[shares, &[trial]].concat());
        let mut shares = vec![ranked[0]];
        while shares.len() < tuning.shares {
            let penalised_loss = |&trial: &usize| {
                let more = with(&shares, trial);
                (trial, self.held_out.loss(&more.simulated) * self.size_penalty(&more))
            };
            shares.extend(ranked.iter().map(penalised_loss).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(trial, _)| trial));
        }
        of(&shares)
    }

    /// Moves weight to the `simpler` trial as far as the gain over it could be chance: a share of c / t², for a gain
    /// of t standard errors.
    fn hedged(&self, average: Average, simpler: usize) -> Average {
        let tuning = &TUNING.average;
        let ours = self.held_out.residuals(&average.simulated);
        let theirs = self.held_out.residuals(&self.scores[simpler].simulated);
        let gains: Vec<_> = theirs.iter().zip(&ours).map(|(theirs, ours)| theirs.abs() - ours.abs()).collect();
        let stretches = gains.chunks(gains.len().div_ceil(tuning.stretches));
        let gains: Vec<_> = stretches.map(|gains| mean(gains.iter().copied())).collect();
        let gain = mean(gains.iter().copied());
        let variance = mean(gains.iter().map(|one| (one - gain).powi(2))) / (gains.len() - 1) as f64;
        let share = if gain > 0.0 { (tuning.chance * variance / (gain * gain)).min(1.0) } else { 1.0 };
        // A gain that is uneven but large, as where only part of a record is loud, is no chance either.
        let share = share * (self.held_out.loss(&average.simulated) / self.scores[simpler].loss).powi(2).min(1.0);
        let share = (share * tuning.shares as f64).floor() / tuning.shares as f64;
        let (own, others): (Vec<_>, Vec<_>) = average.members.iter().copied().partition(|&(trial, _)| trial == simpler);
        let own = own.first().map_or(0.0, |&(_, weight)| weight);
        let others = others.into_iter().map(|(trial, weight)| (trial, weight * (1.0 - share)));
        let hedged = self.average(others.chain([(simpler, own + share * (1.0 - own))]));
        if self.size(&hedged) > self.held_out.most_size { average } else { hedged }
    }

    fn average(&self, members: impl Iterator<Item = (usize, f64)>) -> Average {
        let members: Vec<_> = members.filter(|&(_, weight)| weight > 0.0).collect();
        let mut simulated = vec![0.0; self.held_out.measured.len()];
        for &(trial, weight) in &members {
            simulated.iter_mut().zip(&*self.scores[trial].simulated).for_each(|(sum, value)| *sum += weight * value);
        }
        Average { members, simulated }
    }

    fn size(&self, average: &Average) -> usize {
        average.members.iter().map(|&(trial, _)| self.scores[trial].size).sum()
    }

    fn size_penalty(&self, average: &Average) -> f64 {
        self.held_out.size_penalty(self.size(average))
            * (1.0 + TUNING.average.member_price * average.members.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::testing::{noise, noisy};

    /// Trials with independent errors of these deviations and sizes, for an output with noise of deviation 0.1.
    fn trials(trials: &[(f64, usize)]) -> (HeldOut, Vec<Score>) {
        let truth = noise(4000, 0);
        let held_out =
            HeldOut { measured: noisy(&truth, 0.1, 1), cheap_size: 1e4, most_size: usize::MAX, repeats: 1.0 };
        let score = |(&(error, size), seed)| held_out.score(noisy(&truth, error, seed).into(), size);
        let scores = trials.iter().zip(2..).map(score).collect();
        (held_out, scores)
    }

    fn weight(average: &Average, trial: usize) -> f64 {
        average.weight_of(trial..trial + 1)
    }

    #[test]
    fn independent_errors_are_weighted_by_their_precision() {
        let (held_out, scores) = trials(&[(0.2, 10), (0.4, 10), (5.0, 10)]);
        let average = Pool { held_out: &held_out, scores: &scores }.choose(0..3);
        assert_eq!([0, 1, 2].map(|trial| weight(&average, trial)), [0.8, 0.2, 0.0]);
    }

    #[test]
    fn a_huge_trial_must_earn_its_size() {
        let chosen = |error| {
            let (held_out, scores) = trials(&[(0.05, 100), (error, 1_000_000)]);
            weight(&Pool { held_out: &held_out, scores: &scores }.choose(0..2), 1)
        };
        assert_eq!(chosen(0.04), 0.0);
        let (held_out, scores) = trials(&[(1.0, 100), (0.0, 1_000_000)]);
        assert_eq!(weight(&Pool { held_out: &held_out, scores: &scores }.choose(0..2), 1), 1.0);
    }

    #[test]
    fn the_cross_fitted_error_is_not_flattered_by_the_choice() {
        let held_out = HeldOut { measured: noise(100, 0), cheap_size: 1e4, most_size: usize::MAX, repeats: 1.0 };
        let guesses = (1..200).map(|seed| noisy(&[0.0; 100], 0.5, seed));
        let scores: Vec<_> = guesses.map(|guess| held_out.score(guess.into(), 1)).collect();
        let pool = Pool { held_out: &held_out, scores: &scores };
        let rule = Rule { eligible: 0..scores.len(), simpler: Vec::new() };
        let no_guess = held_out.error(&[0.0; 100]);
        assert!(held_out.error(&pool.follow(&rule).simulated) < 0.9 * no_guess);
        assert!(held_out.error(&pool.cross_fitted(&rule).simulated) > 0.97 * no_guess);
    }

    #[test]
    fn only_a_gain_that_could_be_chance_is_hedged() {
        let hedge = |error| {
            let (held_out, scores) = trials(&[(0.02, 10), (error, 10)]);
            let pool = Pool { held_out: &held_out, scores: &scores };
            weight(&pool.hedged(pool.choose(0..1), 1), 1)
        };
        assert_eq!(hedge(0.3), 0.0);
        assert!(hedge(0.02) >= 0.5);
    }
}
