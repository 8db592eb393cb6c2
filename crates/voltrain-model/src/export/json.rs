//! The JSON export. Arrays are flat, which every reader turns into a vector whatever their shape.

use serde_json::{Value, json};
use voltrain_lift::Bound;
use voltrain_tt::{Core, TensorTrain};

use super::filters;
use crate::program::{Program, TrainPart};
use crate::{Linearization, Model, Result};

/// Raised whenever a reader of the old layout would go wrong.
const VERSION: u32 = 2;

impl Model {
    /// The mean of the model as JSON that a few lines in any language evaluate. `docs/export.md` describes the fields.
    pub fn to_json(&self) -> Result<String> {
        let Program { offsets, trains: parts, state_spaces } = self.program()?;
        let outputs =
            self.outputs.iter().zip(offsets).map(|(output, offset)| json!({"name": output.name, "offset": offset}));
        let document = json!({
            "format": "voltrain",
            "version": VERSION,
            "inputs": self.inputs,
            "outputs": outputs.collect::<Value>(),
            "sample_rate": self.summary.sample_rate,
            "warm_up": self.stream_warm_up(),
            "latency": self.lead,
            // Readers of version 1 did not check it, but stop where they find no `parts`.
            "blocks": parts.iter().map(part).chain(state_spaces.iter().map(super::statespace::block)).collect::<Value>(),
        });
        Ok(format!("{document}\n"))
    }
}

impl Linearization {
    /// With the matrices `A`, `B`, `C` and `D` as lists of rows, and the other fields under their own names.
    pub fn to_json(&self) -> String {
        let Self { a, b, c, d, dt, input, output, latency, at_rest, warnings } = self;
        let [a, b, c, d] = [a, b, c, d]
            .map(|matrix| matrix.row_iter().map(|row| row.iter().copied().collect::<Value>()).collect::<Value>());
        let document = json!({
            "A": a, "B": b, "C": c, "D": d, "dt": dt, "input": input, "output": output, "latency": latency, "at_rest": at_rest,
            "warnings": warnings,
        });
        format!("{document}\n")
    }
}

fn limits(Bound { linear, nonlinear, slope, outer, .. }: &Bound) -> Value {
    json!({"linear": linear, "nonlinear": nonlinear.limits, "slope": slope, "outer": outer.limits})
}

fn part(TrainPart { outputs, lifting, trains }: &TrainPart) -> Value {
    let core = |core: &Core| json!({"shape": [core.left(), core.mode(), core.right()], "values": core.data()});
    let train = |(train, bound): &(TensorTrain, Option<Bound>)| json!({"cores": train.cores().iter().map(core).collect::<Value>(), "bound": bound.as_ref().map(limits)});
    let filters = filters(lifting);
    let taps = filters.iter().flat_map(|filters| filters.row_iter()).flat_map(|filter| filter.iter().copied());
    json!({
        "kind": "volterra",
        "held_start": lifting.held_start(),
        "first_output": outputs.start,
        "memory": lifting.memory(),
        "delays": lifting.delays(),
        "offsets": lifting.offsets(),
        "scales": lifting.scales(),
        "filters": taps.collect::<Value>(),
        "trains": trains.iter().map(train).collect::<Value>(),
    })
}
