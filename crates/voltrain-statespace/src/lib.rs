#![doc = include_str!("../README.md")]

mod data;
mod dense;
mod error;
mod filter;
mod fit;
mod identified;
mod local;
mod model;
mod noise;
mod sensitivities;
mod spline;

pub use data::Data;
pub use error::{Error, Result};
pub use filter::{Disturbances, Filter};
pub use fit::{
    Fit, Free, NormalEquations, Penalty, PoleRegion, Prior, Progress, Refined, Refinement, Stop, Subspace, Trace,
    WindowEquations,
};
pub use identified::{Bands, Belief, Curve, Histogram, Identified, Posterior, Training};
pub use local::{Estimates, Local, Orders, Pole};
pub use model::{LARGEST_INPUT, Layout, Limit, Model, Parts, SETTLED, State, Stream};
pub use noise::Noise;
pub use sensitivities::{Block, Sensitivities};
pub use spline::Spline;
pub use {faer, voltrain_lift as lift, voltrain_tt as tt};
