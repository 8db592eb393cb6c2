//! The settings that are a choice between names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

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
        /// Searches both families, chooses every setting not given, averages several models and calibrates the bands.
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
        /// `Auto` with Volterra trains only.
        Volterra = "volterra",
        /// `Auto` with state-space models only.
        StateSpace = "statespace",
    }
}

impl Method {
    /// Whether it chooses the structure.
    pub fn searches(self) -> bool {
        matches!(self, Self::Auto | Self::Volterra | Self::StateSpace)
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
