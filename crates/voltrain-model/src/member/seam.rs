//! All that the rest of the crate may ask of a member, whatever its kind.
//!
//! Inputs are in the user's units and outputs are scaled. Nothing here assumes that memory is finite, that rows are
//! independent or that the Volterra series ends.

use std::ops::Range;

use faer::{Mat, MatRef};
use serde::Serialize;
use voltrain_lift::{Record, Span};
use voltrain_statespace::Curve;

use super::Scaling;
use crate::Result;
use crate::program::Term;

/// One index of a kernel: an input, counted from 0, so many samples back. The lag includes any delay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tap {
    /// The position of the input in [`Model::inputs`](crate::Model::inputs).
    pub input: usize,
    /// How many samples back. It is negative where a model reads ahead.
    pub lag: isize,
}

/// A real pole or a pair, as the continuous-time pole s that it samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pole {
    /// |s| / 2π, in cycles per sample.
    pub frequency: f64,
    /// −Re s / |s|: 1 for a lag, and negative if the pole is unstable.
    pub damping: f64,
}

impl Pole {
    /// Whether it is at s = 0, as far as rounding lets one tell.
    pub fn is_integrator(&self) -> bool {
        self.frequency < 1e-8
    }
}

/// What a member is, in figures. Those that its kind does not have are absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Structure {
    /// `volterra` or `statespace`.
    pub kind: &'static str,
    /// The dead time of each input.
    pub delays: Vec<isize>,
    /// The highest degree of a train's polynomial.
    pub order: Option<usize>,
    /// The ranks of a train.
    pub ranks: Option<Vec<usize>>,
    /// The lags per input that a train sees.
    pub memory: Option<usize>,
    /// The features that stand for those lags.
    pub features: Option<usize>,
    /// The states of a state-space model.
    pub states: Option<usize>,
    /// Its static curves.
    pub branches: Option<usize>,
    /// Its poles at the operating point, slowest first.
    pub poles: Option<Vec<Pole>>,
    /// Its posterior, in a few words.
    #[serde(skip)]
    pub posterior: Option<String>,
}

/// Values with their variances, each values × the member's outputs. Variances that were not asked for have no rows.
pub(crate) struct Moments {
    pub mean: Mat<f64>,
    pub variance: Mat<f64>,
}

impl Moments {
    pub fn zeros(values: usize, outputs: usize, bands: bool) -> Self {
        Self { mean: Mat::zeros(values, outputs), variance: Mat::zeros(if bands { values } else { 0 }, outputs) }
    }
}

/// A member partway through a record.
pub(crate) trait Run: Send {
    /// The next `rows`. Every call but the last takes whole blocks.
    fn next(&mut self, rows: usize) -> Moments;
}

/// A member's symmetric kernels about one operating point. Its lags leave out the model's lead, and its kernels are
/// zero at negative ones.
pub(crate) trait Expansion {
    /// The entries at `fixed` and `free` further indices that run over `axis`, the last fastest.
    fn slice(&self, fixed: &[Tap], axis: &[Tap], free: usize) -> Result<Moments>;

    /// The entries whose `order` indices are all the same.
    fn diagonal(&self, axis: &[Tap], order: usize) -> Result<Moments>;

    /// The transform of the first kernel of `input`: the real part at each frequency, then the imaginary part.
    fn frequency_response(&self, input: usize, frequencies: &[f64]) -> Result<Moments>;
}

/// A member's linear part at one operating point: [x⁺; y] = `matrix` · [x; the inputs at `taps`], in deviations.
pub(crate) struct Tangent {
    pub matrix: Mat<f64>,
    /// Each is an input and a lag.
    pub taps: Vec<(usize, usize)>,
    /// At that point.
    pub outputs: Vec<f64>,
    /// Whether its state stands still there.
    pub at_rest: bool,
}

impl Tangent {
    pub fn states(&self) -> usize {
        self.matrix.ncols() - self.taps.len()
    }
}

/// What a member took from a batch of rows.
pub(crate) struct Lesson<K> {
    /// The member afterwards, if any row could be used.
    pub learnt: Option<K>,
    /// The rows of the batch that were used.
    pub rows: Vec<Span>,
    /// The lowest and the highest value of each input that those rows answer for.
    pub ranges: Vec<(f64, f64)>,
    /// What it needs to know of this batch when the next one continues the record.
    pub carried: Vec<f64>,
}

/// What each kind of member can do.
pub(crate) trait Behaviour: Sync {
    fn inputs(&self) -> usize;

    fn outputs(&self) -> usize;

    fn has_posterior(&self) -> bool;

    /// Whether it has a state that measured outputs can set, and so a memory with no end.
    fn has_feedback(&self) -> bool {
        false
    }

    fn structure(&self) -> Structure;

    /// The static curves in it.
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only the report shows them"))]
    fn curves(&self) -> Result<Vec<Curve>> {
        Ok(Vec::new())
    }

    /// The rows at the start of a record in which the time before it shows.
    fn warm_up(&self) -> usize;

    /// The rows at the start of a record that it cannot learn from.
    fn unusable_rows(&self) -> usize;

    /// Whether an update takes every row as it is, as the paper does.
    fn believes_every_row(&self) -> bool {
        false
    }

    /// The highest order worth showing.
    fn order(&self) -> usize;

    /// The lags of `input` worth showing.
    fn lags(&self, input: usize) -> Range<usize>;

    /// The mean input of training, if it keeps one.
    fn operating_point(&self) -> Option<Vec<f64>>;

    /// Starts at the first row of `inputs`, which are finite and as many as it takes.
    fn start<'a>(&'a self, inputs: MatRef<'a, f64>, bands: bool) -> Result<Box<dyn Run + 'a>>;

    /// As [`Behaviour::start`], from the state that the outputs of the first rows show, which are NaN where not measured.
    fn start_from<'a>(&'a self, inputs: MatRef<'a, f64>, _: MatRef<'_, f64>, bands: bool) -> Result<Box<dyn Run + 'a>> {
        self.start(inputs, bands)
    }

    /// As [`Behaviour::start`], with the response split into orders 0 to `orders` − 1 about `levels`. Order k of
    /// output l is column k + `orders`·l.
    fn start_orders<'a>(&'a self, inputs: MatRef<'a, f64>, levels: &[f64], orders: usize) -> Result<Box<dyn Run + 'a>>;

    /// For each row, how far the recent input is from its mean.
    fn input_sizes(&self, inputs: MatRef<'_, f64>) -> Result<Vec<f64>>;

    fn expand<'a>(&'a self, levels: &[f64], bands: bool) -> Result<Box<dyn Expansion + 'a>>;

    fn tangent(&self, levels: &[f64]) -> Result<Tangent>;

    /// Where it settles while the inputs stay at each of `points`.
    fn steady_state(&self, points: &[Vec<f64>]) -> Result<Moments>;

    /// Its mean as a term of a program, for the model's `outputs`, which have these `scalings`, each times its gain.
    fn lower(&self, outputs: Range<usize>, scalings: &[Scaling], gains: &[f64]) -> Result<Term>;

    /// One system drawn from its posterior.
    fn draw(&self, seed: u64) -> Result<Self>
    where
        Self: Sized;

    /// Learns from `batch`, which follows what was `carried`; nothing is carried into a new record.
    fn learn(&self, carried: &[f64], batch: Record<'_>, forgetting: f64) -> Result<Lesson<Self>>
    where
        Self: Sized;
}
