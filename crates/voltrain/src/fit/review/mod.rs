//! What only a fitted model can show about its data. Each finding changes what the next round fits.

mod drift;
mod feedback;
mod spikes;

use self::feedback::Loop;
use super::data::{Dataset, Signals};
use super::linear::Pilot;
use super::prepare::{Prepared, related_inputs};
use super::series::{difference, variance};
use super::tuning::TUNING;
use crate::{Plan, Result, Warning};

/// What is believed about one output.
#[derive(Clone)]
pub(super) struct Belief {
    output: usize,
    pub delays: Vec<usize>,
    /// See [`Prepared::extents`].
    pub extent: usize,
    pub used_inputs: Vec<usize>,
    /// The rows that are masked.
    spikes: Vec<usize>,
    disturbance: Option<Disturbance>,
    feedback: Option<Loop>,
    is_rough: bool,
}

/// A part of an output that no input causes, and that would mislead the fit. It is taken out, and the band allows for it.
#[derive(Clone)]
struct Disturbance {
    values: Vec<f64>,
    /// Its mean square in time to come.
    variance: f64,
    is_drift: bool,
}

impl Disturbance {
    fn of_drift(values: Vec<f64>) -> Self {
        Self { variance: drift::variance_to_come(&values), values, is_drift: true }
    }
}

/// What a review looks at.
pub(super) struct Reviewer<'a> {
    pub plan: &'a Plan<'a>,
    pub data: &'a Dataset,
    pub pilot: Pilot<'a>,
}

impl Reviewer<'_> {
    /// A model could take a drift for slow dynamics, so that is looked for before the first round.
    pub fn first_belief(&self, prepared: &Prepared, output: usize) -> Result<Belief> {
        let mut belief = Belief {
            output,
            delays: prepared.delays[output].clone(),
            extent: prepared.extents[output],
            used_inputs: prepared.used_inputs[output].clone(),
            spikes: Vec::new(),
            disturbance: None,
            feedback: None,
            is_rough: false,
        };
        let measured = self.data.output(output);
        belief.feedback = feedback::find(self.data, measured, &belief.used_inputs)?;
        let pilot = self.pilot.shortened(drift::longest_memory(self.data));
        if let Some(linear) =
            pilot.fit_filtered(self.data, &belief.used_inputs, measured, &belief.delays, drift::highpass)?
        {
            belief.disturbance = self.drift(&belief, measured, &linear.simulate(self.data));
            belief.is_rough = belief.disturbance.is_some();
        }
        Ok(belief)
    }

    /// A new belief, if what a model with this `warm_up` has `simulated` calls for another round.
    pub fn review(&self, belief: &Belief, simulated: &[f64], warm_up: usize, round: usize) -> Result<Option<Belief>> {
        let measured = self.data.output(belief.output);
        let mut next = Belief { is_rough: false, ..belief.clone() };
        if !self.plan.keep_all_rows {
            next.spikes =
                spikes::find(self.data, &belief.undisturbed(self.data), simulated, &belief.used_inputs, &belief.delays);
        }
        // The error of an unknown past is no fault of the data.
        let mut settled = simulated.to_vec();
        for piece in &self.data.pieces {
            settled[piece.start..][..warm_up.min(piece.len() / 4)].fill(f64::NAN);
        }
        // A spike there is one all the same.
        next.spikes.iter().for_each(|&row| settled[row] = simulated[row]);
        let believed = next.without_spikes(measured.to_vec());
        let unexplained = variance(&difference(&believed, &settled)) / variance(&believed);
        next.disturbance = match next.disturbance {
            Some(own) if own.is_drift => {
                Some(Disturbance::of_drift(drift::estimate(&difference(&believed, simulated), TUNING.drift.most_knots)))
            }
            None => self.drift(belief, &believed, &settled),
            of_loop => of_loop,
        };
        let can_correct = |own: Loop| own.matters(unexplained) && !(own.is_prompt && belief.delays[own.input] == 0);
        let mut corrects_loop = false;
        if round == 0 && next.disturbance.is_none() && belief.feedback.is_some_and(can_correct) {
            let values = feedback::foreseen_disturbance(
                self.data,
                &believed,
                simulated,
                &belief.used_inputs,
                &belief.delays,
                &self.pilot,
            )?;
            next.disturbance =
                values.map(|values| Disturbance { variance: variance(&values), values, is_drift: false });
            corrects_loop = next.disturbance.is_some();
        }

        let [before, after] = [belief, &next].map(|belief| difference(&belief.targets(self.data), &settled));
        let dropped: Vec<_> = (0..belief.delays.len()).filter(|input| !belief.used_inputs.contains(input)).collect();
        if !dropped.is_empty() {
            next.used_inputs.extend(related_inputs(self.data, &after, &dropped, &belief.delays));
            next.used_inputs.sort_unstable();
        }
        let cleaner = variance(&after) < TUNING.review.worth_a_round * variance(&before);
        let wrongly_masked = 2 * next.spikes.len() < belief.spikes.len();
        Ok((cleaner || belief.is_rough || corrects_loop || wrongly_masked || next.used_inputs != belief.used_inputs)
            .then_some(next))
    }

    /// A flexible model can bend to a spike, and so hide it. Where a `linear` model sees one, it speaks instead.
    pub fn uncover_spikes(&self, belief: &Belief, simulated: &mut [f64], linear: &[f64]) {
        let rows = spikes::find(self.data, &belief.targets(self.data), linear, &belief.used_inputs, &belief.delays);
        rows.into_iter().for_each(|row| simulated[row] = linear[row]);
    }

    fn drift(&self, belief: &Belief, measured: &[f64], simulated: &[f64]) -> Option<Disturbance> {
        drift::find(self.data, &difference(measured, simulated), simulated, &belief.used_inputs)
            .map(Disturbance::of_drift)
    }
}

