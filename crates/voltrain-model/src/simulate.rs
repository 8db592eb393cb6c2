//! Running a model on an input.

use std::ops::{ControlFlow, Range};

use faer::{Mat, MatRef};
use rayon::prelude::*;
use voltrain_lift::block::BLOCK;

use crate::{Error, Model, Record, Result};

/// The standard deviations of a measurement and of the noise-free output.
type Bands = (Mat<f64>, Mat<f64>);

/// The response of a model to an input, simulated or predicted. Every matrix is samples × outputs.
#[derive(Debug, Clone)]
pub struct Simulation {
    mean: Mat<f64>,
    bands: Option<Bands>,
    /// The first rows, and those after each gap in time.
    warm_ups: Vec<Range<usize>>,
}

impl Simulation {
    pub(crate) fn new(mean: Mat<f64>, bands: Option<Bands>, warm_up: usize) -> Self {
        Self { mean, bands, warm_ups: Vec::from([Range { start: 0, end: warm_up }]) }
    }

    fn matrices(&mut self) -> impl Iterator<Item = &mut Mat<f64>> {
        [&mut self.mean].into_iter().chain(self.bands.iter_mut().flat_map(|(sd, model_sd)| [sd, model_sd]))
    }

    /// Adds the rows of a `later` run of the same model.
    pub(crate) fn append(&mut self, mut later: Self) {
        let rows = self.mean.nrows();
        for (own, later) in self.matrices().zip(later.matrices()) {
            let total = rows + later.nrows();
            own.reserve(total.next_power_of_two(), own.ncols());
            own.resize_with(total, own.ncols(), |row, output| later[(row - rows, output)]);
        }
        self.warm_ups.extend(later.warm_ups.iter().map(|own| rows + own.start..rows + own.end));
    }

    /// Keeps the first `rows`.
    pub(crate) fn truncate(&mut self, rows: usize) {
        self.matrices().for_each(|matrix| matrix.truncate(rows, matrix.ncols()));
    }

    /// The expected output.
    pub fn mean(&self) -> MatRef<'_, f64> {
        self.mean.as_ref()
    }

    /// The standard deviation of a new measurement, if the model has bands.
    pub fn sd(&self) -> Option<MatRef<'_, f64>> {
        self.bands.as_ref().map(|(sd, _)| sd.as_ref())
    }

    /// The standard deviation of the noise-free output, if the model has bands.
    pub fn model_sd(&self) -> Option<MatRef<'_, f64>> {
        self.bands.as_ref().map(|(_, model_sd)| model_sd.as_ref())
    }

    /// The mean, and [`Simulation::sd`] with [`Simulation::model_sd`], without a copy.
    pub fn into_parts(self) -> (Mat<f64>, Option<Bands>) {
        (self.mean, self.bands)
    }

    /// The number of leading rows in which the time before the record shows.
    pub fn warm_up(&self) -> usize {
        self.warm_ups[0].end
    }

    /// Whether `row` is one of those, or as soon after a gap at which a prediction started anew.
    pub fn is_warm_up(&self, row: usize) -> bool {
        let next = self.warm_ups.partition_point(|rows| rows.end <= row);
        self.warm_ups.get(next).is_some_and(|rows| rows.contains(&row))
    }
}

/// The rows in stretches of whole blocks: brief enough to be stopped between, and long enough for every thread.
pub(crate) fn stretches(rows: usize, costly: bool) -> impl Iterator<Item = Range<usize>> {
    let length = BLOCK * rayon::current_num_threads() * if costly { 16 } else { 64 };
    (0..rows).step_by(length).map(move |start| start..rows.min(start + length))
}

impl Model {
    /// The response to `inputs` (samples × inputs), with bands if the model has them.
    ///
    /// It starts as if the first input had always been held, unless a member has another [`Past`](crate::Past).
    pub fn simulate(&self, inputs: MatRef<'_, f64>) -> Result<Simulation> {
        self.simulate_from(inputs, Mat::new().as_ref())
    }

