//! What a model has learnt about its own errors, for prediction from measured outputs.

use voltrain_lift::MAX_LAGS;

/// The most earlier errors that a corrector weighs.
pub(crate) const MOST_WEIGHTS: usize = 20;
/// The least share of a prediction's variance that is not white noise, for the error of the weights.
pub(crate) const LEAST_UNKNOWN: f64 = 0.01;
/// The steepest growth of a deviation past the last horizon, as a power of the horizon: that of a double integrator.
const STEEPEST: f64 = 1.5;

/// How the members' states are filtered, and what is added to each output.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Predictor {
    /// The noise that the filters assume on the states and on the inputs, relative to that on the outputs.
    pub state_noise: f64,
    pub input_noise: f64,
    pub blends: Vec<Blend>,
}

/// One output's prediction: the members' plus a forecast of their error, averaged with that of an ARX model.
///
/// Its tables have an entry for each horizon 1, 2, 4, 8, ….
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Blend {
    /// Forecasts the measurement less the members' prediction one step ahead.
    pub own: Corrector,
    /// Forecasts the measurement less `centre`.
    pub arx: Corrector,
    pub centre: f64,
    /// The weight of the ARX model, up to each horizon.
    pub arx_shares: Vec<f64>,
    /// The root-mean-square error. It never falls.
    pub deviations: Vec<f64>,
    /// How unsure the filters may be of this output while every row is measured.
    pub usual_doubt: f64,
    /// The share of the variance one step ahead that is white noise on the measurement.
    pub white_share: f64,
}

/// A forecast of an error r:
///
/// ```text
/// r[n] = Σ weights[i]·r[n − 1 − i] + Σ taps·inputs + constant + an innovation
/// ```
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Corrector {
    pub weights: Vec<f64>,
    /// One for each input, or none.
    pub taps: Vec<InputTaps>,
    pub constant: f64,
    /// Of an innovation.
    pub deviation: f64,
    /// The autocovariance of r at as many lags as there are weights, over the variance of an innovation.
    pub start: Vec<f64>,
}

/// Weights on an input less its `centre`, from `delay` samples back.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputTaps {
    pub centre: f64,
    pub delay: usize,
    pub weights: Vec<f64>,
}

impl Predictor {
    pub fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        [self.state_noise, self.input_noise].iter().all(|noise| (0.0..1e12).contains(noise))
            && self.blends.len() == outputs
            && self.blends.iter().all(|blend| blend.is_valid(inputs))
    }
}

impl Blend {
    /// Takes the members' errors to be white.
    pub fn white(deviation: f64) -> Self {
        Self {
            own: Corrector::white(deviation),
            arx: Corrector::white(deviation),
            centre: 0.0,
            arx_shares: vec![0.0],
            deviations: vec![deviation],
            usual_doubt: 0.0,
            white_share: 1.0 - LEAST_UNKNOWN,
        }
    }

    pub fn correctors(&self) -> [&Corrector; 2] {
        [&self.own, &self.arx]
    }

    /// After so many rows without a measurement.
    pub fn arx_share(&self, gap: f64) -> f64 {
        let entry = (usize::BITS - (gap as usize).leading_zeros()) as usize;
        self.arx_shares[entry.min(self.arx_shares.len() - 1)]
    }

    /// The deviation at a horizon of at least 1: linear between those that are stored, and a power past the last.
    pub fn deviation(&self, horizon: f64) -> f64 {
        let below = (horizon as usize).max(1).ilog2() as usize;
        match (self.deviations.get(below..below + 2), &self.deviations[..]) {
            (Some(&[low, high]), _) => low + (high - low) * (horizon / (1 << below) as f64 - 1.0),
            (_, &[.., low, last]) => last * (horizon / self.last_horizon()).powf((last / low).log2().min(STEEPEST)),
            _ => self.deviations[0],
        }
    }

    /// The first horizon with this deviation, or else the last that is stored.
    pub fn horizon_of(&self, deviation: f64) -> f64 {
        match self.deviations.iter().position(|&stored| stored >= deviation) {
            Some(0) => 1.0,
            Some(above) => {
                let low = self.deviations[above - 1];
                (1 << (above - 1)) as f64 * (1.0 + (deviation - low) / (self.deviations[above] - low))
            }
            None => self.last_horizon(),
        }
    }

    fn last_horizon(&self) -> f64 {
        (1 << (self.deviations.len() - 1)) as f64
    }

    fn is_valid(&self, inputs: usize) -> bool {
        self.deviations.iter().chain([&self.centre, &self.usual_doubt]).all(|value| value.is_finite())
            && self.correctors().iter().all(|corrector| corrector.is_valid(inputs))
            && self.arx_shares.iter().chain([&self.white_share]).all(|share| (0.0..=1.0).contains(share))
            && self.usual_doubt >= 0.0
            && self.arx_shares.len() == self.deviations.len()
            && (1..=16).contains(&self.deviations.len())
            && self.deviations[0] > 0.0
            && self.deviations.is_sorted()
    }
}

impl Corrector {
    pub fn white(deviation: f64) -> Self {
        Self { weights: Vec::new(), taps: Vec::new(), constant: 0.0, deviation, start: Vec::new() }
    }

    pub fn parameters(&self) -> usize {
        self.weights.len() + self.taps.iter().map(|taps| taps.weights.len()).sum::<usize>()
    }

    /// What the inputs and the constant add to the error. `past` gives an input so many samples back.
    pub fn drive(&self, past: impl Fn(usize, usize) -> f64) -> f64 {
        let mut sum = self.constant;
        for (input, taps) in self.taps.iter().enumerate() {
            let terms =
                (taps.delay..).zip(&taps.weights).map(|(lag, weight)| weight * (past(input, lag) - taps.centre));
            sum += terms.sum::<f64>();
        }
        sum
    }

    fn is_valid(&self, inputs: usize) -> bool {
        let of_taps = self.taps.iter().flat_map(|taps| taps.weights.iter().chain([&taps.centre]));
        let own = self.weights.iter().chain(&self.start).chain([&self.constant, &self.deviation]);
        own.chain(of_taps).all(|value| value.is_finite())
            && self.deviation > 0.0
            && self.weights.len() <= MOST_WEIGHTS
            && self.start.len() == self.weights.len()
            && (self.taps.is_empty() || self.taps.len() == inputs)
            && self.taps.iter().all(|taps| taps.delay <= MAX_LAGS && taps.weights.len() <= MOST_WEIGHTS + 1)
    }
}
