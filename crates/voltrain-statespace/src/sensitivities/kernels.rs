//! \[s⁺; dy\] = F s + g d over the noted rows, for a few vectors of columns at a time.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::Sensitivities;
use crate::Model;

/// Up to this many states stay in registers, and F is written out. With more, its factors are applied in turn.
pub(super) const FEW: usize = 8;
/// The most vectors that are worked on together.
pub(super) const WIDEST: usize = 4;

/// The fours of numbers that describe the F of one row.
#[inline(always)]
pub(super) fn step_size(model: &Model) -> usize {
    let states = model.states();
    (if states <= FEW { (states + model.outputs()) * states } else { model.branches() }).div_ceil(4)
}

/// The multiply-adds for one column in one row.
pub(super) fn cost(model: &Model) -> usize {
    let states = model.states();
    let results = states + model.outputs();
    if states <= FEW {
        return results * (states + 1);
    }
    let read: usize = (0..results).map(|row| model.layout().states_read(row).len()).sum();
    read + (states + results) * model.branches() + 3 * results
}

/// Carries all columns through the noted rows, which are `rows` of the block.
#[inline(always)]
pub(super) fn carry<S: Simd>(simd: S, sensitivities: &mut Sensitivities<'_>, rows: Range<usize>) {
    let model = sensitivities.model;
    let moving = sensitivities.moving.div_ceil(S::F64_LANES);
    let all = sensitivities.columns().div_ceil(S::F64_LANES);
    let first_line = rows.start * model.outputs() * sensitivities.stride;
    let mut pass = Pass {
        simd,
        model,
        rows: rows.len(),
        stride: sensitivities.stride * 8 / S::F64_LANES,
        gains: cast_slice(&sensitivities.gains),
        drives: cast_slice(&sensitivities.drives),
        steps: sensitivities.steps.as_flattened(),
        of_state: cast_slice_mut(&mut sensitivities.of_state),
        jacobian: cast_slice_mut(&mut sensitivities.jacobian[first_line..]),
    };
    match model.states() {
        0 => {}
        1 => pass.few::<1, 4>(0..moving),
        2 => pass.few::<2, 4>(0..moving),
        3 => pass.few::<3, 2>(0..moving),
        4 => pass.few::<4, 2>(0..moving),
        5 => pass.few::<5, 2>(0..moving),
        6 => pass.few::<6, 2>(0..moving),
        7 => pass.few::<7, 2>(0..moving),
        8 => pass.few::<8, 2>(0..moving),
        _ => pass.many(0..moving),
    }
    pass.few::<0, 1>(if model.states() == 0 { 0 } else { moving }..all);
}

/// Lengths and places count vectors.
struct Pass<'a, S: Simd> {
    simd: S,
    model: &'a Model,
    rows: usize,
    stride: usize,
    gains: &'a [S::f64s],
    drives: &'a [S::f64s],
    steps: &'a [f64],
    of_state: &'a mut [S::f64s],
    jacobian: &'a mut [S::f64s],
}

