//! With n states x, P inputs u, L outputs y and m branches:
//!
//! ```text
//! v = [x; u; 1]      z = Z v      w_j = spline_j(z_j)      [x⁺; y] = M [v; w]
//! ```
//!
//! The entries of \[v; w\] are called signals.

mod layout;
mod step;
mod stream;
mod strips;

use faer::{Mat, MatRef};

pub use layout::Layout;
pub use step::{LARGEST_INPUT, State};
pub(crate) use step::{Place, Signals};
pub use stream::{SETTLED, Stream};
pub(crate) use strips::{STRIP, Strips};

use crate::dense::same;
use crate::error::{check_count, check_finite, check_not_negative};
use crate::{Error, Result, Spline};

/// Everything that makes a model, unchecked.
#[derive(Debug, Clone)]
pub struct Parts {
    /// M: (n + L) × (n + P + 1 + m).
    pub matrix: Mat<f64>,
    /// Z: m × (n + P + 1).
    pub directions: Mat<f64>,
    /// The curve of each branch.
    pub curves: Vec<Spline>,
    /// By how many samples each input is late.
    pub delays: Vec<usize>,
    /// Whether each state reads only itself and its partner (0 and 1, 2 and 3, …), so that A is block diagonal.
    pub paired: bool,
    /// The state from which a run starts, before it settles.
    pub start: Vec<f64>,
    /// For how many steps at most the first input is held before a run. 0 for a model with no steady state.
    pub settling: usize,
    /// How far each state may go.
    pub limits: Vec<Limit>,
    /// The size of each input that the limits are meant for.
    pub input_ranges: Vec<f64>,
}

/// After t steps a state is clamped to ±(level + rate·t)·loudness, where the loudness is the largest |input| / range
/// so far, and at least 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limit {
    /// The limit at the start.
    pub level: f64,
    /// Its growth in each step, which only an integrator needs.
    pub rate: f64,
}

impl Limit {
    /// Stops an overflow and nothing else.
    pub const LOOSE: Self = Self { level: 1e30, rate: 0.0 };
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        let Self { matrix, directions, curves, delays, paired, start, settling, limits, input_ranges } = self;
        same(matrix, &other.matrix)
            && same(directions, &other.directions)
            && *curves == other.curves
            && *delays == other.delays
            && *paired == other.paired
            && *start == other.start
            && *settling == other.settling
            && *limits == other.limits
            && *input_ranges == other.input_ranges
    }
}

impl Parts {
    /// The linear model `[x⁺; y] = matrix · [x; u; 1]`, with no delay and loose limits, which starts from zero.
    pub fn linear(states: usize, matrix: Mat<f64>) -> Self {
        let inputs = matrix.ncols().saturating_sub(states + 1);
        Self {
            directions: Mat::zeros(0, matrix.ncols()),
            matrix,
            curves: Vec::new(),
            delays: vec![0; inputs],
            paired: false,
            start: vec![0.0; states],
            settling: 0,
            limits: vec![Limit::LOOSE; states],
            input_ranges: vec![1.0; inputs],
        }
    }

    /// Adds a branch that reads `direction` · v, and whose value enters \[x⁺; y\] with `gains`.
    pub fn with_branch(mut self, direction: &[f64], curve: Spline, gains: &[f64]) -> Result<Self> {
        check_count("entries in a branch's direction", self.directions.ncols(), direction.len())?;
        check_count("gains of a branch", self.matrix.nrows(), gains.len())?;
        self.directions.resize_with(self.directions.nrows() + 1, direction.len(), |_, column| direction[column]);
        self.matrix.resize_with(gains.len(), self.matrix.ncols() + 1, |row, _| gains[row]);
        self.curves.push(curve);
        Ok(self)
    }
}

/// A linear state-space system with static curves wired around it.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    parts: Parts,
    layout: Layout,
    /// M and Z again, row by row, for the inner loops.
    weights: Vec<f64>,
    /// And in strips, for a step.
    pub(crate) matrix: Strips,
    pub(crate) directions: Strips,
}

impl Model {
    /// Checks that the parts fit together and are finite. n is the length of `start`, and P that of `delays`.
    pub fn new(parts: Parts) -> Result<Self> {
        let states = parts.start.len();
        let linear = states + parts.delays.len() + 1;
        if parts.matrix.nrows() <= states || parts.delays.is_empty() {
            return Err(voltrain_lift::Error::Empty("inputs or outputs").into());
        }
        check_count("columns of M", linear + parts.curves.len(), parts.matrix.ncols())?;
        check_count("rows of Z", parts.curves.len(), parts.directions.nrows())?;
        check_count("columns of Z", linear, parts.directions.ncols())?;
        check_count("limits", states, parts.limits.len())?;
        check_count("input ranges", parts.delays.len(), parts.input_ranges.len())?;
        check_finite("an entry of the start state", parts.start.iter().copied())?;
        check_not_negative("a limit", parts.limits.iter().flat_map(|limit| [limit.level, limit.rate]))?;
        for &range in &parts.input_ranges {
            voltrain_lift::Error::check_positive("the range of an input", range)?;
        }
        let lags = parts.delays.iter().fold(0, |sum: usize, &delay| sum.saturating_add(delay));
        if lags > voltrain_lift::MAX_LAGS {
            return Err(voltrain_lift::Error::TooManyLags(lags).into());
        }
        let model = Self::unchecked(parts);
        check_finite("an entry of M or Z", model.weights.iter().copied())?;
        for row in 0..states {
            let read = model.layout.states_read(row);
            if let Some(column) = (0..states).find(|column| !read.contains(column) && model.row(row)[*column] != 0.0) {
                return Err(Error::NotPaired { row, column });
            }
        }
        Ok(model)
    }

