//! The trains reached by replacing one core at a time: W = Σ_d U₁ ⋯ U_{d−1} · X_d · V_{d+1} ⋯ V_D.
//!
//! With one d this is equation (11), w = W∖d·w_d. With all of them it is the tangent space of the train. Either way
//! an output is linear in the X_d with features u ⊗ e, where e lists left ⊗ right for each d in turn.

use std::ops::Range;

use faer::{Mat, MatRef, Par};
use serde::{Deserialize, Serialize};
use voltrain_lift::block::{Column, Slices, identity, resized, row_kron};
use voltrain_mvals::{Data, Design, DesignBlock};
use voltrain_tt::{Core, TensorTrain, linalg};

use crate::Result;
use crate::error::consistent;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subspace {
    /// Supplies U.
    pub left: TensorTrain,
    /// Supplies V.
    pub right: TensorTrain,
    pub cores: Range<usize>,
}

impl Subspace {
    /// Only `core` varies.
    pub fn of_core(train: TensorTrain, core: usize) -> Self {
        Self { left: train.clone(), right: train, cores: core..core + 1 }
    }

    /// Every core varies, each between orthogonal neighbours. Also gives the weights of `train` itself.
    pub fn tangent(train: &TensorTrain) -> Result<(Self, Vec<f64>)> {
        let mut left = train.clone();
        let order = train.order();
        // There and back first, so that no bond shrinks between the two forms.
        [order - 1, 0].into_iter().try_for_each(|centre| left.orthogonalise(centre))?;
        let right = left.clone();
        left.orthogonalise(order - 1)?;
        let last = Slices::new(left.core(order - 1)).weights;
        let subspace = Self { left, right, cores: 0..order };
        let mut weights = vec![0.0; subspace.unknowns() - last.len()];
        weights.extend(last);
        Ok((subspace, weights))
    }

    pub fn check(&self) -> Result<()> {
        let shape = |train: &TensorTrain| (train.leading_rank(), train.modes(), train.ranks());
        consistent(shape(&self.left) == shape(&self.right), "its two frames differ in shape")?;
        consistent(self.left.modes().iter().all(|&mode| mode == self.width()), "its cores differ in width")?;
        consistent(!self.cores.is_empty() && self.cores.end <= self.left.order(), "its cores are out of range")
    }

    pub fn cores(&self) -> Range<usize> {
        self.cores.clone()
    }

    pub fn outputs(&self) -> usize {
        self.left.leading_rank()
    }

    pub fn width(&self) -> usize {
        self.left.core(0).mode()
    }

    pub fn unknowns(&self) -> usize {
        self.left.cores()[self.cores()].iter().map(Core::size).sum()
    }

    pub fn span(&self) -> usize {
        self.unknowns() / self.width()
    }

    /// The train for `weights`. Its ranks double only between the first and the last X_d that are not zero.
    pub fn train(&self, mut weights: &[f64]) -> Result<TensorTrain> {
        let mut terms = vec![None; self.left.order()];
        for d in self.cores() {
            let (core, own);
            (core, (own, weights)) = (self.left.core(d), weights.split_at(self.left.core(d).size()));
            let slices = Slices { left: core.left(), right: core.right(), weights: own.to_vec() };
            terms[d] = own.iter().any(|&weight| weight != 0.0).then(|| slices.to_core());
        }
        let first = terms.iter().position(Option::is_some).unwrap_or(0);
        let last = terms.iter().rposition(Option::is_some).unwrap_or(0);
        // A bond carries the states that still await their X_d, then those that have had it.
        let states = |bond: usize, rank: usize| (rank * usize::from(bond <= last), rank * usize::from(bond > first));
        let cores = terms.iter().enumerate().map(|(d, term)| {
            let u = self.left.core(d);
            let v = self.right.core(d);
            let rows = states(d, u.left());
            let columns = states(d + 1, u.right());
            Core::from_fn(rows.0 + rows.1, u.mode(), columns.0 + columns.1, |a, i, b| {
                match (a.checked_sub(rows.0), b.checked_sub(columns.0)) {
                    (None, None) => u[(a, i, b)],
                    (None, Some(b)) => term.as_ref().map_or(0.0, |term| term[(a, i, b)]),
                    (Some(a), Some(b)) => v[(a, i, b)],
                    (Some(_), None) => 0.0,
                }
            })
        });
        Ok(TensorTrain::new(cores.collect())?)
    }

