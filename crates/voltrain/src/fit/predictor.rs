//! The last step of the default fit: what the model's own errors tell a predictor.

use faer::Mat;

use super::data::Dataset;
use super::review::Belief;
use crate::{Model, Result};

/// Learns from the outputs without their spikes, but with any drift, which a predictor must follow.
pub(super) fn learn(model: Model, data: &Dataset, beliefs: &[Belief]) -> Result<Model> {
    let mut outputs = Mat::full(data.rows(), beliefs.len(), f64::NAN);
    for (output, belief) in beliefs.iter().enumerate() {
        let targets = belief.targets(data);
        // In `data` the outputs are late by the model's lead.
        let rows = data.pieces.iter().flat_map(|piece| piece.clone().skip(model.lead()));
        for row in rows.filter(|&row| !targets[row].is_nan()) {
            outputs[(row - model.lead(), output)] = data.outputs[(row, output)];
        }
    }
    model.with_errors_from(&data.records_of(&data.inputs, &outputs)?)
}
