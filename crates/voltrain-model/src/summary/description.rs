//! A model as plain values, for every front end to serialise.

use serde::Serialize;

use super::{OutputSummary, SearchLog};
use crate::{Effort, Input, Method, Model, Prior, Structure};

/// What a model is and how it was fitted. It serialises to what `voltrain inspect --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Description<'a> {
    method: Method,
    prior: Option<Prior>,
    effort: Option<Effort>,
    seed: u64,
    sample_rate: Option<f64>,
    precision: Option<f64>,
    noise_variance: Option<f64>,
    sweeps: Option<f64>,
    updated_rows: usize,
    has_bands: bool,
    warm_up: usize,
    latency: usize,
    /// Absent only if the members cannot be folded, when there is no stream or export either.
    multiply_adds: Option<usize>,
    inputs: &'a [Input],
    outputs: Vec<NamedOutput<'a>>,
    members: Vec<WeightedMember<'a>>,
    warnings: Vec<String>,
    searches: &'a [SearchLog],
}

#[derive(Debug, Clone, PartialEq, Serialize)]
struct NamedOutput<'a> {
    name: &'a str,
    #[serde(flatten)]
    fit: &'a OutputSummary,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
struct WeightedMember<'a> {
    outputs: Vec<&'a str>,
    /// The mean over those outputs.
    weight: f64,
    #[serde(flatten)]
    structure: Structure,
}

impl Model {
    /// What the model is and how it was fitted, as values to serialise.
    pub fn description(&self) -> Description<'_> {
        let summary = &self.summary;
        let outputs = self.outputs.iter().zip(&summary.outputs);
        let members = self.members.iter().enumerate().map(|(index, member)| WeightedMember {
            outputs: self.outputs[member.outputs()].iter().map(|output| output.name.as_str()).collect(),
            weight: self.weights_of(index).iter().sum::<f64>() / member.outputs().len() as f64,
            structure: self.structure_of(member),
        });
        Description {
            method: summary.method,
            prior: summary.prior,
            effort: summary.effort,
            seed: summary.seed,
            sample_rate: summary.sample_rate,
            precision: summary.hyperparameters.map(|(precision, _)| precision),
            noise_variance: summary.hyperparameters.map(|(_, noise_variance)| noise_variance),
            sweeps: summary.sweeps,
            updated_rows: summary.updated_rows,
            has_bands: self.has_bands(),
            warm_up: self.warm_up(),
            latency: self.lead,
            multiply_adds: self.multiply_adds().ok(),
            inputs: &self.inputs,
            outputs: outputs.map(|(output, fit)| NamedOutput { name: &output.name, fit }).collect(),
            members: members.collect(),
            warnings: summary.warnings.iter().map(ToString::to_string).collect(),
            searches: &summary.searches,
        }
    }
}
