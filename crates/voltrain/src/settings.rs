//! What a user can fix before a fit. Whatever is left open is chosen from the data.

use faer::Mat;

use crate::{Effort, Method, Model, Prior};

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
    /// The number of states of a state-space model.
    states: usize,
    /// Its number of branches; 0 is a linear model.
    branches: usize,
    /// The dead time in samples: one for all inputs, or one per input. With a negative one the model reads ahead.
    delays: Vec<isize>,
    /// Whether [`Method::Auto`] fits spikes, frozen stretches and idle rows too; by default it leaves them out.
    keep_all_rows: bool,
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
    /// The most multiply-adds per sample that the mean of a searched model may take; see [`Model::multiply_adds`].
    max_cost: usize,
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
}
