//! Exact derivatives of a simulation by its first state and its parameters, carried forward in time.
//!
//! With a row of derivatives S for each state, and one column for each unknown, a step is
//!
//! ```text
//! dw = slope · (Z_x S + ∂z)  +  ∂spline        [S⁺; dy] = M_x S + M_w dw + ∂M
//! ```
//!
//! Each ∂ adds one signal to one column. The products have constant weights and run with the columns along the vector
//! lanes, at (n + L)(n + m) + m·n multiply-adds a column, or n(2 + 2m + L) when the states are paired.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};

use crate::{Model, State};

/// Columns that are worked on together.
const CHUNK: usize = 16;
/// Derivatives below this are zero from the next block on.
const FADED: f64 = 1e-60;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Chunk([f64; CHUNK]);

/// One or two rows of a product: the weights with which they read each source row.
#[derive(Debug, Clone)]
struct Tile {
    first: usize,
    rows: usize,
    /// The offset of the source row, in chunks, and its weights.
    terms: Vec<(usize, [f64; 2])>,
}

/// A simulation with its derivatives, which advances a block of rows at a time.
///
/// The columns are the n entries of the first state, then the parameters in the order of [`Layout`](crate::Layout).
/// A state that is held at its limit has no derivative.
#[derive(Debug, Clone)]
pub struct Sensitivities<'m> {
    model: &'m Model,
    state: State,
    columns: usize,
    /// Chunks in a row.
    stride: usize,
    /// Chunks in a row that the states can depend on.
    moving: usize,
    /// The tiles of dw, of S⁺ and of dy.
    tiles: [Vec<Tile>; 3],
    /// \[S; dw\].
    now: Vec<Chunk>,
    next: Vec<Chunk>,
    jacobian: Vec<Chunk>,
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
        Self::with_columns(model, state, model.states() + model.layout().len())
    }

    /// By the first state alone.
    pub fn of_first_state(model: &'m Model, state: State) -> Self {
        Self::with_columns(model, state, model.states())
    }

    fn with_columns(model: &'m Model, state: State, columns: usize) -> Self {
        let layout = model.layout();
        let states = model.states();
        let stride = columns.div_ceil(CHUNK).max(1);
        let tiles = |count: usize, weight: &dyn Fn(usize, usize) -> f64| {
            let tile = |first: usize| {
                let rows = (count - first).min(2);
                let term = |source| (source * stride, [weight(first, source), weight(first + rows - 1, source)]);
                let terms = (0..states + model.branches()).map(term).filter(|term| term.1 != [0.0; 2]).collect();
                Tile { first, rows, terms }
            };
            (0..count).step_by(2).map(tile).collect()
        };
        let entry = |row, source| model.row(row)[if source < states { source } else { source + model.inputs() + 1 }];
        let zeros = vec![Chunk::zeroed(); (states + model.branches()) * stride];
        let mut sensitivities = Self {
            model,
            state,
            columns,
            stride,
            moving: (states + layout.row(states).start).div_ceil(CHUNK).min(stride),
            tiles: [
                tiles(model.branches(), &|row, source| {
                    if source < states { model.direction(row)[source] } else { 0.0 }
                }),
                tiles(states, &entry),
                tiles(model.outputs(), &|row, source| entry(states + row, source)),
            ],
            next: zeros.clone(),
            now: zeros,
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
        self.now.fill(Chunk::zeroed());
        self.of_state().diagonal_mut().fill(1.0);
    }

    /// The number of unknowns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Where the simulation is. A filter may correct it.
    pub fn state(&mut self) -> &mut State {
        &mut self.state
    }

    /// Sᵀ: unknowns × states. A filter may correct it, within the unknowns that the states can depend on, which are
    /// all but the output rows of M.
    pub fn of_state(&mut self) -> MatMut<'_, f64> {
        view(&mut self.now, self.stride, self.model.states()).subrows_mut(0, self.columns)
    }

    /// The multiply-adds of one row.
    pub fn cost(&self) -> usize {
        let terms: usize = self.tiles.iter().flatten().map(|tile| tile.rows * (tile.terms.len() + 1)).sum();
        terms * self.moving * CHUNK
    }

    /// Steps through rows of inputs that are already [delayed](Model::delayed). The block takes memory in proportion
    /// to the rows; about a hundred stay in cache.
    ///
    /// # Panics
    /// As [`Model::step`] does.
    pub fn advance(&mut self, inputs: MatRef<'_, f64>) -> Block<'_> {
        assert_eq!(inputs.ncols(), self.model.inputs());
        let count = inputs.nrows() * self.model.outputs();
        self.jacobian.resize(self.jacobian.len().max(count * self.stride), Chunk::zeroed());
        self.outputs.clear();
        // What has faded would go on into subnormal numbers, which many processors are slow on.
        cast_slice_mut::<_, f64>(&mut self.now).iter_mut().filter(|x| x.abs() < FADED).for_each(|x| *x = 0.0);
        Arch::new().dispatch(Advance { sensitivities: self, inputs });
        let derivatives = view(&mut self.jacobian, self.stride, count).subrows_mut(0, self.columns);
        Block { outputs: &self.outputs, derivatives }
    }

    /// `V` vectors make a chunk.
    #[inline(always)]
    fn step<S: Simd, const V: usize>(&mut self, simd: S, row: usize) {
        let model = self.model;
        let layout = model.layout();
        let states = model.states();
        let stride = self.stride;
        self.outputs.extend(model.step(&mut self.state, &self.sample).iter().copied());
        let signals = self.state.signals();
        let with_parameters = self.columns > states;
        let places = &self.state.last.places;

        let (of_states, of_branches) = self.now.split_at_mut(states * stride);
        for tile in &self.tiles[0] {
            let slopes = [places[tile.first].slope[0], places[tile.first + tile.rows - 1].slope[0]];
            tile.apply::<S, V>(simd, of_branches, of_states, stride, self.moving, Some(slopes));
        }
        for (branch, to) in of_branches.chunks_exact_mut(stride).enumerate().filter(|_| with_parameters) {
            let to = &mut cast_slice_mut::<_, f64>(to)[states..];
            let place = &places[branch];
            add(&mut to[layout.direction(branch)], signals, place.slope[0]);
            let (first, basis) = model.parts().curves[branch].basis_in(place.piece[0], place.distance[0]);
            add(&mut to[layout.curve(branch).start + first..], &basis, 1.0);
        }

        let of_outputs = &mut self.jacobian[row * model.outputs() * stride..][..model.outputs() * stride];
        for tile in &self.tiles[1] {
            tile.apply::<S, V>(simd, &mut self.next, &self.now, stride, self.moving, None);
        }
        for tile in &self.tiles[2] {
            tile.apply::<S, V>(simd, of_outputs, &self.now, stride, self.moving, None);
        }
        for (state, to) in self.next.chunks_exact_mut(stride).take(states).enumerate() {
            if self.state.is_clamped(state) {
                to.fill(Chunk::zeroed());
            } else if with_parameters {
                let to = &mut cast_slice_mut::<_, f64>(to)[states..][layout.row(state)];
                let read = layout.states_read(state);
                if read.len() == states {
                    add(to, signals, 1.0);
                } else {
                    add(&mut to[read.len()..], &signals[states..], 1.0);
                    add(to, &signals[read], 1.0);
                }
            }
        }
        for (output, to) in of_outputs.chunks_exact_mut(stride).enumerate().filter(|_| with_parameters) {
            to[self.moving..].fill(Chunk::zeroed());
            add(&mut cast_slice_mut::<_, f64>(to)[states..][layout.row(states + output)], signals, 1.0);
        }
        std::mem::swap(&mut self.now, &mut self.next);
    }
}

