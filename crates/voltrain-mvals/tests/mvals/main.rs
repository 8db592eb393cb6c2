//! The crate against dense oracles.

mod driver;
#[path = "../../../voltrain-lift/tests/lift/oracle.rs"]
mod oracle;
mod ranks;
mod refusals;
mod solvers;
mod support;
