//! A fitted model: weighted members, each a lifting and a train with or without a posterior.

mod file;
mod member;
mod noise;
mod simulate;
mod summary;

use serde::{Deserialize, Serialize};

pub use file::{FORMAT_VERSION, FileError, MAX_MODEL_BYTES};
pub use member::Member;
pub(crate) use member::{Scaling, Weights};
pub(crate) use noise::{Noise, input_sizes};
pub(crate) use simulate::Mixture;
pub use simulate::Simulation;
pub(crate) use summary::Short;
pub use summary::{OutputSummary, Summary, Warning};

/// A Volterra model with its uncertainty. [`Volterra::fit`](crate::Volterra::fit) makes one.
///
/// Each output is a mixture of the members that predict it. The paper's methods give one member for all outputs;
/// the default fit gives each output several of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Model {
    pub(crate) inputs: Vec<Input>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) members: Vec<Member>,
    /// The members of the linear model that this one is compared with. May be empty.
    pub(crate) linear: Vec<Member>,
    pub(crate) summary: Summary,
}

/// One input of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub name: String,
    /// The lowest value seen in training.
    pub min: f64,
    /// The highest value seen in training.
    pub max: f64,
}

/// One output of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Present exactly when the members have posteriors.
    pub(crate) noise: Option<Noise>,
}

impl Model {
    /// The inputs, in the order that every call expects them.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The outputs, in the order that every call returns them.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The members.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// What the fit chose and found.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Whether the model has a posterior, and so bands.
    pub fn has_bands(&self) -> bool {
        self.outputs.iter().all(|output| output.noise.is_some())
    }

    /// The longest lag: the rows at the start of a record in which the memory reaches before it.
    pub fn warm_up(&self) -> usize {
        self.members.iter().map(|member| member.lifting.warm_up()).max().unwrap_or(0)
    }

    /// The highest order of any member.
    pub fn order(&self) -> usize {
        self.members.iter().map(|member| member.train().order()).max().unwrap_or(1)
    }

    /// The linear model fitted to the same data, for comparison. It has no bands.
    pub fn linear(&self) -> Option<Model> {
        (!self.linear.is_empty()).then(|| self.without_bands(self.linear.clone()))
    }

    /// A model of the same signals from `members` that have no posterior.
    pub(crate) fn without_bands(&self, members: Vec<Member>) -> Model {
        let outputs = self.outputs.iter().map(|output| Output { name: output.name.clone(), noise: None }).collect();
        Model { inputs: self.inputs.clone(), outputs, members, linear: Vec::new(), summary: self.summary.clone() }
    }

    /// What every other method relies on. Says what is wrong otherwise.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        require(!self.outputs.is_empty(), "it has no outputs")?;
        require(self.summary.outputs.len() == self.outputs.len(), "its summary is for other outputs")?;
        require(
            self.inputs.iter().all(|input| input.min <= input.max && (input.max - input.min).is_finite()),
            "an input's range is not finite",
        )?;
        require(
            self.outputs.iter().flat_map(|output| &output.noise).all(Noise::is_valid),
            "a noise variance is not valid",
        )?;
        require(self.summary.is_finite(), "its summary is not finite")?;
        let bands = self.has_bands();
        require(bands || self.outputs.iter().all(|output| output.noise.is_none()), "only some outputs have bands")?;
        require(
            self.members.iter().all(|member| member.posterior().is_some() == bands),
            "only some members have a posterior",
        )?;
        require(self.linear.iter().all(|member| member.posterior().is_none()), "its linear model has a posterior")?;
        for members in [&self.members, &self.linear].into_iter().take(if self.linear.is_empty() { 1 } else { 2 }) {
            let fits = |member: &Member| member.fits(self.inputs.len(), self.outputs.len());
            require(members.iter().all(fits), "a member does not fit its signals")?;
            // The members for the same outputs stand together, in the order of the outputs.
            let mut covered = 0;
            for rivals in members.chunk_by(|a, b| a.outputs() == b.outputs()) {
                let whole = (rivals.iter().map(Member::weight).sum::<f64>() - 1.0).abs() < 1e-9;
                require(
                    whole && rivals[0].first_output == covered,
                    "the weights of an output's members do not sum to 1",
                )?;
                covered = rivals[0].outputs().end;
            }
            require(covered == self.outputs.len(), "an output has no members")?;
        }
        Ok(())
    }
}

impl Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let model = Self::deserialize(deserializer)?;
        model.check().map_err(serde::de::Error::custom)?;
        Ok(model)
    }
}
