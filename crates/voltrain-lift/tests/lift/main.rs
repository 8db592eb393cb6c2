//! The crate against dense oracles.

mod bases;
mod blocks;
mod gaps;
mod oracle;
mod refusals;
mod rows;
mod sampling;
mod simulation;
mod support;
