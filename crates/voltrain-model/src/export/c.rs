//! The C export: one C99 file with no includes.
//!
//! Per sample, each part makes its lifted row, and each train makes the matrices of all its cores in one product with
//! that row and then multiplies them from the last to the first.

use std::collections::BTreeSet;

use voltrain_lift::{Bound, Lifting};
use voltrain_tt::TensorTrain;

use super::filters;
use super::numbers::{Numbers, Precision};
use super::product::{Product, definition};
use crate::Figure;
use crate::program::{Program, StateSpacePart};
use crate::{Error, Model, Result};

/// What the names in exported C start with, unless several models share a program.
pub const DEFAULT_C_PREFIX: &str = "voltrain";

/// The most that C's `long` takes on any platform.
const LONG_BYTES: usize = 8;

/// [`Bound::apply`] in C.
const BOUND: &str = "
/* Keeps the polynomial p from running away. b holds five limits, then the weights of the linear part on the row. */
static REAL PREFIX_bound(REAL p, const REAL *b, const REAL *row, long width)
{
    REAL linear = 0;
    for (long i = 0; i < width; i++) linear += b[5 + i] * row[i];
    const REAL added = p - linear, line = b[2] * linear;
    if (added < b[0]) p = linear + b[0] * (b[0] / added);
    if (added > b[1]) p = linear + b[1] * (b[1] / added);
    return p - line < b[3] ? line + b[3] : p - line > b[4] ? line + b[4] : p;
}
";

impl Model {
    /// The mean of the model as one C99 file that needs no library and allocates nothing.
    ///
    /// It defines `PREFIX_state`, `PREFIX_init(&state)` and `PREFIX_step(&state, inputs, outputs)`.
    pub fn to_c(&self, prefix: &str) -> Result<String> {
        self.to_c_in(prefix, Precision::Double)
    }

    /// [`Model::to_c`] with a choice of the floating-point type, for its arguments as for its arithmetic.
    pub fn to_c_in(&self, prefix: &str, precision: Precision) -> Result<String> {
        let is_name = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
            && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            let expected = "a C name: a letter, then letters, digits or underscores";
            return Err(Error::bad_setting("prefix", format!("{prefix:?}"), expected));
        }
        let program = self.program()?;
        let numbers = Numbers::new(prefix, precision);
        let mut source = Source { prefix, numbers, multiply_adds: program.multiply_adds(), ..Source::default() };
        let Program { offsets, trains: parts, state_spaces } = program;
        for part in &parts {
            source.lift(&part.lifting);
            part.trains.iter().for_each(|(train, bound)| source.add(train, bound.as_ref(), part.outputs.start));
        }
        state_spaces.iter().enumerate().for_each(|(index, part)| source.add_state_space(index, part));
        let definitions = source.definitions(&offsets, &self.operating_point());
        source.numbers.check()?;
        Ok(source.declarations(self) + &definitions)
    }
}

/// The pieces of the file, and the room that the state needs for them.
#[derive(Default)]
struct Source<'a> {
    prefix: &'a str,
    numbers: Numbers<'a>,
    tiles: BTreeSet<usize>,
    functions: String,
    step: String,
    parts: usize,
    multiply_adds: usize,
    history: usize,
    row: usize,
    matrices: usize,
    rank: usize,
    bounded: bool,
}

