//! Behaviour on made-up inputs. Held-out rows are like the training rows, so they do not show every fault.

use faer::Mat;
use rayon::prelude::*;

use super::bench::Bench;
use super::candidate::Candidate;
use super::trial::{Judged, Trial};
use super::work::Work;

/// The share of a trial's unusual distance from the others that is taken to be its error.
const DISSENT: f64 = 0.3;

impl Bench<'_> {
    /// The places of the best trials, best first, once each has paid for disagreeing with the others on loud inputs.
    pub fn eligible(&self, trials: &[Trial]) -> Vec<usize> {
        let wanted = |trial: &Trial| self.problem.branches.is_none_or(|count| count == trial.knots.len());
        let judged = trials.iter().enumerate().filter(|(_, trial)| wanted(trial));
        let mut jury: Vec<(usize, &Judged)> =
            judged.filter_map(|(place, trial)| Some((place, trial.judged()?))).collect();
        jury.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
        jury.truncate(self.tuning.jury);
        if jury.is_empty() {
            return Vec::new();
        }
        let respond = |(_, judged): &(usize, &Judged)| respond(&judged.candidate, &self.loud);
        let responses: Vec<Mat<f64>> = jury.par_iter().map(respond).collect();
        let (rows, outputs) = responses[0].shape();
        let consensus =
            Mat::from_fn(rows, outputs, |row, output| median(responses.iter().map(|y| y[(row, output)]).collect()));
        let dissent = |response: &Mat<f64>| (response - &consensus).squared_norm_l2() / (rows * outputs) as f64;
        let dissents: Vec<f64> = responses.iter().map(dissent).collect();
        let usual = median(dissents.clone());
        let verdict = |(&(place, judged), dissent): (&(usize, &Judged), f64)| {
            let unusual = (dissent - 2.0 * usual).max(0.0) / (judged.loss + usual);
            (place, judged.score + (DISSENT * unusual).ln_1p(), judged.candidate.colour)
        };
        let mut verdicts: Vec<_> = jury.iter().zip(dissents).map(verdict).collect();
        verdicts.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (_, best, colour) = verdicts[0];
        let bar = best + self.tuning.doubt[0] + self.tuning.doubt[1] * (colour / self.measurements as f64).sqrt();
        verdicts.iter().filter(|verdict| verdict.1 <= bar).take(self.tuning.members).map(|verdict| verdict.0).collect()
    }

    /// The largest output on `inputs`.
    pub fn peak(&self, candidate: &Candidate, inputs: &Mat<f64>, work: &Work) -> f64 {
        work.add_simulation(&candidate.fit.model, inputs.nrows());
        respond(candidate, inputs).norm_max()
    }

    /// Whether it has a mode that does not die, or leaves the range of the data on inputs like the data's. Beside an
    /// integrator a mode may stay as it is, which makes a double integrator.
    pub fn runs_away(&self, candidate: &Candidate, work: &Work) -> bool {
        let fewest_lifetimes = if candidate.integrator.is_some() { -0.5 } else { 0.5 };
        self.lifetimes(candidate) < fewest_lifetimes || self.peak(candidate, &self.made_up, work) > self.ceiling
    }
}

fn respond(candidate: &Candidate, inputs: &Mat<f64>) -> Mat<f64> {
    candidate.fit.model.run(&mut candidate.fit.enter(0), inputs.as_ref())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}
