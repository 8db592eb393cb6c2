//! Telling an observer how far a fit has come, and letting it stop the fit.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::{Error, Result};

/// What an observer is told during a fit.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is going on, in a few words.
    pub stage: &'static str,
    /// From 0 to 1. A fit that converges early jumps to the end.
    pub fraction: f64,
}

/// Reports progress within a part of the whole fit, and turns a request to stop into an error.
#[derive(Clone, Copy)]
pub(crate) struct Watch<'a> {
    observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
    from: f64,
    to: f64,
}

impl<'a> Watch<'a> {
    pub fn new(observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { observer, from: 0.0, to: 1.0 }
    }

    pub fn part(&self, from: f64, to: f64) -> Self {
        Self { from: self.at(from), to: self.at(to), ..*self }
    }

    fn at(&self, fraction: f64) -> f64 {
        self.from + (self.to - self.from) * fraction.clamp(0.0, 1.0)
    }

    pub fn report(&self, stage: &'static str, fraction: f64) -> Result<()> {
        if (self.observer)(Progress { stage, fraction: self.at(fraction) }).is_break() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Does the `work` for each item, as many at once as there are threads. Each counts as an equal part.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I, Watch<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let fractions = Mutex::new(vec![0.0; items.len()]);
        let one = |(place, item): (usize, &I)| {
            let observer = |progress: Progress| {
                let mut fractions = fractions.lock().unwrap_or_else(PoisonError::into_inner);
                fractions[place] = progress.fraction.max(fractions[place]);
                let fraction = self.at(fractions.iter().sum::<f64>() / items.len() as f64);
                drop(fractions);
                (self.observer)(Progress { fraction, ..progress })
            };
            work(item, Watch::new(&observer))
        };
        // A thread that waits would otherwise start further items, and hold the memory of them all.
        let items: Vec<_> = items.iter().enumerate().collect();
        let mut results = Vec::new();
        for some in items.chunks(rayon::current_num_threads()) {
            results.extend(some.par_iter().copied().map(one).collect::<Vec<_>>());
            if results.iter().any(Result::is_err) {
                break;
            }
        }
        results.into_iter().collect()
    }

    /// Runs `sweeps`, which count as all of this part.
    pub fn sweep(
        &self,
        stage: &'static str,
        sweeps: &voltrain_mvals::Sweeps,
        start: voltrain_tt::TensorTrain,
        data: &voltrain_mvals::Data<'_>,
        solver: &dyn voltrain_mvals::LocalSolver,
    ) -> Result<voltrain_mvals::Fit> {
        let fit = sweeps.run(start, data, solver, &mut |progress| {
            (self.observer)(Progress {
                stage,
                fraction: self.at(progress.updates as f64 / progress.most_updates as f64),
            })
        })?;
        if fit.stop == voltrain_mvals::Stop::Observer { Err(Error::Cancelled) } else { Ok(fit) }
    }
}
