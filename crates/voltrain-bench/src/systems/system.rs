//! The systems by name.

use super::filters::{colour, curve, delay, low_pass};
use super::{blocks, kernels, mechanical, processes};

/// A simulated system. All but the tanks are scaled for inputs of unit variance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// A curve with no memory.
    Static,
    /// A linear filter whose step response starts the wrong way.
    Linear,
    /// Eight linear modes, each with 2% damping.
    ManyModes,
    /// A saturating drive, then `ManyModes`.
    Shaker,
    /// Six modes with 1% damping, and a joint that slips.
    Structure,
    /// A lightly damped oscillator with a hardening spring, which rings for about 200 samples.
    Resonant,
    /// A nearly linear oscillator with 0.5% damping, which rings for about 2,000 samples.
    LightlyDamped,
    /// An oscillator whose spring hardens strongly.
    Duffing,
    /// A low-pass filter, then a saturation.
    Wiener,
    /// A lag of 100 samples, then a parabola.
    SlowWiener,
    /// A cubic, then a low-pass filter.
    Hammerstein,
    /// A filter, a one-sided limiter and a second filter.
    WienerHammerstein,
    /// A saturation, a filter and an exponential.
    HammersteinWiener,
    /// The sum of a slow odd branch and a fast even one, each a curve between two filters.
    ParallelBranches,
    /// A filter, then hard limits.
    Clipper,
    /// A resistor charges a capacitor that has two opposed diodes across it.
    DiodeLimiter,
    /// An actuator that follows its demand at a limited speed.
    RateLimiter,
    /// A filter, the absolute value and a smoothing filter.
    Rectifier,
    /// A diode charges a capacitor, which drains slowly.
    PeakDetector,
    /// A resonance, then the absolute value, as in a speed sensor that cannot tell the direction.
    Tachometer,
    /// A cell that is being discharged: its voltage follows the charge, less a resistive and a slow loss.
    Battery,
    /// `Battery` with what a few curves only approximate: its resistance rises as it empties and falls as it warms.
    Cell,
    /// The level in a tank with sloping walls, between a pump that fills it and one that empties it.
    Vessel,
    /// An oven that takes a thousand samples to cool, partly by radiation, and its lagging sensor.
    Oven,
    /// A dead zone, then a filter.
    DeadZone,
    /// A mass on a spring, with dry friction.
    Friction,
    /// A mass on a spring with Bouc-Wen hysteresis.
    BoucWen,
    /// A filter, then a gear with play.
    Backlash,
    /// A saturation, a lag and an integrator.
    Integrator,
    /// The position of a mass with dry friction and no spring, which integrates.
    FreeAxis,
    /// A finely sampled slide with no spring, whose friction is greatest at low speed and differs with the direction.
    Slide,
    /// The heading of a ship, whose rate of turn grows less than its rudder's angle.
    Ship,
    /// A pump fills a tank that drains into a second. Outflows follow the square root of the level; both can overflow.
    TwoTanks,
    /// `TwoTanks` with a stronger pump, under which both often overflow.
    OverflowingTanks,
    /// A first-order lag whose time constant depends on the input.
    Bilinear,
    /// `Wiener` after a dead time of this many samples.
    Delayed(usize),
    /// A Volterra series with random kernels of low rank.
    LowRankVolterra {
        /// The highest degree.
        order: usize,
        /// The number of products of filters that are summed.
        rank: usize,
    },
    /// A Volterra series of a few random monomials.
    SparseVolterra {
        /// The highest degree.
        order: usize,
    },
    /// Only two of the inputs reach the output.
    FewMatter {
        /// The number of inputs, at least 2.
        inputs: usize,
    },
    /// Each output mixes the filtered inputs, saturates the mixture and adds a product of two of them.
    Mimo {
        /// The number of inputs, at least 1.
        inputs: usize,
        /// The number of outputs.
        outputs: usize,
    },
    /// Four heaters and four bent sensors. Each path has its own lag, of 30 to 200 samples.
    Furnace,
    /// A force on the first of three masses in a chain, whose last spring hardens. Each mass has a sensor.
    Chain,
}

impl System {
    /// Whether the output depends on the first state for ever, or for much of a record.
    pub fn remembers_its_start(self) -> bool {
        use System::*;
        matches!(self, Integrator | FreeAxis | Slide | Ship | Battery | Cell | Vessel | Oven)
    }

    /// What is added to the excitation.
    pub(super) fn bias(self) -> f64 {
        if self == Self::Cell { 1.0 } else { 0.0 }
    }

    pub(super) fn inputs(self) -> usize {
        match self {
            Self::FewMatter { inputs } | Self::Mimo { inputs, .. } => inputs,
            Self::Furnace => 4,
            Self::Vessel => 2,
            _ => 1,
        }
    }

    /// The noise-free outputs, from rest.
    pub(super) fn respond(self, inputs: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let input = &inputs[0];
        vec![match self {
            Self::Static => curve(input, |u| (1.5 * u).tanh() + 0.2 * u * u),
            Self::Linear => blocks::linear(input),
            Self::ManyModes => blocks::many_modes(input),
            Self::Shaker => blocks::many_modes(&curve(input, |u| 2.0 * (u / 2.0).tanh())),
            Self::Structure => mechanical::structure(input),
            Self::Resonant => mechanical::resonant(input),
            Self::LightlyDamped => mechanical::lightly_damped(input),
            Self::Duffing => mechanical::duffing(input),
            Self::Wiener => blocks::wiener(input),
            Self::SlowWiener => curve(&colour(input, 0.99), |x| x + 0.2 * x * x),
            Self::Hammerstein => blocks::hammerstein(input),
            Self::WienerHammerstein => blocks::wiener_hammerstein(input),
            Self::HammersteinWiener => blocks::hammerstein_wiener(input),
            Self::ParallelBranches => blocks::parallel_branches(input),
            Self::Clipper => blocks::clipper(input),
            Self::DiodeLimiter => processes::diode_limiter(input),
            Self::RateLimiter => processes::rate_limiter(input),
            Self::Rectifier => blocks::rectifier(input),
            Self::PeakDetector => processes::peak_detector(input),
            Self::Tachometer => curve(&low_pass(&colour(input, 0.75), 0.9, 0.5), f64::abs),
            Self::Battery => processes::battery(input),
            Self::Cell => processes::cell(input),
            Self::Vessel => processes::vessel(input, &inputs[1]),
            Self::Oven => processes::oven(input),
            Self::DeadZone => blocks::dead_zone(input),
            Self::Friction => mechanical::friction(input),
            Self::BoucWen => mechanical::bouc_wen(input),
            Self::Backlash => mechanical::backlash(&low_pass(input, 0.7, 0.2)),
            Self::Integrator => blocks::integrator(input),
            Self::FreeAxis => mechanical::free_axis(input),
            Self::Slide => mechanical::slide(input),
            Self::Ship => mechanical::ship(input),
            Self::TwoTanks => processes::two_tanks(input),
            Self::OverflowingTanks => processes::two_tanks(&curve(input, |voltage| 1.25 * voltage)),
            Self::Bilinear => processes::bilinear(input),
            Self::Delayed(samples) => blocks::wiener(&delay(input, samples)),
            Self::LowRankVolterra { order, rank } => kernels::low_rank(input, order, rank),
            Self::SparseVolterra { order } => kernels::sparse(input, order),
            Self::FewMatter { .. } => blocks::few_matter(inputs),
            Self::Mimo { outputs, .. } => return blocks::mimo(inputs, outputs),
            Self::Furnace => return blocks::furnace(inputs),
            Self::Chain => return mechanical::chain(input),
        }]
    }
}
