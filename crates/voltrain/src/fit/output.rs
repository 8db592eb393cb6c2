//! From the trials of one output to its members, its noise and its summary.

use rayon::prelude::*;

use super::average::{Average, Pool, Rule};
use super::calibrate::{Calibration, Context, calibrate};
use super::linear::LinearStage;
use super::parts::Parts;
use super::review::Belief;
use super::search::{Draft, HeldOut, Request, Trial};
use super::tuning::TUNING;
use super::{constant, diagnose};
use crate::progress::Watch;
use crate::{Error, Output, OutputSummary, Plan, Result, Share, Warning};

/// The position of the linear model among the trials.
const LINEAR: usize = 0;

pub(super) struct Finish<'a> {
    pub plan: &'a Plan<'a>,
    pub belief: &'a Belief,
    pub stage: &'a LinearStage<'a>,
    pub held_out: &'a HeldOut,
    /// The structures that were tried.
    pub candidates: usize,
}

impl<'a> Finish<'a> {
    pub fn add_output(
        &self,
        mut trials: Vec<Trial<'a>>,
        with_states: Vec<Trial<'a>>,
        watch: Watch<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let Self { held_out, stage, .. } = *self;
        let signal = &stage.window.signals.outputs[0];
        let trains = trials.len();
        trials.extend(with_states);
        let rule = self.rule(trains, trials.len())?;
        let constant = trials.len();
        trials.push(constant::trial(&stage.window, held_out));

        let scores: Vec<_> = trials.iter().map(|trial| trial.score.clone()).collect();
        let average = Pool { held_out, scores: &scores }.cross_fitted(&rule);
        let error = held_out.error(&average.simulated);
        let request =
            Request { output: parts.outputs.len(), error, members: average.members.len(), with_posterior: true };
        let drafts = refit(&trials, &average, request, watch.part(0.0, 0.0))?;
        let linear = trials[LINEAR].fit.refit(Request { with_posterior: false, ..request }, watch.part(1.0, 1.0))?;

        let (disturbance, disturbance_to_come) = self.belief.disturbance_variances();
        let context = Context {
            unknown_past: &stage.unknown_past.beyond_held,
            scaling: signal.scaling(),
            given_noise: self.plan.given.noise_variance,
            disturbance: disturbance_to_come,
        };
        let seen: Vec<_> = drafts.iter().map(|(weight, draft)| (*weight, &draft.seen)).collect();
        let calibration = calibrate(held_out, &average.simulated, &seen, &context);

        let rmse = |error: f64| (signal.scaling().scale.powi(2) * error + disturbance).sqrt();
        let mut summary = OutputSummary::default();
        summary.rows = drafts.iter().map(|(_, draft)| draft.rows).max().unwrap_or(0);
        summary.training_rmse = rmse(calibration.training_error);
        summary.held_out_rmse = Some(rmse(error));
        summary.linear_held_out_rmse = Some(rmse(held_out.error(&scores[LINEAR].simulated)));
        summary.candidates = self.candidates;
        parts.summary.outputs.push(summary);
        let with_memory_limit = average.weight_of(0..trains) + average.weight_of(constant..constant + 1);
        let warnings =
            self.warnings(&average, &calibration, with_memory_limit, average.weight_of(constant..constant + 1));
        parts.summary.warnings.extend(warnings);

        let mut shares = Vec::new();
        for ((weight, draft), noise) in drafts.into_iter().zip(calibration.member_noises) {
            shares.push(Share { member: parts.add(draft, noise)?, weight });
        }
        if let Some(train) = parts.members[shares[0].member].as_train() {
            parts.summary.warnings.extend(diagnose::lowered_ranks(self.plan.given.ranks, train.train().ranks()));
        }
        for draft in linear {
            parts.linear.push((draft.finish)(1.0)?);
        }
        parts.outputs.push(Output::new(signal.name.clone(), shares, Some(calibration.noise)));
        Ok(())
    }

    /// The first trials are `trains`, those up to `all` have states, and the constant follows. What is given about
    /// the structure rules out those that do not show it.
    fn rule(&self, trains: usize, all: usize) -> Result<Rule> {
        let is_constant = self.stage.window.signals.outputs[0].is_constant();
        Ok(if !self.plan.families.trains && !is_constant {
            if trains == all {
                return Err(Error::NoStateSpaceModel);
            }
            Rule { eligible: trains..all, simpler: Vec::new() }
        } else if self.plan.given.order.is_some_and(|order| order > 1) && trains > 1 {
            Rule { eligible: LINEAR + 1..all, simpler: Vec::new() }
        } else {
            let simpler = if self.plan.fixes_structure() { vec![LINEAR] } else { vec![LINEAR, all] };
            Rule { eligible: 0..all, simpler }
        })
    }

    /// Given the weights of the members of finite memory, and of the constant among them.
    fn warnings(&self, average: &Average, calibration: &Calibration, finite: f64, constant: f64) -> Vec<Warning> {
        let signals = self.stage.window.signals;
        let signal = &signals.outputs[0];
        let error = self.held_out.error(&average.simulated);
        let mut warnings = Vec::from_iter(diagnose::poor_fit(signal, error));
        if finite > 0.5 {
            warnings.extend(diagnose::beyond_trains(
                signals,
                error,
                calibration.independent_errors,
                self.stage.lingers,
            ));
        }
        if constant > TUNING.average.no_response && !signal.is_constant() {
            let inputs = signals.inputs.iter().map(|input| input.name.clone()).collect();
            warnings.push(Warning::NoEffect { inputs, output: signal.name.clone() });
        }
        if self.plan.keep_all_rows {
            let rows = self.stage.window.held_out().into_iter().flat_map(|span| span.rows);
            warnings.extend(diagnose::output_spike(
                signal,
                rows.zip(self.held_out.measured.iter().zip(&average.simulated)),
            ));
        }
        warnings
    }
}

/// Each with its weight.
fn refit(trials: &[Trial<'_>], average: &Average, request: Request, watch: Watch<'_>) -> Result<Vec<(f64, Draft)>> {
    let drafts = average.members.par_iter().map(|&(trial, weight)| {
        let drafts = trials[trial].fit.refit(request, watch)?;
        let share = weight / drafts.len() as f64;
        Ok(drafts.into_iter().map(|draft| (share, draft)).collect::<Vec<_>>())
    });
    Ok(drafts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
