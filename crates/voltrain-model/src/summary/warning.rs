//! When to distrust a model, as values and in words.

use std::fmt;

use serde::Serialize;

use crate::Figure;

/// Something that the fit found: a reason for caution, or a fault in the data that it mended. Each names the signal concerned, and displays as a sentence for the user.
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
    SpikesLeftOut { signal: String, row: usize, count: usize },
    Frozen { output: String, row: usize, count: usize, rows: usize },
    Gaps { row: usize, count: usize },
    Idle { rows: usize },
    Leads { input: String, output: String, samples: usize },
    LongDelay { input: String, output: String, samples: usize },
    Drift { output: String, range: f64 },
    ClosedLoop { input: String, output: String, corrected: bool },
    NoEffect { inputs: Vec<String>, output: String },
}

impl Warning {
    /// Whether it speaks against the model. Otherwise it only says what the fit did.
    pub fn is_caution(&self) -> bool {
        !matches!(
            self,
            Self::SpikesLeftOut { .. }
                | Self::Frozen { .. }
                | Self::Gaps { .. }
                | Self::Idle { .. }
                | Self::Leads { .. }
                | Self::LongDelay { .. }
                | Self::NoEffect { .. }
        )
    }

    pub(super) fn is_finite(&self) -> bool {
        match *self {
            Self::Clipped { level, share, .. } => level.is_finite() && share.is_finite(),
            Self::PoorFit { explained: value, .. }
            | Self::Spike { size: value, .. }
            | Self::Drift { range: value, .. } => value.is_finite(),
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
                "poor fit: the model explains only {:.0}% of the variance of {output}; check the columns and any settings given, or look for a missing input",
                100.0 * explained.max(0.0)
            ),
            Self::NoFadingMemory { output } => write!(
                f,
                "{output} shows no fading memory: it integrates, wanders or outlasts the lags that this record allows, and no model was found that follows it; do not trust this model, and try fitting the output's rate of change, or a longer or decimated record"
            ),
            Self::Spike { signal, row, size, count } => write!(
                f,
                "{signal} has a spike of {size:.0} standard deviations in row {row} of the rows given ({count} in all), which spoils the fit; if it is a glitch, repair an input there or leave an output empty"
            ),
            Self::SpikesLeftOut { signal, row, count } => write!(
                f,
                "{signal} has spikes that nothing explains ({count} in all, the first in row {row}); they were left out"
            ),
            Self::Frozen { output, row, count, rows } => write!(
                f,
                "{output} is frozen for {rows} rows ({count} stretches in all, the first from row {row}); they were left out"
            ),
            Self::Gaps { row, count } => write!(
                f,
                "the data has gaps, where rows are lost or an input is missing ({count} in all, the first at row {row}); the rows that they affect were left out"
            ),
            Self::Idle { rows } => {
                write!(f, "the system is mostly idle; {rows} rows at rest told nothing new and were left out")
            }
            Self::Leads { input, output, samples } => write!(
                f,
                "{output} leads {input} by {samples} samples, so the model reads that far ahead; if that cannot be, align the columns. An unstable plant under feedback looks the same: to control or linearise it, fit with --delay 0"
            ),
            Self::LongDelay { input, output, samples } => {
                write!(
                    f,
                    "{output} follows {input} after a long delay, of {samples} samples or a few more; the model has it"
                )
            }
            Self::Drift { output, range } => write!(
                f,
                "{output} drifts by {} with no cause in the inputs; the model leaves the drift out, and the band allows for as much again",
                Figure(*range)
            ),
            Self::ClosedLoop { input, output, corrected } => write!(
                f,
                "closed loop: {input} seems to answer {output}{}; the plant shows only as far as a set point or a test signal moved the loop. A controller that acts within the sample looks like feed-through: if the plant has none, fit with --delay 1",
                if *corrected { ", and the fit allows for that with a noise model" } else { "" }
            ),
            Self::NoEffect { inputs, output } => {
                write!(f, "no effect on {output} was found from {}, which the model leaves out", inputs.join(", "))
            }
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
