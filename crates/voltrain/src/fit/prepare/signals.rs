//! The training records, with the name, range and scale of each signal.

use faer::MatRef;
use voltrain_lift::{Lifting, Record, basis};

use crate::{Error, LagBasis, Plan, Result, Scaling};

/// Signals larger or smaller than this cannot be squared.
const MAGNITUDES: std::ops::Range<f64> = 1e-140..1e140;

#[derive(Clone)]
pub(in crate::fit) struct Signals<'a> {
    pub records: Vec<Record<'a>>,
    pub inputs: Vec<Signal>,
    pub outputs: Vec<Signal>,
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
        Ok(Self {
            records: records.to_vec(),
            inputs: describe("inputs", "u", plan.input_names, Record::inputs)?,
            outputs: describe("outputs", "y", plan.output_names, Record::outputs)?,
        })
    }

    /// The same records with one output only.
    pub fn only_output(&self, output: usize) -> Self {
        let records = self.records.iter().filter_map(|record| record.select_outputs(output..output + 1)).collect();
        Self { records, inputs: self.inputs.clone(), outputs: vec![self.outputs[output].clone()] }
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
        let (offsets, scales): (Vec<_>, Vec<_>) =
            self.inputs.iter().map(Signal::scaling).map(|s| (s.offset, s.scale)).unzip();
        Ok(Lifting::new(self.inputs.len(), memory)?.with_delays(delays)?.with_scaling(&offsets, &scales)?)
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
                remedy: "an output is missing in every row, so check its column",
            });
        }
        let size = min.abs().max(max.abs());
        if size != 0.0 && !MAGNITUDES.contains(&size) {
            let what = "the largest value of a signal";
            let expected = "between 1e-140 and 1e140 in size; change its units";
            return Err(voltrain_lift::Error::BadValue { what, value: size, expected }.into());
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
