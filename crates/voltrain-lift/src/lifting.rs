//! The map from an input history to the row that every core of a Volterra train multiplies.
//!
//! With x\[p, m\] = (u_p(n − delay_p − m) − offset_p) / scale_p for P inputs and M lags, the row is
//!
//! - (1, x\[·, 0\], …, x\[·, M − 1\]) without a basis, which is equation (4) of the paper;
//! - (1, Bᵀx) with a basis B, whose row p·M + m belongs to x\[p, m\].

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatRef, Par};
use serde::{Deserialize, Serialize};
use voltrain_tt::{Core, TensorTrain, linalg};

use crate::{Error, Result};

/// The most lags that a lifting may reach over: (delay + memory) × inputs.
pub const MAX_LAGS: usize = 1 << 20;

/// Memory, delays, scaling and lag basis. Before a record starts, each input is taken to rest at its offset,
/// or with [`Lifting::with_held_start`] at its first value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Lifting {
    memory: usize,
    delays: Vec<usize>,
    offsets: Vec<f64>,
    scales: Vec<f64>,
    basis: Option<Basis>,
    held_start: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Basis(#[serde(with = "voltrain_tt::mat_serde")] Mat<f64>);

/// faer's own comparison panics on matrices that differ only in their number of columns.
impl PartialEq for Basis {
    fn eq(&self, other: &Self) -> bool {
        self.0.shape() == other.0.shape() && self.0 == other.0
    }
}

#[derive(Deserialize)]
struct Unchecked {
    memory: usize,
    delays: Vec<usize>,
    offsets: Vec<f64>,
    scales: Vec<f64>,
    basis: Option<Basis>,
    #[serde(default)]
    held_start: bool,
}

impl TryFrom<Unchecked> for Lifting {
    type Error = Error;

    fn try_from(raw: Unchecked) -> Result<Self> {
        let lifting = Self::new(raw.delays.len(), raw.memory)?.with_delays(&raw.delays)?;
        let lifting = lifting.with_scaling(&raw.offsets, &raw.scales)?.with_held_start(raw.held_start);
        match raw.basis {
            Some(Basis(basis)) => lifting.with_basis(basis),
            None => Ok(lifting),
        }
    }
}

impl Lifting {
    /// Equation (4): raw signals, no delay, zeros before the record.
    pub fn new(inputs: usize, memory: usize) -> Result<Self> {
        if inputs == 0 {
            return Err(Error::Empty("inputs"));
        }
        if memory == 0 {
            return Err(Error::ZeroMemory);
        }
        check_lags(inputs, memory)?;
        Ok(Self {
            memory,
            delays: vec![0; inputs],
            offsets: vec![0.0; inputs],
            scales: vec![1.0; inputs],
            basis: None,
            held_start: false,
        })
    }

    /// Sets the dead time of each input, in samples.
    pub fn with_delays(self, delays: &[usize]) -> Result<Self> {
        Error::check_count("delays", self.inputs(), delays.len())?;
        delays.iter().try_for_each(|delay| check_lags(self.inputs(), delay.saturating_add(self.memory)))?;
        Ok(Self { delays: delays.to_vec(), ..self })
    }

    /// Replaces each input u by (u − offset) / scale.
    pub fn with_scaling(self, offsets: &[f64], scales: &[f64]) -> Result<Self> {
        Error::check_count("offsets", self.inputs(), offsets.len())?;
        Error::check_count("scales", self.inputs(), scales.len())?;
        scales.iter().try_for_each(|&scale| Error::check_positive("an input's scale", scale))?;
        if let Some(&value) = offsets.iter().find(|offset| !offset.is_finite()) {
            return Err(Error::BadValue { what: "an input's offset", value, expected: "finite" });
        }
        Ok(Self { offsets: offsets.to_vec(), scales: scales.to_vec(), ..self })
    }

    /// Sets whether each input is taken to have always had its first value.
    #[must_use]
    pub fn with_held_start(self, held_start: bool) -> Self {
        Self { held_start, ..self }
    }

    /// Whether each input is taken to have always had its first value.
    pub fn held_start(&self) -> bool {
        self.held_start
    }

    /// Projects the lags on the columns of `basis`, which has inputs × memory rows: all lags of one input, then the next.
    pub fn with_basis(self, basis: Mat<f64>) -> Result<Self> {
        Error::check_count("rows in the lag basis (inputs × memory)", self.inputs() * self.memory, basis.nrows())?;
        if !basis.is_all_finite() {
            return Err(Error::BadValue { what: "an entry of the lag basis", value: f64::NAN, expected: "finite" });
        }
        Ok(Self { basis: Some(Basis(basis)), ..self })
    }

    /// A linear `train` over a basis needs only one feature for each output. Any other is returned as it is.
    pub fn folded(self, train: TensorTrain) -> Result<(Self, TensorTrain)> {
        let (Some(basis), [core]) = (self.basis(), train.cores()) else { return Ok((self, train)) };
        Error::check_count("entries in a lifted row", self.width(), core.mode())?;
        if core.left() >= basis.ncols() {
            return Ok((self, train));
        }
        let filters = linalg::product(basis, core.right_unfolding().subcols(1, basis.ncols()).transpose(), Par::Seq);
        let pick = |l, i, _| if i == 0 { core[(l, 0, 0)] } else { f64::from(i == 1 + l) };
        let train = TensorTrain::new(vec![Core::from_fn(core.left(), 1 + core.left(), 1, pick)])?;
        Ok((self.with_basis(filters)?, train))
    }

    /// The same features with more lags beside them. Under a basis, each new lag is a feature of its own, as strong
    /// as the oldest lag was.
    pub fn with_more_memory(&self, memory: usize) -> Result<Self> {
        let added = memory.checked_sub(self.memory).ok_or(Error::NotEmbeddable)?;
        let longer =
            Self::new(self.inputs(), memory)?.with_delays(&self.delays)?.with_scaling(&self.offsets, &self.scales)?;
        let longer = longer.with_held_start(self.held_start);
        let Some(basis) = self.basis() else { return Ok(longer) };
        let lags = self.inputs() * memory;
        let features = basis.ncols() + self.inputs() * added;
        Error::check_size(lags, features)?;
        let mut wider = Mat::zeros(lags, features);
        for input in 0..self.inputs() {
            let old = basis.subrows(input * self.memory, self.memory);
            wider.submatrix_mut(input * memory, 0, self.memory, basis.ncols()).copy_from(old);
            let mut new =
                wider.submatrix_mut(input * memory + self.memory, basis.ncols() + input * added, added, added);
            new.rb_mut().diagonal_mut().fill(old.row(self.memory - 1).norm_l2());
        }
        longer.with_basis(wider)
    }

    /// The number of inputs, P.
    pub fn inputs(&self) -> usize {
        self.delays.len()
    }

    /// The number of lags per input, M.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The dead time of each input.
    pub fn delays(&self) -> &[usize] {
        &self.delays
    }

    /// What is subtracted from each input.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// What each input is divided by.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The lag basis, if there is one.
    pub fn basis(&self) -> Option<MatRef<'_, f64>> {
        self.basis.as_ref().map(|basis| basis.0.as_ref())
    }

    /// The length of a lifted row, I.
    pub fn width(&self) -> usize {
        1 + self.basis().map_or(self.inputs() * self.memory, |basis| basis.ncols())
    }

    /// The longest lag. This many rows at the start of a record have an incomplete history.
    pub fn warm_up(&self) -> usize {
        self.delays.iter().max().unwrap_or(&0) + self.memory - 1
    }

    /// Refuses a train whose cores do not take this lifting's rows.
    pub fn check_train(&self, train: &TensorTrain) -> Result<()> {
        train.cores().iter().try_for_each(|core| Error::check_count("features per core", self.width(), core.mode()))
    }

    /// How the lifted row changes per unit of `input` at `lag` samples back, in the user's units.
    pub fn slope(&self, input: usize, lag: usize) -> Vec<f64> {
        let mut row = vec![0.0; self.width()];
        let place = self.delays.get(input).and_then(|&delay| lag.checked_sub(delay)).filter(|&m| m < self.memory);
        match (place, self.basis()) {
            (None, _) => {}
            (Some(m), None) => row[1 + m * self.inputs() + input] = 1.0 / self.scales[input],
            (Some(m), Some(basis)) => {
                let weights = basis.row(input * self.memory + m);
                row[1..].iter_mut().zip(weights.iter()).for_each(|(to, weight)| *to = weight / self.scales[input]);
            }
        }
        row
    }

    /// The lifted row while the inputs stay at `levels`, one per input.
    pub fn steady_row(&self, levels: &[f64]) -> Vec<f64> {
        let mut row = vec![0.0; self.width()];
        row[0] = 1.0;
        for (input, level) in levels.iter().enumerate().take(self.inputs()) {
            for lag in self.delays[input]..self.delays[input] + self.memory {
                let slope = self.slope(input, lag);
                row.iter_mut().zip(slope).for_each(|(to, slope)| *to += slope * (level - self.offsets[input]));
            }
        }
        row
    }

    /// The train that computes, on the rows of `wider`, what `train` computes on the rows of `self`.
    ///
    /// This raises the memory of a model, or changes its scaling or basis, without changing its output.
    pub fn embed(&self, train: &TensorTrain, wider: &Lifting) -> Result<TensorTrain> {
        self.check_train(train)?;
        Error::check_count("inputs", self.inputs(), wider.inputs())?;
        let lags = self.warm_up().max(wider.warm_up()) + 1;
        Error::check_size(self.inputs() * lags, self.width().max(wider.width()))?;
        // Both rows are affine in the history. In the coordinates of `wider` they are Aᵀ(1, x); solve A_wider T = A_self.
        let affine = |lifting: &Lifting| {
            let slopes = (0..self.inputs() * lags).map(|k| (lifting.slope(k / lags, k % lags), wider.scales[k / lags]));
            let rows: Vec<_> = std::iter::once((lifting.steady_row(&wider.offsets), 1.0)).chain(slopes).collect();
            Mat::from_fn(rows.len(), lifting.width(), |k, i| rows[k].0[i] * rows[k].1)
        };
        let old = affine(self);
        let new = affine(wider);
        let map = linalg::minimum_norm(new.clone(), old.as_ref(), 1e-13, linalg::threads())?;
        if (linalg::product(new.as_ref(), map.as_ref(), Par::Seq) - &old).norm_l2() > 1e-8 * old.norm_l2() {
            return Err(Error::NotEmbeddable);
        }
        (0..train.order()).try_fold(train.clone(), |train, d| Ok(train.mode_product(d, map.as_ref())?))
    }

    /// Fills `window` with the delayed and scaled `input` that `rows` reach, oldest first: rows + memory − 1 values.
    pub(crate) fn window(
        &self,
        signals: MatRef<'_, f64>,
        input: usize,
        rows: &std::ops::Range<usize>,
        window: &mut Vec<f64>,
    ) {
        let delay = self.delays[input];
        let offset = self.offsets[input];
        let gain = self.scales[input].recip();
        let start = rows.start.saturating_sub(delay + self.memory - 1);
        let end = rows.end.saturating_sub(delay);
        window.clear();
        let first = signals.col(input).iter().next().filter(|_| self.held_start);
        window.resize(rows.len() + self.memory - 1 - (end - start), first.map_or(0.0, |value| (value - offset) * gain));
        let known = signals.col(input).subrows(start, end - start);
        match known.try_as_col_major() {
            Some(contiguous) => window.extend(contiguous.as_slice().iter().map(|value| (value - offset) * gain)),
            None => window.extend(known.iter().map(|value| (value - offset) * gain)),
        }
    }
}

/// A window as the rows × memory matrix of its lags, without copying.
pub(crate) fn lag_matrix(window: &[f64], memory: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice_with_stride(window, window.len() + 1 - memory, memory, 1).reverse_cols()
}

fn check_lags(inputs: usize, lags: usize) -> Result<()> {
    let total = inputs.saturating_mul(lags);
    if total > MAX_LAGS { Err(Error::TooManyLags(total)) } else { Ok(()) }
}
