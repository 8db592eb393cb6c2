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
/// A run that begins at rest is this share as far from the held start as one that begins in mid-motion.
const AT_REST: f64 = 0.03;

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
    /// The errors are weighed by their colour in training, so a slow misfit is not mistaken for a state. The prior is
    /// the held start, either closely or as widely as training went, whichever the rows bear out. That matters because a
    /// few rows cannot tell one slow state from another.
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
        let (best, cost) = self.likeliest(&alone);
        let trust = trust(cost, outputs, states);
        let moving = Problem { weight: &|_| trust, ..alone };
        let at_rest = Belief { root: &held.root * AT_REST, ..alone.start.clone() };
        let resting = Problem { start: &at_rest, ..moving };
        let [far, near] = [(&moving, best), (&resting, vec![0.0; states])].map(|(problem, from)| {
            let (unknowns, _) = problem.descend(from);
            (problem.deviance(&unknowns), unknowns)
        });
        let rested = (near.0 < far.0).then(|| resting.conclude(&near.1).ok()).flatten().map(|(_, start, _)| start);
        let mut unknowns = if rested.is_some() { near.1.iter().map(|noise| AT_REST * noise).collect() } else { far.1 };

        // The parameters stay as they are, but the estimate makes up for some of their error. It does so at rest too,
        // since where the state rests is no better known than they are.
        let factor = self.posterior.as_ref().map_or(Mat::zeros(0, 0), |posterior| posterior.factor.clone());
        unknowns.resize(states + factor.nrows(), 0.0);
        let unmoved = faer::concat![[factor], [Mat::<f64>::zeros(1, factor.ncols())]];
        let joint = Problem { places: self.places(), prior: &|_, _, _| Ok(unmoved.clone()), start: &held, ..moving };
        // Where the derivatives overflow, the estimate stands and is as unsure as before.
        let start = joint.conclude(&unknowns).map(|at| at.1).or_else(|_| joint.at(&unknowns).map(|at| at.1))?;
        Ok(Belief { root: rested.map_or(start.root, |rested| rested.root), ..start })
    }

    /// A saturated output says nothing about which way to go, so the descent also starts from training states.
    fn likeliest(&self, problem: &Problem<'_>) -> (Vec<f64>, f64) {
        let held = problem.start;
        let rival = |x: faer::ColRef<'_, f64>| {
            let noise = divided(held.root.as_ref(), (x.as_mat() - column(&held.state.x)).as_ref());
            (noise.col_as_slice(0).to_vec(), problem.cost(noise.col_as_slice(0)))
        };
        let mut rivals: Vec<_> = self.training.states.col_iter().map(rival).collect();
        rivals.sort_by(|a, b| a.1.total_cmp(&b.1));
        let descents = rivals.into_iter().take(RIVALS).map(|(noise, _)| problem.descend(noise));
        let from_held = problem.descend(vec![0.0; self.model.states()]);
        descents.fold(from_held, |best, next| if next.1 < best.1 { next } else { best })
    }
}

/// The weight of rows whose least χ² is `cost`. What noise does not explain of that is the model's own misfit, and as
/// much again may be passing for a state.
fn trust(cost: f64, outputs: MatRef<'_, f64>, states: usize) -> f64 {
    let count = outputs.col_iter().flat_map(|output| output.iter()).filter(|y| !y.is_nan()).count() as f64;
    let misfit = (cost - count - (2.0 * count).sqrt()).max(0.0);
    (1.0 + misfit / states.max(1) as f64).sqrt().recip()
}
