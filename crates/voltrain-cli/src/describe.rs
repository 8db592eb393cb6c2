//! What the commands say about a model.

use serde_json::{Value, json};
use voltrain::{Figure, Model};

use crate::console::Console;

pub fn warn_of_fit(model: &Model, console: Console) {
    for warning in &model.summary().warnings {
        if warning.is_caution() { console.warn(warning) } else { console.note(warning) }
    }
}

/// What `fit --json` and `inspect MODEL --json` print.
pub fn as_json(model: &Model) -> Value {
    json!(model.description())
}

/// A number to six significant digits.
pub fn figure(value: f64) -> String {
    format!("{:.6}", Figure(value))
}
