//! What the settings settle for a method of fixed structure.

use voltrain_mvals::{Split, Sweeps};

use crate::{Error, Method, Model, Result, Scaling, TrainMember, Volterra};

/// Over-relaxation of regularised sweeps; see [`Sweeps::relaxation`].
pub(crate) const RELAXATION: f64 = 1.5;
/// The highest rank that `mvmals` finds unless told otherwise.
const DEFAULT_MAX_RANK: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct Fixed<'a> {
    pub order: usize,
    pub memory: usize,
    /// One for all bonds, or one for each.
    pub ranks: Vec<usize>,
    /// The Bayesian core, counted from 1; otherwise the largest.
    pub core: Option<usize>,
    pub sweeps: Sweeps,
    pub warm_start: Option<WarmStart<'a>>,
}

/// The one member of the model to continue from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WarmStart<'a> {
    pub member: &'a TrainMember,
    pub scalings: &'a [Scaling],
    pub lead: usize,
}

impl<'a> Fixed<'a> {
    pub(super) fn new(settings: &'a Volterra, method: Method) -> Result<Self> {
        let warm_start = settings.warm_start.as_ref().map(WarmStart::new).transpose()?;
        let warm = warm_start.map(|start| start.member);
        let order = settings.fixed_order().or(warm.map(|member| member.train().order())).unwrap_or(1);
        let inherited =
            warm.map(|member| member.train().ranks().into_iter().chain(std::iter::repeat(1)).take(order - 1).collect());
        let split = Split { truncation: settings.truncation, max_rank: settings.max_rank.unwrap_or(DEFAULT_MAX_RANK) };
        let defaults = match method {
            Method::Map => Sweeps { tolerance: 1e-3, relaxation: RELAXATION, ..Sweeps::default() },
            Method::Mvmals => Sweeps { residual_goal: 1e-4, split: Some(split), ..Sweeps::default() },
            _ => Sweeps::default(),
        };
        let tolerance = settings.tolerance.unwrap_or(defaults.tolerance);
        let residual_goal = defaults.residual_goal.min(tolerance);
        Ok(Self {
            order,
            memory: settings.fixed_memory().or(warm.map(|member| member.lifting().memory())).unwrap_or(1),
            ranks: settings.ranks.clone().or(inherited).unwrap_or(vec![1]),
            core: settings.core,
            sweeps: Sweeps { most: settings.sweeps.unwrap_or(defaults.most), tolerance, residual_goal, ..defaults },
            warm_start,
        })
    }
}

impl<'a> WarmStart<'a> {
    fn new(model: &'a Model) -> Result<Self> {
        match model.members() {
            [only] if let Some(member) = only.as_train() => {
                Ok(Self { member, scalings: only.scalings(), lead: model.lead() })
            }
            _ => Err(Error::WarmStart(
                "it is an average of several members, or no train; use update to continue a default model",
            )),
        }
    }
}
