//! The training records, with the name, range and scale of each signal.

use faer::MatRef;
use voltrain_lift::{Lifting, Record, basis};

use super::twins::Twins;
use crate::{Error, LagBasis, Plan, Result, Scaling};

/// Signals larger or smaller than this cannot be squared.
const MAGNITUDES: std::ops::Range<f64> = 1e-140..1e140;

#[derive(Clone)]
pub(in crate::fit) struct Signals<'a> {
    pub records: Vec<Record<'a>>,
    pub inputs: Vec<Signal>,
    pub outputs: Vec<Signal>,
    pub twins: Option<&'a Twins>,
    /// All the inputs of the model, and the position of each of `inputs` among them.
    all_inputs: Vec<Signal>,
    positions: Vec<usize>,
}

/// One signal over all records. Missing values are not counted.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Signal {
    pub name: String,
    pub count: usize,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub deviation: f64,
}

impl<'a> Signals<'a> {
    pub fn new(records: &[Record<'a>], plan: &Plan<'_>) -> Result<Self> {
        Self::named(records.to_vec(), plan.input_names, plan.output_names)
    }

    pub fn unnamed(records: Vec<Record<'a>>) -> Result<Self> {
        Self::named(records, None, None)
    }

    fn named(
        records: Vec<Record<'a>>,
        input_names: Option<&[String]>,
        output_names: Option<&[String]>,
    ) -> Result<Self> {
        let describe = |what, prefix: &str, names: Option<&[String]>, of: fn(&Record<'a>) -> MatRef<'a, f64>| {
            let count = of(records.first().ok_or(voltrain_lift::Error::Empty("records"))?).ncols();
            let counts = records.iter().map(|record| of(record).ncols()).chain(names.map(<[String]>::len));
            counts.into_iter().try_for_each(|found| voltrain_lift::Error::check_count(what, count, found))?;
            let name = |k: usize| names.map_or_else(|| format!("{prefix}{}", k + 1), |names| names[k].clone());
            (0..count)
                .map(|k| {
                    Signal::new(
                        name(k),
                        records
                            .iter()
                            .map(of)
                            .flat_map(move |signals| (0..signals.nrows()).map(move |row| signals[(row, k)])),
                    )
                })
                .collect::<Result<_>>()
        };
        let inputs: Vec<_> = describe("inputs", "u", input_names, Record::inputs)?;
        let outputs = describe("outputs", "y", output_names, Record::outputs)?;
        Ok(Self {
            all_inputs: inputs.clone(),
            positions: (0..inputs.len()).collect(),
            records,
            inputs,
            outputs,
            twins: None,
        })
    }

    /// Other rows of the same signals.
    pub fn with_records<'b>(&self, records: Vec<Record<'b>>) -> Result<Signals<'b>> {
        let names = |signals: &[Signal]| signals.iter().map(|signal| signal.name.clone()).collect::<Vec<_>>();
        Signals::named(records, Some(&names(&self.inputs)), Some(&names(&self.outputs)))
    }

    pub fn with_twins(self, twins: Option<&'a Twins>) -> Self {
        Self { twins, ..self }
    }

    /// The same rows of some `inputs` and `outputs`, which are all that `records` hold.
    pub fn narrowed(&self, records: Vec<Record<'a>>, inputs: &[usize], outputs: &[usize]) -> Result<Self> {
        let names =
            |signals: &[Signal], chosen: &[usize]| chosen.iter().map(|&k| signals[k].name.clone()).collect::<Vec<_>>();
        let narrow = Self::named(records, Some(&names(&self.inputs, inputs)), Some(&names(&self.outputs, outputs)))?;
        Ok(Self { twins: self.twins, all_inputs: self.inputs.clone(), positions: inputs.to_vec(), ..narrow })
    }

    /// The same features as those of `lifting`, which has a basis, from all the inputs of the model.
    pub fn among_all_inputs(&self, lifting: &Lifting) -> Result<Lifting> {
        let Some(basis) = lifting.basis().filter(|_| self.inputs.len() < self.all_inputs.len()) else {
            return Ok(lifting.clone());
        };
        let memory = lifting.memory();
        let mut delays = vec![lifting.delays().iter().copied().min().unwrap_or(0); self.all_inputs.len()];
        let mut wide = faer::Mat::zeros(self.all_inputs.len() * memory, basis.ncols());
        for (own, &position) in self.positions.iter().enumerate() {
            delays[position] = lifting.delays()[own];
            wide.subrows_mut(position * memory, memory).copy_from(basis.subrows(own * memory, memory));
        }
        Ok(scaled_lags(&self.all_inputs, memory, &delays)?.with_basis(wide)?)
    }

