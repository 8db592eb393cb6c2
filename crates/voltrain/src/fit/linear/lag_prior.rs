//! What the search believes about the lags: a decay per input, dead times and a memory.

use voltrain_bayes::Decay;

use super::window::{Reach, Window};
use crate::Result;
use crate::fit::climb::scaled;
use crate::fit::tuning::TUNING;
use crate::plan::Given;

const FLAT: Decay = Decay { time: 1e12, smoothness: 1e-3, gain: 1.0 };

/// The prior over the lags of all inputs.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::fit) struct LagPrior {
    /// Each gain is the prior standard deviation of that input's contribution to the output.
    pub decays: Vec<Decay>,
    /// Counted from the start of the window.
    pub delays: Vec<usize>,
    /// Otherwise it follows the decay times.
    pub memory: Option<usize>,
}

impl LagPrior {
    /// All inputs alike, and no dead time.
    pub fn neutral(given: &Given<'_>, inputs: usize, time: f64) -> Self {
        if given.flat_prior {
            // Out to where the decay would have lost its hold.
            return Self::flat(given, inputs, (TUNING.linear.decay_times / 2.0 * time).ceil() as usize);
        }
        Self::alike(inputs, Decay { time, smoothness: time / 2.0, gain: 1.0 }, given.memory)
    }

    /// All lags alike and uncorrelated, up to the given memory or else this one.
    pub fn flat(given: &Given<'_>, inputs: usize, memory: usize) -> Self {
        Self::alike(inputs, FLAT, given.memory.or(Some(memory)))
    }

    fn alike(inputs: usize, decay: Decay, memory: Option<usize>) -> Self {
        Self { decays: vec![decay; inputs], delays: vec![0; inputs], memory }
    }

    pub fn is_flat(&self) -> bool {
        self.longest_time() == FLAT.time
    }

    pub fn longest_time(&self) -> f64 {
        self.decays.iter().map(|decay| decay.time).fold(0.0, f64::max)
    }

    pub fn reach(&self, window: &Window<'_>) -> Reach {
        let room = window.length() - self.delays.iter().max().unwrap_or(&0);
        Reach {
            delays: self.delays.clone(),
            memory: self.memory.unwrap_or((TUNING.linear.decay_times * self.longest_time()).ceil() as usize).min(room),
        }
    }

    /// The decays with gains in units of the lags, for a prior variance of 1 in the output. An input that does not
    /// move gets next to none.
    pub fn normalised(&self, window: &Window<'_>, reach: &Reach) -> Result<Vec<Decay>> {
        let total = self.decays.iter().map(|decay| decay.gain.powi(2)).sum::<f64>().sqrt();
        let normalise = |(input, decay): (usize, &Decay)| {
            let start = input * window.length() + reach.delays[input];
            let moments = window.moments.submatrix(start, start, reach.memory, reach.memory);
            let variance = Decay { gain: 1.0, ..*decay }.output_variance(moments)? / window.count();
            Ok(Decay { gain: if variance > 1e-20 { decay.gain / total / variance.sqrt() } else { 1e-20 }, ..*decay })
        };
        self.decays.iter().enumerate().map(normalise).collect()
    }

    /// With the decay time or the smoothness of some inputs changed, unless that leaves the useful range.
    pub fn stepped(
        &self,
        knob: DecayKnob,
        inputs: std::ops::Range<usize>,
        up: bool,
        window: &Window<'_>,
    ) -> Option<Self> {
        let mut next = self.clone();
        let length = window.length() as f64;
        for decay in &mut next.decays[inputs] {
            match knob {
                DecayKnob::Time => decay.time = scaled(decay.time, TUNING.linear.time_step, up, 0.15..=2.0 * length)?,
                DecayKnob::Smoothness => {
                    decay.smoothness =
                        scaled(decay.smoothness, TUNING.linear.smoothness_step, up, 0.1..=100.0 * length)?
                }
                DecayKnob::Gain => decay.gain = scaled(decay.gain, TUNING.linear.gain_step, up, 0.01..=10.0)?,
            }
        }
        Some(next)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::fit) enum DecayKnob {
    Time,
    Smoothness,
    Gain,
}
