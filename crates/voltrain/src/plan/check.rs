//! Settings that are wrong whatever the data.

use voltrain_lift::MAX_LAGS;
use voltrain_mvals::MAX_ORDER;

use crate::{Error, LagBasis, Method, Result, Volterra, check_names};

impl Volterra {
    pub(super) fn check_values(&self) -> Result<()> {
        check_names("inputs", self.input_names.as_deref().unwrap_or_default())?;
        check_names("outputs", self.output_names.as_deref().unwrap_or_default())?;
        let ranks = self.ranks.iter().flatten().map(|&rank| ("rank", Some(rank)));
        let counts = [
            ("memory", self.memory),
            ("core", self.core),
            ("sweeps", self.sweeps),
            ("max-rank", self.max_rank),
            ("max-cost", self.max_cost),
        ];
        if let Some((setting, _)) = counts.into_iter().chain(ranks).find(|&(_, count)| count == Some(0)) {
            return Err(Error::bad_setting(setting, 0, "at least 1"));
        }
        if let Some(delay) = self.delays.iter().flatten().find(|delay| delay.unsigned_abs() > MAX_LAGS) {
            return Err(Error::bad_setting("delay", delay, "at most 1048576 samples either way"));
        }
        let require = |setting, value: Option<f64>, holds: fn(f64) -> bool, expected| match value {
            Some(value) if !holds(value) => Err(Error::bad_setting(setting, value, expected)),
            _ => Ok(()),
        };
        require(
            "order",
            self.order.map(|order| order as f64),
            |order| (1.0..=MAX_ORDER as f64).contains(&order),
            "from 1 to 64",
        )?;
        let count = |count: Option<usize>| count.map(|count| count as f64);
        require("states", count(self.states), |states| (1.0..=64.0).contains(&states), "from 1 to 64")?;
        require("branches", count(self.branches), |branches| branches <= 16.0, "from 0 to 16")?;
        for (setting, value) in [
            ("precision", self.precision),
            ("noise-variance", self.noise_variance),
            ("the sample rate", self.sample_rate),
        ] {
            require(setting, value, |value| value > 0.0 && value.is_finite(), "finite and above 0")?;
        }
        for (setting, value) in [("tolerance", self.tolerance), ("truncation", self.truncation)] {
            require(setting, value, |value| (0.0..1.0).contains(&value), "at least 0 and below 1")?;
        }
        if let Some(ranks) = self.ranks.as_ref().filter(|ranks| ranks.len() != 1)
            && self.order.map_or(ranks.is_empty(), |order| order != ranks.len() + 1)
        {
            return Err(Error::bad_setting("rank", format!("{ranks:?}"), "one number, or one fewer than the order"));
        }
        if let (Some(_), Some(max_rank)) = (&self.ranks, self.max_rank) {
            return Err(Error::bad_setting("max-rank", max_rank, "left out when the rank is given"));
        }
        if let (Some(core), Some(order)) = (self.core, self.order)
            && core > order
        {
            return Err(Error::bad_setting("core", core, "at most the order"));
        }
        match (&self.basis, self.memory) {
            (&Some(LagBasis::Laguerre { pole, functions }), memory) => {
                require("the Laguerre pole", Some(pole), |pole| pole.abs() < 1.0, "between -1 and 1")?;
                if (1..=memory.unwrap_or(usize::MAX)).contains(&functions) {
                    return Ok(());
                }
                Err(Error::bad_setting("the number of Laguerre functions", functions, "from 1 up to the memory"))
            }
            (Some(LagBasis::Custom(basis)), memory)
                if basis.nrows() != memory.unwrap_or(basis.nrows().max(1)) || basis.ncols() == 0 =>
            {
                let shape = format!("{} by {}", basis.nrows(), basis.ncols());
                Err(Error::bad_setting("the lag basis", shape, "one row per lag of memory, by at least one function"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_method(&self) -> Result<()> {
        use Method::{Auto, Bamvals, Map, Mvals, Mvmals, StateSpace};
        const TRAINS: Method = Method::Volterra;
        let method = self.method.unwrap_or_default();
        match (self.setting_of_trains(), self.setting_of_state_space()) {
            (Some(setting), _) if method == StateSpace => {
                return Err(Error::UnusedSetting { method, setting, instead: "method volterra" });
            }
            (_, Some(setting)) if !matches!(method, Auto | StateSpace) => {
                return Err(Error::UnusedSetting { method, setting, instead: "method statespace" });
            }
            (Some(of_trains), Some(of_state_space)) => return Err(Error::TwoFamilies { of_trains, of_state_space }),
            _ => {}
        }
        let bayesian: (&[Method], _) = (&[Auto, TRAINS, Map, Bamvals], "method auto, map or bamvals");
        let calibrated: (&[Method], _) = (&[Auto, TRAINS, StateSpace, Map, Bamvals], bayesian.1);
        let uses: [(_, _, (&[Method], _)); 11] = [
            ("prior", self.prior.is_some(), bayesian),
            ("precision", self.precision.is_some(), bayesian),
            ("noise-variance", self.noise_variance.is_some(), calibrated),
            ("core", self.core.is_some(), (&[Map, Bamvals], "method map or bamvals")),
            ("rank", self.ranks.is_some(), (&[Auto, TRAINS, Map, Bamvals, Mvals], "max-rank")),
            ("truncation", self.truncation.is_some(), (&[Mvmals], "method mvmals")),
            ("max-rank", self.max_rank.is_some(), (&[Auto, TRAINS, Mvmals], "rank")),
            ("keep-all-rows", self.keep_all_rows == Some(true), (&[Auto, TRAINS, StateSpace], "method auto")),
            ("max-cost", self.max_cost.is_some(), (&[Auto, TRAINS, StateSpace], "method auto")),
            ("effort", self.effort.is_some(), calibrated),
            ("a warm start", self.warm_start.is_some(), (&[Map, Bamvals, Mvals, Mvmals], "method map")),
        ];
        if let Some((setting, _, (_, instead))) =
            uses.into_iter().find(|(_, given, (methods, _))| *given && !methods.contains(&method))
        {
            return Err(Error::UnusedSetting { method, setting, instead });
        }
        let needs = [
            ("order", self.fixed_order().is_none()),
            ("memory", self.fixed_memory().is_none()),
            ("rank", self.ranks.is_none() && method != Mvmals && self.order != Some(1)),
        ];
        match needs.into_iter().find(|&(_, missing)| missing && !method.searches() && self.warm_start.is_none()) {
            Some((setting, _)) => Err(Error::MissingSetting { method, setting }),
            None => Ok(()),
        }
    }

    /// The first setting given that only a train has.
    pub(super) fn setting_of_trains(&self) -> Option<&'static str> {
        let given = [
            ("order", self.order.is_some()),
            ("memory", self.memory.is_some()),
            ("rank", self.ranks.is_some()),
            ("max-rank", self.max_rank.is_some()),
            ("a lag basis", self.basis.is_some()),
            ("prior", self.prior.is_some()),
            ("precision", self.precision.is_some()),
        ];
        given.into_iter().find_map(|(setting, given)| given.then_some(setting))
    }

    /// The first setting given that only a state-space model has.
    pub(super) fn setting_of_state_space(&self) -> Option<&'static str> {
        self.states.map(|_| "states").or(self.branches.map(|_| "branches"))
    }

    /// The order, given outright or by a list of ranks.
    pub(super) fn fixed_order(&self) -> Option<usize> {
        self.order.or(self.ranks.as_ref().filter(|ranks| ranks.len() > 1).map(|ranks| ranks.len() + 1))
    }

    /// The memory, given outright or by a basis.
    pub(super) fn fixed_memory(&self) -> Option<usize> {
        match &self.basis {
            Some(LagBasis::Custom(basis)) => Some(basis.nrows()),
            _ => self.memory,
        }
    }
}
