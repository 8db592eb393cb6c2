//! What a user can fix before a fit. Whatever is left open is chosen from the data.

use std::fmt;
use std::str::FromStr;

use faer::Mat;
use serde::{Deserialize, Serialize};
use voltrain_mvals::MAX_ORDER;

use crate::{Error, Model, Result};

/// Defines an enum of named choices, with the names that front ends show and parse.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident, $setting:literal { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// The name of each choice.
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)+ })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(Error::bad_setting($setting, format!("{text:?}"), concat!("one of:" $(, " ", $text)+))),
                }
            }
        }
    };
}

choices! {
    /// How the model is fitted.
    Method, "method" {
        /// Scales the signals, uses the decaying prior, chooses every setting not given and calibrates the bands.
        #[default]
        Auto = "auto",
        /// A fixed structure, with the prior in every core update, then the posterior of one core.
        Map = "map",
        /// The paper's Algorithm 1: `Mvals`, then one Bayesian update.
        Bamvals = "bamvals",
        /// Unregularised alternating least squares with minimum-norm solves.
        Mvals = "mvals",
        /// Two-core updates split by SVD, which find the ranks.
        Mvmals = "mvmals",
    }
}

choices! {
    /// The prior on the kernels.
    Prior, "prior" {
        /// Kernels decay smoothly along every lag. The signals are scaled, and rows with an incomplete history are left out.
        #[default]
        Decay = "decay",
        /// All kernel entries alike. With `Map` and `Bamvals` it follows the paper: raw signals, zeros before a record.
        Tikhonov = "tikhonov",
    }
}

choices! {
    /// How much work the search for a structure may do.
    Effort, "effort" {
        /// About a quarter of the work of `Normal`.
        Quick = "quick",
        /// The default.
        #[default]
        Normal = "normal",
        /// About four times the work of `Normal`.
        Thorough = "thorough",
    }
}

/// Functions of the lag that stand in for the lags of every input. They replace the basis of the decaying prior.
#[derive(Debug, Clone)]
pub enum LagBasis {
    /// Discrete Laguerre functions.
    Laguerre {
        /// Between −1 and 1; the nearer to 1, the slower the decay.
        pole: f64,
        /// How many.
        functions: usize,
    },
    /// One function per column; the number of rows is the memory.
    Custom(Mat<f64>),
}

/// Defines [`Volterra`] with a public field and a chaining setter for each optional setting.
macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)+) => {
        /// The settings of a fit. Set them by chaining methods or through the fields; [`Volterra::fit`] checks them.
        #[derive(Debug, Clone, Default)]
        #[non_exhaustive]
        pub struct Volterra {
            $($(#[$doc])* pub $name: Option<$type>,)+
        }

        impl Volterra {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $name(self, $name: $type) -> Self {
                    Self { $name: Some($name), ..self }
                }
            )+
        }
    };
}

settings! {
    /// The method; [`Method::Auto`] by default.
    method: Method,
    /// The highest degree of the polynomial, which is the number of cores.
    order: usize,
    /// The number of lags per input, counting the current sample.
    memory: usize,
    /// One rank for all bonds, or one per bond. Ranks above what the shape allows are lowered.
    ranks: Vec<usize>,
    /// The dead time in samples: one for all inputs, or one per input.
    delays: Vec<usize>,
    /// The prior; by default [`Prior::Tikhonov`] for [`Method::Bamvals`] and [`Prior::Decay`] otherwise.
    prior: Prior,
    /// A lag basis of your own.
    basis: LagBasis,
    /// λ of the prior N(0, I/λ). Where signals are scaled, it applies to the scaled ones.
    precision: f64,
    /// σ² of the measurement noise, in the output's units squared.
    noise_variance: f64,
    /// The Bayesian core, counted from 1; by default the largest, the last among equals.
    core: usize,
    /// The most sweeps.
    sweeps: usize,
    /// Stop when a sweep lowers the objective by less than this share. With 0, all sweeps are run.
    tolerance: f64,
    /// For [`Method::Mvmals`]: drop singular values below this share of the largest. By default the cut follows the noise.
    truncation: f64,
    /// The highest rank that [`Method::Mvmals`] or [`Method::Auto`] may choose.
    max_rank: usize,
    /// How much work [`Method::Auto`] may do.
    effort: Effort,
    /// The seed of the random starts; 0 by default.
    seed: u64,
    /// A model of one member to continue from. Its order, memory and ranks are the defaults, and may be raised.
    warm_start: Model,
    /// The bytes that a fit may need before it is refused; by default the memory of the machine.
    memory_limit: u64,
    /// The samples per second. The fit does not use it; the model keeps it, so that other data can be checked against it.
    sample_rate: f64,
    /// Names for the inputs; `u1`, `u2`, … by default.
    input_names: Vec<String>,
    /// Names for the outputs; `y1`, `y2`, … by default.
    output_names: Vec<String>,
}

impl Volterra {
    /// Nothing fixed.
    pub fn new() -> Self {
        Self::default()
    }

    /// One rank for all bonds.
    #[must_use]
    pub fn rank(self, rank: usize) -> Self {
        self.ranks(vec![rank])
    }

    /// Refuses settings that are wrong whatever the data. [`Volterra::fit`] calls this; call it earlier to fail
    /// before reading a large file.
    pub fn check(&self) -> Result<()> {
        self.check_values()?;
        self.check_method()
    }

    fn check_values(&self) -> Result<()> {
        let ranks = self.ranks.iter().flatten().map(|&rank| ("rank", Some(rank)));
        let counts =
            [("memory", self.memory), ("core", self.core), ("sweeps", self.sweeps), ("max-rank", self.max_rank)];
        if let Some((setting, _)) = counts.into_iter().chain(ranks).find(|&(_, count)| count == Some(0)) {
            return Err(Error::bad_setting(setting, 0, "at least 1"));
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

    fn check_method(&self) -> Result<()> {
        use Method::{Auto, Bamvals, Map, Mvals, Mvmals};
        let method = self.method.unwrap_or_default();
        let bayesian: (&[Method], _) = (&[Auto, Map, Bamvals], "method auto, map or bamvals");
        let uses: [(_, _, (&[Method], _)); 9] = [
            ("prior", self.prior.is_some(), bayesian),
            ("precision", self.precision.is_some(), bayesian),
            ("noise-variance", self.noise_variance.is_some(), bayesian),
            ("core", self.core.is_some(), (&[Map, Bamvals], "method map or bamvals")),
            ("rank", self.ranks.is_some(), (&[Auto, Map, Bamvals, Mvals], "max-rank")),
            ("truncation", self.truncation.is_some(), (&[Mvmals], "method mvmals")),
            ("max-rank", self.max_rank.is_some(), (&[Auto, Mvmals], "rank")),
            ("effort", self.effort.is_some(), bayesian),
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
        match needs.into_iter().find(|&(_, missing)| missing && method != Auto && self.warm_start.is_none()) {
            Some((setting, _)) => Err(Error::MissingSetting { method, setting }),
            None => Ok(()),
        }
    }

    /// The order, given outright or by a list of ranks.
    pub(crate) fn fixed_order(&self) -> Option<usize> {
        self.order.or(self.ranks.as_ref().filter(|ranks| ranks.len() > 1).map(|ranks| ranks.len() + 1))
    }

    /// The memory, given outright or by a basis.
    pub(crate) fn fixed_memory(&self) -> Option<usize> {
        match &self.basis {
            Some(LagBasis::Custom(basis)) => Some(basis.nrows()),
            _ => self.memory,
        }
    }
}
