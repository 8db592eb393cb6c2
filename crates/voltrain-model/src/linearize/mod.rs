//! A small linear state-space model of the whole about one operating point.
//!
//! The members' linear parts are joined into one system, which is balanced. Its states are then kept, most important
//! first, until its frequency response is within the band of the model's.

mod balance;
mod system;

use faer::{Mat, c64};

use self::balance::Balanced;
use self::system::{Placed, System};
use crate::{Error, Figure, Model, Result, Warning};

/// The frequencies that are compared: so many evenly spaced, as many from `LOWEST` up in equal ratios, and the poles'.
const FREQUENCIES: usize = 40;
const LOWEST: f64 = 1e-4;
/// A reduced response may be this many deviations from the model's.
const DEVIATIONS: f64 = 2.0;
/// It may always be off by this share of an output's root-mean-square gain, which decides where there are no bands.
const NEGLIGIBLE: f64 = 1e-3;
/// However wide the band, it may not be off by more than this share of an output's highest gain. Otherwise a model
/// that is unsure of its gain would lose its dynamics altogether.
const TOLERABLE: f64 = 0.1;
/// Dead time beyond this is kept exactly, outside the reduction.
const REDUCED_DELAY: usize = 8;
/// Every number of states is tried up to this one, and then a tenth more each time.
const COUNTED_STATES: usize = 20;

/// x⁺ = A x + B (u − `input`), and y = `output` + C x + D (u − `input`), in the units of the data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Linearization {
    /// States × states.
    pub a: Mat<f64>,
    /// States × inputs.
    pub b: Mat<f64>,
    /// Outputs × states.
    pub c: Mat<f64>,
    /// Outputs × inputs.
    pub d: Mat<f64>,
    /// The seconds between samples, or 1 if the model has no sample rate.
    pub dt: f64,
    /// The level of each input.
    pub input: Vec<f64>,
    /// The level of each output.
    pub output: Vec<f64>,
    /// How many samples late its outputs come, as those of a stream do.
    pub latency: usize,
    /// Whether the model stands still at these levels. If not, it also drifts, which the matrices leave out.
    pub at_rest: bool,
    /// Reasons not to design a controller on it, as sentences.
    pub warnings: Vec<String>,
}

impl Model {
    /// The model for small deviations from constant inputs at the levels `about`, with at most so many `states`. By
    /// default it has the fewest whose frequency response lies within the model's own band.
    ///
    /// Levels at which the model cannot stand still are an error; an unstable balance will do. Without levels it is
    /// [`Model::operating_point`], where an integrator need not stand still.
    pub fn linearize(&self, about: Option<&[f64]>, states: Option<usize>) -> Result<Linearization> {
        let levels = about.map_or_else(|| self.operating_point(), <[f64]>::to_vec);
        let kernels = self.kernels().about(&levels)?;
        let (tangents, output) = self.tangents(&levels)?;
        let at_rest = tangents.iter().all(|(_, tangent)| tangent.at_rest);
        if about.is_some() && !at_rest {
            return Err(Error::NoRestAt { levels });
        }
        let dead_time = |input: usize| {
            let taps = tangents.iter().flat_map(|(_, tangent)| &tangent.taps).filter(|tap| tap.0 == input);
            taps.map(|tap| tap.1).min().filter(|_| states.is_none()).unwrap_or(0).saturating_sub(REDUCED_DELAY)
        };
        let dead_times: Vec<_> = (0..self.inputs.len()).map(dead_time).collect();
        let swings: Vec<_> = self.inputs.iter().map(|input| positive(input.max - input.min)).collect();
        let sizes: Vec<_> =
            (0..self.outputs.len()).map(|output| positive(self.summary.outputs[output].deviation)).collect();
        let joined = System::joined(&tangents, &dead_times, self.outputs.len())?;
        let balanced = Balanced::new(&joined, &swings, &sizes, spectral_radius(&tangents)?)?;

        let frequencies = self.compared_frequencies();
        let band = |input| Ok(kernels.frequency_response(input, &frequencies)?.sd);
        let bands = (0..self.inputs.len()).map(band).collect::<Result<Vec<_>>>()?;
        let target = Target::new(&tangents, &dead_times, &frequencies, &bands, &swings, self.outputs.len())?;
        let reduced = states.map_or_else(|| target.fewest(&balanced), |states| Ok(balanced.truncated(states)))?;
        let System { a, b, c, d } = reduced.delayed(&dead_times)?;
        let dt = self.summary.sample_rate.map_or(1.0, f64::recip);
        let warnings = self.cautions(&levels, &target.unsure);
        Ok(Linearization { a, b, c, d, dt, input: levels, output, latency: self.lead, at_rest, warnings })
    }

    /// For a linearisation at `levels`, where the model is `unsure` of some outputs.
    fn cautions(&self, levels: &[f64], unsure: &[usize]) -> Vec<String> {
        let outside = self.inputs.iter().zip(levels).filter(|(input, level)| !(input.min..=input.max).contains(level));
        let outside = outside.map(|(input, &level)| {
            let [level, min, max] = [level, input.min, input.max].map(Figure);
            format!(
                "{} at {level} is outside its training range ({min} to {max}), so this is an extrapolation",
                input.name
            )
        });
        let unsure = unsure.iter().map(|&output| {
            format!(
                "at these levels the band on the gain of {} is wider than the gain itself; measure with the inputs dwelling near them",
                self.outputs[output].name
            )
        });
        let of_fit = self.summary.warnings.iter().filter(|warning| {
            matches!(warning, Warning::PoorFit { .. } | Warning::ClosedLoop { corrected: false, .. })
        });
        outside.chain(unsure).chain(of_fit.map(|warning| format!("from the fit, {warning}"))).collect()
    }

