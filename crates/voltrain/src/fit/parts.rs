//! A model while it is being put together.

use super::prepare::{Signals, diagnose};
use crate::{Input, Member, Model, Output, Plan, Result, Summary};

pub(super) struct Parts {
    pub outputs: Vec<Output>,
    pub members: Vec<Member>,
    pub linear: Vec<Member>,
    pub summary: Summary,
}

impl Parts {
    /// No outputs yet, and a summary of what the plan settles.
    pub fn new(plan: &Plan<'_>) -> Self {
        let mut summary = Summary::default();
        summary.method = plan.method;
        summary.prior = plan.prior;
        summary.effort = plan.fixed.is_none().then_some(plan.effort);
        summary.seed = plan.seed;
        summary.sample_rate = plan.sample_rate;
        Self { outputs: Vec::new(), members: Vec::new(), linear: Vec::new(), summary }
    }

    pub fn into_model(mut self, signals: &Signals<'_>) -> Result<Model> {
        self.summary.warnings.splice(0..0, diagnose::gaps_and_constants(signals));
        let inputs = signals.inputs.iter().map(|input| Input::new(input.name.clone(), input.min, input.max));
        Model::new(inputs.collect(), self.outputs, self.members, self.linear, self.summary)
    }
}
