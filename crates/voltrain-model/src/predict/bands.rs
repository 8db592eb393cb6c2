//! The deviation of one output's predictions.
//!
//! It is the deviation at that horizon in training, with two changes. A start or a gap leaves the predictor
//! unsure, which counts as a longer horizon. And new data is often harder than training, so the variance is scaled by
//! how the recent errors compare with it: those one step ahead for near horizons, and those of a probe for far ones.

use crate::predictor::Blend;

/// The rows over which each scale is averaged.
const NEAR_ROWS: f64 = 48.0;
const FAR_ROWS: f64 = 128.0;
/// The horizon that the far scale stands for. What it adds to the near one grows on from there, up to so many times.
const FAR: f64 = 10.0;
const FARTHEST: f64 = 4.0;
/// One glitch counts for no more than this many times the present variance.
const GLITCH: f64 = 25.0;
/// A quiet spell says little of what comes next, so a scale below 1 is believed only by this share.
const BELIEVED: f64 = 0.5;

/// How unsure a predictor is at the origin of a forecast.
#[derive(Debug, Clone, Copy)]
pub(super) struct Origin {
    /// The deviation one step ahead.
    first: f64,
    /// The steps without a measurement that would leave it as unsure.
    blind: f64,
}

impl Origin {
    /// `variance` is that of the next row over that of an innovation, and the last `gap` rows were not measured.
    pub fn new(blend: &Blend, variance: f64, gap: f64) -> Self {
        let first = blend.deviations[0] * variance.sqrt();
        Self { first, blind: gap.max(blend.horizon_of(first) - 1.0) }
    }

    /// As in training.
    pub fn deviation(&self, blend: &Blend, horizon: f64) -> f64 {
        blend.deviation(self.blind + horizon).max(self.first)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Band {
    /// After the last row.
    pub origin: Origin,
    /// When the probe set out.
    pub probe: Origin,
    near: f64,
    far: f64,
}

impl Band {
    /// Until an output is measured, its error may be as large as its `size`.
    pub fn new(blend: &Blend, size: f64) -> Self {
        let origin = Origin::new(blend, (size / blend.deviations[0]).powi(2).clamp(1.0, f64::MAX), 0.0);
        Self { origin, probe: origin, near: 1.0, far: 1.0 }
    }

    /// Takes in the error one step ahead.
    pub fn see_near(&mut self, blend: &Blend, error: f64) {
        average(&mut self.near, error / self.origin.deviation(blend, 1.0), NEAR_ROWS);
    }

    /// Takes in the error of the probe, so many steps after it set out.
    pub fn see_far(&mut self, blend: &Blend, error: f64, horizon: f64) {
        average(&mut self.far, error / self.probe.deviation(blend, horizon), FAR_ROWS);
    }

    /// The deviation of a measurement `horizon` rows on, and of its noise-free part.
    pub fn deviations(&self, blend: &Blend, horizon: f64) -> (f64, f64) {
        let [near, far] = [self.near, self.far].map(|scale| scale.max(1.0 + BELIEVED * (scale - 1.0)));
        let farness = match (self.origin.blind + horizon - 1.0) / (FAR - 1.0) {
            within @ ..1.0 => within,
            beyond if far > near => beyond.sqrt().min(FARTHEST),
            _ => 1.0,
        };
        let usual = self.origin.deviation(blend, horizon);
        let first = blend.deviations[0];
        // What is further ahead is never surer.
        let sd = (usual * (near + farness * (far - near)).sqrt()).max(first * near.sqrt());
        let white = blend.white_share * near * (first / sd).powi(2);
        (sd, sd * (1.0 - white).max(0.0).sqrt())
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        let Self { origin, probe, near, far } = self;
        [&mut origin.first, &mut origin.blind, &mut probe.first, &mut probe.blind, near, far].into_iter()
    }
}

fn average(scale: &mut f64, score: f64, rows: f64) {
    *scale += ((score * score).min(GLITCH * scale.max(1.0)) - *scale) / rows;
}
