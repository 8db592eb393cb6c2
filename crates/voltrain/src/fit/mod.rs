//! From settings and records to a model.

mod diagnose;
mod fixed;
mod folds;
mod search;
mod signals;

use std::ops::ControlFlow;

use voltrain_lift::Record;

use crate::model::Noise;
use crate::{Error, Input, Member, Method, Model, Output, Result, Summary, Volterra};
use signals::Signals;

/// Over-relaxation of regularised sweeps; see [`voltrain_mvals::Sweeps::relaxation`].
const RELAXATION: f64 = 1.5;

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
struct Watch<'a> {
    observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
    from: f64,
    to: f64,
}

impl Watch<'_> {
    fn part(&self, from: f64, to: f64) -> Self {
        Self { from: self.at(from), to: self.at(to), ..*self }
    }

    fn at(&self, fraction: f64) -> f64 {
        self.from + (self.to - self.from) * fraction.clamp(0.0, 1.0)
    }

    fn report(&self, stage: &'static str, fraction: f64) -> Result<()> {
        if (self.observer)(Progress { stage, fraction: self.at(fraction) }).is_break() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Runs `sweeps`, which count as all of this part.
    fn sweep(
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

/// What a method hands back.
struct Fitted {
    members: Vec<Member>,
    linear: Vec<Member>,
    noise: Vec<Option<Noise>>,
    summary: Summary,
}

impl Volterra {
    /// Fits a model to one or more experiments. The result depends only on the data, the settings and the seed.
    ///
    /// The work runs on rayon's current thread pool.
    pub fn fit(&self, records: &[Record<'_>]) -> Result<Model> {
        self.fit_observed(records, &|_| ControlFlow::Continue(()))
    }

    /// [`Volterra::fit`] with an observer, which is called often and from any thread. If it breaks, the fit ends
    /// with [`Error::Cancelled`].
    pub fn fit_observed(
        &self,
        records: &[Record<'_>],
        observer: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
    ) -> Result<Model> {
        self.check()?;
        let (signals, watch) = (Signals::new(records, self)?, Watch { observer, from: 0.0, to: 1.0 });
        let Fitted { members, linear, noise, mut summary } = match self.method.unwrap_or_default() {
            Method::Auto => search::fit(self, &signals, watch)?,
            _ => fixed::fit(self, &signals, watch)?,
        };
        summary.warnings.splice(0..0, diagnose::gaps_and_constants(&signals));
        let inputs =
            signals.inputs.iter().map(|input| Input { name: input.name.clone(), min: input.min, max: input.max });
        let outputs =
            signals.outputs.iter().zip(noise).map(|(output, noise)| Output { name: output.name.clone(), noise });
        let model = Model { inputs: inputs.collect(), outputs: outputs.collect(), members, linear, summary };
        model.check().map_err(Error::InvalidModel)?;
        Ok(model)
    }

    /// Refuses a fit that would not fit in memory.
    fn check_memory(&self, needed: f64, setting: &'static str) -> Result<()> {
        // No machine that runs this has less, and asking takes longer than the smallest fits.
        const ALWAYS_THERE: f64 = 2.5e8;
        let available = match self.memory_limit {
            Some(limit) => limit as f64,
            None if needed < ALWAYS_THERE => return Ok(()),
            None => {
                let mut system = sysinfo::System::new();
                system.refresh_memory();
                system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) as f64
            }
        };
        if needed > available { Err(Error::TooLarge { needed, available, setting }) } else { Ok(()) }
    }
}
