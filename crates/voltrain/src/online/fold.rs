//! The mean of a model with the least arithmetic: what the stream and the exports evaluate.
//!
//! Weights and output scales go into the trains. Members whose features are the leading ones of another's, up to a
//! factor, share its projection. Trains are summed where the sum has fewer numbers than they have apart.

use std::cmp::Reverse;
use std::ops::Range;

use faer::{Mat, Par};
use voltrain_lift::Lifting;
use voltrain_tt::{Core, TensorTrain, Truncation, linalg};

use crate::{Member, Model, Result};

/// Relative differences up to this are rounding error.
const ROUNDING: f64 = 2e-15;

/// Each output is its offset plus the sum of the trains that predict it.
pub(crate) struct Folded {
    pub offsets: Vec<f64>,
    pub parts: Vec<Part>,
}

/// Trains on one lifting. Each takes as many leading entries of the lifted row as its cores have room for.
pub(crate) struct Part {
    pub outputs: Range<usize>,
    pub lifting: Lifting,
    pub trains: Vec<TensorTrain>,
}

impl Folded {
    pub fn new(model: &Model) -> Result<Self> {
        let mut offsets = vec![0.0; model.outputs.len()];
        let mut members: Vec<_> = model.members.iter().collect();
        members.sort_by_key(|member| Reverse(member.lifting.width()));
        let mut families: Vec<Vec<(&Member, f64)>> = Vec::new();
        for member in members {
            member.outputs().zip(&member.scalings).for_each(|(l, own)| offsets[l] += member.weight * own.offset);
            match families.iter_mut().find_map(|family| Some((feature_factor(member, family[0].0)?, family))) {
                Some((factor, family)) => family.push((member, factor)),
                None => families.push(vec![(member, 1.0)]),
            }
        }
        // Rounding is relative to the largest weight, which is safe only if the signals were scaled.
        let parts = families.iter().map(|family| Part::new(family, !model.follows_paper()));
        Ok(Self { offsets, parts: parts.collect::<Result<_>>()? })
    }
}

impl Part {
    /// From members, the widest first, each with its features as a multiple of the widest's.
    fn new(family: &[(&Member, f64)], round: bool) -> Result<Self> {
        // On the largest features, no member's weights grow, and so neither does the error of rounding their sum.
        let (widest, largest) = (family[0].0, family.iter().map(|&(_, factor)| factor).fold(1.0, f64::max));
        let mut trains: Vec<TensorTrain> = Vec::new();
        for &(member, factor) in family {
            let train = weighted(member, factor / largest)?;
            if round { add_smallest(&mut trains, train)? } else { trains.push(train) }
        }
        let mut lifting = widest.lifting.clone();
        if let Some(basis) = widest.lifting.basis() {
            let mut basis = basis * largest;
            if let [train] = &mut trains[..]
                && let [core] = train.cores()
                && core.left() < basis.ncols()
            {
                // A linear model needs one filter per output.
                let filters = core.right_unfolding().subcols(1, basis.ncols());
                basis = linalg::product(basis.as_ref(), filters.transpose(), Par::Seq);
                let pick = |l, i, _| if i == 0 { core[(l, 0, 0)] } else { f64::from(i == 1 + l) };
                *train = TensorTrain::new(vec![Core::from_fn(core.left(), 1 + core.left(), 1, pick)])?;
            }
            lifting = lifting.with_basis(basis)?;
        }
        Ok(Self { outputs: widest.outputs(), lifting, trains })
    }
}

/// The factor that turns the leading features of `wider` into those of `member`, if there is one.
fn feature_factor(member: &Member, wider: &Member) -> Option<f64> {
    let (own, other) = (&member.lifting, &wider.lifting);
    let history = |of| (Lifting::memory(of), of.delays(), of.offsets(), of.scales());
    if member.outputs() != wider.outputs() || history(own) != history(other) {
        return None;
    }
    let (Some(own), Some(other)) = (own.basis(), other.basis()) else { return (own == other).then_some(1.0) };
    let other = other.subcols(0, own.ncols());
    let factor = own.norm_l2() / other.norm_l2();
    let misfit: Mat<f64> = own - other * factor;
    let close = misfit.col_iter().zip(own.col_iter()).all(|(misfit, own)| misfit.norm_l2() <= ROUNDING * own.norm_l2());
    (close && factor.is_normal()).then_some(factor)
}

/// The member's share of its outputs, less their offsets, on features that are its own divided by `factor`.
fn weighted(member: &Member, factor: f64) -> Result<TensorTrain> {
    let cores = member.train().cores().iter().enumerate().map(|(d, core)| {
        Core::from_fn(core.left(), core.mode(), core.right(), |a, i, b| {
            let share = if d == 0 { member.weight * member.scalings[a].scale } else { 1.0 };
            share * if i == 0 { 1.0 } else { factor } * core[(a, i, b)]
        })
    });
    Ok(TensorTrain::new(cores.collect())?)
}

/// Adds `train` to the first of `trains` with which it is smaller than alone, or else to the list.
fn add_smallest(trains: &mut Vec<TensorTrain>, mut train: TensorTrain) -> Result<()> {
    let rounded = |train: &TensorTrain| train.round(Truncation::to_tolerance(ROUNDING)).map(|rounded| rounded.train);
    let alone = rounded(&train)?;
    if alone.parameters() < train.parameters() {
        train = alone;
    }
    for other in trains.iter_mut() {
        let (order, mode) = (train.order().max(other.order()), train.core(0).mode().max(other.core(0).mode()));
        let sum = rounded(&padded(&train, order, mode)?.add(&padded(other, order, mode)?)?)?;
        if sum.parameters() < train.parameters() + other.parameters() {
            *other = sum;
            return Ok(());
        }
    }
    trains.push(train);
    Ok(())
}

/// The same polynomial, with zeros for further features and further cores that are the constant 1.
fn padded(train: &TensorTrain, order: usize, mode: usize) -> Result<TensorTrain> {
    let wider = |core: &Core| {
        Core::from_fn(core.left(), mode, core.right(), |a, i, b| if i < core.mode() { core[(a, i, b)] } else { 0.0 })
    };
    let ones = std::iter::repeat(Core::from_fn(1, mode, 1, |_, i, _| f64::from(i == 0)));
    Ok(TensorTrain::new(train.cores().iter().map(wider).chain(ones).take(order).collect())?)
}
