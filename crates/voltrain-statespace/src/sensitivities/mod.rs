//! Exact derivatives of a simulation by its first state and its parameters, carried forward in time.
//!
//! Each parameter p moves \[x⁺; y\] along a constant vector gₚ, by an amount dₚ that changes from step to step:
//!
//! | parameter | g | d |
//! | --- | --- | --- |
//! | an entry of M | a unit vector | the signal that it multiplies |
//! | an entry of Z | the branch's column of M | that signal times the curve's slope |
//! | a spline coefficient | the branch's column of M | its B-spline at z |
//!
//! So with F the derivative of a step by x, each column s of the states' derivatives follows \[s⁺; dy\] = F s + g d on
//! its own. A few rows are simulated first, to note F and d, and then the columns run along the vector lanes.

mod kernels;

use bytemuck::{Pod, Zeroable, cast_slice_mut};
use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};

use crate::{Model, State};

/// Rows whose F and d are noted at once, which stay in the first cache.
const NOTED: usize = 16;
/// Derivatives below this are zero from the next block on.
const FADED: f64 = 1e-60;

/// As many columns as the widest vector holds.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f64; 8]);

/// A simulation with its derivatives, which advances a block of rows at a time.
///
/// The columns are the n entries of the first state, then the parameters in the order of [`Layout`](crate::Layout).
/// A state that is held at its limit has no derivative.
#[derive(Debug, Clone)]
pub struct Sensitivities<'m> {
    model: &'m Model,
    state: State,
    /// For each column, where its d is in `amounts`.
    sources: Vec<usize>,
    /// The columns that the states can depend on come first, and are this many.
    moving: usize,
    /// The lines in one row of `gains`, `of_state`, `drives` and `jacobian`.
    stride: usize,
    /// The g of every column: n + L rows.
    gains: Vec<Line>,
    of_state: Vec<Line>,
    /// The d of every column, for each noted row.
    drives: Vec<Line>,
    /// F is the first of these matrices plus each of the others times a slope. Empty if the states are many.
    terms: Vec<[f64; 4]>,
    /// For each noted row, F if the states are few, or else the slopes.
    steps: Vec<[f64; 4]>,
    /// The signals, and after them each branch's d.
    amounts: Vec<f64>,
    jacobian: Vec<Line>,
    outputs: Vec<f64>,
    sample: Vec<f64>,
}

/// The result of [`Sensitivities::advance`]. Output l of row t is at t·L + l.
#[derive(Debug)]
pub struct Block<'a> {
    /// The simulated outputs.
    pub outputs: &'a [f64],
    /// Jᵀ, with one column for each of the `outputs`. The caller may overwrite it.
    pub derivatives: MatMut<'a, f64>,
}

impl<'m> Sensitivities<'m> {
    /// By the first state and all parameters.
    pub fn new(model: &'m Model, state: State) -> Self {
        Self::of_some(model, state, &(0..model.layout().len()).collect::<Vec<_>>())
    }

    /// By the first state alone.
    pub fn of_first_state(model: &'m Model, state: State) -> Self {
        Self::of_some(model, state, &[])
    }

    /// By the first state and the parameters at `places`, which increase.
    pub(crate) fn of_some(model: &'m Model, state: State, places: &[usize]) -> Self {
        let layout = model.layout();
        let states = model.states();
        let results = states + model.outputs();
        // Whole tiles, and one line more: a power of two would collide in the cache.
        let stride = (states + places.len()).div_ceil(8).next_multiple_of(kernels::WIDEST) + 1;
        let mut gains = vec![Line::zeroed(); results * stride];
        let mut sources = vec![0; states + places.len()];
        let mut matrix = view(&mut gains, stride, results);
        let column = |at: usize| places.binary_search(&at).ok().map(|k| states + k);
        for (row, signal, column) in layout.entries().filter_map(|(row, signal, at)| Some((row, signal, column(at)?))) {
            matrix[(column, row)] = 1.0;
            sources[column] = signal;
        }
        let of_branches = layout.of_branches();
        for branch in 0..model.branches() {
            let own = layout.direction(branch).chain(layout.curve(branch));
            for (at, column) in own.filter_map(|at| Some((at, column(at)?))) {
                matrix
                    .as_mut()
                    .row_mut(column)
                    .copy_from(model.parts().matrix.col(layout.linear() + branch).transpose());
                sources[column] = layout.signals() + at - of_branches.start;
            }
        }
        let terms = if states <= kernels::FEW { terms(model) } else { Vec::new() };
        let mut sensitivities = Self {
            model,
            state,
            sources,
            moving: states + places.partition_point(|&at| at < of_branches.end),
            stride,
            gains,
            of_state: vec![Line::zeroed(); states * stride],
            drives: vec![Line::zeroed(); NOTED * stride],
            steps: vec![[0.0; 4]; NOTED * kernels::step_size(model)],
            terms,
            amounts: vec![0.0; layout.signals() + of_branches.len()],
            jacobian: Vec::new(),
            outputs: Vec::new(),
            sample: vec![0.0; model.inputs()],
        };
        sensitivities.of_state().diagonal_mut().fill(1.0);
        sensitivities
    }

    /// Starts again from `state`, which becomes the first state.
    pub fn restart(&mut self, state: State) {
        self.state = state;
        self.of_state.fill(Line::zeroed());
        self.of_state().diagonal_mut().fill(1.0);
    }

    /// The number of unknowns.
    pub fn columns(&self) -> usize {
        self.sources.len()
    }

    /// Where the simulation is. A filter may correct it.
    pub fn state(&mut self) -> &mut State {
        &mut self.state
    }

