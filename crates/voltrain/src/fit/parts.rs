//! A model while it is being put together.

use std::collections::HashMap;

use super::data::{Signal, Signals};
use super::search::Draft;
use crate::{Input, Member, Model, Output, Plan, Result, Summary};

#[derive(Clone)]
pub(super) struct Parts {
    pub outputs: Vec<Output>,
    pub members: Vec<Member>,
    pub linear: Vec<Member>,
    pub summary: Summary,
    shared: HashMap<usize, usize>,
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
        Self { outputs: Vec::new(), members: Vec::new(), linear: Vec::new(), summary, shared: HashMap::new() }
    }

    /// The position of the member that `draft` becomes under this `noise`. Another output may have added it already.
    pub fn add(&mut self, draft: Draft, noise: f64) -> Result<usize> {
        if let Some(&place) = draft.shared.and_then(|key| self.shared.get(&key)) {
            return Ok(place);
        }
        self.shared.extend(draft.shared.map(|key| (key, self.members.len())));
        self.members.push((draft.finish)(noise)?);
        Ok(self.members.len() - 1)
    }

    /// Adds the outputs of `other` after its own.
    pub fn append(&mut self, other: Self) {
        let outputs = self.outputs.len();
        self.outputs.extend(other.outputs.into_iter().map(|output| output.after(self.members.len())));
        self.members.extend(other.members.into_iter().map(|member| member.after(outputs)));
        self.linear.extend(other.linear.into_iter().map(|member| member.after(outputs)));
        self.summary.outputs.extend(other.summary.outputs);
        self.summary.searches.extend(other.summary.searches);
        self.summary.warnings.extend(other.summary.warnings);
    }

    /// The outputs' deviations are those of the records as `given`. The inputs' ranges are those that were `fitted`.
    pub fn into_model(mut self, given: &[Signal], fitted: &Signals<'_>) -> Result<Model> {
        self.summary.outputs.iter_mut().zip(given).for_each(|(fit, signal)| fit.deviation = signal.deviation);
        let inputs = fitted.inputs.iter().map(|input| Input::new(input.name.clone(), input.min, input.max));
        Model::new(inputs.collect(), self.outputs, self.members, self.linear, self.summary)
    }
}
