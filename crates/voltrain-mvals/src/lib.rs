#![doc = include_str!("../README.md")]

mod data;
mod design;
mod environments;
mod error;
mod grow;
mod shape;
mod solver;
mod sweep;
mod two_core;

pub use data::Data;
pub use design::{Design, DesignBlock, Dimensions, KhatriRao, NormalEquations, environment_moments, residual_squares};
pub use error::{Error, Result};
pub use grow::{raise_order, raise_ranks};
pub use shape::{Lowered, MAX_ORDER, Shape};
pub use solver::{LocalSolver, MatrixFree, MinimumNorm, ParameterSpace, Ridge, SampleSpace};
pub use sweep::{Fit, Progress, Stop, Sweeps, solve_core};
pub use two_core::Split;
pub use {faer, voltrain_lift as lift, voltrain_tt as tt};