    fn unchecked(parts: Parts) -> Self {
        let rows = parts.matrix.row_iter().chain(parts.directions.row_iter());
        let weights = rows.flat_map(|row| row.iter().copied()).collect();
        let matrix = Strips::new(parts.matrix.as_ref(), if parts.paired { parts.start.len() } else { 0 });
        let directions = Strips::new(parts.directions.as_ref(), 0);
        Self { layout: Layout::new(&parts), parts, weights, matrix, directions }
    }

    /// What the model is made of.
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// Its sizes, and where each weight is in the parameter vector.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// n.
    pub fn states(&self) -> usize {
        self.layout.states
    }

    /// P.
    pub fn inputs(&self) -> usize {
        self.layout.inputs
    }

    /// L.
    pub fn outputs(&self) -> usize {
        self.layout.outputs
    }

    /// m.
    pub fn branches(&self) -> usize {
        self.layout.branches
    }

    /// The multiply-adds of one step: one for each entry of M and Z that is read, three a curve, and two a limit.
    pub fn multiply_adds(&self) -> usize {
        let coefficients: usize = self.parts.curves.iter().map(|curve| curve.coefficients().len()).sum();
        self.layout.len() - coefficients + 3 * self.branches() + 2 * self.states() + self.inputs()
    }

    /// The work of one step, in the flops that a matrix product would get through in the same time.
    pub fn flops(&self) -> f64 {
        (16 * (self.multiply_adds() + 8 * self.branches() + 16)) as f64
    }

    /// The parameter vector, in the order of [`Layout`].
    pub fn parameters(&self) -> Vec<f64> {
        let mut parameters = vec![0.0; self.layout.len()];
        self.layout.entries().for_each(|(row, column, at)| parameters[at] = self.row(row)[column]);
        for (branch, curve) in self.parts.curves.iter().enumerate() {
            parameters[self.layout.direction(branch)].copy_from_slice(self.direction(branch));
            parameters[self.layout.curve(branch)].copy_from_slice(curve.coefficients());
        }
        parameters
    }

    /// The same structure, knots, start and limits with another parameter vector.
    pub fn with_parameters(&self, parameters: &[f64]) -> Result<Self> {
        check_count("parameters", self.layout.len(), parameters.len())?;
        check_finite("a parameter", parameters.iter().copied())?;
        let mut parts = self.parts.clone();
        self.layout.entries().for_each(|(row, column, at)| parts.matrix[(row, column)] = parameters[at]);
        for (branch, curve) in parts.curves.iter_mut().enumerate() {
            let direction = &parameters[self.layout.direction(branch)];
            parts.directions.row_mut(branch).iter_mut().zip(direction).for_each(|(to, from)| *to = *from);
            *curve = curve.with_coefficients(&parameters[self.layout.curve(branch)]);
        }
        Ok(Self::unchecked(parts))
    }

    /// `[A B; C D]`, (n + L) × (n + P), of the system in which each curve is a line with the given slope.
    /// With [`State::slopes`] that is the derivative of the last step.
    ///
    /// # Panics
    /// Unless there is a slope for each branch.
    pub fn linearised(&self, slopes: &[f64]) -> Mat<f64> {
        assert_eq!(slopes.len(), self.branches());
        let linear = self.layout.linear();
        Mat::from_fn(self.states() + self.outputs(), linear - 1, |row, column| {
            let through =
                |branch: usize| self.row(row)[linear + branch] * slopes[branch] * self.direction(branch)[column];
            self.row(row)[column] + (0..self.branches()).map(through).sum::<f64>()
        })
    }

    /// Samples × inputs, as the steps read them: each input delayed, with its first value held before the record.
    pub fn delayed(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        check_count("inputs", self.inputs(), inputs.ncols())?;
        voltrain_lift::check_inputs(inputs)?;
        Ok(delay(inputs, &self.parts.delays, 0..inputs.nrows()))
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        let width = self.layout.signals();
        &self.weights[row * width..][..width]
    }

    #[inline(always)]
    pub(crate) fn direction(&self, branch: usize) -> &[f64] {
        let linear = self.layout.linear();
        &self.weights[(self.states() + self.outputs()) * self.layout.signals() + branch * linear..][..linear]
    }
}

/// Some rows of the delayed inputs.
pub(crate) fn delay(inputs: MatRef<'_, f64>, delays: &[usize], rows: std::ops::Range<usize>) -> Mat<f64> {
    Mat::from_fn(rows.len(), delays.len(), |row, input| {
        inputs[((rows.start + row).saturating_sub(delays[input]), input)]
    })
}
