//! The crate against dense Bayesian regression.

mod decay;
#[path = "../../../voltrain-lift/tests/lift/oracle.rs"]
mod oracle;
mod posterior;
mod refusals;
mod support;
