//! A fitted model: signals, the members that predict its outputs, and the summary of its fit.

use std::collections::HashSet;
use std::ops::Range;

use faer::Mat;
use serde::Serialize;
use voltrain_lift::MAX_LAGS;

use crate::member::{Behaviour, Moments};
use crate::predictor::Predictor;
use crate::program::Program;
use crate::{Component, Error, Member, Noise, Result, Scaling, Structure, Summary, mix};

/// A model of a dynamic system, with its uncertainty. The `voltrain` crate fits one.
///
/// Each output is a mixture of the members in which it has a share. The paper's methods give one member for all
/// outputs; the default fit gives each output several.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub(crate) inputs: Vec<Input>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) members: Vec<Member>,
    /// The linear model that this one is compared with: members that predict the outputs in turn, or none.
    pub(crate) linear: Vec<Member>,
    pub(crate) summary: Summary,
    /// How many samples ahead of the outputs the members' time runs.
    pub(crate) lead: usize,
    /// What it has learnt about correcting itself by measurements, if anything.
    pub(crate) predictor: Option<Predictor>,
}

/// One input of a model.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name.
    pub name: String,
    /// The lowest value seen in training.
    pub min: f64,
    /// The highest value seen in training.
    pub max: f64,
}

impl Input {
    /// An input that was seen from `min` to `max`.
    pub fn new(name: String, min: f64, max: f64) -> Self {
        Self { name, min, max }
    }
}

/// One output of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// Its name.
    pub name: String,
    pub(crate) shares: Vec<Share>,
    /// Present exactly when the members have posteriors.
    pub(crate) noise: Option<Noise>,
}

impl Output {
    /// The average of `shares`. It has `noise` exactly if their members have posteriors.
    pub fn new(name: String, shares: Vec<Share>, noise: Option<Noise>) -> Self {
        Self { name, shares, noise }
    }

    /// The same output in a model that has `members` more before its own.
    pub fn after(mut self, members: usize) -> Self {
        self.shares.iter_mut().for_each(|share| share.member = share.member.saturating_add(members));
        self
    }

    /// The members that it averages. Their weights sum to 1.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }
}

/// A member's part in one output.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share {
    /// The position of the member in [`Model::members`].
    pub member: usize,
    /// Above 0.
    pub weight: f64,
}

impl Share {
    /// For an output that has only this member.
    pub fn whole(member: usize) -> Vec<Self> {
        vec![Self { member, weight: 1.0 }]
    }
}

/// Refuses a list of `signals`, such as "inputs", in which a name occurs twice. Columns are found by name.
pub fn check_names(signals: &'static str, names: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::RepeatedName { signals, name: name.clone() }),
        None => Ok(()),
    }
}

impl Model {
    /// A model from its parts, which are checked against each other. The members of the `linear` model, if there is
    /// one, predict the outputs in turn.
    pub fn new(
        inputs: Vec<Input>,
        outputs: Vec<Output>,
        members: Vec<Member>,
        linear: Vec<Member>,
        summary: Summary,
    ) -> Result<Self> {
        let model = Self { inputs, outputs, members, linear, summary, lead: 0, predictor: None };
        model.check().map_err(Error::InvalidModel)?;
        Ok(model)
    }

    /// The same model with every output `samples` earlier, which is how a negative delay is held: the members' delays
    /// count from that many samples ahead.
    ///
    /// The members were fitted to outputs moved `samples` rows later, and [`Noise::warm_up`] counts rows as they do.
    pub fn with_lead(self, samples: usize) -> Result<Self> {
        if samples > MAX_LAGS {
            return Err(voltrain_lift::Error::TooManyLags(samples).into());
        }
        Ok(Self { lead: samples, ..self })
    }

    /// How many inputs ahead of an output the model reads. Past the end of a record it holds the last input.
    pub fn lead(&self) -> usize {
        self.lead
    }

    /// The inputs, in the order that every call expects them.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The outputs, in the order that every call returns them.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The members of all outputs.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// What the fit chose and found.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Refuses data whose `rate` in hertz is not [the same](crate::same_rate) as that of the fit, if the model has one.
    pub fn check_sample_rate(&self, rate: f64) -> Result<()> {
        match self.summary.sample_rate {
            Some(fitted) if !crate::same_rate(fitted, rate) => Err(Error::SampleRate { found: rate, fitted }),
            _ => Ok(()),
        }
    }

    /// Whether the model has a posterior, and so bands.
    pub fn has_bands(&self) -> bool {
        self.outputs.iter().all(|output| output.noise.is_some())
    }

