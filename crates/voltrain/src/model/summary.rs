//! What a fit chose and found, and when to distrust it, as values and in words.

use std::fmt;

use serde::{Deserialize, Serialize};
use voltrain_bayes::Form;

use super::{Member, Model};
use crate::{Method, Prior};

/// The record of a fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The method.
    pub method: Method,
    /// The prior, if the method has one.
    pub prior: Option<Prior>,
    /// The seed.
    pub seed: u64,
    /// The samples per second of the training data, if that is known.
    pub sample_rate: Option<f64>,
    /// The precision λ and the noise variance σ² of `map` and `bamvals`, whether given or chosen.
    pub hyperparameters: Option<(f64, f64)>,
    /// The sweeps that a method of fixed structure ran; a half is the way to the last core.
    pub sweeps: Option<f64>,
    /// Rows taken in by updates since the fit.
    pub updated_rows: usize,
    /// One per output.
    pub outputs: Vec<OutputSummary>,
    /// Reasons for caution.
    pub warnings: Vec<Warning>,
}

/// How well one output was fitted, in its own units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputSummary {
    /// The rows fitted.
    pub rows: usize,
    /// The standard deviation of the measured output.
    pub deviation: f64,
    /// The root-mean-square error on the rows fitted.
    pub training_rmse: f64,
    /// The error on blocks of the training data that were left out of the fit, if any were.
    pub held_out_rmse: Option<f64>,
    /// The linear model's error on the same blocks.
    pub linear_held_out_rmse: Option<f64>,
    /// The number of structures tried.
    pub candidates: usize,
}

/// A reason for caution. Each names the signal concerned, and displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

impl Summary {
    pub(super) fn is_finite(&self) -> bool {
        let settings =
            self.hyperparameters.into_iter().flat_map(<[f64; 2]>::from).chain(self.sample_rate).chain(self.sweeps);
        let errors = self.outputs.iter().flat_map(|fit| {
            [Some(fit.deviation), Some(fit.training_rmse), fit.held_out_rmse, fit.linear_held_out_rmse]
        });
        let warned = self.warnings.iter().flat_map(|warning| match *warning {
            Warning::Clipped { level, share, .. } => [level, share],
            Warning::PoorFit { explained: value, .. } | Warning::Spike { size: value, .. } => [value; 2],
            _ => [0.0; 2],
        });
        settings.chain(errors.flatten()).chain(warned).all(f64::is_finite)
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
                Short(*level),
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

/// The summary, without the warnings.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = &self.summary;
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.name.as_str()).collect();
        write!(f, "Volterra model of {}: method {}", inputs.join(", "), summary.method)?;
        summary.prior.iter().try_for_each(|prior| write!(f, ", {prior} prior"))?;
        if let Some((precision, noise)) = summary.hyperparameters {
            write!(f, ", precision {}, noise variance {}", Short(precision), Short(noise))?;
        }
        summary.sweeps.iter().try_for_each(|sweeps| write!(f, ", sweeps {sweeps}"))?;
        if summary.updated_rows > 0 {
            write!(f, "; since updated with {} rows", summary.updated_rows)?;
        }
        for (index, (output, fit)) in self.outputs.iter().zip(&summary.outputs).enumerate() {
            let members: Vec<_> = self.members.iter().filter(|member| member.outputs().contains(&index)).collect();
            write!(f, "\n{}: {} rows, standard deviation {}", output.name, fit.rows, Short(fit.deviation))?;
            write!(f, "\n  structure  {}", structure(&members))?;
            if fit.candidates > 1 {
                write!(f, "\n  members    {} of {} candidates", members.len(), fit.candidates)?;
            }
            write!(f, "\n  RMSE       {} in training", Short(fit.training_rmse))?;
            fit.held_out_rmse.iter().try_for_each(|&rmse| write!(f, ", {} held out", Short(rmse)))?;
            fit.linear_held_out_rmse.iter().try_for_each(|&rmse| write!(f, " (linear model {})", Short(rmse)))?;
            let posteriors = || members.iter().filter_map(|member| member.posterior());
            if let Some(posterior) = posteriors().next() {
                let cores = match posterior.cores() {
                    cores if summary.method != Method::Auto => format!("core {}", cores.end),
                    _ => "all cores".into(),
                };
                let approximate = posteriors().any(|posterior| posterior.form() == Form::Kronecker);
                write!(
                    f,
                    "\n  posterior  {cores}, {} covariance",
                    if approximate { "Kronecker-approximate" } else { "exact" }
                )?;
                posterior
                    .log_evidence()
                    .iter()
                    .try_for_each(|&evidence| write!(f, ", log evidence {}", Short(evidence)))?;
            }
        }
        Ok(())
    }
}

fn structure(members: &[&Member]) -> String {
    let range = |of: &dyn Fn(&Member) -> usize| {
        let values = || members.iter().map(|member| of(member));
        match (values().min().unwrap_or(0), values().max().unwrap_or(0)) {
            (low, high) if low == high => low.to_string(),
            (low, high) => format!("{low} to {high}"),
        }
    };
    let ranks = match members {
        [only] if only.train().order() > 1 => list(&only.train().ranks()),
        _ => range(&|member| member.train().ranks().into_iter().max().unwrap_or(1)),
    };
    let delays: Vec<_> =
        (0..members[0].lifting.inputs()).map(|input| range(&|member| member.lifting.delays()[input])).collect();
    format!(
        "order {}, rank {ranks}, memory {}, delay {}, features {}",
        range(&|member| member.train().order()),
        range(&|member| member.lifting.memory()),
        delays.join(","),
        range(&|member| member.lifting.width() - 1),
    )
}

/// As the rank setting takes them: one number if all are equal.
fn list(ranks: &[usize]) -> String {
    let shown = if ranks.windows(2).all(|pair| pair[0] == pair[1]) { ranks.len().min(1) } else { ranks.len() };
    ranks[..shown].iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

/// A number to four significant digits.
pub(crate) struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded: f64 = format!("{:.3e}", self.0).parse().map_err(|_| fmt::Error)?;
        if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
            write!(f, "{rounded}")
        } else {
            write!(f, "{rounded:e}")
        }
    }
}
