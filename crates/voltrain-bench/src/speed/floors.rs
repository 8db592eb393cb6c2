//! The arithmetic that using a model cannot do without.

use voltrain::bayes::Form;
use voltrain::{Member, Model, TrainMember};

pub fn trains(model: &Model) -> impl Iterator<Item = &TrainMember> {
    model.members().iter().filter_map(Member::as_train)
}

fn state_spaces(model: &Model) -> impl Iterator<Item = &voltrain::statespace::Model> {
    model.members().iter().filter_map(|member| Some(member.as_state_space()?.identified().model()))
}

/// Per row: the mean, and for each state-space member its filter, the probe for the bands and so many `steps` ahead.
pub fn prediction_flops(model: &Model, steps: usize) -> f64 {
    let multiply_adds = |member: &voltrain::statespace::Model| {
        let states = member.states();
        let results = states + member.outputs();
        let slopes = results * (states + member.inputs()) * member.branches();
        let covariance = results * states * (states + results.div_ceil(2)) + member.outputs() * results * results;
        slopes + covariance + (1 + steps) * member.multiply_adds()
    };
    mean_flops(model) + 2.0 * state_spaces(model).map(multiply_adds).sum::<usize>() as f64
}

/// Per row: each train's projection on its basis and its cores, and a step of each state-space member.
pub fn mean_flops(model: &Model) -> f64 {
    let basis = |member: &TrainMember| member.lifting().basis().map_or(0, |basis| basis.nrows() * basis.ncols());
    let of_trains = trains(model).map(|member| basis(member) + member.train().parameters());
    2.0 * of_trains.chain(state_spaces(model).map(|member| member.multiply_adds())).sum::<usize>() as f64
}

/// Per row: the mean, for each train a triangular solve or the two rotations of the Kronecker form, and the
/// sensitivities of the other members.
pub fn band_flops(model: &Model) -> f64 {
    let variance = |member: &Member| {
        let outputs = member.outputs();
        let member = member.as_train()?;
        let posterior = member.posterior()?;
        let width = member.lifting().width();
        let weights: usize = posterior.cores().map(|d| member.train().core(d).size()).sum();
        let flops = match posterior.form() {
            Form::ParameterSpace => weights.pow(2),
            Form::SampleSpace => model.summary().outputs[outputs.start].rows.min(weights).pow(2),
            Form::Kronecker => 2 * (width.pow(2) + (weights / width).pow(2) + weights),
        };
        Some((outputs.len() * flops) as f64)
    };
    mean_flops(model) + sensitivity_flops(model) + model.members().iter().filter_map(variance).sum::<f64>()
}

/// Per row, for each state-space member: a step of the derivatives by every parameter, and a triangle of their products.
pub fn sensitivity_flops(model: &Model) -> f64 {
    let flops = |member: &voltrain::statespace::Model| {
        let parameters = member.layout().len();
        2 * parameters * member.states() * (member.states() + member.outputs()) + member.outputs() * parameters.pow(2)
    };
    state_spaces(model).map(flops).sum::<usize>() as f64
}
