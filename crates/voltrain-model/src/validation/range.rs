//! Inputs that leave the range seen in training.

use std::fmt;

use faer::{ColRef, MatRef};
use serde::Serialize;

use crate::Figure;
use crate::{Input, Model};

/// How far and how often one input leaves its training range. It displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Excursion {
    /// The name of the input.
    pub input: String,
    /// The lowest and the highest value in training.
    pub training_range: (f64, f64),
    /// The lowest and the highest value now.
    pub range: (f64, f64),
    /// The rows outside the training range.
    pub rows: usize,
    /// All rows.
    pub total_rows: usize,
    /// The greatest distance from the training range, in the input's units.
    pub excess: f64,
    /// Whether it is no more than a fresh record of the same kind would show: up to 2% of the width of the training
    /// range, 20% in at most 2% of the rows, or 35% in at most 0.5% of them.
    pub slight: bool,
}

/// No fresh record of the same kind goes further out than this share of the width of the training range.
pub(crate) const FAR: f64 = 0.35;

/// The share of that width by which an excursion in so many `rows` is slight.
fn allowed(rows: usize, total_rows: usize) -> f64 {
    match rows as f64 / total_rows as f64 {
        ..=0.005 => FAR,
        ..=0.02 => 0.2,
        _ => 0.02,
    }
}

impl Excursion {
    pub(crate) fn is_slight_among(&self, total_rows: usize) -> bool {
        self.excess <= allowed(self.rows, total_rows) * (self.training_range.1 - self.training_range.0)
    }
}

impl Model {
    /// The columns of `inputs` (samples × inputs) that leave the range seen in training. Empty if none does.
    pub fn excursions(&self, inputs: MatRef<'_, f64>) -> Vec<Excursion> {
        self.excursions_of(&[inputs])
    }

    pub(super) fn excursions_of(&self, records: &[MatRef<'_, f64>]) -> Vec<Excursion> {
        let excursions = self.inputs.iter().enumerate().filter_map(|(index, input)| {
            let columns = || records.iter().filter(|u| index < u.ncols()).map(|u| u.col(index));
            let (low, high, rows) = extent(columns(), input);
            let total_rows = columns().map(|column| column.nrows()).sum();
            let excess = (input.min - low).max(high - input.max);
            (rows > 0).then(|| Excursion {
                input: input.name.clone(),
                training_range: (input.min, input.max),
                range: (low, high),
                rows,
                total_rows,
                excess,
                slight: excess <= allowed(rows, total_rows) * (input.max - input.min),
            })
        });
        excursions.collect()
    }
}

/// The lowest value, the highest, and how many lie outside the range of `input`. Independent lanes let the compiler
/// vectorise the scan, which would otherwise add a sixth to the cost of a small model's simulation.
fn extent<'a>(columns: impl Iterator<Item = ColRef<'a, f64>>, input: &Input) -> (f64, f64, usize) {
    const LANES: usize = 4;
    let mut low = [f64::INFINITY; LANES];
    let mut high = [f64::NEG_INFINITY; LANES];
    let mut outside = [0; LANES];
    let mut see = |lane: usize, value: f64| {
        low[lane] = if value < low[lane] { value } else { low[lane] };
        high[lane] = if value > high[lane] { value } else { high[lane] };
        outside[lane] += usize::from((value < input.min) | (value > input.max));
    };
    for column in columns {
        let (chunks, _) = column.try_as_col_major().map_or(&[][..], |column| column.as_slice()).as_chunks::<LANES>();
        chunks.iter().for_each(|chunk| (0..LANES).for_each(|lane| see(lane, chunk[lane])));
        column.get(LANES * chunks.len()..).iter().for_each(|&value| see(0, value));
    }
    (
        low.into_iter().fold(f64::INFINITY, f64::min),
        high.into_iter().fold(f64::NEG_INFINITY, f64::max),
        outside.iter().sum(),
    )
}

impl fmt::Display for Excursion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input, training_range: (min, max), range: (low, high), rows, total_rows, excess, slight } = self;
        let [min, max, low, high, excess] = [min, max, low, high, excess].map(|&value| Figure(value));
        let verb = if *slight { "slightly leaves" } else { "leaves" };
        write!(f, "input {input} {verb} the training range ({min} to {max}) in {rows} of {total_rows} rows")?;
        if *slight {
            write!(f, ", by at most {excess}, as a fresh record often does")
        } else {
            write!(f, ", by up to {excess}: it spans {low} to {high}; the model extrapolates there, so distrust it")
        }
    }
}
