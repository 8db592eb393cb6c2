//! Where a run starts: held, or estimated from its first measured outputs.

use faer::{Mat, MatRef};

use super::Identified;
use super::belief::Belief;
use super::descent::Problem;
use crate::Result;
use crate::dense::{column, divided, row_of};
use crate::error::{check_count, check_finite};

/// How many of the likeliest training states an estimate descends from, besides the held start.
const RIVALS: usize = 4;

impl Identified {
    /// The start of [`Model::held`](crate::Model::held), unsure by as much as the state was from there in training.
    pub fn held(&self, inputs: &[f64]) -> Result<Belief> {
        check_count("inputs", self.model.inputs(), inputs.len())?;
        check_finite("an input", inputs.iter().copied())?;
        Ok(Belief::held(&self.model, self.places(), inputs, self.training.spread.clone()))
    }

    /// The state in the first row, from that row and the next few: `inputs` that are already
    /// [delayed](crate::Model::delayed), and measured `outputs` with NaN where there is none.
    ///
    /// The errors are weighed by their colour in training, so a slow misfit is not mistaken for a state. The held start
    /// is the prior. A saturated output says nothing about which way to go, so training states are tried as well.
    pub fn estimate(&self, inputs: MatRef<'_, f64>, outputs: MatRef<'_, f64>) -> Result<Belief> {
        self.check_rows(inputs, outputs)?;
        let held = self.held(&row_of(inputs, 0))?;
        let states = self.model.states();
        let alone = Problem {
            model: &self.model,
            places: &[],
            prior: &|_, _, _| Ok(Mat::zeros(1, 0)),
            start: &Belief { shift: Mat::zeros(0, states), ..held.clone() },
            inputs,
            outputs,
            noise: &self.training.noise,
            weight: &|_| 1.0,
        };
        let rival = |x: faer::ColRef<'_, f64>| {
            let noise = divided(held.root.as_ref(), (x.as_mat() - column(&held.state.x)).as_ref());
            (noise.col_as_slice(0).to_vec(), alone.cost(noise.col_as_slice(0)))
        };
        let mut rivals: Vec<_> = self.training.states.col_iter().map(rival).collect();
        rivals.sort_by(|a, b| a.1.total_cmp(&b.1));
        let descents = rivals.into_iter().take(RIVALS).map(|(noise, _)| alone.descend(noise));
        let (mut unknowns, _) =
            descents.fold(alone.descend(vec![0.0; states]), |best, next| if next.1 < best.1 { next } else { best });

        // The parameters stay as they are, but the estimate makes up for some of their error.
        let factor = self.posterior.as_ref().map_or(Mat::zeros(0, 0), |posterior| posterior.factor.clone());
        unknowns.resize(states + factor.nrows(), 0.0);
        let unmoved = faer::concat![[factor], [Mat::<f64>::zeros(1, factor.ncols())]];
        let joint = Problem { places: self.places(), prior: &|_, _, _| Ok(unmoved.clone()), start: &held, ..alone };
        // Where the derivatives overflow, the estimate stands and is as unsure as before.
        joint.conclude(&unknowns).map(|(_, start, _)| start).or_else(|_| joint.at(&unknowns).map(|at| at.1))
    }
}
