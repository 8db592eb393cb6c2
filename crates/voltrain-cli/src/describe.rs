//! What the commands say about a model.

use serde_json::{Value, json};
use voltrain::{Member, Model};

use crate::console::Console;

pub fn warn_of_fit(model: &Model, console: Console) {
    model.summary().warnings.iter().for_each(|warning| console.warn(warning));
}

/// What `fit --json` and `inspect MODEL --json` print.
pub fn as_json(model: &Model) -> Value {
    let summary = model.summary();
    let outputs = model.outputs().iter().zip(&summary.outputs).map(|(output, fit)| {
        json!({
            "name": output.name,
            "rows": fit.rows,
            "deviation": fit.deviation,
            "training_rmse": fit.training_rmse,
            "held_out_rmse": fit.held_out_rmse,
            "linear_held_out_rmse": fit.linear_held_out_rmse,
            "candidates": fit.candidates,
        })
    });
    let member = |member: &Member| {
        json!({
            "outputs": model.outputs()[member.outputs()].iter().map(|output| output.name.as_str()).collect::<Value>(),
            "weight": member.weight(),
            "order": member.train().order(),
            "ranks": member.train().ranks(),
            "memory": member.lifting().memory(),
            "delays": member.lifting().delays(),
            "features": member.lifting().width() - 1,
        })
    };
    json!({
        "method": summary.method,
        "prior": summary.prior,
        "seed": summary.seed,
        "sample_rate": summary.sample_rate,
        "precision": summary.hyperparameters.map(|(precision, _)| precision),
        "noise_variance": summary.hyperparameters.map(|(_, noise_variance)| noise_variance),
        "sweeps": summary.sweeps,
        "updated_rows": summary.updated_rows,
        "has_bands": model.has_bands(),
        "warm_up": model.warm_up(),
        "inputs": model.inputs(),
        "outputs": outputs.collect::<Value>(),
        "members": model.members().iter().map(member).collect::<Value>(),
        "warnings": summary.warnings.iter().map(ToString::to_string).collect::<Value>(),
    })
}

/// A number to six significant digits.
pub fn figure(value: f64) -> String {
    let rounded = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&f64::abs(rounded)) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
