//! A state-space part in JSON and in C.
//!
//! In C its memory is one stretch of the history: [x; u; 1; w], the loudness, the age, and a ring for each delay.

use faer::Mat;
use serde_json::{Value, json};
use voltrain_statespace::{LARGEST_INPUT, SETTLED, Spline};

use super::numbers::{Numbers, Precision};
use crate::Scaling;
use crate::program::StateSpacePart;

/// What [`LARGEST_INPUT`] and [`SETTLED`] are in single precision.
const LARGEST_SINGLE: f64 = 1e15;
const SETTLED_SINGLE: f64 = 1e-7;

fn by_row(matrix: &Mat<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

pub(super) fn block(part: &StateSpacePart) -> Value {
    let StateSpacePart { outputs, inputs, model, .. } = part;
    let parts = model.parts();
    let curve = |curve: &Spline| json!({"knots": curve.knots(), "pieces": curve.pieces().as_flattened()});
    json!({
        "kind": "statespace",
        "first_output": outputs.start,
        "inputs": inputs.iter().map(|input| input.0).collect::<Value>(),
        "delays": parts.delays,
        "offsets": inputs.iter().map(|input| input.1.offset).collect::<Value>(),
        "scales": inputs.iter().map(|input| input.1.scale).collect::<Value>(),
        "ranges": parts.input_ranges,
        "matrix": by_row(&part.weighted_matrix()),
        "directions": by_row(&parts.directions),
        "curves": parts.curves.iter().map(curve).collect::<Value>(),
        "start": parts.start,
        "settling": parts.settling,
        "levels": parts.limits.iter().map(|limit| limit.level).collect::<Value>(),
        "rates": parts.limits.iter().map(|limit| limit.rate).collect::<Value>(),
    })
}

/// The C of one part.
pub(super) struct Code {
    /// The definition of `NAME(history, rings, u, sum)`, with what it calls.
    pub functions: String,
    /// The numbers of history and the places in rings that it needs, all 0 at the start.
    pub history: usize,
    pub rings: usize,
}

pub(super) fn code(part: &StateSpacePart, name: &str, numbers: &mut Numbers<'_>) -> Code {
    let model = &part.model;
    let real = numbers.precision.name();
    let parts = model.parts();
    let states = model.states();
    let signals = model.layout().signals();
    let one = model.layout().linear() - 1;
    let results = parts.matrix.nrows();
    let age = signals + 1;
    let mut history = age + 1;
    let mut rings = 0;
    let mut inputs = String::new();
    for (own, &(input, Scaling { offset, scale })) in part.inputs.iter().enumerate() {
        let delay = parts.delays[own];
        let [offset, gain, range] =
            [offset, scale.recip(), parts.input_ranges[own]].map(|value| numbers.literal(value));
        inputs += &format!("    t = (u[{input}] - {offset}) * {gain};\n");
        if delay > 0 {
            let slot = format!("v[{history} + ring[{rings}]]");
            inputs += &format!(
                "    if (first) for (long k = 0; k < {delay}; k++) v[{history} + k] = t;
    {{ const {real} late = {slot}; {slot} = t; t = late; }}
    if (++ring[{rings}] == {delay}) ring[{rings}] = 0;\n"
            );
            history += delay;
            rings += 1;
        }
        inputs += &format!("    {name}_take(v, {}, t, {range});\n", states + own);
    }
    let step = step(part, name, numbers);
    let start = numbers.table(parts.start.clone());
    let largest = numbers.literal(if numbers.precision == Precision::Single { LARGEST_SINGLE } else { LARGEST_INPUT });
    let settling = parts.settling;
    let first_output = part.outputs.start;
    let outputs = part.outputs.len();
    let functions = format!(
        "{step}
/* Sets an input, and the loudness. */
static void {name}_take({real} *v, long at, {real} t, {real} range)
{{
    v[at] = t > {largest} ? {largest} : t < -{largest} ? -{largest} : t;
    t = v[at] < 0 ? -v[at] : v[at];
    if (t > v[{signals}] * range) v[{signals}] = t / range;
}}

/* A state-space model. Before its first sample it holds that input until it has settled. */
static void {name}({real} *v, long *ring, const {real} *u, {real} *sum)
{{
    const int first = v[{age}] == 0;
    {real} t, r[{results}];
    (void)ring;
    if (first) v[{one}] = v[{signals}] = 1;
{inputs}    v[{age}] += 1;
    if (first) {{
        for (long i = 0; i < {states}; i++) v[i] = {start}[i];
        for (long k = 0; k < {settling} && {name}_advance(v, r); k++) continue;
    }}
    {name}_advance(v, r);
    for (long i = 0; i < {outputs}; i++) sum[{first_output} + i] += r[{states} + i];
}}
"
    );
    Code { functions, history, rings }
}

fn step(part: &StateSpacePart, name: &str, numbers: &mut Numbers<'_>) -> String {
    let model = &part.model;
    let real = numbers.precision.name();
    let matrix = part.weighted_matrix();
    let parts = model.parts();
    let layout = model.layout();
    let states = model.states();
    let linear = layout.linear();
    let signals = layout.signals();
    let results = parts.matrix.nrows();
    let mut branches = String::new();
    for (branch, curve) in parts.curves.iter().enumerate() {
        let direction = numbers.table(parts.directions.row(branch).iter().copied());
        let knots = numbers.table(curve.knots().iter().copied());
        let pieces = numbers.table(curve.pieces().concat());
        branches += &format!(
            "    {{
        {real} z = 0;
        long piece = 0;
        for (long i = 0; i < {linear}; i++) z += {direction}[i] * v[i];
        for (long i = 0; i < {count}; i++) piece += {knots}[i] <= z;
        const {real} d = z - {knots}[piece ? piece - 1 : 0], *c = {pieces} + 4 * piece;
        v[{at}] = c[0] + d * (c[1] + d * (c[2] + d * c[3]));
    }}\n",
            count = curve.knots().len(),
            at = linear + branch,
        );
    }
    let weights = numbers.table(layout.entries().map(|(row, column, _)| matrix[(row, column)]));
    let limits = numbers.table(parts.limits.iter().flat_map(|limit| [limit.level, limit.rate]));
    let settled = numbers.literal(if numbers.precision == Precision::Single { SETTLED_SINGLE } else { SETTLED });
    let read = if parts.paired {
        format!("j = i < {states} ? i & ~1L : 0; j < {states} && (i >= {states} || j <= (i | 1))")
    } else {
        format!("j = 0; j < {states}")
    };
    format!(
        "
/* One step: r = [next state; outputs]. It returns whether the state has moved. */
static int {name}_advance({real} *v, {real} *r)
{{
    const {real} *w = {weights};
    int moved = 0;
{branches}    for (long i = 0; i < {results}; i++) {{
        {real} sum = 0;
        for (long {read}; j++) sum += *w++ * v[j];
        for (long j = {states}; j < {signals}; j++) sum += *w++ * v[j];
        r[i] = sum;
    }}
    for (long i = 0; i < {states}; i++) {{
        const {real} limit = ({limits}[2 * i] + {limits}[2 * i + 1] * v[{signals} + 1]) * v[{signals}];
        const {real} x = r[i] > limit ? limit : r[i] >= -limit ? r[i] : -limit;
        moved |= x - v[i] > {settled} || v[i] - x > {settled};
        v[i] = x;
    }}
    return moved;
}}
"
    )
}
