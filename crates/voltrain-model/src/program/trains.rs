//! Folding trains together. Those whose features are the leading ones of another's, up to a factor, share its
//! projection, and trains without a bound are summed where the sum has fewer numbers than they have apart.

use std::cmp::Reverse;
use std::ops::Range;

use faer::Mat;
use voltrain_lift::{Bound, Lifting};
use voltrain_tt::{Core, TensorTrain, Truncation};

use crate::Result;

/// Relative differences up to this are rounding error.
const ROUNDING: f64 = 2e-15;

/// What one train adds to some outputs.
pub(crate) struct TrainTerm {
    pub outputs: Range<usize>,
    pub lifting: Lifting,
    pub train: TensorTrain,
    pub bound: Option<Bound>,
    /// Whether weights far below the largest are negligible.
    pub may_round: bool,
}

/// Trains on one lifting. Each takes as many leading entries of the lifted row as its cores have room for.
pub(crate) struct TrainPart {
    pub outputs: Range<usize>,
    pub lifting: Lifting,
    pub trains: Vec<(TensorTrain, Option<Bound>)>,
}

pub(super) fn fold(mut terms: Vec<TrainTerm>) -> Result<Vec<TrainPart>> {
    terms.sort_by_key(|term| Reverse(term.lifting.width()));
    let mut groups: Vec<Vec<(&TrainTerm, f64)>> = Vec::new();
    for term in &terms {
        match groups.iter_mut().find_map(|group| Some((feature_factor(term, group[0].0)?, group))) {
            Some((factor, group)) => group.push((term, factor)),
            None => groups.push(vec![(term, 1.0)]),
        }
    }
    let mut parts = Vec::new();
    for group in &groups {
        let together = TrainPart::new(group)?;
        let apart = group.iter().map(|&(term, _)| TrainPart::new(&[(term, 1.0)])).collect::<Result<Vec<_>>>()?;
        // A wide linear term is one filter alone, and would make the others pay for all its features.
        if together.multiply_adds() <= apart.iter().map(TrainPart::multiply_adds).sum() {
            parts.push(together);
        } else {
            parts.extend(apart);
        }
    }
    Ok(parts)
}

impl TrainPart {
    /// From terms, the widest first, each with its features as a multiple of the widest's.
    fn new(group: &[(&TrainTerm, f64)]) -> Result<Self> {
        let widest = group[0].0;
        // On the largest features, no term's weights grow, and so neither does the error of rounding their sum.
        let largest = group.iter().map(|&(_, factor)| factor).fold(1.0, f64::max);
        let may_round = group.iter().all(|(term, _)| term.may_round);
        let mut trains: Vec<TensorTrain> = Vec::new();
        let mut bounded = Vec::new();
        for &(term, factor) in group {
            let train = rescaled(&term.train, factor / largest)?;
            match &term.bound {
                Some(bound) => bounded.push((train, Some(bound.rescaled(1.0, factor / largest)))),
                None if may_round => add_smallest(&mut trains, train)?,
                None => trains.push(train),
            }
        }
        let mut lifting = widest.lifting.clone();
        if let Some(basis) = widest.lifting.basis() {
            lifting = lifting.with_basis(basis * largest)?;
        }
        if let ([train], []) = (&mut trains[..], &bounded[..]) {
            (lifting, *train) = lifting.folded(train.clone())?;
        }
        let trains = trains.into_iter().map(|train| (train, None)).chain(bounded).collect();
        Ok(Self { outputs: widest.outputs.clone(), lifting, trains })
    }
}

/// The factor that turns the leading features of `wider` into those of `term`, if there is one.
fn feature_factor(term: &TrainTerm, wider: &TrainTerm) -> Option<f64> {
    let own = &term.lifting;
    let other = &wider.lifting;
    let history = |of| (Lifting::memory(of), of.delays(), of.offsets(), of.scales(), of.held_start());
    if term.outputs != wider.outputs || history(own) != history(other) {
        return None;
    }
    let (Some(own), Some(other)) = (own.basis(), other.basis()) else { return (own == other).then_some(1.0) };
    let other = other.subcols(0, own.ncols());
    let factor = own.norm_l2() / other.norm_l2();
    let misfit: Mat<f64> = own - other * factor;
    let close = misfit.col_iter().zip(own.col_iter()).all(|(misfit, own)| misfit.norm_l2() <= ROUNDING * own.norm_l2());
    (close && factor.is_normal()).then_some(factor)
}

/// The same polynomial, on features that are its own divided by `factor`.
fn rescaled(train: &TensorTrain, factor: f64) -> Result<TensorTrain> {
    let cores = train.cores().iter().map(|core| {
        Core::from_fn(
            core.left(),
            core.mode(),
            core.right(),
            |a, i, b| if i == 0 { 1.0 } else { factor } * core[(a, i, b)],
        )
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
        let order = train.order().max(other.order());
        let mode = train.core(0).mode().max(other.core(0).mode());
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
