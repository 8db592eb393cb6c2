//! The list of cases.

use anyhow::{Result, ensure};

use super::{Case, Noise};
use crate::Excitation::{self, *};
use crate::System::{self, *};

/// The name, the system, its input, its noise and the training rows. A name ends in the kind of input.
const CASES: &[(&str, System, Excitation, Noise, usize)] = &[
    ("static-white", Static, White, Noise::White(0.05), 300),
    ("linear-white", Linear, White, Noise::White(0.1), 500),
    ("linear-noisy-coloured", Linear, Coloured(0.8), Noise::Coloured(0.5), 2000),
    ("linear-heavy", Linear, HeavyTailed, Noise::White(0.03), 1000),
    ("many-modes-periodic", ManyModes, Multisine(2048), Noise::White(0.02), 4096),
    ("shaker-white", Shaker, White, Noise::White(0.02), 8000),
    ("structure-periodic", Structure, Multisine(8192), Noise::White(0.01), 16_384),
    ("resonant-coloured", Resonant, Coloured(0.5), Noise::White(0.03), 2000),
    ("lightly-damped-white", LightlyDamped, White, Noise::White(0.02), 4000),
    ("duffing-coloured", Duffing, Coloured(0.5), Noise::White(0.01), 3000),
    ("duffing-periodic", Duffing, Multisine(512), Noise::White(0.01), 4096),
    ("wiener-short-coloured", Wiener, Coloured(0.5), Noise::White(0.1), 300),
    ("wiener-heavy", Wiener, HeavyTailed, Noise::White(0.03), 2000),
    ("wiener-periodic", Wiener, Multisine(256), Noise::Coloured(0.03), 2048),
    ("wiener-bursts", Wiener, Bursts, Noise::White(0.05), 4000),
    ("slow-wiener-white", SlowWiener, White, Noise::White(0.03), 3000),
    ("hammerstein-white", Hammerstein, White, Noise::White(0.03), 1000),
    ("hammerstein-steps", Hammerstein, Steps(24), Noise::Coloured(0.2), 1000),
    ("wiener-hammerstein-long-coloured", WienerHammerstein, Coloured(0.5), Noise::White(0.005), 30_000),
    ("wiener-hammerstein-noisy-white", WienerHammerstein, White, Noise::White(0.3), 1000),
    ("wiener-hammerstein-heavy", WienerHammerstein, HeavyTailed, Noise::Coloured(0.05), 3000),
    ("hammerstein-wiener-coloured", HammersteinWiener, Coloured(0.7), Noise::White(0.03), 1500),
    ("parallel-coloured", ParallelBranches, Coloured(0.5), Noise::White(0.02), 5000),
    ("clipper-coloured", Clipper, Coloured(0.7), Noise::White(0.02), 1500),
    ("diode-limiter-coloured", DiodeLimiter, Coloured(0.9), Noise::White(0.01), 3000),
    ("rate-limiter-steps", RateLimiter, Steps(40), Noise::White(0.03), 2000),
    ("rectifier-white", Rectifier, White, Noise::White(0.05), 2000),
    ("tachometer-steps", Tachometer, Steps(5), Noise::White(0.05), 500),
    ("battery-coloured", Battery, Coloured(0.8), Noise::White(0.01), 12_000),
    ("cell-steps", Cell, Steps(24), Noise::White(0.005), 13_000),
    ("vessel-batches", Vessel, Batches, Noise::White(0.02), 8000),
    ("oven-steps", Oven, Steps(400), Noise::White(0.02), 6000),
    ("peak-detector-periodic", PeakDetector, Multisine(1000), Noise::White(0.03), 2000),
    ("dead-zone-coloured", DeadZone, Coloured(0.8), Noise::Coloured(0.1), 1000),
    ("friction-coloured", Friction, Coloured(0.8), Noise::White(0.02), 3000),
    ("friction-short-steps", Friction, Steps(16), Noise::White(0.1), 500),
    ("bouc-wen-periodic", BoucWen, Multisine(2048), Noise::White(0.01), 4096),
    ("bouc-wen-coloured", BoucWen, Coloured(0.9), Noise::Coloured(0.05), 1500),
    ("backlash-coloured", Backlash, Coloured(0.9), Noise::White(0.03), 2000),
    ("integrator-steps", Integrator, Steps(24), Noise::White(0.01), 1500),
    ("free-axis-coloured", FreeAxis, Coloured(0.9), Noise::White(0.005), 2000),
    ("slide-strokes", Slide, Strokes, Noise::White(0.0005), 16_000),
    ("ship-steps", Ship, Steps(80), Noise::White(0.005), 4000),
    ("tanks-overflow-steps", OverflowingTanks, Pump, Noise::White(0.02), 1000),
    ("tanks-short-steps", TwoTanks, Pump, Noise::Coloured(0.1), 400),
    ("bilinear-steps", Bilinear, Steps(32), Noise::White(0.03), 1500),
    ("bilinear-white", Bilinear, White, Noise::Coloured(0.1), 700),
    ("delay-coloured", Delayed(150), Coloured(0.5), Noise::White(0.05), 2000),
    ("volterra-low-rank-white", LowRankVolterra { order: 3, rank: 3 }, White, Noise::White(0.02), 3000),
    ("volterra-quintic-coloured", LowRankVolterra { order: 5, rank: 1 }, Coloured(0.5), Noise::White(0.01), 10_000),
    ("volterra-sparse-white", SparseVolterra { order: 3 }, White, Noise::White(0.05), 4000),
    ("volterra-quadratic-coloured", SparseVolterra { order: 2 }, Coloured(0.5), Noise::Coloured(0.1), 1000),
    ("few-matter-coloured", FewMatter { inputs: 12 }, Coloured(0.5), Noise::White(0.05), 1500),
    ("mimo-3x2-coloured", Mimo { inputs: 3, outputs: 2 }, Coloured(0.5), Noise::White(0.05), 3000),
    ("mimo-2x3-steps", Mimo { inputs: 2, outputs: 3 }, Steps(8), Noise::Coloured(0.1), 1000),
    ("mimo-2x12-white", Mimo { inputs: 2, outputs: 12 }, White, Noise::White(0.05), 1500),
    ("furnace-steps", Furnace, Steps(20), Noise::White(0.03), 6700),
    ("chain-coloured", Chain, Coloured(0.5), Noise::White(0.02), 3000),
];

/// The cases whose name contains `filter`. It is an error if there is none.
pub fn matching(filter: &str) -> Result<Vec<Case>> {
    let all =
        CASES.iter().map(|&(name, system, excitation, noise, rows)| Case { name, system, excitation, noise, rows });
    let names: Vec<_> = all.clone().map(|case| case.name).collect();
    let cases: Vec<_> = all.filter(|case| case.name.contains(filter)).collect();
    ensure!(!cases.is_empty(), "no case has {filter:?} in its name; the cases are {}", names.join(", "));
    Ok(cases)
}