    /// The features of the functional W ↦ ⟨`functional`, W⟩: W∖dᵀ·f for each d.
    pub fn features(&self, functional: &TensorTrain) -> Result<Vec<f64>> {
        let check = voltrain_lift::Error::check_count;
        check("cores in a functional", self.left.order(), functional.order())?;
        check("outputs in a functional", self.outputs(), functional.leading_rank())?;
        functional.cores().iter().try_for_each(|core| check("features per core", self.width(), core.mode()))?;
        let product = |a: MatRef<'_, f64>, b: MatRef<'_, f64>| linalg::product(a, b, Par::Seq);
        let reshaped = |matrix: Mat<f64>, rows: usize| {
            let entries: Vec<f64> = (0..matrix.ncols()).flat_map(|j| matrix.col_as_slice(j)).copied().collect();
            MatRef::from_column_major_slice(&entries, rows, entries.len() / rows).to_owned()
        };
        // rights[k] contracts the last k cores: functional rank × own rank.
        let mut rights = vec![Mat::<f64>::identity(1, 1)];
        for d in (self.cores.start + 1..self.left.order()).rev() {
            let f = functional.core(d);
            let v = self.right.core(d);
            let open = reshaped(product(f.left_unfolding(), rights[rights.len() - 1].as_ref()), f.left());
            rights.push(product(open.as_ref(), v.right_unfolding().transpose()));
        }
        let mut left = Mat::<f64>::identity(self.outputs(), self.outputs());
        let mut features = Vec::new();
        for (d, u) in self.left.cores().iter().enumerate().take(self.cores.end) {
            let open = reshaped(product(left.as_ref(), functional.core(d).right_unfolding()), u.left() * u.mode());
            if d >= self.cores.start {
                let term = product(open.as_ref(), rights[self.left.order() - 1 - d].as_ref());
                features.extend(
                    Slices::new(&Core::from_fn(u.left(), u.mode(), u.right(), |a, i, b| term[(a + u.left() * i, b)]))
                        .weights,
                );
            }
            left = product(u.left_unfolding().transpose(), open.as_ref());
        }
        Ok(features)
    }
}

/// Computes e for blocks of lifted rows, reusing its buffers.
#[derive(Debug, Clone)]
pub(crate) struct Environment {
    left: Vec<Slices>,
    right: Vec<Slices>,
    cores: Range<usize>,
    outputs: usize,
    span: usize,
    lefts: Vec<Vec<Column>>,
    rights: Vec<Vec<Column>>,
    columns: Vec<Column>,
    scratch: Vec<Column>,
}

impl Environment {
    pub fn new(subspace: &Subspace) -> Self {
        let slices = |train: &TensorTrain| train.cores().iter().map(Slices::new).collect();
        let order = subspace.left.order();
        let outputs = subspace.outputs();
        let mut lefts = vec![Vec::new(); order];
        let mut rights = vec![Vec::new(); order];
        (lefts[0], rights[order - 1]) = (identity(outputs), identity(1));
        let left = slices(&subspace.left);
        let right = slices(&subspace.right);
        let cores = subspace.cores();
        let span = subspace.span();
        Self { left, right, cores, outputs, span, lefts, rights, columns: Vec::new(), scratch: Vec::new() }
    }

    /// e, with entry k of output l in column l + L·k.
    pub fn of(&mut self, lifted: &[Column]) -> &[Column] {
        for (d, core) in self.left.iter().enumerate().take(self.cores.end - 1) {
            let (done, next) = self.lefts.split_at_mut(d + 1);
            core.step_right(resized(&mut next[0], self.outputs * core.right), lifted, &done[d], &mut self.scratch);
        }
        for (d, core) in self.right.iter().enumerate().skip(self.cores.start + 1).rev() {
            let (next, done) = self.rights.split_at_mut(d);
            core.step_left(resized(&mut next[d - 1], core.left), lifted, &done[0], &mut self.scratch);
        }
        let mut rest = resized(&mut self.columns, self.outputs * self.span);
        for d in self.cores.clone() {
            let own;
            (own, rest) = rest.split_at_mut(self.lefts[d].len() * self.rights[d].len());
            row_kron(own, &self.lefts[d], &self.rights[d]);
        }
        &self.columns
    }
}

/// The regression of `data` on the features of a subspace.
pub(crate) struct Regression<'a> {
    pub subspace: &'a Subspace,
    pub data: &'a Data<'a>,
}

impl<'a> Regression<'a> {
    pub fn new(subspace: &'a Subspace, data: &'a Data<'a>) -> Result<Self> {
        data.check_train(&subspace.left)?;
        Ok(Self { subspace, data })
    }
}

impl Design for Regression<'_> {
    fn data(&self) -> &Data<'_> {
        self.data
    }

    fn span(&self) -> usize {
        self.subspace.span()
    }

    fn visit(&self, blocks: Range<usize>, each: &mut dyn FnMut(DesignBlock<'_>)) {
        let mut environment = Environment::new(self.subspace);
        let mut scratch = Vec::new();
        for index in blocks {
            let lifted = self.data.rows().block(index, &mut scratch);
            let targets = self.data.targets().columns(index);
            each(DesignBlock { index, lifted, left: environment.of(lifted), right: &[Column::ONE], targets });
        }
    }
}