fn view(rows: &mut [Chunk], stride: usize, count: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(cast_slice_mut(&mut rows[..stride * count]), stride * CHUNK, count)
}

#[inline(always)]
fn add(to: &mut [f64], values: &[f64], factor: f64) {
    to.iter_mut().zip(values).for_each(|(to, value)| *to += factor * value);
}

impl Tile {
    /// Replaces the first `count` chunks of this tile's rows in `to`.
    #[inline(always)]
    fn apply<S: Simd, const V: usize>(
        &self,
        simd: S,
        to: &mut [Chunk],
        from: &[Chunk],
        stride: usize,
        count: usize,
        factors: Option<[f64; 2]>,
    ) {
        for chunk in 0..count {
            let to = &mut to[self.first * stride + chunk..];
            if self.rows == 2 {
                self.sum::<S, V, 2>(simd, to, &from[chunk.min(from.len())..], stride, factors);
            } else {
                self.sum::<S, V, 1>(simd, to, &from[chunk.min(from.len())..], stride, factors);
            }
        }
    }

    #[inline(always)]
    fn sum<S: Simd, const V: usize, const R: usize>(
        &self,
        simd: S,
        to: &mut [Chunk],
        from: &[Chunk],
        stride: usize,
        factors: Option<[f64; 2]>,
    ) {
        let mut sums = [[simd.splat_f64s(0.0); V]; R];
        for (source, weights) in &self.terms {
            let source: &[S::f64s] = cast_slice(&from[*source].0);
            for r in 0..R {
                let weight = simd.splat_f64s(weights[r]);
                for v in 0..V {
                    sums[r][v] = simd.mul_add_e_f64s(weight, source[v], sums[r][v]);
                }
            }
        }
        for r in 0..R {
            let to: &mut [S::f64s] = cast_slice_mut(&mut to[r * stride].0);
            for v in 0..V {
                to[v] = match factors {
                    Some(factors) => simd.mul_f64s(sums[r][v], simd.splat_f64s(factors[r])),
                    None => sums[r][v],
                };
            }
        }
    }
}

struct Advance<'a, 'm> {
    sensitivities: &'a mut Sensitivities<'m>,
    inputs: MatRef<'a, f64>,
}

impl WithSimd for Advance<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (row, values) in self.inputs.row_iter().enumerate() {
            self.sensitivities.sample.iter_mut().zip(values.iter()).for_each(|(to, from)| *to = *from);
            match const { CHUNK / S::F64_LANES } {
                2 => self.sensitivities.step::<S, 2>(simd, row),
                4 => self.sensitivities.step::<S, 4>(simd, row),
                8 => self.sensitivities.step::<S, 8>(simd, row),
                _ => self.sensitivities.step::<S, CHUNK>(simd, row),
            }
        }
    }
}
