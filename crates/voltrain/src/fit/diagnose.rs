//! Signs in the data that a model should not be trusted.

use super::Signals;
use crate::Warning;

/// What holds for every method and costs nothing to see.
pub(super) fn gaps_and_constants(signals: &Signals<'_>) -> Vec<Warning> {
    let inputs = signals.inputs.iter().filter(|input| input.is_constant());
    let mut warnings: Vec<_> = inputs.map(|input| Warning::ConstantInput { input: input.name.clone() }).collect();
    for output in &signals.outputs {
        if output.count < signals.samples() {
            warnings.push(Warning::MissingRows { output: output.name.clone(), rows: signals.samples() - output.count });
        }
        if output.is_constant() {
            warnings.push(Warning::ConstantOutput { output: output.name.clone() });
        }
    }
    warnings
}
