//! When to distrust a model, as values and in words.

use std::fmt;

use serde::Serialize;

use crate::Figure;

/// A reason for caution. Each names the signal concerned, and displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Warning {
    RanksLowered { asked: Vec<usize>, used: Vec<usize> },
    SweepLimit { sweeps: usize },
    MissingRows { output: String, rows: usize },
    ConstantInput { input: String },
    DependentInput { input: String },
    FewLevels { input: String, levels: usize },
    WeakExcitation { input: String, directions: usize },
    ConstantOutput { output: String },
    Clipped { output: String, level: f64, share: f64 },
    PoorFit { output: String, explained: f64 },
    NoFadingMemory { output: String },
    ShortRecord { rows: usize },
    Spike { signal: String, row: usize, size: f64, count: usize },
}

impl Warning {
    pub(super) fn is_finite(&self) -> bool {
        match *self {
            Self::Clipped { level, share, .. } => level.is_finite() && share.is_finite(),
            Self::PoorFit { explained: value, .. } | Self::Spike { size: value, .. } => value.is_finite(),
            _ => true,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RanksLowered { asked, used } => {
                write!(
                    f,
                    "rank {} is more than the order and the number of features allow, and was lowered to {}",
                    list(asked),
                    list(used)
                )
            }
            Self::SweepLimit { sweeps } => {
                write!(f, "the fit was still improving after {sweeps} sweeps; more sweeps may help")
            }
            Self::MissingRows { output, rows } => {
                write!(f, "{output} is missing in {rows} of the rows, which were left out of the fit")
            }
            Self::ConstantInput { input } => {
                write!(f, "input {input} is constant, so the model cannot know its effect")
            }
            Self::DependentInput { input } => {
                write!(
                    f,
                    "input {input} duplicates the inputs before it, so their effects cannot be told apart; trust the model only while they move together"
                )
            }
            Self::FewLevels { input, levels } => {
                write!(
                    f,
                    "weak excitation: input {input} takes only {levels} values, so distrust the model between and beyond them"
                )
            }
            Self::WeakExcitation { input, directions } => write!(
                f,
                "weak excitation: input {input} varies in only {directions} independent ways (too few frequencies or changes), so distrust the model on any other kind of input"
            ),
            Self::ConstantOutput { output } => write!(f, "output {output} is constant, so its model is that constant"),
            Self::Clipped { output, level, share } => write!(
                f,
                "output {output} looks clipped: it sits at {} in {:.0}% of the rows; a polynomial cannot follow a hard limit, so distrust the model near it",
                Figure(*level),
                100.0 * share
            ),
            Self::PoorFit { output, explained } => write!(
                f,
                "poor fit: the model explains only {:.0}% of the variance of {output}; check the columns, their alignment and any given delay or memory, or look for a missing input",
                100.0 * explained.max(0.0)
            ),
            Self::NoFadingMemory { output } => write!(
                f,
                "{output} shows no fading memory: it integrates, drifts or outlasts the lags that this record allows, which no Volterra model can describe; do not trust this model, and try fitting the output's rate of change, or a longer or decimated record"
            ),
            Self::Spike { signal, row, size, count } => write!(
                f,
                "{signal} has a spike of {size:.0} standard deviations in row {row} of the rows given ({count} in all), which spoils the fit; if it is a glitch, repair an input there or leave an output empty"
            ),
            Self::ShortRecord { rows } => {
                write!(f, "only {rows} rows were measured, so the model and its bands are rough")
            }
        }
    }
}

/// As the rank setting takes them: one number if all are equal.
pub(super) fn list(ranks: &[usize]) -> String {
    let shown = if ranks.windows(2).all(|pair| pair[0] == pair[1]) { ranks.len().min(1) } else { ranks.len() };
    ranks[..shown].iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}
