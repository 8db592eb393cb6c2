//! Format 1, which is only read. Frozen: never edit a type here, only its conversion to the live ones.

use serde::Deserialize;

use super::mirror::{Convert, mirror};
use super::trains::{Lifting, Weights};
use crate::{Past, Result, Share};

#[derive(Deserialize)]
pub(super) struct Model {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    members: Vec<Member>,
    linear: Vec<Member>,
    summary: Summary,
}

#[derive(Deserialize)]
struct Output {
    name: String,
    noise: Option<Noise>,
}

#[derive(Deserialize)]
struct Member {
    weight: f64,
    first_output: usize,
    scalings: Vec<Scaling>,
    lifting: Lifting,
    weights: Weights,
}

#[derive(Deserialize)]
struct Summary {
    method: Method,
    prior: Option<Prior>,
    seed: u64,
    sample_rate: Option<f64>,
    hyperparameters: Option<(f64, f64)>,
    sweeps: Option<f64>,
    updated_rows: usize,
    outputs: Vec<OutputSummary>,
    warnings: Vec<Warning>,
}

mirror! {
    struct Input [read] {
        name: String,
        min: f64,
        max: f64,
    }
    struct Noise [read] {
        levels: Vec<(f64, f64)>,
        follows_input: bool,
        unresolved: f64,
        warm_up: Vec<f64>,
    }
    struct Scaling [read] {
        offset: f64,
        scale: f64,
    }
    enum Method [read] { Auto, Map, Bamvals, Mvals, Mvmals, }
    enum Prior [read] { Decay, Tikhonov, }
    struct OutputSummary [read] {
        rows: usize,
        deviation: f64,
        training_rmse: f64,
        held_out_rmse: Option<f64>,
        linear_held_out_rmse: Option<f64>,
        candidates: usize,
    }
    enum Warning [read] {
        RanksLowered { asked: Vec<usize>, used: Vec<usize> },
        SweepLimit { sweeps: usize },
        MissingRows { output: String, rows: usize },
        ConstantInput { input: String },
        DependentInput { input: String },
        FewLevels { input: String, levels: usize },
        WeakExcitation { input: String, directions: usize },
        ConstantOutput { output: String },
        Clipped { output: String, level: f64, share: f64 },
        PoorFit { output: String, explained: f64 },
        NoFadingMemory { output: String },
        ShortRecord { rows: usize },
        Spike { signal: String, row: usize, size: f64, count: usize },
    }
}

impl Model {
    pub fn read(self) -> Result<crate::Model> {
        // This format left the treatment of the past to be told from the method.
        let scaled = matches!(self.summary.method, Method::Auto) || matches!(self.summary.prior, Some(Prior::Decay));
        let past = if scaled { Past::Mean } else { Past::Zeros };
        let weights: Vec<_> = self.members.iter().map(|member| member.weight).collect();
        let read =
            |members: Vec<Member>| members.into_iter().map(|member| member.read(past)).collect::<Result<Vec<_>>>();
        let members = read(self.members)?;
        let outputs = self.outputs.into_iter().enumerate().map(|(index, Output { name, noise })| {
            let own = (0..members.len()).filter(|&member| members[member].outputs().contains(&index));
            let shares = own.map(|member| Share { member, weight: weights[member] }).collect();
            crate::Output::new(name, shares, noise.convert())
        });
        let outputs = outputs.collect();
        crate::Model::new(self.inputs.convert(), outputs, members, read(self.linear)?, self.summary.read())
    }
}

impl Member {
    fn read(self, past: Past) -> Result<crate::Member> {
        Ok(crate::Member::of_train(self.first_output, self.scalings.convert(), self.weights.read(self.lifting, past)?))
    }
}

impl Summary {
    fn read(self) -> crate::Summary {
        crate::Summary {
            method: self.method.convert(),
            prior: self.prior.convert(),
            seed: self.seed,
            sample_rate: self.sample_rate,
            hyperparameters: self.hyperparameters,
            sweeps: self.sweeps,
            updated_rows: self.updated_rows,
            outputs: self.outputs.convert(),
            warnings: self.warnings.convert(),
            ..crate::Summary::default()
        }
    }
}
