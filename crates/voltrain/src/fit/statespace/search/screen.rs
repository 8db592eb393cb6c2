//! Behaviour on made-up inputs. Held-out rows are like the training rows, so they do not show every fault.

use faer::Mat;
use rayon::prelude::*;
use voltrain_statespace::Fit;

use super::bench::Bench;
use super::candidate::Candidate;
use super::trial::{Judged, Trial};
use super::work::Work;

/// Two trials are the same if their held-out simulations differ by less than this share of the loss.
const SAME: f64 = 0.01;
/// A sound model parts from the linear one by up to this many times the linear one's loss.
const USUAL_PARTING: f64 = 2.0;
/// A state is multiplied by each of these in turn, and has this many rows to come back.
const THROWS: [f64; 2] = [3.0, -3.0];
const RECOVERY: usize = 128;
/// A trial overshoots if its peak on a sweep is this many times that of most trials.
const OVERSHOOT: f64 = 2.0;
/// Only exponential growth takes it this many times past the ceiling.
const EXPLOSION: f64 = 1e6;
/// A trial whose score is this far behind the best has twice its error, and no vote.
const NO_VOTE: f64 = 1.4;

impl Bench<'_> {
    /// The places of the trials to average, best first: those that the record cannot tell from the best, once each has
    /// paid for disagreeing with the others on loud inputs.
    pub fn eligible(&self, trials: &[Trial]) -> Vec<usize> {
        let jury = self.jury(trials);
        let Some(&(_, best)) = jury.first() else { return Vec::new() };
        let tuning = self.tuning;
        let loud = dissents(&jury, &self.loud);
        let usual = median(loud.clone());
        let verdict = |(&(place, judged), dissent): (&(usize, &Judged), f64)| {
            let unusual = (dissent - 2.0 * usual).max(0.0) / (judged.loss + usual);
            (place, judged.score + unusual.ln_1p())
        };
        let mut verdicts: Vec<_> = jury.iter().zip(loud).map(verdict).collect();
        verdicts.sort_by(|a, b| a.1.total_cmp(&b.1));
        let doubt = tuning.doubt[0] + tuning.doubt[1] * (best.candidate.colour / self.measurements as f64).sqrt();
        let close: Vec<usize> =
            verdicts.iter().filter(|verdict| verdict.1 <= verdicts[0].1 + doubt).map(|v| v.0).collect();
        let recovers = |&place: &usize| trials[place].judged().is_some_and(|judged| self.recovers(&judged.candidate));
        let safe: Vec<usize> = close.par_iter().copied().filter(recovers).collect();
        let mut eligible = self.without_overshoot(trials, if safe.is_empty() { close } else { safe });
        eligible.truncate(tuning.members[usize::from(self.folds_hidden)]);
        eligible
    }

    /// A record may reach its extremes only briefly, and not show what a model does when they last. The trials are
    /// compared with each other, since a resonance rightly answers a sweep with more than the record holds.
    fn without_overshoot(&self, trials: &[Trial], places: Vec<usize>) -> Vec<usize> {
        let peak =
            |&place: &usize| trials[place].judged().map_or(0.0, |judged| peak_on(&judged.candidate.fit, &self.swept));
        let peaks: Vec<f64> = places.par_iter().map(peak).collect();
        // Most of them may run away.
        let plausible = peaks.iter().copied().fold(f64::INFINITY, f64::min).max(self.ceiling);
        let most = OVERSHOOT * median(peaks.clone()).min(plausible);
        places.into_iter().zip(peaks).filter(|(_, peak)| *peak <= most).map(|(place, _)| place).collect()
    }

    /// Whether `fit` goes no further on the swept and the loud inputs than one that was `screened` would allow.
    pub fn is_as_tame(&self, fit: &Fit, screened: &Fit) -> bool {
        [&self.swept, &self.loud].iter().all(|inputs| peak_on(fit, inputs) <= OVERSHOOT * peak_on(screened, inputs))
    }

    /// Whether it keeps within bounds from states, and on inputs, well beyond those of the data.
    /// If not, a rare input can throw it out for good.
    fn recovers(&self, candidate: &Candidate) -> bool {
        let model = &candidate.fit.model;
        let mut state = candidate.fit.enter(0);
        let comes_back = (0..self.loud.nrows() / RECOVERY).all(|piece| {
            let inputs = self.loud.subrows(piece * RECOVERY, RECOVERY);
            let mut thrown = state.clone();
            thrown.x.iter_mut().for_each(|x| *x *= THROWS[piece % 2]);
            model.visit(&mut state, inputs, |_, _| ());
            model.visit(&mut thrown, inputs, |_, _| ());
            thrown.outputs().iter().all(|y| y.abs() <= self.tuning.loud_ceiling * self.ceiling)
        });
        comes_back && peak_on(&candidate.fit, &(&self.loud * THROWS[0])) <= THROWS[0] * self.ceiling
    }

    /// The best trials by score, with each minimum once, and none that an input within range makes explode.
    fn jury<'t>(&self, trials: &'t [Trial]) -> Vec<(usize, &'t Judged)> {
        let wanted = |trial: &Trial| self.problem.branches.is_none_or(|count| count == trial.knots.len());
        let wanted = trials.iter().enumerate().filter(|(_, trial)| wanted(trial));
        let mut ranked: Vec<_> = wanted.filter_map(|(place, trial)| Some((place, trial.judged()?))).collect();
        ranked.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
        let mut jury: Vec<(usize, &Judged)> = Vec::new();
        for (place, judged) in ranked {
            let is_new =
                || jury.iter().all(|juror| mean_square(&(&juror.1.held_out - &judged.held_out)) >= SAME * judged.loss);
            let has_vote = jury.first().is_none_or(|(_, best)| judged.score <= best.score + NO_VOTE);
            let explodes = || peak_on(&judged.candidate.fit, &self.swept) > EXPLOSION * self.ceiling;
            if jury.len() < self.tuning.jury && has_vote && is_new() && !explodes() {
                jury.push((place, judged));
            }
        }
        jury
    }

    /// What made-up inputs add to a candidate's score. On a short record it may part from the linear model by far more
    /// than the data ever did, which is its curves guessing.
    pub fn wildness(&self, candidate: &Candidate) -> f64 {
        self.baseline.as_ref().filter(|_| !self.folds_hidden && !self.wandering).map_or(0.0, |linear| {
            let parting = mean_square(&(respond(&candidate.fit, &self.made_up) - &linear.response));
            (parting / (USUAL_PARTING * linear.loss)).max(1.0).ln()
        })
    }

    /// Whether it has a mode that does not die, or leaves the range of the data on inputs like the data's. Beside an
    /// integrator a mode may stay as it is, which makes a double integrator.
    pub fn runs_away(&self, candidate: &Candidate, work: &Work) -> bool {
        let fewest_lifetimes = if candidate.integrator.is_some() { -0.5 } else { 0.5 };
        work.add_simulation(&candidate.fit.model, self.made_up.nrows());
        self.lifetimes(candidate) < fewest_lifetimes || peak_on(&candidate.fit, &self.made_up) > self.ceiling
    }
}

/// The mean square distance of each juror's response to `inputs` from the median response.
fn dissents(jury: &[(usize, &Judged)], inputs: &Mat<f64>) -> Vec<f64> {
    let responses: Vec<Mat<f64>> = jury.par_iter().map(|(_, judged)| respond(&judged.candidate.fit, inputs)).collect();
    let (rows, outputs) = responses[0].shape();
    let consensus =
        Mat::from_fn(rows, outputs, |row, output| median(responses.iter().map(|y| y[(row, output)]).collect()));
    responses.iter().map(|response| mean_square(&(response - &consensus))).collect()
}

pub fn respond(fit: &Fit, inputs: &Mat<f64>) -> Mat<f64> {
    fit.model.run(&mut fit.enter(0), inputs.as_ref())
}

pub fn peak_on(fit: &Fit, inputs: &Mat<f64>) -> f64 {
    respond(fit, inputs).norm_max()
}

fn mean_square(values: &Mat<f64>) -> f64 {
    values.squared_norm_l2() / (values.nrows() * values.ncols()).max(1) as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}