impl<S: Simd> Pass<'_, S> {
    /// N states by V vectors. With N = 0 it serves columns that no state depends on.
    #[inline(always)]
    fn few<const N: usize, const V: usize>(&mut self, vectors: Range<usize>) {
        let simd = self.simd;
        let outputs = self.model.outputs();
        let first_output = self.model.states();
        let size = 4 * step_size(self.model);
        let zero = [simd.splat_f64s(0.0); V];
        for at in vectors.step_by(V) {
            let mut now = [zero; N];
            let mut gains = [zero; N];
            for state in 0..N {
                now[state] = load(self.of_state, state * self.stride + at);
                gains[state] = load(self.gains, state * self.stride + at);
            }
            for row in 0..self.rows {
                let drive = load(self.drives, row * self.stride + at);
                let (of_states, of_outputs) = self.steps[row * size..].split_at(N * N);
                let mut next = gains;
                next.iter_mut().for_each(|next| *next = times(simd, *next, drive));
                // Source by source, so that neighbouring multiply-adds do not wait for one another.
                for source in 0..N {
                    for state in 0..N {
                        next[state] = add_products(simd, next[state], &[of_states[state * N + source]], &[now[source]]);
                    }
                }
                for output in 0..outputs {
                    let gain = load(self.gains, (first_output + output) * self.stride + at);
                    let sum = add_products(simd, times(simd, gain, drive), &of_outputs[output * N..][..N], &now);
                    self.jacobian[(row * outputs + output) * self.stride + at..][..V].copy_from_slice(&sum);
                }
                now = next;
            }
            for (state, now) in now.iter().enumerate() {
                self.of_state[state * self.stride + at..][..V].copy_from_slice(now);
            }
        }
    }

    /// F s = M_x s + M_w (slope · Z_x s), which leaves out the zeros of a paired A.
    #[inline(always)]
    fn many(&mut self, vectors: Range<usize>) {
        let simd = self.simd;
        let model = self.model;
        let states = model.states();
        let size = 4 * step_size(model);
        let zero = [simd.splat_f64s(0.0); WIDEST];
        let mut of_branches = vec![zero; model.branches()];
        let results = states + model.outputs();
        let mut now = vec![zero; results.next_multiple_of(2)];
        let mut next = now.clone();
        let mut gains = now.clone();
        // For each two rows: the states that they read, their weights on those, and their weights on the branches.
        let couple = |first: usize| {
            let second = (first + 1).min(results - 1);
            let read = model.layout().states_read(second);
            let both = |columns: Range<usize>| columns.map(|k| [model.row(first)[k], model.row(second)[k]]).collect();
            (read.clone(), both(read), both(model.layout().linear()..model.layout().signals()))
        };
        let couples: Vec<(_, Vec<_>, Vec<_>)> = (0..results).step_by(2).map(couple).collect();
        for at in vectors.step_by(WIDEST) {
            (0..states).for_each(|state| now[state] = load(self.of_state, state * self.stride + at));
            (0..results).for_each(|row| gains[row] = load(self.gains, row * self.stride + at));
            for row in 0..self.rows {
                let drive = load(self.drives, row * self.stride + at);
                for (branch, of_branch) in of_branches.iter_mut().enumerate() {
                    let slope = [simd.splat_f64s(self.steps[row * size + branch]); WIDEST];
                    *of_branch = times(simd, slope, add_products(simd, zero, model.direction(branch), &now[..states]));
                }
                let sums = next.as_chunks_mut::<2>().0.iter_mut().zip(gains.as_chunks::<2>().0);
                for ((next, gains), (read, on_states, on_branches)) in sums.zip(&couples) {
                    let sums = [times(simd, gains[0], drive), times(simd, gains[1], drive)];
                    let sums = add_couple(simd, sums, on_states, &now[read.clone()]);
                    *next = add_couple(simd, sums, on_branches, &of_branches);
                }
                for (output, sum) in next[states..results].iter().enumerate() {
                    self.jacobian[(row * model.outputs() + output) * self.stride + at..][..WIDEST].copy_from_slice(sum);
                }
                std::mem::swap(&mut now, &mut next);
            }
            for (state, now) in now[..states].iter().enumerate() {
                self.of_state[state * self.stride + at..][..WIDEST].copy_from_slice(now);
            }
        }
    }
}

#[inline(always)]
fn load<T: Copy, const V: usize>(from: &[T], at: usize) -> [T; V] {
    let mut vectors = [from[at]; V];
    vectors.copy_from_slice(&from[at..at + V]);
    vectors
}

#[inline(always)]
fn times<S: Simd, const V: usize>(simd: S, mut a: [S::f64s; V], b: [S::f64s; V]) -> [S::f64s; V] {
    for v in 0..V {
        a[v] = simd.mul_f64s(a[v], b[v]);
    }
    a
}

#[inline(always)]
fn add_products<S: Simd, const V: usize>(
    simd: S,
    mut sum: [S::f64s; V],
    weights: &[f64],
    rows: &[[S::f64s; V]],
) -> [S::f64s; V] {
    for (&weight, row) in weights.iter().zip(rows) {
        for v in 0..V {
            sum[v] = simd.mul_add_e_f64s(simd.splat_f64s(weight), row[v], sum[v]);
        }
    }
    sum
}

#[inline(always)]
fn add_couple<S: Simd, const V: usize>(
    simd: S,
    mut sums: [[S::f64s; V]; 2],
    weights: &[[f64; 2]],
    rows: &[[S::f64s; V]],
) -> [[S::f64s; V]; 2] {
    for (weights, row) in weights.iter().zip(rows) {
        sums[0] = add_products(simd, sums[0], &[weights[0]], &[*row]);
        sums[1] = add_products(simd, sums[1], &[weights[1]], &[*row]);
    }
    sums
}