    /// The rows at the start of a record in which the time before it shows. A member that never forgets its start, such
    /// as an integrator, counts for 0, and its band says so instead.
    pub fn warm_up(&self) -> usize {
        self.warm_up_after(0)
    }

    /// The same once the measured outputs of `initial_rows` rows have set the state of every member that has one.
    pub fn warm_up_after(&self, initial_rows: usize) -> usize {
        let unset = self.behaviours().filter(|member| initial_rows == 0 || !member.has_feedback());
        unset.map(Behaviour::warm_up).max().unwrap_or(0).saturating_sub(self.lead)
    }

    /// [`Model::warm_up`] for a stream, whose outputs come [`Model::lead`] samples late.
    pub(crate) fn stream_warm_up(&self) -> usize {
        self.behaviours().map(Behaviour::warm_up).max().unwrap_or(0)
    }

    /// For how many rows after its own an input shows in the members' outputs.
    pub(crate) fn reach(&self) -> usize {
        let ends = self.behaviours().flat_map(|member| (0..member.inputs()).map(|input| member.lags(input).end));
        ends.fold(self.stream_warm_up(), |reach, end| reach.max(end.saturating_sub(1)))
    }

    /// The standard deviation of `output` in training, as its members were scaled by it.
    pub(crate) fn scale_of(&self, output: usize) -> f64 {
        self.members_of(output)
            .map(|member| member.scalings()[output - member.outputs().start].scale)
            .fold(0.0, f64::max)
    }

    /// The highest order of any member. A state-space member with branches has every order, and counts as 3.
    pub fn order(&self) -> usize {
        self.behaviours().map(Behaviour::order).max().unwrap_or(1)
    }

    /// The level of each input around which the model was fitted: its training mean, or the middle of its range under
    /// the paper's conventions, which keep no mean.
    pub fn operating_point(&self) -> Vec<f64> {
        let middles = || self.inputs.iter().map(|input| input.min.midpoint(input.max)).collect();
        self.behaviours().find_map(Behaviour::operating_point).unwrap_or_else(middles)
    }

    /// The linear model fitted to the same data, for comparison. It has no bands.
    pub fn linear(&self) -> Option<Model> {
        let owners = self.linear.iter().enumerate().flat_map(|(index, member)| member.outputs().map(move |_| index));
        (!self.linear.is_empty()).then(|| self.without_bands(self.linear.clone(), owners))
    }

    /// A model of the same signals from `members` that have no posterior. Each output has one of them as its owner.
    pub(crate) fn without_bands(&self, members: Vec<Member>, owners: impl Iterator<Item = usize>) -> Model {
        let output = |(output, owner): (&Output, usize)| Output::new(output.name.clone(), Share::whole(owner), None);
        let outputs = self.outputs.iter().zip(owners).map(output).collect();
        let inputs = self.inputs.clone();
        let summary = self.summary.clone();
        Model { inputs, outputs, members, linear: Vec::new(), summary, lead: self.lead, predictor: None }
    }

    pub(crate) fn behaviours(&self) -> impl Iterator<Item = &dyn Behaviour> + Clone {
        self.members.iter().map(Member::behaviour)
    }

    pub(crate) fn members_of(&self, output: usize) -> impl Iterator<Item = &Member> + Clone {
        self.outputs[output].shares.iter().map(|share| &self.members[share.member])
    }

