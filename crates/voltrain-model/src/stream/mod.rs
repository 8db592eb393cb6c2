//! Running a whole model as the samples arrive, with or without measurements.

mod forecast;
mod history;
mod saved;

use std::ops::Range;
use std::sync::Arc;

use faer::{MatMut, MatRef};
use voltrain_lift::check_inputs;

use self::history::History;
use crate::predict::{Scheme, Tracker};
use crate::{Error, Model, Record, Result};

/// Gives the expected output of a model a sample or a block at a time. [`Model::stream`] makes one.
///
/// Without measurements it equals the mean of [`Model::simulate`] up to rounding, and how the input is cut changes
/// nothing. If each step is followed by [`Stream::measure`], it equals [`Model::predict`] at horizon 1. Neither
/// allocates. Its outputs come [`Stream::latency`] samples late.
///
/// A clone goes on by itself, and shares only the weights.
#[derive(Debug, Clone)]
pub struct Stream {
    fixed: Arc<Fixed>,
    trains: Vec<(Range<usize>, voltrain_lift::Stream)>,
    history: History,
    tracker: Tracker,
    /// Of the last step.
    feed: Vec<f64>,
    sample: Vec<f64>,
    /// Whether that step may still be measured.
    open: bool,
    scores: Vec<f64>,
}

#[derive(Debug)]
struct Fixed {
    scheme: Scheme,
    offsets: Vec<f64>,
    latency: usize,
    has_bands: bool,
    fingerprint: u32,
}

impl Model {
    /// A stream as at the start of a record.
    pub fn stream(&self) -> Result<Stream> {
        let program = self.program()?;
        let scheme = self.scheme()?;
        let reach = program.trains.iter().map(|part| part.lifting.warm_up()).fold(scheme.reach(), usize::max);
        let trains = program.trains.into_iter();
        let trains = trains.map(|part| Ok((part.outputs, voltrain_lift::Stream::nested(&part.lifting, &part.trains)?)));
        Ok(Stream {
            trains: trains.collect::<Result<_>>()?,
            history: History::new(self.inputs.len(), reach),
            tracker: Tracker::new(&scheme)?,
            feed: vec![0.0; scheme.feed_width()],
            sample: vec![0.0; self.inputs.len()],
            open: false,
            scores: vec![0.0; self.outputs.len()],
            fixed: Arc::new(Fixed {
                scheme,
                offsets: program.offsets,
                latency: self.lead,
                has_bands: self.has_bands(),
                fingerprint: saved::fingerprint(self),
            }),
        })
    }
}

impl Stream {
    /// How many samples late the outputs come: [`Model::lead`], because a stream cannot read ahead.
    pub fn latency(&self) -> usize {
        self.fixed.latency
    }

    /// Forgets all past samples and measurements.
    pub fn reset(&mut self) {
        self.trains.iter_mut().for_each(|(_, stream)| stream.reset());
        self.history.reset();
        self.tracker.reset(&self.fixed.scheme);
        self.open = false;
    }

    /// Takes one value per input and returns one per output.
    ///
    /// A sample that is not finite is refused and leaves the stream as it was. One that overflows the output is an
    /// error too, but stays in the history.
    pub fn step(&mut self, inputs: &[f64]) -> Result<&[f64]> {
        let inputs = MatRef::from_row_major_slice(inputs, 1, inputs.len());
        self.check(inputs)?;
        self.close();
        self.advance(inputs, 0)
    }

    /// Takes samples × inputs and writes samples × outputs. A block with a value that is not finite is refused whole.
    pub fn process(&mut self, inputs: MatRef<'_, f64>, mut outputs: MatMut<'_, f64>) -> Result<()> {
        self.check(inputs)?;
        voltrain_lift::Error::check_count("rows of output", inputs.nrows(), outputs.nrows())?;
        voltrain_lift::Error::check_count("outputs", self.scores.len(), outputs.ncols())?;
        for row in 0..inputs.nrows() {
            self.close();
            self.advance(inputs, row)?.iter().enumerate().for_each(|(output, &value)| outputs[(row, output)] = value);
        }
        Ok(())
    }

    /// Takes what was measured of the outputs that the last step returned, with NaN for any that was not. Later steps
    /// and forecasts allow for it. Steps may go unmeasured.
    ///
    /// It returns each measurement less its prediction, in standard deviations. While the plant is as it has lately
    /// been, 95% of them are within ±2. A refused measurement leaves the stream as it was.
    pub fn measure(&mut self, outputs: &[f64]) -> Result<&[f64]> {
        let Fixed { scheme, has_bands, .. } = &*self.fixed;
        if !has_bands {
            return Err(Error::NoPosterior("corrected by measurements"));
        }
        voltrain_lift::Error::check_count("outputs", self.scores.len(), outputs.len())?;
        let row = |values| MatRef::from_row_major_slice(values, 1, <[f64]>::len(values));
        Record::new(row(&[0.0]), row(outputs))?;
        if !self.open {
            return Err(Error::NoStepToMeasure);
        }
        for (output, score) in self.scores.iter_mut().enumerate() {
            *score =
                (outputs[output] - self.tracker.course.outputs[output]) / self.tracker.deviations(scheme, output, 1).0;
        }
        if !self.tracker.active {
            scheme.feed_correctors(&mut self.feed, |input, lag| self.history.get(input, lag));
        }
        self.tracker.measure(scheme, &self.feed, &|output| outputs[output]);
        self.open = false;
        Ok(&self.scores)
    }

    fn check(&self, inputs: MatRef<'_, f64>) -> Result<()> {
        voltrain_lift::Error::check_count("inputs", self.sample.len(), inputs.ncols())?;
        Ok(check_inputs(inputs)?)
    }

    /// Ends the last step, if it was not measured.
    #[inline]
    fn close(&mut self) {
        if std::mem::take(&mut self.open) {
            self.tracker.pass(&self.fixed.scheme, &self.feed);
        }
    }

    #[inline]
    fn advance(&mut self, inputs: MatRef<'_, f64>, row: usize) -> Result<&[f64]> {
        let Fixed { scheme, offsets, .. } = &*self.fixed;
        self.sample.iter_mut().enumerate().for_each(|(input, value)| *value = inputs[(row, input)]);
        self.history.push(&self.sample);
        self.feed.iter_mut().zip(offsets).for_each(|(to, from)| *to = *from);
        for (outputs, stream) in &mut self.trains {
            self.feed[outputs.clone()].iter_mut().zip(stream.step(&self.sample)?).for_each(|(sum, part)| *sum += part);
        }
        let past = |input, lag| self.history.get(input, lag);
        scheme.feed_parts(&mut self.feed, past);
        if self.tracker.active {
            scheme.feed_correctors(&mut self.feed, past);
        }
        self.open = true;
        let outputs = self.tracker.advance(scheme, &self.feed);
        if outputs.iter().all(|value| value.is_finite()) { Ok(outputs) } else { Err(Error::SimulationOverflow { row }) }
    }
}
