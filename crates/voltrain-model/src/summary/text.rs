//! A model in words.

use std::fmt;

use super::warning::list;
use crate::{Figure, Model, Structure};

/// The summary, without the warnings.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = &self.summary;
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.name.as_str()).collect();
        write!(f, "{} of {}: method {}", self.title(), inputs.join(", "), summary.method)?;
        summary.prior.iter().try_for_each(|prior| write!(f, ", {prior} prior"))?;
        if let Some((precision, noise)) = summary.hyperparameters {
            write!(f, ", precision {}, noise variance {}", Figure(precision), Figure(noise))?;
        }
        summary.sweeps.iter().try_for_each(|sweeps| write!(f, ", sweeps {sweeps}"))?;
        summary.sample_rate.iter().try_for_each(|&rate| write!(f, ", at {:.6} Hz", Figure(rate)))?;
        if summary.updated_rows > 0 {
            write!(f, "; since updated with {} rows", summary.updated_rows)?;
        }
        for (index, (output, fit)) in self.outputs.iter().zip(&summary.outputs).enumerate() {
            let members: Vec<_> = self.members_of(index).map(|member| self.structure_of(member)).collect();
            write!(f, "\n{}: {} rows, standard deviation {}", output.name, fit.rows, Figure(fit.deviation))?;
            write!(f, "\n  structure  {}", structure(&members))?;
            let poles = self.heaviest_with_feedback(index).and_then(|member| member.structure().poles);
            if let Some(poles) = poles.filter(|poles| !poles.is_empty()) {
                write!(f, "\n  poles      {}", super::poles::describe(&poles, summary.sample_rate))?;
            }
            if fit.candidates > 1 {
                write!(f, "\n  members    {} of {} candidates", members.len(), fit.candidates)?;
            }
            write!(f, "\n  RMSE       {} in training", Figure(fit.training_rmse))?;
            fit.held_out_rmse.iter().try_for_each(|&rmse| write!(f, ", {} held out", Figure(rmse)))?;
            fit.linear_held_out_rmse.iter().try_for_each(|&rmse| write!(f, " (linear model {})", Figure(rmse)))?;
            let mut posteriors: Vec<_> = members.iter().filter_map(|member| member.posterior.as_deref()).collect();
            posteriors.sort_unstable();
            posteriors.dedup();
            if !posteriors.is_empty() {
                write!(f, "\n  posterior  {}", posteriors.join("; "))?;
            }
        }
        Ok(())
    }
}

/// The lowest and the highest of each figure that the members have.
fn structure(members: &[Structure]) -> String {
    let range = |of: &dyn Fn(&Structure) -> Option<isize>| {
        let values = || members.iter().filter_map(of);
        Some(match (values().min()?, values().max()?) {
            (low, high) if low == high => low.to_string(),
            (low, high) => format!("{low} to {high}"),
        })
    };
    let ranks = match members {
        [Structure { ranks: Some(ranks), .. }] if !ranks.is_empty() => Some(list(ranks)),
        _ => range(&|member| Some(member.ranks.as_ref()?.iter().copied().max().unwrap_or(1) as isize)),
    };
    let delays: Vec<_> = (0..members[0].delays.len()).filter_map(|p| range(&|member| Some(member.delays[p]))).collect();
    let figures = [
        ("states", range(&|member| Some(member.states? as isize))),
        ("branches", range(&|member| Some(member.branches? as isize))),
        ("order", range(&|member| Some(member.order? as isize))),
        ("rank", ranks),
        ("memory", range(&|member| Some(member.memory? as isize))),
        ("delay", Some(delays.join(","))),
        ("features", range(&|member| Some(member.features? as isize))),
    ];
    let present = figures.into_iter().filter_map(|(name, figure)| Some(format!("{name} {}", figure?)));
    present.collect::<Vec<_>>().join(", ")
}
