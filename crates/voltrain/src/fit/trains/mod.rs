//! The family of Volterra trains, for one output.

mod anchors;
mod candidate;
mod cross_validation;
mod explore;
mod features;
mod refit;
mod stages;
mod starts;
mod steps;

use voltrain_lift::Lifting;

pub(super) use self::cross_validation::CrossValidation as Trains;
use self::explore::Explorer;
use self::features::{Features, Recipe};
use self::refit::Finalist;
use super::linear::LinearStage;
use super::search::{Family, Search, Trial};
use crate::plan::Given;
use crate::progress::Watch;
use crate::{Result, SearchLog};

impl Family for Trains<'_> {
    /// The first trial is the linear model.
    fn search(&self, watch: Watch<'_>) -> Result<Search<'_>> {
        let mut explorer = Explorer::new(self, watch);
        let stop = explorer.explore()?;
        let trials = explorer.trials.into_iter();
        let trials =
            trials.map(|trial| Trial { score: trial.score.clone(), fit: Box::new(Finalist { folds: self, trial }) });
        let outputs = vec![self.window().signals.outputs[0].name.clone()];
        let log = SearchLog { family: "volterra".into(), outputs, stop, trials: explorer.log };
        Ok(Search { trials: trials.collect(), log })
    }
}

/// The features of the decaying prior that suits the linear model, for a method of fixed structure.
pub(super) fn decaying_lifting(given: &Given<'_>, stage: &LinearStage<'_>) -> Result<Lifting> {
    let window = &stage.window;
    // Whatever the linear model says, the prior reaches over all the memory that was asked for.
    let mut prior = stage.linear.prior.clone();
    for decay in &mut prior.decays {
        decay.time = decay.time.max(window.length() as f64 / 8.0);
        decay.gain = decay.gain.max(0.3);
    }
    let features = Features::new(given, window, &Recipe::new(prior, 0.0), stage.response.clone(), usize::MAX)?;
    features.lifting(window, features.count_for(1e-6), 0.5)
}