    /// The scaling of each input of the model, and the position of each of these inputs among them.
    pub fn wiring(&self) -> (Vec<Scaling>, Vec<usize>) {
        (self.all_inputs.iter().map(Signal::scaling).collect(), self.positions.clone())
    }

    pub fn output_scalings(&self) -> Vec<Scaling> {
        self.outputs.iter().map(Signal::scaling).collect()
    }

    pub fn samples(&self) -> usize {
        self.records.iter().map(Record::samples).sum()
    }

    /// Refuses a delay and memory that together span more `samples` than any record has.
    pub fn check_reach(&self, samples: usize) -> Result<()> {
        let found = self.records.iter().map(Record::samples).max().unwrap_or(0);
        if found < samples {
            Err(Error::TooFewRows { found, needed: samples, remedy: "lower the memory or the delay" })
        } else {
            Ok(())
        }
    }

    /// The given delays, one per input.
    pub fn delays(&self, given: Option<&[usize]>) -> Result<Option<Vec<usize>>> {
        match given {
            Some(&[delay]) => Ok(Some(vec![delay; self.inputs.len()])),
            Some(delays) if delays.len() != self.inputs.len() => {
                Err(Error::bad_setting("delay", format!("{delays:?}"), "one number, or one per input"))
            }
            delays => Ok(delays.map(<[usize]>::to_vec)),
        }
    }

    /// Lags of the inputs scaled to mean 0 and variance 1.
    pub fn scaled_lags(&self, memory: usize, delays: &[usize]) -> Result<Lifting> {
        scaled_lags(&self.inputs, memory, delays)
    }

    /// The user's lag basis, repeated for each input.
    pub fn given_basis(&self, given: &LagBasis, memory: usize) -> Result<faer::Mat<f64>> {
        let one = match given {
            &LagBasis::Laguerre { pole, functions } => basis::laguerre(memory, pole, functions)?,
            LagBasis::Custom(basis) => basis.clone(),
        };
        Ok(basis::per_input(&vec![one.as_ref(); self.inputs.len()]))
    }
}

fn scaled_lags(inputs: &[Signal], memory: usize, delays: &[usize]) -> Result<Lifting> {
    let (offsets, scales): (Vec<_>, Vec<_>) = inputs.iter().map(Signal::scaling).map(|s| (s.offset, s.scale)).unzip();
    Ok(Lifting::new(inputs.len(), memory)?.with_delays(delays)?.with_scaling(&offsets, &scales)?)
}

impl Signal {
    fn new(name: String, values: impl Iterator<Item = f64> + Clone) -> Result<Self> {
        let values = values.filter(|value| !value.is_nan());
        let start = (0, 0.0, f64::INFINITY, f64::NEG_INFINITY);
        let (count, sum, min, max) =
            values.clone().fold(start, |(count, sum, min, max), x| (count + 1, sum + x, x.min(min), x.max(max)));
        if count == 0 {
            return Err(Error::TooFewRows {
                found: 0,
                needed: 1,
                remedy: "a signal is missing in every row, so check its column",
            });
        }
        let size = min.abs().max(max.abs());
        if size != 0.0 && !MAGNITUDES.contains(&size) {
            return Err(Error::Magnitude { signal: name, size });
        }
        // A signal that moves only in its last digits is a constant with rounding error.
        if max - min <= 8.0 * f64::EPSILON * size {
            return Ok(Self { name, count, min, max, mean: min, deviation: 0.0 });
        }
        let mean = sum / count as f64;
        let deviation = size * (values.map(|x| ((x - mean) / size).powi(2)).sum::<f64>() / count as f64).sqrt();
        Ok(Self { name, count, min, max, mean, deviation })
    }

    pub fn is_constant(&self) -> bool {
        self.deviation == 0.0
    }

    /// To mean 0 and variance 1.
    pub fn scaling(&self) -> Scaling {
        Scaling { offset: self.mean, scale: if self.is_constant() { self.mean.abs().max(1.0) } else { self.deviation } }
    }
}
