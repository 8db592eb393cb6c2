//! Moving the parameters within the posterior: draws and updates.

use faer::MatRef;

use super::belief::{Belief, Tracker};
use super::chart::Chart;
use super::descent::Problem;
use super::posterior::BLOCK;
use super::{Identified, Posterior};
use crate::{Error, Noise, Result};

impl Identified {
    /// One model from the posterior, for independent standard normal values from `normal`. It keeps this model's limits,
    /// so it cannot diverge, and has no posterior.
    pub fn draw(&self, normal: &mut dyn FnMut() -> f64) -> Result<Self> {
        let posterior = self.posterior.as_ref().ok_or(Error::NoPosterior)?;
        let target: Vec<f64> = posterior.places.iter().map(|_| normal()).collect();
        let chart = Chart::new(self, posterior, 1.0)?;
        let problem = Problem {
            model: &self.model,
            places: &posterior.places,
            prior: &|model, change, derivatives| chart.errors(model, change, &target, derivatives),
            start: &self.held(&vec![0.0; self.model.inputs()])?,
            inputs: posterior.probe.subrows(0, 0),
            outputs: posterior.probe.subrows(0, 0),
            noise: &[],
            weight: &|_| 1.0,
        };
        let best = problem.descend(vec![0.0; self.model.states() + target.len()]);
        Ok(Self { model: problem.at(&best.0)?.0, training: self.training.clone(), posterior: None })
    }

    /// Learns from rows that begin at `start`: `inputs` that are already [delayed](crate::Model::delayed), and `outputs` with NaN
    /// where none was measured. It gives the new model, and the start for the rows that follow.
    ///
    /// Each measured row weighs `forgetting` times the next. The parameters move only as far as the new rows gain more
    /// than the old ones lose, and the limits, knots and noise stay as they are.
    pub fn update(
        &self,
        start: &Belief,
        inputs: MatRef<'_, f64>,
        outputs: MatRef<'_, f64>,
        forgetting: f64,
    ) -> Result<(Self, Belief)> {
        let posterior = self.posterior.as_ref().ok_or(Error::NoPosterior)?;
        self.check_belief(start)?;
        self.check_rows(inputs, outputs)?;
        if !(forgetting > 0.0 && forgetting <= 1.0) {
            let expected = "above 0 and at most 1";
            return Err(voltrain_lift::Error::BadValue { what: "forgetting", value: forgetting, expected }.into());
        }
        let mut weights = vec![0.0; inputs.nrows()];
        let mut kept = 1.0_f64;
        for row in (0..inputs.nrows()).rev().filter(|&row| outputs.row(row).iter().any(|value| !value.is_nan())) {
            weights[row] = kept.sqrt();
            kept *= forgetting;
        }
        let chart = Chart::new(self, posterior, kept)?;
        let noise: Vec<Noise> = posterior.noise.iter().copied().map(Noise::white).collect();
        let centre = vec![0.0; posterior.places.len()];
        let problem = Problem {
            model: &self.model,
            places: &posterior.places,
            prior: &|model, change, derivatives| chart.errors(model, change, &centre, derivatives),
            start,
            inputs,
            outputs,
            noise: &noise,
            weight: &|row| weights[row],
        };
        let (unknowns, _) = problem.descend(vec![0.0; self.model.states() + centre.len()]);
        let (model, start, factor) = problem.conclude(&unknowns)?;

        let mut tracker = Tracker::new(&model, &posterior.places, start);
        for first in (0..inputs.nrows()).step_by(BLOCK) {
            tracker.advance(inputs.subrows(first, BLOCK.min(inputs.nrows() - first)));
        }
        let end = tracker.belief();
        let rows = kept * posterior.rows + weights.iter().map(|weight| weight * weight).sum::<f64>();
        let posterior = Posterior { factor, rows, ..posterior.clone() };
        Ok((Self::from_parts(model, self.training.clone(), Some(posterior))?, end))
    }
}
