//! The default fit, one output at a time: the linear model, a search for a nonlinear structure, an average of the
//! good candidates refitted on all rows, and bands calibrated on the held-out errors.

mod anchors;
mod average;
mod bands;
mod candidate;
mod climb;
mod explore;
mod features;
mod finish;
mod lag_prior;
mod linear;
mod response;
mod score;
mod survey;
mod trial;
mod window;

use voltrain_lift::Lifting;

use self::features::{Features, Recipe};
use self::response::Response;
use self::survey::Survey;
use self::trial::Bench;
use super::{Fitted, Signals, Watch, diagnose};
use crate::{Method, Result, Summary, Volterra};

pub(super) fn fit(settings: &Volterra, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Fitted> {
    let summary = Summary {
        method: Method::Auto,
        prior: Some(settings.prior.unwrap_or_default()),
        seed: settings.seed.unwrap_or(0),
        sample_rate: settings.sample_rate,
        hyperparameters: None,
        sweeps: None,
        updated_rows: 0,
        outputs: Vec::new(),
        warnings: diagnose::inputs(signals)?,
    };
    let mut fitted = Fitted { members: Vec::new(), linear: Vec::new(), noise: Vec::new(), summary };
    for output in 0..signals.outputs.len() {
        let share = (signals.outputs.len() as f64).recip();
        let (watch, signals) =
            (watch.part(output as f64 * share, (output + 1) as f64 * share), signals.only_output(output));
        let Survey { linear, window, lingers } = Survey::new(settings, &signals, watch.part(0.0, 0.0))?;
        let bench = Bench::new(settings, &window, &linear)?;
        let trials = explore::explore(&bench, watch.part(0.05, 0.85))?;
        finish::finish(&bench, &trials, lingers, watch.part(0.85, 1.0), &mut fitted)?;
    }
    Ok(fitted)
}

/// The features of the decaying prior that suits the linear model, for a method of fixed structure.
pub(super) fn decaying_lifting(settings: &Volterra, signals: &Signals<'_>, watch: Watch<'_>) -> Result<Lifting> {
    let Survey { linear, window, .. } = Survey::new(settings, signals, watch)?;
    // Whatever the linear model says, the prior reaches over all the memory that was asked for.
    let mut prior = linear.prior.clone();
    for decay in &mut prior.decays {
        (decay.time, decay.gain) = (decay.time.max(window.length() as f64 / 8.0), decay.gain.max(0.3));
    }
    let recipe = Recipe::new(prior, 0.0);
    let features =
        Features::new(settings, &window, &recipe, Response::new(&linear, &window, None)?.into(), usize::MAX)?;
    features.lifting(&window, features.count_for(1e-6), 0.5)
}
