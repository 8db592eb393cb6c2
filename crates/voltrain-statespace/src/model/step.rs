//! One sample of a simulation.

use super::{Model, STRIP};
use crate::Result;
use crate::error::{check_count, check_finite};
use crate::spline::{derivative, horner};

/// Larger inputs are read as this, so that no product overflows.
pub const LARGEST_INPUT: f64 = 1e30;

/// The workspace of `W` simulations that run side by side, one to a vector lane.
#[derive(Debug, Clone)]
pub(crate) struct Signals<const W: usize> {
    /// \[x; u; 1; w\].
    pub values: Vec<[f64; W]>,
    /// Where each branch is on its curve.
    pub places: Vec<Place<W>>,
    /// \[x⁺; y\], padded to whole strips.
    pub results: Vec<[f64; W]>,
    /// z, likewise.
    arguments: Vec<[f64; W]>,
    outputs: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Place<const W: usize> {
    pub piece: [usize; W],
    pub distance: [f64; W],
    pub slope: [f64; W],
}

impl<const W: usize> Signals<W> {
    pub fn new(model: &Model) -> Self {
        let mut values = vec![[0.0; W]; model.layout.signals()];
        values[model.layout.linear() - 1] = [1.0; W];
        let place = Place { piece: [0; W], distance: [0.0; W], slope: [0.0; W] };
        Self {
            values,
            places: vec![place; model.branches()],
            results: vec![[0.0; W]; (model.states() + model.outputs()).next_multiple_of(STRIP)],
            arguments: vec![[0.0; W]; model.branches().next_multiple_of(STRIP)],
            outputs: model.outputs(),
        }
    }

    /// From x and u, finds w and \[x⁺; y\].
    #[inline(always)]
    pub fn evaluate(&mut self, model: &Model) {
        let (v, w) = self.values.split_at_mut(model.layout.linear());
        model.directions.apply::<W, false>(v, &mut self.arguments);
        let branches = model.parts.curves.iter().zip(&self.arguments);
        for (((curve, z), w), place) in branches.zip(w).zip(&mut self.places) {
            place.piece = pieces(curve.knots(), *z, place.piece);
            for lane in 0..W {
                let distance = z[lane] - curve.knots()[place.piece[lane].saturating_sub(1)];
                let cubic = &curve.pieces()[place.piece[lane]];
                w[lane] = horner(cubic, distance);
                place.distance[lane] = distance;
                place.slope[lane] = derivative(cubic, distance);
            }
        }
        model.matrix.apply::<W, false>(&self.values, &mut self.results);
    }
}

/// The number of knots at or below each z.
#[inline(always)]
fn pieces<const W: usize>(knots: &[f64], z: [f64; W], last: [usize; W]) -> [usize; W] {
    if W == 1 {
        // A lone simulation waits for this. Walking from the last piece lets the processor guess and go on.
        let mut piece = last[0].min(knots.len());
        while piece < knots.len() && knots[piece] <= z[0] {
            piece += 1;
        }
        while piece > 0 && knots[piece - 1] > z[0] {
            piece -= 1;
        }
        return [piece; W];
    }
    let mut pieces = [0; W];
    for &knot in knots {
        for lane in 0..W {
            pieces[lane] += usize::from(knot <= z[lane]);
        }
    }
    pieces
}

/// Where a simulation is: the state x, and what its limits have grown to.
#[derive(Debug, Clone)]
pub struct State {
    /// The state that the next step starts from.
    pub x: Vec<f64>,
    /// The largest |input| / range so far, and at least 1.
    pub loudness: f64,
    /// The number of steps so far.
    pub age: f64,
    pub(crate) last: Signals<1>,
}

impl State {
    /// \[x; u; 1; w\] of the last step, with the state that it started from.
    pub fn signals(&self) -> &[f64] {
        self.last.values.as_flattened()
    }

    /// The outputs of the last step.
    pub fn outputs(&self) -> &[f64] {
        &self.last.results.as_flattened()[self.x.len()..][..self.last.outputs]
    }

    /// The slope of each curve in the last step.
    pub fn slopes(&self) -> impl Iterator<Item = f64> {
        self.last.places.iter().map(|place| place.slope[0])
    }

    /// Whether the last step held a state at its limit.
    pub fn is_clamped(&self, state: usize) -> bool {
        self.x[state] != self.last.results[state][0]
    }
}

impl Model {
    /// A simulation that is about to start from `x`.
    pub fn state(&self, x: &[f64]) -> Result<State> {
        check_count("states", self.states(), x.len())?;
        check_finite("a state", x.iter().copied())?;
        Ok(self.state_unchecked(x))
    }

    pub(crate) fn state_unchecked(&self, x: &[f64]) -> State {
        State { x: x.to_vec(), loudness: 1.0, age: 0.0, last: Signals::new(self) }
    }

    /// Advances by one sample of inputs that are already delayed, and gives the outputs. Nothing is allocated.
    ///
    /// Each state is clamped to its [`Limit`](super::Limit), so it grows at most in proportion to the input and to
    /// time. The curves end in straight lines, so the same holds for the outputs.
    ///
    /// # Panics
    /// If the state is another model's, or the number of inputs is wrong.
    #[inline(always)]
    pub fn step<'s>(&self, state: &'s mut State, inputs: &[f64]) -> &'s [f64] {
        assert!(inputs.len() == self.inputs() && state.x.len() == self.states());
        let (x, u) = state.last.values.as_flattened_mut().split_at_mut(self.states());
        x.iter_mut().zip(&state.x).for_each(|(to, from)| *to = *from);
        for ((u, input), range) in u.iter_mut().zip(inputs).zip(&self.parts.input_ranges) {
            *u = input.clamp(-LARGEST_INPUT, LARGEST_INPUT);
            if u.abs() > state.loudness * range {
                state.loudness = u.abs() / range;
            }
        }
        state.last.evaluate(self);
        state.age += 1.0;
        for ((x, &[next]), limit) in state.x.iter_mut().zip(&state.last.results).zip(&self.parts.limits) {
            let bound = (limit.level + limit.rate * state.age) * state.loudness;
            *x = if next.abs() <= bound { next } else { bound.copysign(next) };
        }
        state.outputs()
    }
}