    /// The member with feedback that has the largest share in `output`.
    pub(crate) fn heaviest_with_feedback(&self, output: usize) -> Option<&Member> {
        let shares = self.outputs[output].shares.iter().rev();
        let shares = shares.filter(|share| self.members[share.member].behaviour().has_feedback());
        shares.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|share| &self.members[share.member])
    }

    /// What kind of model it is, to open a sentence.
    pub(crate) fn title(&self) -> &'static str {
        match self.behaviours().filter(|member| member.has_feedback()).count() {
            0 => "Volterra model",
            count if count == self.members.len() => "State-space model",
            _ => "State-space and Volterra model",
        }
    }

    /// What `member` is, with its delays counted from the outputs, and so negative where it reads ahead.
    pub fn structure_of(&self, member: &Member) -> Structure {
        let mut structure = member.structure();
        structure.delays.iter_mut().for_each(|delay| *delay -= self.lead as isize);
        structure
    }

    /// The lags of `input` that any of `members` reaches, counted from the outputs.
    pub(crate) fn lags<'a>(&self, members: impl Iterator<Item = &'a Member>, input: usize) -> Range<isize> {
        let lags = members.map(|member| member.behaviour().lags(input));
        let Range { start, end } = lags.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        start as isize - self.lead as isize..end as isize - self.lead as isize
    }

    /// The weight of a member in each output that it predicts.
    pub(crate) fn weights_of(&self, member: usize) -> Vec<f64> {
        let weight = |output: &Output| output.shares.iter().find(|share| share.member == member).map(|s| s.weight);
        self.outputs[self.members[member].outputs()].iter().map(|output| weight(output).unwrap_or(0.0)).collect()
    }

    /// Mixes the `moments` of each member into `rows` of `mean` and, if it has any rows, of `variance`. Only
    /// `absolute` values include the offset of the output.
    pub(crate) fn mix_into(
        &self,
        moments: &[Moments],
        absolute: bool,
        rows: Range<usize>,
        mean: &mut Mat<f64>,
        variance: &mut Mat<f64>,
    ) {
        let varied = if variance.nrows() > 0 { rows.clone() } else { 0..0 };
        for (index, output) in self.outputs.iter().enumerate() {
            let component = |&Share { member, weight }: &Share| {
                let own = index - self.members[member].outputs().start;
                let scaling = self.members[member].scalings()[own];
                Component {
                    weight,
                    scaling: if absolute { scaling } else { Scaling { offset: 0.0, ..scaling } },
                    mean: moments[member].mean.col_as_slice(own),
                    variance: moments[member].variance.col_as_slice(own),
                }
            };
            let components: Vec<_> = output.shares.iter().map(component).collect();
            let variance = &mut variance.col_as_slice_mut(index)[varied.clone()];
            mix(&components, &mut mean.col_as_slice_mut(index)[rows.clone()], variance);
        }
    }

    /// The mean as the one program that the stream and the exports evaluate.
    pub(crate) fn program(&self) -> Result<Program> {
        let terms = self.members.iter().enumerate().map(|(index, member)| member.lower(&self.weights_of(index)));
        Program::new(self.offsets(), terms.collect::<Result<_>>()?)
    }

    /// Each output where the scaled outputs of all its members are 0.
    pub(crate) fn offsets(&self) -> Vec<f64> {
        let mut offsets = vec![0.0; self.outputs.len()];
        for (index, member) in self.members.iter().enumerate() {
            let parts = self.weights_of(index).into_iter().zip(member.scalings());
            offsets[member.outputs()].iter_mut().zip(parts).for_each(|(sum, (weight, of))| *sum += weight * of.offset);
        }
        offsets
    }

    /// What every other method relies on. Says what is wrong otherwise.
    fn check(&self) -> std::result::Result<(), &'static str> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        require(!self.outputs.is_empty(), "it has no outputs")?;
        require(self.summary.outputs.len() == self.outputs.len(), "its summary is for other outputs")?;
        require(self.summary.is_finite(), "its summary is not finite")?;
        let has_range = |input: &Input| input.min <= input.max && (input.max - input.min).is_finite();
        require(self.inputs.iter().all(has_range), "an input's range is not finite")?;
        let mut noises = self.outputs.iter().flat_map(|output| &output.noise);
        require(noises.all(Noise::is_valid), "a noise variance is not valid")?;

        let bands = self.has_bands();
        require(bands || self.outputs.iter().all(|output| output.noise.is_none()), "only some outputs have bands")?;
        require(self.behaviours().all(|member| member.has_posterior() == bands), "only some members have a posterior")?;
        let fits = |member: &Member| member.fits(self.inputs.len(), self.outputs.len());
        require(self.members.iter().chain(&self.linear).all(fits), "a member does not fit its signals")?;
        for (index, Output { shares, .. }) in self.outputs.iter().enumerate() {
            let predicts = |share: &Share| self.members.get(share.member).is_some_and(|m| m.outputs().contains(&index));
            require(shares.iter().all(predicts), "an output has a share in a member that does not predict it")?;
            let distinct: HashSet<_> = shares.iter().map(|share| share.member).collect();
            require(distinct.len() == shares.len(), "an output has two shares in one member")?;
            let whole = (shares.iter().map(|share| share.weight).sum::<f64>() - 1.0).abs() < 1e-9;
            let positive = shares.iter().all(|share| share.weight > 0.0);
            require(whole && positive, "the weights of an output's members do not sum to 1")?;
        }

        let in_turn = self.linear.iter().flat_map(Member::outputs).eq(0..self.outputs.len());
        require(in_turn || self.linear.is_empty(), "its linear model is for other outputs")?;
        require(
            !self.linear.iter().any(|member| member.behaviour().has_posterior()),
            "its linear model has a posterior",
        )
    }
}
