//! The order and ranks of a Volterra train, what fitting it costs, and where a fit starts.

use voltrain_tt::{Core, Entries, TensorTrain};

use crate::{Dimensions, Error, LocalSolver, Result};

/// The highest order. Powers beyond it overflow on any real signal.
pub const MAX_ORDER: usize = 64;

/// Outputs, features per core, and ranks that these allow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    outputs: usize,
    width: usize,
    ranks: Vec<usize>,
    lowered: Vec<Lowered>,
}

/// A rank that was more than the shape allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lowered {
    /// The bond between this core and the next, counted from 0.
    pub bond: usize,
    /// The rank asked for.
    pub asked: usize,
    /// The rank used.
    pub allowed: usize,
}

impl Shape {
    /// `ranks` has one entry for all bonds, or one for each of the `order − 1`.
    pub fn new(outputs: usize, width: usize, order: usize, ranks: &[usize]) -> Result<Self> {
        if !(1..=MAX_ORDER).contains(&order) {
            return Err(Error::Order(order));
        }
        if outputs == 0 || width == 0 {
            return Err(voltrain_lift::Error::Empty("outputs or features").into());
        }
        let asked = match ranks {
            _ if ranks.contains(&0) => return Err(Error::ZeroRank),
            &[rank] => vec![rank; order - 1],
            _ if ranks.len() == order - 1 => ranks.to_vec(),
            _ => return Err(Error::RankCount { order, found: ranks.len() }),
        };
        let ranks = TensorTrain::feasible_ranks(outputs, &vec![width; order], &asked);
        let lowered = (0..order - 1).map(|bond| Lowered { bond, asked: asked[bond], allowed: ranks[bond] });
        Ok(Self { outputs, width, lowered: lowered.filter(|bond| bond.allowed < bond.asked).collect(), ranks })
    }

    /// The number of cores.
    pub fn order(&self) -> usize {
        self.ranks.len() + 1
    }

    /// The rank of each bond.
    pub fn ranks(&self) -> &[usize] {
        &self.ranks
    }

    /// The ranks that had to be lowered.
    pub fn lowered(&self) -> &[Lowered] {
        &self.lowered
    }

    /// The size of each core's local problem.
    pub fn local_problems(&self, samples: usize) -> impl Iterator<Item = Dimensions> {
        let bond = |d: usize| if d == 0 { self.outputs } else { self.ranks.get(d - 1).copied().unwrap_or(1) };
        let outputs = self.outputs;
        let width = self.width;
        (0..self.order()).map(move |d| Dimensions {
            samples,
            outputs,
            width,
            span: bond(d).saturating_mul(bond(d + 1)),
        })
    }

    /// Roughly the flops in one sweep.
    pub fn sweep_cost(&self, samples: usize, solver: &dyn LocalSolver) -> f64 {
        let updates = |d: usize| if d == 0 || d + 1 == self.order() { 1.0 } else { 2.0 };
        self.local_problems(samples)
            .enumerate()
            .map(|(d, size)| updates(d) * (solver.cost(size) + size.product_flops()))
            .sum()
    }

    /// Roughly the bytes that sweeping needs: the train, its environments and the largest local solve.
    pub fn bytes(&self, samples: usize, solver: &dyn LocalSolver) -> f64 {
        let train: f64 = self.local_problems(samples).map(|size| size.unknowns() as f64).sum();
        let states =
            samples as f64 * self.outputs as f64 * (1.0 + self.ranks.iter().map(|&rank| rank as f64).sum::<f64>());
        8.0 * (3.0 * train + states) + self.local_problems(samples).map(|size| solver.bytes(size)).fold(0.0, f64::max)
    }

    /// The published start: entries uniform on [0, 1).
    pub fn uniform_start(&self, seed: u64) -> Result<TensorTrain> {
        self.random(Entries::Uniform, seed)
    }

    /// The constant model plus a small perturbation. With a prior this converges where random starts stall.
    pub fn constant_start(&self, seed: u64) -> Result<TensorTrain> {
        let noise = self.random(Entries::Normal, seed)?;
        let size = 0.1 / (self.width as f64).sqrt();
        let perturbed = |core: &Core| {
            let entry = |a, i, b| if (a, i, b) == (0, 0, 0) { 1.0 } else { size * core[(a, i, b)] };
            Core::from_fn(core.left(), core.mode(), core.right(), entry)
        };
        Ok(TensorTrain::new(noise.cores().iter().map(perturbed).collect())?)
    }

    pub(crate) fn random(&self, entries: Entries, seed: u64) -> Result<TensorTrain> {
        Ok(TensorTrain::random(self.outputs, &vec![self.width; self.order()], &self.ranks, entries, seed)?)
    }
}
