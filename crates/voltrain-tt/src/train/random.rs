//! Seeded random trains.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::TensorTrain;
use crate::error::check_equal;
use crate::{Core, Error, Result};

/// The distribution of the entries of random cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entries {
    /// Uniform on [0, 1).
    Uniform,
    /// Standard normal.
    Normal,
}

impl TensorTrain {
    /// A train with independent random core entries and exactly these inner `ranks`, one fewer than `modes`.
    ///
    /// The same seed gives the same train.
    pub fn random(leading: usize, modes: &[usize], ranks: &[usize], entries: Entries, seed: u64) -> Result<Self> {
        let bonds = modes.len().checked_sub(1).ok_or(Error::NoCores)?;
        check_equal("the number of inner ranks", ranks.len(), bonds)?;
        let ranks = [&[leading], ranks, &[1]].concat();
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let cores = modes.iter().zip(ranks.windows(2)).map(|(&mode, ranks)| {
            let mut core = Core::zeros(ranks[0], mode, ranks[1])?;
            core.data_mut().fill_with(|| match entries {
                Entries::Uniform => rng.random(),
                Entries::Normal => rng.sample(StandardNormal),
            });
            Ok(core)
        });
        Self::new(cores.collect::<Result<_>>()?)
    }
}
