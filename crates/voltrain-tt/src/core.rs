//! One three-way core.

use std::ops::{Index, IndexMut};

use faer::{Accum, MatMut, MatRef, Par};
use serde::{Deserialize, Serialize};

use crate::error::{check_equal, check_finite};
use crate::{Error, Result, linalg, size};

/// A `left × mode × right` array, with entry `(a, i, b)` stored at `a + left * (i + mode * b)`.
///
/// In this order both unfoldings are column-major views of the same numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Core {
    left: usize,
    mode: usize,
    right: usize,
    data: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(rename = "Core")]
struct Unchecked {
    left: usize,
    mode: usize,
    right: usize,
    data: Vec<f64>,
}

impl TryFrom<Unchecked> for Core {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::new(stored.left, stored.mode, stored.right, stored.data)
    }
}

impl Core {
    /// Wraps `data`, which must hold `left * mode * right` finite numbers. No size may be zero.
    pub fn new(left: usize, mode: usize, right: usize, data: Vec<f64>) -> Result<Self> {
        let core = Self { left, mode, right, data };
        core.check()?;
        Ok(core)
    }

    /// The core with entries `entry(a, i, b)`, called in storage order. It is checked when it joins a train.
    pub fn from_fn(left: usize, mode: usize, right: usize, mut entry: impl FnMut(usize, usize, usize) -> f64) -> Self {
        let mut data = Vec::with_capacity(left.saturating_mul(mode).saturating_mul(right));
        for b in 0..right {
            for i in 0..mode {
                data.extend((0..left).map(|a| entry(a, i, b)));
            }
        }
        Self { left, mode, right, data }
    }

    /// The rank towards the previous core.
    #[inline]
    pub fn left(&self) -> usize {
        self.left
    }

    /// The size of the tensor's own index at this core.
    #[inline]
    pub fn mode(&self) -> usize {
        self.mode
    }

    /// The rank towards the next core.
    #[inline]
    pub fn right(&self) -> usize {
        self.right
    }

    /// The number of entries.
    #[inline]
    pub fn size(&self) -> usize {
        self.data.len()
    }

    /// The entries in storage order.
    #[inline]
    pub fn data(&self) -> &[f64] {
        &self.data
    }

    /// The entries in storage order, to change.
    #[inline]
    pub fn data_mut(&mut self) -> &mut [f64] {
        &mut self.data
    }

    /// Gives up the entries, in storage order.
    pub fn into_data(self) -> Vec<f64> {
        self.data
    }

    /// The `left·mode × right` view.
    #[inline]
    pub fn left_unfolding(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.data, self.left * self.mode, self.right)
    }

    /// The `left × mode·right` view.
    #[inline]
    pub fn right_unfolding(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.data, self.left, self.mode * self.right)
    }

    /// The `left × right` matrix at mode index `i`.
    pub(crate) fn slice(&self, i: usize) -> MatRef<'_, f64> {
        self.left_unfolding().subrows(i * self.left, self.left)
    }

    pub(crate) fn slice_mut(&mut self, i: usize) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.data, self.left * self.mode, self.right)
            .subrows_mut(i * self.left, self.left)
    }

    /// The entries `(.., i, b)`.
    pub(crate) fn fibre(&self, i: usize, b: usize) -> &[f64] {
        &self.data[self.offset((0, i, b))..][..self.left]
    }

    pub(crate) fn zeros(left: usize, mode: usize, right: usize) -> Result<Self> {
        Ok(Self { left, mode, right, data: vec![0.0; size::entries(&[left, mode, right])?] })
    }

    /// The core that has `unfolding` as its left or its right unfolding.
    pub(crate) fn from_unfolding(left: usize, mode: usize, right: usize, unfolding: MatRef<'_, f64>) -> Result<Self> {
        let mut core = Self::zeros(left, mode, right)?;
        MatMut::from_column_major_slice_mut(&mut core.data, unfolding.nrows(), unfolding.ncols()).copy_from(unfolding);
        Ok(core)
    }

    /// `factor` multiplied into the left bond.
    pub(crate) fn absorb_left(&self, factor: MatRef<'_, f64>, par: Par) -> Result<Self> {
        Self::zeros(factor.nrows(), self.mode, self.right)?.filled_with_product(factor, self.right_unfolding(), par)
    }

    /// `factor` multiplied into the right bond.
    pub(crate) fn absorb_right(&self, factor: MatRef<'_, f64>, par: Par) -> Result<Self> {
        Self::zeros(self.left, self.mode, factor.ncols())?.filled_with_product(self.left_unfolding(), factor, par)
    }

    fn filled_with_product(mut self, lhs: MatRef<'_, f64>, rhs: MatRef<'_, f64>, par: Par) -> Result<Self> {
        let unfolding = MatMut::from_column_major_slice_mut(&mut self.data, lhs.nrows(), rhs.ncols());
        linalg::matmul(unfolding, Accum::Replace, lhs, rhs, 1.0, par);
        check_finite("a product of cores", &self.data)?;
        Ok(self)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let expected = size::entries(&[self.left, self.mode, self.right])?;
        check_equal("the number of entries of a core", self.data.len(), expected)?;
        check_finite("a core", &self.data)
    }

    #[inline]
    #[track_caller]
    fn offset(&self, (a, i, b): (usize, usize, usize)) -> usize {
        assert!(a < self.left && i < self.mode && b < self.right, "core index out of range");
        a + self.left * (i + self.mode * b)
    }
}

impl Index<(usize, usize, usize)> for Core {
    type Output = f64;

    #[inline]
    #[track_caller]
    fn index(&self, index: (usize, usize, usize)) -> &f64 {
        &self.data[self.offset(index)]
    }
}

impl IndexMut<(usize, usize, usize)> for Core {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: (usize, usize, usize)) -> &mut f64 {
        let offset = self.offset(index);
        &mut self.data[offset]
    }
}
