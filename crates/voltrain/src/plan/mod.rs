//! Settings, checked and resolved once. The fit reads only this.

mod check;
mod fixed;

pub(crate) use fixed::{Fixed, RELAXATION, WarmStart};

use crate::{Effort, Error, LagBasis, Method, Model, Prior, Result, Volterra};

/// Settings that make sense together, with every default filled in. [`Volterra::check`] makes one.
#[derive(Debug, Clone)]
pub struct Plan<'a> {
    pub(crate) method: Method,
    pub(crate) prior: Option<Prior>,
    pub(crate) effort: Effort,
    /// The most multiply-adds per sample, for all outputs together.
    pub(crate) max_cost: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) sample_rate: Option<f64>,
    pub(crate) input_names: Option<&'a [String]>,
    pub(crate) output_names: Option<&'a [String]>,
    /// One for all inputs, or one for each, counted from `lead` samples ahead.
    pub(crate) delays: Option<Vec<usize>>,
    pub(crate) lead: usize,
    pub(crate) keep_all_rows: bool,
    pub(crate) families: Families,
    pub(crate) given: Given<'a>,
    /// Present for a method of fixed structure.
    pub(crate) fixed: Option<Fixed<'a>>,
    memory_limit: Option<u64>,
}

/// Which families of models the fit may use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Families {
    pub trains: bool,
    pub state_space: bool,
}

/// What the user has fixed about the structure. Whatever is absent is the fit's to choose.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Given<'a> {
    pub states: Option<usize>,
    pub branches: Option<usize>,
    pub order: Option<usize>,
    pub memory: Option<usize>,
    /// One for all bonds, or one for each.
    pub ranks: Option<&'a [usize]>,
    pub max_rank: Option<usize>,
    pub basis: Option<&'a LagBasis>,
    /// Whether the prior takes all lags alike.
    pub flat_prior: bool,
    pub precision: Option<f64>,
    pub noise_variance: Option<f64>,
    pub sweeps: Option<usize>,
    pub tolerance: Option<f64>,
}

impl Volterra {
    /// Refuses settings that are wrong whatever the data, and resolves the others into a plan. [`Volterra::fit`]
    /// calls this; call it earlier to fail before reading a large file.
    pub fn check(&self) -> Result<Plan<'_>> {
        self.check_values()?;
        self.check_method()?;
        let method = self.method.unwrap_or_default();
        let families = Families {
            trains: method != Method::StateSpace && self.setting_of_state_space().is_none(),
            state_space: matches!(method, Method::Auto | Method::StateSpace) && self.setting_of_trains().is_none(),
        };
        let prior = match method {
            _ if !families.trains => None,
            Method::Mvals | Method::Mvmals => None,
            Method::Bamvals => Some(self.prior.unwrap_or(Prior::Tikhonov)),
            _ => Some(self.prior.unwrap_or(Prior::Decay)),
        };
        let given = Given {
            states: self.states,
            branches: self.branches,
            order: self.fixed_order(),
            memory: self.fixed_memory(),
            ranks: self.ranks.as_deref(),
            max_rank: self.max_rank,
            basis: self.basis.as_ref(),
            flat_prior: self.prior == Some(Prior::Tikhonov),
            precision: self.precision,
            noise_variance: self.noise_variance,
            sweeps: self.sweeps,
            tolerance: self.tolerance,
        };
        let lead = match &self.delays {
            Some(delays) => delays.iter().copied().fold(0, isize::min).unsigned_abs(),
            None => self.warm_start.as_ref().map_or(0, Model::lead),
        };
        Ok(Plan {
            delays: self
                .delays
                .as_ref()
                .map(|delays| delays.iter().map(|&delay| lead.saturating_add_signed(delay)).collect()),
            lead,
            keep_all_rows: self.keep_all_rows.unwrap_or(false),
            method,
            prior,
            effort: self.effort.unwrap_or_default(),
            max_cost: self.max_cost,
            seed: self.seed.unwrap_or(0),
            sample_rate: self.sample_rate,
            input_names: self.input_names.as_deref(),
            output_names: self.output_names.as_deref(),
            families,
            given,
            fixed: (!method.searches()).then(|| Fixed::new(self, method)).transpose()?,
            memory_limit: self.memory_limit,
        })
    }
}

impl Plan<'_> {
    /// With nothing given about the structure.
    pub(crate) fn unconstrained(&self) -> Self {
        Self { given: Given::default(), delays: None, fixed: None, ..self.clone() }
    }

    /// Only the default fit looks for dead times.
    pub(crate) fn fixes_delays(&self) -> bool {
        self.delays.is_some() || self.fixed.is_some()
    }

    /// Whether anything is given that a member's structure must show.
    pub(crate) fn fixes_structure(&self) -> bool {
        let Given { order, memory, ranks, basis, .. } = self.given;
        order.or(memory).is_some() || ranks.is_some() || basis.is_some() || self.delays.is_some()
    }

    /// The work allowed, relative to the default.
    pub(crate) fn work_factor(&self) -> f64 {
        match self.effort {
            Effort::Quick => 0.25,
            Effort::Normal => 1.0,
            Effort::Thorough => 4.0,
        }
    }

    /// Refuses a model that takes more multiply-adds than are allowed.
    pub(crate) fn check_cost(&self, model: &Model) -> Result<()> {
        let Some(max_cost) = self.max_cost else { return Ok(()) };
        let least = model.multiply_adds()?;
        if least > max_cost { Err(Error::OverBudget { max_cost, least }) } else { Ok(()) }
    }

    /// Refuses a fit that would not fit in memory.
    pub(crate) fn check_memory(&self, needed: f64, setting: &'static str) -> Result<()> {
        // No process that got this far has less, and asking takes longer than the smallest fits.
        const ALWAYS_THERE: f64 = 3e7;
        let available = match self.memory_limit {
            Some(limit) => limit as f64,
            None if needed < ALWAYS_THERE => return Ok(()),
            None => usable_memory() as f64,
        };
        if needed > available { Err(Error::TooLarge { needed, available, setting }) } else { Ok(()) }
    }
}

/// The bytes that the machine, its container and `ulimit` allow.
fn usable_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let limits = system.cgroup_limits().map(|limits| limits.total_memory).into_iter();
    #[cfg(target_os = "linux")]
    let limits =
        limits.chain([rlimit::Resource::AS, rlimit::Resource::DATA].into_iter().flat_map(rlimit::Resource::get_soft));
    limits.fold(system.total_memory(), u64::min)
}
