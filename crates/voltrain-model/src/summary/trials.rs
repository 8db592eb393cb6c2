//! The log of a search: what was tried, what came of it, and why the search ended.

use std::fmt;

use serde::Serialize;

use crate::Figure;

/// One search for a structure. It displays as a table of its trials.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SearchLog {
    /// The family of models that was searched.
    pub family: String,
    /// The names of the outputs that it was for.
    pub outputs: Vec<String>,
    /// Why it ended.
    pub stop: StopReason,
    /// In the order in which they were made.
    pub trials: Vec<TrialRecord>,
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// No step gained any more.
    Converged,
    /// A step that might have gained cost more work than was left.
    Budget,
    /// The settings left nothing to choose.
    Fixed,
    /// The other family was far ahead.
    Outclassed,
}

/// One structure that was fitted.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TrialRecord {
    /// The stage of the search.
    pub stage: String,
    /// The structure, in a few words.
    pub structure: String,
    /// What came of it.
    pub outcome: Outcome,
    /// The work that it took, in counted flops.
    pub work: f64,
}

/// What came of a trial.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The root-mean-square error on held-out rows, over the standard deviation of the output.
    Error(f64),
    /// Why it has no score.
    Failed(String),
}

impl TrialRecord {
    pub(super) fn is_finite(&self) -> bool {
        self.work.is_finite() && !matches!(self.outcome, Outcome::Error(error) if !error.is_finite())
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "no step gained any more",
            Self::Budget => "its work was spent; a higher effort allows more",
            Self::Outclassed => "the other family was far ahead",
            Self::Fixed => "the settings left nothing to choose",
        })
    }
}

impl fmt::Display for SearchLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} search for {}; it ended because {}", self.family, self.outputs.join(", "), self.stop)?;
        write!(f, "  {:<8} {:>9} {:>9}  structure", "stage", "error", "Gflop")?;
        for TrialRecord { stage, structure, outcome, work } in &self.trials {
            let work = format!("{:.2}", Figure(work / 1e9));
            match outcome {
                Outcome::Error(error) => {
                    write!(f, "\n  {stage:<8} {:>9} {work:>9}  {structure}", Figure(*error).to_string())?
                }
                Outcome::Failed(cause) => write!(f, "\n  {stage:<8} {:>9} {work:>9}  {structure}: {cause}", "-")?,
            }
        }
        Ok(())
    }
}