impl Belief {
    /// Whether a drift has only been guessed from a linear model, so that another round is sure to follow.
    pub fn is_rough(&self) -> bool {
        self.is_rough
    }

    /// What the model is to fit.
    pub fn targets(&self, data: &Dataset) -> Vec<f64> {
        self.without_spikes(self.undisturbed(data))
    }

    fn undisturbed(&self, data: &Dataset) -> Vec<f64> {
        let measured = data.output(self.output);
        self.disturbance.as_ref().map_or_else(|| measured.to_vec(), |own| difference(measured, &own.values))
    }

    fn without_spikes(&self, mut values: Vec<f64>) -> Vec<f64> {
        self.spikes.iter().for_each(|&row| values[row] = f64::NAN);
        values
    }

    /// The variance of what was taken out of the targets: in the training rows, and in time to come.
    pub fn disturbance_variances(&self) -> (f64, f64) {
        self.disturbance.as_ref().map_or((0.0, 0.0), |own| (variance(&own.values), own.variance))
    }

    /// For a model with this held-out `rmse`.
    pub fn findings(&self, data: &Dataset, signals: &Signals<'_>, rmse: f64) -> Vec<Warning> {
        let output = || signals.outputs[self.output].name.clone();
        let mut findings = Vec::new();
        if let Some(&first) = self.spikes.first() {
            findings.push(Warning::SpikesLeftOut {
                signal: output(),
                row: data.origins[first].row,
                count: self.spikes.len(),
            });
        }
        if let Some(drift) = self.disturbance.as_ref().filter(|own| own.is_drift) {
            findings.push(Warning::Drift { output: output(), range: drift::range(&drift.values) });
        }
        let unexplained = rmse * rmse / variance(&self.without_spikes(data.output(self.output).to_vec()));
        let drifts = self.disturbance.as_ref().is_some_and(|own| own.is_drift);
        if let Some(Loop { input, .. }) = self.feedback.filter(|own| !drifts && own.matters(unexplained)) {
            let input = signals.inputs[input].name.clone();
            findings.push(Warning::ClosedLoop { input, output: output(), corrected: self.disturbance.is_some() });
        }
        let dropped = signals
            .inputs
            .iter()
            .enumerate()
            .filter(|(k, input)| !self.used_inputs.contains(k) && !input.is_constant());
        let inputs: Vec<_> = dropped.map(|(_, input)| input.name.clone()).collect();
        findings.extend((!inputs.is_empty()).then(|| Warning::NoEffect { inputs, output: output() }));
        findings
    }
}
