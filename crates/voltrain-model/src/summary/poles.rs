//! Poles in words.

use crate::{Figure, Pole};

/// The poles on one line of a summary.
const SHOWN: usize = 6;

/// The slowest poles, in hertz if the sample rate is known.
pub(super) fn describe(poles: &[Pole], sample_rate: Option<f64>) -> String {
    let one = |pole: &Pole| {
        let frequency = Figure(pole.frequency * sample_rate.unwrap_or(1.0));
        match pole.damping {
            _ if pole.is_integrator() => "0 (integrator)".into(),
            1.0 => format!("{frequency} (real)"),
            -1.0 => format!("{frequency} (real, unstable)"),
            damping => format!("{frequency} (damping {})", Figure(damping)),
        }
    };
    let listed = poles.iter().take(SHOWN).map(one).collect::<Vec<_>>().join(", ");
    let more = if poles.len() > SHOWN { format!(" and {} more", poles.len() - SHOWN) } else { String::new() };
    format!("in {}: {listed}{more}", if sample_rate.is_some() { "Hz" } else { "cycles per sample" })
}
