#![doc = include_str!("../README.md")]

mod data;
mod error;
mod fit;
mod model;
mod sensitivities;
mod spline;

pub use data::Data;
pub use error::{Error, Result};
pub use fit::{
    Fit, Free, NormalEquations, Penalty, Prior, Progress, Refined, Refinement, Stop, Subspace, Trace, WindowEquations,
};
pub use model::{LARGEST_INPUT, Layout, Limit, Model, Parts, SETTLED, State, Stream};
pub use sensitivities::{Block, Sensitivities};
pub use spline::Spline;
pub use {faer, voltrain_lift as lift, voltrain_tt as tt};
