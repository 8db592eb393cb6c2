//! One pass from rows that are believed to a model: folds, search, average, calibrate.

use faer::Mat;
use rayon::prelude::*;

use super::average::{Average, Pool, Rule};
use super::calibrate::{Calibration, Context, calibrate};
use super::data::{Dataset, Folds, Signals};
use super::linear::{LinearStage, Survey};
use super::parts::Parts;
use super::review::Belief;
use super::search::{Draft, Family, HeldOut, Request, Search, Trial};
use super::trains::Trains;
use super::tuning::TUNING;
use super::{constant, diagnose};
use crate::progress::Watch;
use crate::{Output, OutputSummary, Plan, Result, Share, Warning};

/// The position of the linear model among the trials.
const LINEAR: usize = 0;

pub(super) struct Round<'a> {
    pub plan: &'a Plan<'a>,
    pub data: &'a Dataset,
    pub signals: &'a Signals<'a>,
    /// One for each output.
    pub beliefs: &'a [Belief],
}

impl Round<'_> {
    pub fn fit(&self, watch: Watch<'_>) -> Result<Parts> {
        let mut parts = Parts::new(self.plan);
        let share = (self.beliefs.len() as f64).recip();
        for (output, belief) in self.beliefs.iter().enumerate() {
            let watch = watch.part(output as f64 * share, (output + 1) as f64 * share);
            let inputs = belief.inputs(self.data);
            let targets = belief.targets(self.data);
            let targets = Mat::from_fn(targets.len(), 1, |row, _| targets[row]);
            let signals =
                self.signals.narrowed(self.data.records_of(&inputs, &targets)?, &belief.used_inputs, &[output])?;
            let starts: Vec<_> = belief.used_inputs.iter().map(|&input| belief.delays[input]).collect();
            let survey = Survey::new(self.plan, &signals, &starts, usize::MAX, watch.part(0.0, 0.0))?;
            let folds = Folds::deal(&signals, survey.skip)?;
            let stage = LinearStage::new(self.plan, &signals, &survey, folds, watch.part(0.0, 0.0))?;
            self.fit_output(belief, &stage, watch, &mut parts)?;
        }
        Ok(parts)
    }

    /// Adds the output of `stage` to `parts`.
    fn fit_output(&self, belief: &Belief, stage: &LinearStage<'_>, watch: Watch<'_>, parts: &mut Parts) -> Result<()> {
        let window = &stage.window;
        let signal = &window.signals.outputs[0];
        let held_out = HeldOut {
            measured: window.measured(),
            cheap_size: TUNING.average.cheap_size * self.plan.work_factor(),
            repeats: window.repeats,
        };

        let trains = Trains::new(self.plan, stage, &held_out)?;
        let Search { mut trials, log } = trains.search(watch.part(0.05, 0.85))?;
        let candidates = trials.len();

        let rule = self.rule(&mut trials, || constant::trial(window, &held_out));
        let scores: Vec<_> = trials.iter().map(|trial| trial.score.clone()).collect();
        let average = Pool { held_out: &held_out, scores: &scores }.cross_fitted(&rule);
        let error = held_out.error(&average.simulated);
        let request =
            Request { output: parts.outputs.len(), error, members: average.members.len(), with_posterior: true };
        let drafts = refit(&trials, &average, request, watch.part(0.85, 0.85))?;
        let linear = trials[LINEAR].fit.refit(Request { with_posterior: false, ..request }, watch.part(1.0, 1.0))?;

        let (disturbance, disturbance_to_come) = belief.disturbance_variances();
        let seen: Vec<_> =
            average.members.iter().zip(&drafts).map(|(&(_, weight), draft)| (weight, &draft.seen)).collect();
        let context = Context {
            unknown_past: &stage.unknown_past.beyond_held,
            scaling: signal.scaling(),
            given_noise: self.plan.given.noise_variance,
            disturbance: disturbance_to_come,
        };
        let calibration = calibrate(&held_out, &average.simulated, &seen, &context);

        let rmse = |error: f64| (signal.scaling().scale.powi(2) * error + disturbance).sqrt();
        let mut summary = OutputSummary::default();
        summary.rows = drafts.iter().map(|draft| draft.rows).max().unwrap_or(0);
        summary.training_rmse = rmse(calibration.training_error);
        summary.held_out_rmse = Some(rmse(error));
        summary.linear_held_out_rmse = Some(rmse(held_out.error(&scores[LINEAR].simulated)));
        summary.candidates = candidates;
        parts.summary.outputs.push(summary);
        parts.summary.searches.push(log);
        let constant_weight =
            average.members.iter().filter(|&&(trial, _)| trial == candidates).map(|member| member.1).sum();
        parts.summary.warnings.extend(self.warnings(stage, &held_out, &average, &calibration, constant_weight));

        let mut shares = Vec::new();
        for ((draft, (_, weight)), noise) in drafts.into_iter().zip(average.members).zip(calibration.member_noises) {
            shares.push(Share { member: parts.members.len(), weight });
            parts.members.push((draft.finish)(noise)?);
        }
        if let Some(train) = parts.members[shares[0].member].as_train() {
            parts.summary.warnings.extend(diagnose::lowered_ranks(self.plan.given.ranks, train.train().ranks()));
        }
        parts.linear.push((linear.finish)(1.0)?);
        parts.outputs.push(Output::new(signal.name.clone(), shares, Some(calibration.noise)));
        Ok(())
    }

    /// A given order rules the linear model out, unless no other trial could be fitted. With no structure given, the
    /// `constant` joins the trials.
    fn rule<'a>(&self, trials: &mut Vec<Trial<'a>>, constant: impl FnOnce() -> Trial<'a>) -> Rule {
        let all = 0..trials.len();
        if self.plan.given.order.is_some_and(|order| order > 1) && trials.len() > 1 {
            return Rule { eligible: LINEAR + 1..all.end, simpler: Vec::new() };
        }
        if self.plan.fixes_structure() {
            return Rule { eligible: all, simpler: vec![LINEAR] };
        }
        trials.push(constant());
        Rule { simpler: vec![LINEAR, all.end], eligible: all }
    }

    fn warnings(
        &self,
        stage: &LinearStage<'_>,
        held_out: &HeldOut,
        average: &Average,
        calibration: &Calibration,
        constant_weight: f64,
    ) -> Vec<Warning> {
        let signals = stage.window.signals;
        let signal = &signals.outputs[0];
        let error = held_out.error(&average.simulated);
        let mut warnings = diagnose::output(signals, error, calibration.independent_errors, stage.lingers);
        if constant_weight > TUNING.average.no_response && !signal.is_constant() {
            let inputs = signals.inputs.iter().map(|input| input.name.clone()).collect();
            warnings.push(Warning::NoEffect { inputs, output: signal.name.clone() });
        }
        if self.plan.keep_all_rows {
            let rows = stage.window.held_out().into_iter().flat_map(|span| span.rows);
            warnings.extend(diagnose::output_spike(signal, rows.zip(held_out.measured.iter().zip(&average.simulated))));
        }
        warnings
    }
}

fn refit(trials: &[Trial<'_>], average: &Average, request: Request, watch: Watch<'_>) -> Result<Vec<Draft>> {
    average.members.par_iter().map(|&(trial, _)| trials[trial].fit.refit(request, watch)).collect()
}