impl Source<'_> {
    /// Takes in the sample and makes the lifted row.
    ///
    /// The history is a ring, newest first, stored twice over so that the lags are one array wherever they start. An
    /// input is written as far ahead of the newest place as it is delayed.
    fn lift(&mut self, lifting: &Lifting) {
        let inputs = lifting.inputs();
        let places = lifting.warm_up() + 1;
        let start = self.history;
        let part = self.parts;
        let length = places * inputs;
        let lags = lifting.memory() * inputs;
        let newest = format!("s->newest[{part}]");
        self.step += &format!("\n    {newest} = ({newest} ? {newest} : {length}) - {inputs};\n");
        for input in 0..inputs {
            let ahead = (places - lifting.delays()[input]) % places * inputs + input;
            let offset = self.numbers.literal(lifting.offsets()[input]);
            let gain = self.numbers.literal(lifting.scales()[input].recip());
            let scaled = format!("(u[{input}] - {offset}) * {gain}");
            if lifting.held_start() {
                let places = format!("k = {}; k < {}; k += {inputs}", start + input, start + 2 * length);
                self.step += &format!("    if (!s->started) for ({places}) s->history[k] = {scaled};\n");
            }
            self.step += &format!("    k = {start} + ({newest} + {ahead}) % {length};\n");
            self.step += &format!("    s->history[k] = s->history[k + {length}] = {scaled};\n");
        }
        let window = format!("s->history + {start} + {newest}");
        let mut features = lags;
        match filters(lifting) {
            Some(filters) => {
                let product = Product::new(filters.nrows(), lags);
                let table = self.numbers.table(product.layout().map(|at| at.map_or(0.0, |at| filters[at])));
                self.multiply(product, "s->row + 1", &table, &window);
                features = product.padded_rows();
            }
            None => self.step += &format!("    for (k = 0; k < {lags}; k++) s->row[1 + k] = ({window})[k];\n"),
        }
        (self.row, self.history, self.parts) = (self.row.max(1 + features), start + 2 * length, part + 1);
    }

    /// Adds the value of `train` at the lifted row to the outputs.
    fn add(&mut self, train: &TensorTrain, bound: Option<&Bound>, first_output: usize) {
        let mut entries = Vec::new();
        let mut steps = Vec::new();
        for core in train.cores().iter().rev() {
            let product = Product::new(core.left(), core.right());
            steps.push((product, format!("s->matrices + {}", entries.len())));
            entries.extend(product.layout().map(|at| at.map(|(a, b)| (core, a, b))));
        }
        let all = Product::new(entries.len(), train.core(0).mode());
        let weight = |(entry, i): (usize, usize)| entries[entry].map(|(core, a, b)| core[(a, i, b)]);
        let table = self.numbers.table(all.layout().map(|at| at.and_then(weight).unwrap_or(0.0)));
        self.multiply(all, "s->matrices", &table, "s->row");
        self.matrices = self.matrices.max(all.padded_rows());
        // The last core has one column, which is the first vector.
        let mut vector = "s->matrices".to_owned();
        for (k, (product, matrix)) in steps.into_iter().enumerate().skip(1) {
            let result = format!("s->vectors[{}]", k % 2);
            self.multiply(product, &result, &matrix, &vector);
            (vector, self.rank) = (result, self.rank.max(product.padded_rows()));
        }
        if let Some(bound) = bound {
            let (low, high) = bound.nonlinear.limits;
            let (floor, ceiling) = bound.outer.limits;
            let table =
                self.numbers.table([low, high, bound.slope, floor, ceiling].into_iter().chain(bound.linear.clone()));
            let arguments = format!("{vector}[0], {table}, s->row, {}", bound.linear.len());
            self.step += &format!("    sum[{first_output}] += {}_bound({arguments});\n", self.prefix);
            self.bounded = true;
            return;
        }
        for own in 0..train.leading_rank() {
            self.step += &format!("    sum[{}] += {vector}[{own}];\n", first_output + own);
        }
    }

    fn add_state_space(&mut self, index: usize, part: &StateSpacePart) {
        let name = format!("{}_feedback{index}", self.prefix);
        let code = super::statespace::code(part, &name, &mut self.numbers);
        self.step += &format!("    {name}(s->history + {}, s->newest + {}, u, sum);\n", self.history, self.parts);
        self.functions += &code.functions;
        self.history += code.history;
        self.parts += code.rings;
    }

    fn multiply(&mut self, product: Product, result: &str, matrix: &str, vector: &str) {
        self.tiles.insert(product.tile);
        self.step += &product.call(self.prefix, result, matrix, vector);
    }

    fn declarations(&self, model: &Model) -> String {
        let Self { prefix, multiply_adds, history, parts, .. } = self;
        let parts = parts.max(&1);
        let real = self.numbers.precision.name();
        let title = model.title();
        let row = self.row.max(1);
        let matrices = self.matrices.max(1);
        let upper = prefix.to_ascii_uppercase();
        let rank = self.rank.max(1);
        let warm_up = model.stream_warm_up();
        let latency = model.lead;
        let mut signals = String::new();
        for (k, input) in model.inputs.iter().enumerate() {
            let name = quoted(&input.name);
            let min = Figure(input.min);
            let max = Figure(input.max);
            signals += &format!(" *   u[{k}]  {name}, trained from {min} to {max}\n");
        }
        for (k, output) in model.outputs.iter().enumerate() {
            signals += &format!(" *   y[{k}]  {}\n", quoted(&output.name));
        }
        let inputs = model.inputs.len();
        let outputs = model.outputs.len();
        let reals = inputs + history + row + matrices + 2 * rank;
        let state_bytes =
            (LONG_BYTES * (parts + 1) + self.numbers.precision.bytes() * reals).next_multiple_of(LONG_BYTES);
        let constant_bytes = self.numbers.table_bytes;
        let rate = model.summary.sample_rate;
        let pace = rate.map_or("at the rate of the training data".into(), |rate| format!("at {:.6} Hz", Figure(rate)));
        let rate = rate.map(|rate| format!("#define {upper}_SAMPLE_RATE {rate:?}\n")).unwrap_or_default();
        format!(
            r#"/* {title} exported by voltrain: C99, in {real}.
 *
 *   {multiply_adds} multiply-adds per sample
 *   {state_bytes} bytes of state, or a few less where long has 32 bits
 *   {constant_bytes} bytes of constants
 *
{signals} *
 * Call {prefix}_init once, then {prefix}_step for each sample, {pace}.
 * An input that is NaN or infinite is read as the last one that was not.
 * To use this file as its own header, define {upper}_DECLARATIONS_ONLY before including it.
 */
#ifndef {upper}_DECLARED
#define {upper}_DECLARED

#define {upper}_INPUTS {inputs}
#define {upper}_OUTPUTS {outputs}
{rate}/* The first outputs depend on inputs from before the start, which are unknown. */
#define {upper}_WARM_UP {warm_up}
/* The outputs come this many samples late. It is above 0 if the model has a negative delay. */
#define {upper}_LATENCY {latency}

typedef struct {{
    long newest[{parts}], started;
    {real} inputs[{inputs}], history[{history}];
    {real} row[{row}], matrices[{matrices}], vectors[2][{rank}];
}} {prefix}_state;

#ifdef __cplusplus
extern "C" {{
#endif
/* Forgets all inputs: the next sample is the first. */
void {prefix}_init({prefix}_state *s);
/* Reads one value per input from u and writes one per output to y. They may be the same array. */
void {prefix}_step({prefix}_state *s, const {real} *u, {real} *y);
#ifdef __cplusplus
}}
#endif

#endif
"#
        )
    }

    /// Until an input has been finite, it is at its level in `operating_point`.
    fn definitions(&mut self, offsets: &[f64], operating_point: &[f64]) -> String {
        let levels = self.numbers.table(operating_point.iter().copied());
        let offsets = offsets.iter().map(|&offset| self.numbers.literal(offset)).collect::<Vec<_>>().join(", ");
        let Self { prefix, history, parts, functions, step, .. } = &*self;
        let real = self.numbers.precision.name();
        let upper = prefix.to_ascii_uppercase();
        let tables = self.numbers.tables.concat();
        let products: String = self.tiles.iter().map(|&tile| definition(prefix, real, tile)).collect();
        let bound = if self.bounded { BOUND.replace("REAL", real).replace("PREFIX", prefix) } else { String::new() };
        format!(
            "
#ifndef {upper}_DECLARATIONS_ONLY
{tables}
/* Each product sets y = W x, a tile of rows at a time. W is stored tile by tile, and column by column in a tile. */
{products}{bound}{functions}
void {prefix}_init({prefix}_state *s)
{{
    for (long k = 0; k < {history}; k++) s->history[k] = 0;
    for (long k = 0; k < {parts}; k++) s->newest[k] = 0;
    for (long k = 0; k < {upper}_INPUTS; k++) s->inputs[k] = {levels}[k];
    s->row[0] = 1;
    s->started = 0;
}}

void {prefix}_step({prefix}_state *s, const {real} *u, {real} *y)
{{
    {real} sum[{upper}_OUTPUTS] = {{{offsets}}};
    long k;
    /* Only a finite number less itself is 0. */
    for (k = 0; k < {upper}_INPUTS; k++)
        if (u[k] - u[k] == 0) s->inputs[k] = u[k];
    u = s->inputs;
{step}
    s->started = 1;
    for (k = 0; k < {upper}_OUTPUTS; k++) y[k] = sum[k];
}}

#endif
"
        )
    }
}

/// A name in quotes and in ASCII, with nothing that could end a comment or form a trigraph.
fn quoted(name: &str) -> String {
    let escaped = name.escape_default().to_string();
    format!("\"{}\"", escaped.replace('*', "\\u{2a}").replace('?', "\\u{3f}"))
}
