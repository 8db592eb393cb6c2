//! Format 2, which is read and written. Each member has a tag for its kind.

use serde::{Deserialize, Serialize};

use super::mirror::{Convert, mirror};
use super::statespace::StateSpace;
use super::trains::{Lifting, Weights};
use crate::Result;
use crate::member;

#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    members: Vec<Member>,
    linear: Vec<Member>,
    summary: Summary,
    lead: usize,
    predictor: Option<Predictor>,
}

#[derive(Serialize, Deserialize)]
struct Member {
    first_output: usize,
    scalings: Vec<Scaling>,
    kind: Kind,
}

#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "it lives only while a file is read or written")]
enum Kind {
    Train { lifting: Lifting, weights: Weights, past: Past, bound: Option<Bound> },
    StateSpace(StateSpace),
}

mirror! {
    struct Input [read, write] {
        name: String,
        min: f64,
        max: f64,
    }
    struct Output [read, write] {
        name: String,
        shares: Vec<Share>,
        noise: Option<Noise>,
    }
    struct Share [read, write] {
        member: usize,
        weight: f64,
    }
    struct Noise [read, write] {
        levels: Vec<(f64, f64)>,
        follows_input: bool,
        unresolved: f64,
        warm_up: Vec<f64>,
    }
    struct Predictor [read, write] {
        state_noise: f64,
        input_noise: f64,
        blends: Vec<Blend>,
    }
    struct Blend [read, write] {
        own: Corrector,
        arx: Corrector,
        centre: f64,
        arx_shares: Vec<f64>,
        deviations: Vec<f64>,
        usual_doubt: f64,
        white_share: f64,
    }
    struct Corrector [read, write] {
        weights: Vec<f64>,
        taps: Vec<InputTaps>,
        constant: f64,
        deviation: f64,
        start: Vec<f64>,
    }
    struct InputTaps [read, write] {
        centre: f64,
        delay: usize,
        weights: Vec<f64>,
    }
    struct Scaling [read, write] {
        offset: f64,
        scale: f64,
    }
    enum Past [read, write] { Zeros, Mean, Held, }
    struct Bound [read, write] {
        linear: Vec<f64>,
        nonlinear: Corridor,
        slope: f64,
        outer: Corridor,
        radius: f64,
    }
    struct Corridor [read, write] {
        seen: (f64, f64),
        limits: (f64, f64),
    }
    struct Summary [read, write] {
        method: Method,
        prior: Option<Prior>,
        effort: Option<Effort>,
        seed: u64,
        sample_rate: Option<f64>,
        hyperparameters: Option<(f64, f64)>,
        sweeps: Option<f64>,
        updated_rows: usize,
        outputs: Vec<OutputSummary>,
        warnings: Vec<Warning>,
        searches: Vec<SearchLog>,
    }
    enum Method [read, write] { Auto, Map, Bamvals, Mvals, Mvmals, Volterra, StateSpace, }
    enum Prior [read, write] { Decay, Tikhonov, }
    enum Effort [read, write] { Quick, Normal, Thorough, }
    struct OutputSummary [read, write] {
        rows: usize,
        deviation: f64,
        training_rmse: f64,
        held_out_rmse: Option<f64>,
        linear_held_out_rmse: Option<f64>,
        candidates: usize,
    }
    enum Warning [read, write] {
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
    SpikesLeftOut { signal: String, row: usize, count: usize },
    Frozen { output: String, row: usize, count: usize, rows: usize },
    Gaps { row: usize, count: usize },
    Idle { rows: usize },
    Leads { input: String, output: String, samples: usize },
    LongDelay { input: String, output: String, samples: usize },
    Drift { output: String, range: f64 },
    ClosedLoop { input: String, output: String, corrected: bool },
    NoEffect { inputs: Vec<String>, output: String },
    }
    struct SearchLog [read, write] {
        family: String,
        outputs: Vec<String>,
        stop: StopReason,
        trials: Vec<TrialRecord>,
    }
    enum StopReason [read, write] { Converged, Budget, Fixed, Outclassed, }
    struct TrialRecord [read, write] {
        stage: String,
        structure: String,
        outcome: Outcome,
        work: f64,
    }
    enum Outcome [read, write] { Error(error: f64), Failed(cause: String), }
}

impl Model {
    pub fn write(model: &crate::Model) -> Self {
        Self {
            inputs: model.inputs.clone().convert(),
            outputs: model.outputs.clone().convert(),
            members: model.members.iter().map(Member::write).collect(),
            linear: model.linear.iter().map(Member::write).collect(),
            summary: model.summary.clone().convert(),
            lead: model.lead,
            predictor: model.predictor.clone().convert(),
        }
    }

    pub fn read(self) -> Result<crate::Model> {
        let read = |members: Vec<Member>| members.into_iter().map(Member::read).collect::<Result<_>>();
        let members = read(self.members)?;
        let linear = read(self.linear)?;
        crate::Model::new(self.inputs.convert(), self.outputs.convert(), members, linear, self.summary.convert())?
            .with_lead(self.lead)?
            .with_predictor(self.predictor.convert())
    }
}

impl Member {
    fn write(member: &crate::Member) -> Self {
        let kind = match member.kind() {
            member::Kind::Train(train) => Kind::Train {
                lifting: Lifting::write(train.lifting()),
                weights: Weights::write(train),
                past: train.past().convert(),
                bound: train.bound().cloned().convert(),
            },
            member::Kind::StateSpace(model) => Kind::StateSpace(StateSpace::write(model)),
        };
        Self { first_output: member.outputs().start, scalings: member.scalings().to_vec().convert(), kind }
    }

    fn read(self) -> Result<crate::Member> {
        let scalings = self.scalings.convert();
        Ok(match self.kind {
            Kind::Train { lifting, weights, past, bound } => {
                let train = weights.read(lifting, past.convert())?.with_bound(bound.convert())?;
                crate::Member::of_train(self.first_output, scalings, train)
            }
            Kind::StateSpace(model) => crate::Member::of_state_space(self.first_output, scalings, model.read()?),
        })
    }
}