    /// Sᵀ: unknowns × states. A filter may correct it, within the unknowns that the states can depend on, which are
    /// all but the output rows of M.
    pub fn of_state(&mut self) -> MatMut<'_, f64> {
        view(&mut self.of_state, self.stride, self.model.states()).subrows_mut(0, self.sources.len())
    }

    /// The multiply-adds of one row.
    pub fn cost(&self) -> usize {
        kernels::cost(self.model) * self.moving + 8 * self.columns()
    }

    /// Steps through rows of inputs that are already [delayed](Model::delayed). The block takes memory in proportion
    /// to the rows; about a hundred stay in cache.
    ///
    /// # Panics
    /// As [`Model::step`] does.
    pub fn advance(&mut self, inputs: MatRef<'_, f64>) -> Block<'_> {
        let columns = self.columns();
        let block = self.advance_with_spare(inputs);
        Block { derivatives: block.derivatives.subrows_mut(0, columns), ..block }
    }

    /// With one more row under Jᵀ, for the caller to fill.
    pub(crate) fn advance_with_spare(&mut self, inputs: MatRef<'_, f64>) -> Block<'_> {
        assert_eq!(inputs.ncols(), self.model.inputs());
        let count = inputs.nrows() * self.model.outputs();
        self.jacobian.resize(self.jacobian.len().max(count * self.stride), Line::zeroed());
        self.outputs.clear();
        // What has faded would go on into subnormal numbers, which many processors are slow on.
        cast_slice_mut::<_, f64>(&mut self.of_state)
            .iter_mut()
            .for_each(|x| *x = if x.abs() < FADED { 0.0 } else { *x });
        Arch::new().dispatch(Advance { sensitivities: self, inputs });
        let derivatives = view(&mut self.jacobian, self.stride, count).subrows_mut(0, self.sources.len() + 1);
        Block { outputs: &self.outputs, derivatives }
    }

    /// Simulates one row, and notes its d and F in place `slot`.
    #[inline(always)]
    fn note(&mut self, slot: usize) {
        let model = self.model;
        let layout = model.layout();
        self.outputs.extend(model.step(&mut self.state, &self.sample).iter().copied());
        let places = &self.state.last.places;
        let size = kernels::step_size(model);
        let step = &mut self.steps[slot * size..][..size];
        if model.states() <= kernels::FEW {
            for (at, sum) in step.iter_mut().enumerate() {
                let mut entries = self.terms[at];
                for (branch, place) in places.iter().enumerate() {
                    let term = self.terms[(branch + 1) * size + at];
                    (0..4).for_each(|k| entries[k] += place.slope[0] * term[k]);
                }
                *sum = entries;
            }
        } else {
            step.as_flattened_mut().iter_mut().zip(places).for_each(|(slope, place)| *slope = place.slope[0]);
        }
        if self.sources.len() == model.states() {
            return;
        }
        let signals = self.state.signals();
        let (own, mut rest) = self.amounts.split_at_mut(signals.len());
        own.copy_from_slice(signals);
        rest.fill(0.0);
        for (curve, place) in model.parts().curves.iter().zip(places) {
            let (direction, later) = rest.split_at_mut(layout.linear());
            direction.iter_mut().zip(signals).for_each(|(amount, signal)| *amount = place.slope[0] * signal);
            let (first, basis) = curve.basis_in(place.piece[0], place.distance[0]);
            later[first..first + 4].copy_from_slice(&basis);
            rest = &mut later[curve.coefficients().len()..];
        }
        let drives: &mut [f64] = cast_slice_mut(&mut self.drives[slot * self.stride..]);
        drives.iter_mut().zip(&self.sources).for_each(|(drive, &source)| *drive = self.amounts[source]);
    }
}

/// The matrices that make up F, each row by row and padded to whole fours.
fn terms(model: &Model) -> Vec<[f64; 4]> {
    let states = model.states();
    let size = kernels::step_size(model);
    let mut terms = vec![[0.0; 4]; (1 + model.branches()) * size];
    for at in 0..(states + model.outputs()) * states {
        let row = model.row(at / states);
        terms.as_flattened_mut()[at] = row[at % states];
        for (branch, gain) in row[model.layout().linear()..].iter().enumerate() {
            terms[(branch + 1) * size..].as_flattened_mut()[at] = gain * model.direction(branch)[at % states];
        }
    }
    terms
}

/// One column for each row of lines.
fn view(rows: &mut [Line], stride: usize, count: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(cast_slice_mut(&mut rows[..stride * count]), stride * 8, count)
}

struct Advance<'a, 'm> {
    sensitivities: &'a mut Sensitivities<'m>,
    inputs: MatRef<'a, f64>,
}

impl WithSimd for Advance<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { sensitivities, inputs } = self;
        let states = sensitivities.model.states();
        let mut first = 0;
        for (row, values) in inputs.row_iter().enumerate() {
            sensitivities.sample.iter_mut().zip(values.iter()).for_each(|(to, from)| *to = *from);
            sensitivities.note(row - first);
            let clamped = (0..states).any(|state| sensitivities.state.is_clamped(state));
            if clamped || row + 1 - first == NOTED || row + 1 == inputs.nrows() {
                kernels::carry(simd, sensitivities, first..row + 1);
                first = row + 1;
                for (state, lines) in sensitivities.of_state.chunks_mut(sensitivities.stride).enumerate() {
                    if sensitivities.state.is_clamped(state) {
                        lines.fill(Line::zeroed());
                    }
                }
            }
        }
    }
}