    /// Each member's linear part, weighted and in the user's units; and the level of each output.
    fn tangents(&self, levels: &[f64]) -> Result<(Vec<Placed>, Vec<f64>)> {
        let mut outputs = vec![0.0; self.outputs.len()];
        let mut tangents = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            let mut tangent = member.behaviour().tangent(levels)?;
            for (own, (weight, scaling)) in self.weights_of(index).into_iter().zip(member.scalings()).enumerate() {
                outputs[member.outputs().start + own] += weight * scaling.undo(tangent.outputs[own]);
                let row = tangent.states() + own;
                tangent.matrix.row_mut(row).iter_mut().for_each(|entry| *entry *= weight * scaling.scale);
            }
            if !(tangent.matrix.is_all_finite() && outputs.iter().all(|output| output.is_finite())) {
                return Err(Error::ExpansionOverflow);
            }
            tangents.push((member.outputs().start, tangent));
        }
        Ok((tangents, outputs))
    }

    /// In cycles per sample. The evenly spaced ones come first.
    fn compared_frequencies(&self) -> Vec<f64> {
        let shares = (0..FREQUENCIES).map(|step| (step as f64 + 0.5) / FREQUENCIES as f64);
        let poles = self.members.iter().filter_map(|member| member.structure().poles).flatten();
        let resonances = poles.filter(|pole| (1e-6..0.3).contains(&pole.damping.abs())).map(|pole| pole.frequency);
        let even = shares.clone().map(|share| 0.5 * share);
        even.chain(shares.map(|share| LOWEST * (0.5 / LOWEST).powf(share))).chain(resonances).collect()
    }
}

fn positive(size: f64) -> f64 {
    if size > 0.0 { size } else { 1.0 }
}

fn spectral_radius(tangents: &[Placed]) -> Result<f64> {
    let mut radius: f64 = 0.0;
    for (_, tangent) in tangents {
        let modes = voltrain_tt::linalg::eigen(tangent.matrix.get(..tangent.states(), ..tangent.states()))?;
        radius = modes.values.iter().map(|pole| pole.norm()).fold(radius, f64::max);
    }
    Ok(radius)
}

/// The model's response without the dead times, and how far from it a reduced one may be. Each has a matrix of
/// frequencies × outputs for each input.
struct Target<'a> {
    frequencies: &'a [f64],
    responses: Vec<Mat<c64>>,
    tolerances: Vec<Mat<f64>>,
    /// The outputs whose band is wider than their highest gain, where they have it.
    unsure: Vec<usize>,
}

impl<'a> Target<'a> {
    fn new(
        tangents: &[Placed],
        dead_times: &[usize],
        frequencies: &'a [f64],
        bands: &[Option<Mat<f64>>],
        swings: &[f64],
        outputs: usize,
    ) -> Result<Self> {
        let mut responses = vec![Mat::<c64>::zeros(frequencies.len(), outputs); swings.len()];
        for (first, tangent) in tangents {
            let own = System::of_matrix(tangent.matrix.as_ref(), tangent.states()).responses(frequencies)?;
            for (&(input, lag), own) in tangent.taps.iter().zip(own) {
                for (row, frequency) in frequencies.iter().enumerate() {
                    let late = c64::cis(-std::f64::consts::TAU * frequency * (lag - dead_times[input]) as f64);
                    (0..own.ncols())
                        .for_each(|output| responses[input][(row, first + output)] += late * own[(row, output)]);
                }
            }
        }
        // Both are for the whole swing of an input, so that inputs can be compared.
        let gain = |input: usize, row: usize, output: usize| responses[input][(row, output)].norm() * swings[input];
        let margin = |input: usize, row: usize, output: usize| {
            bands[input].as_ref().map_or(0.0, |sd| DEVIATIONS * sd[(row, output)] * swings[input])
        };
        let effect = |output: usize| {
            let all = (0..swings.len()).flat_map(|input| (0..FREQUENCIES).map(move |row| gain(input, row, output)));
            all.fold(0.0, f64::hypot) / (FREQUENCIES as f64).sqrt()
        };
        let effects: Vec<_> = (0..outputs).map(effect).collect();
        let peak = |output: usize| {
            let all = (0..swings.len()).flat_map(|input| (0..frequencies.len()).map(move |row| (input, row)));
            let all = all.map(|(input, row)| (gain(input, row, output), margin(input, row, output)));
            all.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        let (peaks, margins): (Vec<_>, Vec<_>) = (0..outputs).map(peak).unzip();
        let tolerance = |input: usize| {
            Mat::from_fn(frequencies.len(), outputs, |row, output| {
                let believed = margin(input, row, output).min(TOLERABLE * peaks[output]);
                (believed + NEGLIGIBLE * effects[output]) / swings[input]
            })
        };
        Ok(Self {
            frequencies,
            tolerances: (0..swings.len()).map(tolerance).collect(),
            unsure: (0..outputs).filter(|&output| margins[output] > peaks[output]).collect(),
            responses,
        })
    }

    fn fewest(&self, balanced: &Balanced) -> Result<System> {
        let mut states = 0;
        loop {
            let reduced = balanced.truncated(states);
            if states >= balanced.states() || self.is_met_by(&reduced)? {
                return Ok(reduced);
            }
            states += if states < COUNTED_STATES { 1 } else { states / 10 };
        }
    }

    fn is_met_by(&self, reduced: &System) -> Result<bool> {
        let responses = reduced.responses(self.frequencies)?;
        Ok(responses.iter().zip(&self.responses).zip(&self.tolerances).all(|((own, target), tolerance)| {
            let within = |row, output| (own[(row, output)] - target[(row, output)]).norm() <= tolerance[(row, output)];
            (0..own.nrows()).all(|row| (0..own.ncols()).all(|output| within(row, output)))
        }))
    }
}