    /// [`Model::simulate`] from the state that the measured outputs of the first rows show. `first_outputs` is those
    /// rows × outputs, with NaN where none was measured. Volterra members have no state, and ignore it.
    pub fn simulate_from(&self, inputs: MatRef<'_, f64>, first_outputs: MatRef<'_, f64>) -> Result<Simulation> {
        self.simulate_observed(inputs, first_outputs, true, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::simulate_from`], with the `bands` or without, and with an observer, which is told the share of the
    /// rows that are done. If it breaks, the simulation ends with [`Error::Cancelled`].
    pub fn simulate_observed(
        &self,
        inputs: MatRef<'_, f64>,
        first_outputs: MatRef<'_, f64>,
        bands: bool,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Simulation> {
        let warm_up = self.warm_up_after(first_outputs.nrows()).min(inputs.nrows());
        let extended = self.extended(inputs)?;
        let first_outputs = self.for_members(inputs, first_outputs)?;
        let inputs = extended.as_ref().map_or(inputs, Mat::as_ref);
        let bands = bands && self.has_bands();
        let (mean, variance) = self.run(inputs, first_outputs.as_ref(), bands, observer)?;
        let bands = bands.then(|| self.bands(inputs, &mean, variance)).transpose()?;
        let bands = bands.map(|(sd, model_sd)| (self.advanced(sd), self.advanced(model_sd)));
        Ok(Simulation::new(self.advanced(mean), bands, warm_up))
    }

    /// Only the expected response, which costs far less than the bands.
    pub fn simulate_mean(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.simulate_observed(inputs, Mat::new().as_ref(), false, &|_| ControlFlow::Continue(()))?.mean)
    }

    /// Checks the `first` outputs of a record, and moves them to the members' rows.
    fn for_members(&self, inputs: MatRef<'_, f64>, first: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let rows = first.nrows();
        if rows == 0 {
            return Ok(Mat::new());
        }
        voltrain_lift::Error::check_count("outputs", self.outputs.len(), first.ncols())?;
        Record::new(inputs.get(..rows.min(inputs.nrows()), ..), first)?;
        let measured = first.col_iter().any(|output| output.iter().any(|value| !value.is_nan()));
        if !measured && self.behaviours().any(|member| member.has_feedback()) {
            return Err(Error::NoInitialOutputs { rows });
        }
        Ok(faer::concat![[Mat::full(self.lead, first.ncols(), f64::NAN)], [first]])
    }

    /// The mean in the members' rows, which are [`Model::lead`] late.
    pub(crate) fn expected(&self, inputs: MatRef<'_, f64>, first_outputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.run(inputs, first_outputs, false, &|_| ControlFlow::Continue(()))?.0)
    }

    /// The standard deviation of a measurement in the same rows.
    pub(crate) fn deviations(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let (mean, variance) = self.run(inputs, Mat::new().as_ref(), true, &|_| ControlFlow::Continue(()))?;
        Ok(self.bands(inputs, &mean, variance)?.0)
    }

    /// Checks `inputs`. With a lead, the members run on past their end, and this is `inputs` with the last row held.
    pub(crate) fn extended(&self, inputs: MatRef<'_, f64>) -> Result<Option<Mat<f64>>> {
        self.check_inputs(inputs)?;
        let last = inputs.nrows().checked_sub(1).filter(|_| self.lead > 0);
        Ok(last.map(|last| Mat::from_fn(last + 1 + self.lead, inputs.ncols(), |row, p| inputs[(row.min(last), p)])))
    }

    /// From the members' rows to the record's.
    fn advanced(&self, values: Mat<f64>) -> Mat<f64> {
        if self.lead == 0 { values } else { values.get(self.lead.min(values.nrows()).., ..).to_owned() }
    }

    pub(crate) fn check_inputs(&self, inputs: MatRef<'_, f64>) -> Result<()> {
        voltrain_lift::Error::check_count("inputs", self.inputs.len(), inputs.ncols())?;
        Ok(voltrain_lift::check_inputs(inputs)?)
    }

    /// The mean of the members' mixture, and its variance (no rows unless asked for).
    fn run(
        &self,
        inputs: MatRef<'_, f64>,
        first_outputs: MatRef<'_, f64>,
        bands: bool,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<(Mat<f64>, Mat<f64>)> {
        let runs = self.members.iter().map(|member| member.start(inputs, first_outputs, bands));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        let samples = inputs.nrows();
        let mut mean = Mat::zeros(samples, self.outputs.len());
        let mut variance = Mat::zeros(if bands { samples } else { 0 }, self.outputs.len());
        for rows in stretches(samples, bands) {
            if observer(rows.start as f64 / samples as f64).is_break() {
                return Err(Error::Cancelled);
            }
            // A small job never leaves the calling thread.
            let together = if rows.len() <= BLOCK && !bands { runs.len() } else { 1 };
            let moments: Vec<_> = runs.par_iter_mut().with_min_len(together).map(|run| run.next(rows.len())).collect();
            self.mix_into(&moments, true, rows, &mut mean, &mut variance);
        }
        let columns = mean.col_iter().chain(variance.col_iter()).filter(|column| !column.is_all_finite());
        match columns.filter_map(|column| column.iter().position(|value| !value.is_finite())).min() {
            Some(row) => Err(Error::SimulationOverflow { row: row.saturating_sub(self.lead) }),
            None => Ok((mean, variance)),
        }
    }

    /// Adds the noise to the members' `variance`.
    fn bands(&self, inputs: MatRef<'_, f64>, mean: &Mat<f64>, variance: Mat<f64>) -> Result<Bands> {
        let mut sd = variance.clone();
        let mut model_sd = variance;
        for (index, output) in self.outputs.iter().enumerate() {
            let Some(noise) = &output.noise else { continue };
            let first = self.members[output.shares[0].member].behaviour();
            let sizes = noise.follows_input.then(|| first.input_sizes(inputs)).transpose()?;
            let levels = sizes.as_deref().unwrap_or(mean.col_as_slice(index));
            for (row, &level) in levels.iter().enumerate() {
                let variance = model_sd[(row, index)] + noise.unresolved + noise.warm_up.get(row).unwrap_or(&0.0);
                model_sd[(row, index)] = variance.sqrt();
                sd[(row, index)] = (variance + noise.variance(level)).sqrt();
            }
        }
        Ok((sd, model_sd))
    }
}
